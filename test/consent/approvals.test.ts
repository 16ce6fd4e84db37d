import { symlinkSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { callTool, say } from "../../src/testing.ts";
import { scratch } from "../support/scratch.ts";

const APPEND = callTool("Bash", { command: "echo ran >> log" });

async function park(script, { flags = [], ...setup } = {}) {
  const place = await scratch({ script, ...setup });
  const run = await place.belay(["-p", "go", "--permission-mode", "default", "--json", ...flags]);
  return { place, run, id: run.json.error.details.approvalId, retry: run.json.error.retry };
}

test("a parked edit shows its diff, and is listed and shown from any folder", async () => {
  const { place, run, id } = await park(
    [callTool("Edit", { file_path: "a.txt", old_string: "old", new_string: "new" })],
    { files: { "a.txt": "old\n" } },
  );
  expect([run.exitCode, run.json.error.code, run.json.error.retry]).toEqual([
    3,
    "APPROVAL_REQUIRED",
    `belay approvals approve ${id} --json`,
  ]);
  expect([run.json.error.message, place.read("a.txt")]).toEqual([
    expect.stringContaining("-old\n+new"),
    "old\n",
  ]);
  const elsewhere = { cwd: place.home };
  expect((await place.belay(["approvals", "list", "--json"], elsewhere)).json.items).toMatchObject([
    { id, status: "waiting", cwd: place.project },
  ]);
  expect((await place.belay(["approvals", "show", id], elsewhere)).stdout).toMatch(
    /-old\n {2}\+new\nNext: belay approvals approve/,
  );
});

test("another process finishes the run with its model and flags, running the stored call once", async () => {
  const calls = [
    { name: "Read", input: { file_path: "a.txt" } },
    ...APPEND.calls,
    { name: "Read", input: { file_path: "log" } },
  ];
  const flags = ["-m", "vllm/chosen", "--max-tokens", "77", "--append-system-prompt", "Squawk."];
  const { place, retry } = await park([{ calls }, say("finished")], { flags, files: { "a.txt": "A" } });
  const run = await place.shell(retry, { cwd: place.home });
  expect([run.json.message, place.read("log"), place.results()]).toEqual([
    "finished",
    "ran\n",
    ["1\tA", "(no output)", "1\tran"],
  ]);
  const [first, second, ...more] = place.model.requests.map(({ body }) => body);
  expect([second.model, second.max_tokens, second.messages[0], more]).toEqual([
    "chosen",
    77,
    first.messages[0],
    [],
  ]);
  expect(
    place
      .journal()
      .filter(({ type }) => type === "decision")
      .map(({ by, verdict }) => `${by} ${verdict}`),
  ).toEqual(["gate allow", "person allow", "gate allow"]);
  expect((await place.belay(["approvals", "list", "--json"])).json).toEqual({
    count: 0,
    items: [],
    message: expect.any(String),
  });
});

test("of several processes that race for an approval, one runs the call", async () => {
  const { place, retry } = await park([APPEND, say("finished")]);
  const runs = await Promise.all([1, 2, 3, 4].map(() => place.shell(retry)));
  expect([runs.map(({ exitCode }) => exitCode).sort(), place.read("log")]).toEqual([[0, 1, 1, 1], "ran\n"]);
});

test("a yes covers one call: the same command parks again", async () => {
  const { place, retry } = await park([APPEND, APPEND]);
  expect([(await place.shell(retry)).exitCode, place.read("log")]).toEqual([3, "ran\n"]);
});

test("a no is told to the model with its reason, and the run goes on", async () => {
  const { place, id } = await park([APPEND, say("understood")]);
  expect((await place.belay(["approvals", "deny", id, "--reason", "use the staging copy"])).stdout).toBe(
    "understood\n",
  );
  expect([place.exists("log"), place.results()]).toEqual([
    false,
    [expect.stringContaining("use the staging copy")],
  ]);
});

test("a key from the command line is not stored, and can be given again", async () => {
  const { place, id } = await park([APPEND, say("finished")], {
    flags: ["--api-key", "key-from-a-flag"],
    env: { ANTHROPIC_API_KEY: undefined },
  });
  expect(JSON.stringify(place.stored())).not.toContain("key-from-a-flag");
  expect((await place.belay(["approvals", "approve", id])).exitCode).toBe(4);
  expect((await place.belay(["approvals", "approve", id, "--api-key", "key-from-a-flag"])).stdout).toBe(
    "finished\n",
  );
});

describe("an approval no longer holds", () => {
  test("once it has expired", async () => {
    const { place, retry } = await park([APPEND], { settings: { approvalExpiryHours: 1e-9 } });
    expect([(await place.shell(retry)).json.error.code, place.exists("log")]).toEqual([
      "APPROVAL_EXPIRED",
      false,
    ]);
  });

  test("once its session has gone on", async () => {
    const { place, retry } = await park([APPEND, say("moved on")]);
    await place.belay(["-p", "never mind", "--resume"]);
    expect(place.results()).toEqual([expect.stringContaining("Not run")]);
    expect([(await place.shell(retry)).json.error.code, place.exists("log")]).toEqual(["NOT_FOUND", false]);
  });

  test("once its file leads somewhere else", async () => {
    const { place, retry } = await park([callTool("Write", { file_path: "a.txt", content: "x" })]);
    symlinkSync("elsewhere.txt", place.path("a.txt"));
    expect([(await place.shell(retry)).exitCode, place.exists("elsewhere.txt")]).toEqual([3, false]);
  });
});

test("--trust carries over only for the files as they were", async () => {
  const hook = (command) => ({ hooks: { PostToolUse: [{ hooks: [{ type: "command", command }] }] } });
  const setup = { flags: ["--trust"], files: { ".belay/settings.json": hook("touch trusted") } };
  const kept = await park([APPEND, say("ok")], setup);
  await kept.place.shell(kept.retry);
  const changed = await park([APPEND, say("ok")], setup);
  changed.place.write(".belay/settings.json", hook("touch changed"));
  await changed.place.shell(changed.retry);
  expect([kept.place.exists("trusted"), changed.place.exists("changed")]).toEqual([true, false]);
});

test.each(["nothing", "../settings", "__proto__"])("'%s' is no approval", async (id) => {
  expect((await (await scratch()).belay(["approvals", "approve", id, "--json"])).json.error.code).toBe(
    "NOT_FOUND",
  );
});
