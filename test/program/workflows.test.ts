import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { callTool, say } from "../../src/testing.ts";
import { documentOf } from "../connectors/openapi-support.ts";
import { ROOT, scratch, serve } from "../support/scratch.ts";

const blocks = readFileSync(`${ROOT}/docs/workflows.md`, "utf8").split(/^```\w*\n/m);
const [review, typedReview, parked, manifest, wrapped] = blocks.filter((_text, index) => index % 2);

test("the review recipes give a message and a verdict", async () => {
  const place = await scratch({ script: [say("No bugs."), say('{"ok":true}')] });
  const run = async (recipe) => {
    await place.shell(`git() { echo "+a line"; }; jq() { :; }\n${recipe}`);
    return JSON.parse(place.read("review.json"));
  };
  expect((await run(review)).message).toBe("No bugs.");
  expect((await run(typedReview)).result).toEqual({ ok: true });
});

test("the parked run goes on once it is approved", async () => {
  const script = [callTool("Bash", { command: "rm -r build" }), say("Deleted.")];
  const place = await scratch({ files: { "build/out": "" }, script });
  const [first, ...rest] = parked.split("\n");
  expect([(await place.shell(first)).exitCode, place.exists("build")]).toEqual([3, true]);
  const id = JSON.parse(place.read("run.json")).error.retry.split(" ")[3];
  const run = await place.shell(`set -e\n${rest.join("\n").replaceAll("ID", id)}`);
  expect(run.stdout).toContain(`"message":"Deleted."`);
  expect([run.exitCode, place.exists("build")]).toEqual([0, false]);
});

test("the wrapped service is called by a person and by the agent", async () => {
  const { url, requests } = await serve((_request, response) => response.end("[]"));
  const files = {
    "belay.yaml": manifest,
    "pets.yaml": documentOf({ "/pets": { get: { operationId: "listPets" } } }),
  };
  const place = await scratch({
    files,
    script: [callTool("Bash", { command: "pets list-pets" }), say("None.")],
  });
  const run = await place.shell(
    `set -e\n${wrapped.replace("https://pets.example", url).replace("…", "dummy-token")}`,
  );
  expect([run.exitCode, requests.length]).toEqual([0, 2]);
});
