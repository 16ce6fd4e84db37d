import { chmodSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { ANSWER, KEY, standIn } from "../../models/vendors/stand-in.ts";
import { VENDORS } from "../../models/vendors/vendors.ts";
import { scratch } from "../../support/scratch.ts";

/** Each vendor as a user with only its key reaches it, then the second wire of those that have two. */
const ROUTES = [
  ...Object.keys(VENDORS).map((id) => ({ name: id, vendor: id })),
  { name: "openai on Responses", vendor: "openai", provider: "openai-responses", wire: "responses" },
  {
    name: "xai on Responses",
    vendor: "xai",
    wire: "responses",
    settings: { providers: { xai: { wire: "responses" } } },
  },
];

async function reach({ vendor, provider, settings }, command = undefined) {
  const server = await standIn(vendor, command);
  const prefix = vendor.toUpperCase();
  const place = await scratch({
    files: { "tidy.sh": "#!/bin/sh\necho ran-42\n" },
    env: { ANTHROPIC_API_KEY: "", [`${prefix}_API_KEY`]: KEY, [`${prefix}_API_URL`]: server.url },
    settings,
  });
  chmodSync(place.path("tidy.sh"), 0o755);
  const id = provider ?? vendor;

  /** Runs a prompt, and holds it to the vendor's rules and to its bill. */
  async function run(...flags) {
    const chosen = provider || flags.includes("-m") ? ["--provider", id] : [];
    const result = await place.belay(["-p", "Run it.", "--json", "--session-id", "s", ...chosen, ...flags]);
    // Groq's free tier tells each model's limit only by refusing a request.
    const unexcused = server.refusals.filter(
      ({ status, model }, index, all) =>
        vendor !== "groq" || status !== 413 || all.findIndex((one) => one.model === model) < index,
    );
    expect(unexcused).toEqual([]);
    expect(server.turns.length, result.stdout + result.stderr).toBeGreaterThan(0);
    expect(server.lapses).toEqual([]);
    expect(result.json.usage, result.stdout).toMatchObject(server.billed());
    return result;
  }

  async function complete(...flags) {
    const { exitCode, json } = await run(...flags);
    expect(json).toMatchObject({ message: ANSWER, stop_reason: "end_turn" });
    expect(exitCode).toBe(0);
    const turns = server.turns.filter(({ isClassifier }) => !isClassifier);
    expect(turns.map(({ results }) => results)).toEqual([[], [expect.stringContaining("ran-42")]]);
    return turns;
  }

  const listed = async () =>
    (await place.belay(["models", "--json"])).json.items.find((item) => item.id === id);
  return { server, place, run, complete, listed };
}

describe.each(ROUTES)("$name", (route) => {
  test("the default model completes a turn with a call, and its reasoning is asked for and kept", async () => {
    const { place, complete, listed } = await reach(route);
    const turns = await complete();
    const { models } = await listed();
    for (const { body, wireName, reply } of turns) {
      expect(body.model).toBe(models[0].replace(`${route.vendor}/`, ""));
      if (route.wire) expect(wireName).toBe(route.wire);
      expect(reply.thought, "the request did not ask for reasoning that can be shown").not.toBe("");
      expect(place.read(place.journalPath())).toContain(reply.thought);
    }
  });

  test("the side model completes a turn with a call", async () => {
    const { complete, listed } = await reach(route);
    const { sideModel } = await listed();
    expect(sideModel).toBeTypeOf("string");
    for (const { body } of await complete("-m", sideModel)) expect(body.model).toBe(sideModel);
  });

  test("the side model answers the classifier", async () => {
    const { server, complete, listed } = await reach(route, "./tidy.sh");
    await complete("--trust");
    const asked = server.turns.filter(({ isClassifier }) => isClassifier);
    expect(asked.map(({ body }) => body.model)).toEqual([(await listed()).sideModel]);
  });

  test.each(["--effort low", "--effort max", "--thinking 0"])("%s is accepted", async (flags) => {
    const { complete } = await reach(route);
    await complete(...flags.split(" "));
  });

  test("--max-turns 1 ends with one request that forbids calls", async () => {
    const { server, run } = await reach(route);
    const { json } = await run("--max-turns", "1");
    expect(server.turns.map(({ mayCall }) => mayCall)).toEqual([true, false]);
    expect(json).toMatchObject({ message: ANSWER, stop_reason: "max_turns" });
  });
});

test("an OpenAI model that does not need Responses completes a turn on Chat", async () => {
  const { complete } = await reach({ vendor: "openai" });
  for (const { wireName } of await complete("-m", "gpt-4.1")) expect(wireName).toBe("chat");
});

test("an OpenAI model whose Chat refuses tools with an effort completes a turn with one", async () => {
  const { complete } = await reach({ vendor: "openai" });
  await complete("-m", "gpt-5.4", "--effort", "high");
});
