import { expect, test } from "vitest";
import { callTool, say } from "../../src/testing.ts";
import { runCalls } from "../support/calls.ts";
import { scratch } from "../support/scratch.ts";

const append = (word) => callTool("Bash", { command: `echo ${word} >> log` });

async function parked(script, flags = ["--json"]) {
  const place = await scratch({ script });
  const { stdout } = await place.belay(["-p", "go", "--async", "--permission-mode", "default", ...flags]);
  const [name] = /operations\/[\da-f-]+/.exec(stdout);
  const operation = (verb) => place.belay(["operations", verb, name, "--json"]);
  return { place, name, operation, waited: await operation("wait") };
}

test("a background run returns before the model answers, and stores no key", async () => {
  const key = "sk-ant-typed-on-the-line";
  let answer = (_reply) => {};
  const held = new Promise((resolve) => (answer = resolve));
  const place = await scratch({ script: [() => held, say("All done.")] });
  const started = await place.belay(["-p", `use ${key}`, "-y", "--api-key", key, "--async", "--json"], {
    stdin: "piped",
  });
  const { name, next } = started.json;
  expect([started.exitCode, started.json]).toMatchObject([
    0,
    { done: false, title: "agent: use <REDACTED>" },
  ]);
  answer(append("ran"));
  const { exitCode, json } = await place.shell(next);
  expect([exitCode, json]).toMatchObject([
    0,
    { name, status: "succeeded", result: { message: "All done.", turns: 2 } },
  ]);
  expect([place.read("log"), (await place.belay(["logs", name])).stdout]).toEqual([
    "ran\n",
    "Bash echo ran >> log\n",
  ]);
  expect(place.model.requests[0].raw).toContain("piped");
  expect(JSON.stringify(place.stored())).not.toContain(key);
});

test("a run that parks is waiting, with its retry, each time, and then succeeds", async () => {
  const { place, operation, waited } = await parked([append("one"), append("two"), say("Both.")]);
  expect([waited.exitCode, waited.json, place.exists("log")]).toMatchObject([
    3,
    {
      done: false,
      status: "waiting",
      error: { code: "APPROVAL_REQUIRED" },
      retry: expect.stringMatching(/^belay approvals approve \w+ --json$/),
    },
    false,
  ]);
  const again = await place.shell(waited.json.retry);
  expect([again.exitCode, (await operation("describe")).json.retry]).toEqual([3, again.json.error.retry]);
  const last = await place.shell(again.json.error.retry);
  expect([last.exitCode, last.json.message, place.read("log")]).toEqual([0, "Both.", "one\ntwo\n"]);
  const { json } = await operation("wait");
  expect([json.status, json.result, json.error, json.retry]).toEqual([
    "succeeded",
    last.json,
    undefined,
    undefined,
  ]);
});

test("an approval that fails for want of a key leaves the run waiting", async () => {
  const { place, operation, waited } = await parked([append("one"), say("Done.")], []);
  const keyless = await place.shell(
    `env -i PATH="$PATH" HOME="$HOME" BELAY_HOME="$BELAY_HOME" BELAY_KEYCHAIN=off ANTHROPIC_API_URL="$ANTHROPIC_API_URL" ${waited.json.retry}`,
  );
  expect([keyless.exitCode, (await operation("describe")).json]).toMatchObject([
    4,
    { status: "waiting", retry: waited.json.retry },
  ]);
  expect(await place.shell(waited.json.retry)).toMatchObject({ exitCode: 0, stdout: "Done.\n" });
});

test("cancelling a waiting run withdraws its question", async () => {
  const { place, operation, waited } = await parked([append("one")]);
  expect((await operation("cancel")).json.status).toBe("cancelled");
  expect([(await place.shell(waited.json.retry)).json.error.code, place.exists("log")]).toEqual([
    "NOT_FOUND",
    false,
  ]);
});

test("a run whose session is resumed by hand stops waiting", async () => {
  const { place, operation } = await parked([append("one"), say("Left it.")]);
  await place.belay(["-p", "never mind", "--resume"]);
  expect((await operation("describe")).json).toMatchObject({ done: true, status: "cancelled" });
});

test("a run that stops short fails, with its answer so far and the line that resumes it", async () => {
  const place = await scratch({ script: [append("one")] });
  const { next } = (await place.belay(["-p", "go", "-y", "--max-turns", "1", "--async", "--json"])).json;
  expect((await place.shell(next)).json).toMatchObject({
    ...{ status: "failed", result: { turns: 1 } },
    error: { code: "MAX_TURNS", retry: expect.stringContaining("belay --resume") },
  });
});

test("the agent reads operations unasked, but not a person's runs, and may not be a worker", async () => {
  const { place, name } = await parked([append("one")]);
  const lines = [
    "belay operations list",
    `belay logs ${name}`,
    `belay operations cancel ${name}`,
    "belay worker",
  ];
  const calls = lines.map((command) => ["Bash", { command }]);
  expect(await runCalls(place, calls, ["--permission-mode", "dontAsk"])).toEqual(
    ["No operations.", "There is no operations/", "Permission denied", "Permission denied"].map((words) =>
      expect.stringContaining(words),
    ),
  );
  const allowed = ["--permission-mode", "dontAsk", "--allowed-tools", "Bash"];
  expect(await runCalls(place, [["Bash", { command: "env -u BELAY_AGENT belay worker" }]], allowed)).toEqual([
    expect.stringContaining("Permission denied"),
  ]);
});
