import { expect, onTestFinished, test } from "vitest";
import { openAgent } from "../../src/agent.ts";
import { callTool, say } from "../../src/testing.ts";
import { textsOf } from "../agent/hooks/support.ts";
import { scratch } from "../support/scratch.ts";

async function agentIn(place, options = {}) {
  const agent = await openAgent({ cwd: place.project, env: place.env, ...options });
  onTestFinished(agent.close);
  return agent;
}

test("one exchange can be compacted, to the user's instructions, and is not taken for an open request", async () => {
  const place = await scratch({ script: [say("Renamed."), say("the gist"), say("Next.")] });
  const agent = await agentIn(place);
  expect(await agent.compact()).toBe(false);
  await agent.send("Rename it.");
  expect([await agent.compact("keep the file names"), await agent.compact()]).toEqual([true, false]);
  await agent.send("Go on.");
  const [, summary, after] = place.model.requests.map(textsOf);
  expect(summary[0]).toMatch(/Renamed\.\n\n<\/transcript>\n\n.*keep the file names/);
  expect(after).toEqual([expect.stringMatching(/the gist\n\n.*already replied.*\n\nRename it\.$/), "Go on."]);
});

test("the instructions reach every piece of a long history", async () => {
  const place = await scratch({
    settings: { compactAtPercent: 100, providers: { anthropic: { contextTokens: 4000 } } },
    script: Array(9).fill(say("short")),
  });
  const agent = await agentIn(place);
  await agent.send("word ".repeat(3000));
  await agent.compact("keep the words");
  const pieces = place.model.requests.slice(1).map(({ raw }) => raw.includes("keep the words"));
  expect(pieces).toEqual([true, true, true]);
});

test("a turn that stopped between its calls keeps its reply, and the results so far", async () => {
  const calls = [callTool("Read", { file_path: "f" }), callTool("Write", { file_path: "g", content: "x" })];
  const stopping = { text: "x".repeat(5000), calls: calls.flatMap((each) => each.calls) };
  const place = await scratch({
    files: { f: "content" },
    script: [say("Hello."), stopping, say("the gist"), say("ok")],
  });
  const agent = await agentIn(place, { permissionMode: "default" });
  await agent.send("Hi.");
  expect((await agent.send("Copy it.")).status).toBe("parked");
  expect(await agent.compact()).toBe(true);
  await agent.send("Never mind.");
  expect(place.results()).toEqual([expect.stringContaining("content"), expect.stringContaining("Not run")]);
  expect(textsOf(place.model.requests[3])[0]).toMatch(/the gist.*Copy it\.$/s);
});

test("interrupting a compaction loses nothing", async () => {
  const stop = new AbortController();
  const place = await scratch({
    script: [say("Hello."), () => void stop.abort(new Error("stopped")), say("ok")],
  });
  const agent = await agentIn(place);
  await agent.send("Hi.");
  await expect(agent.compact(undefined, stop.signal)).rejects.toThrow("stopped");
  await agent.send("Again.");
  expect(textsOf(place.model.requests[2])).toEqual(["Hi.", "Hello.", "Again."]);
});
