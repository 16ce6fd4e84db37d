import { describe, expect, test, vi } from "vitest";
import { callTool, say } from "../../src/testing.ts";
import { runCalls } from "../support/calls.ts";
import { isRunning, scratch } from "../support/scratch.ts";

const bash = (command, timeout) => ["Bash", { command, timeout }];

/** Without the Job tool, a line is stopped at its time limit. */
const withoutJobs = () => scratch({ settings: { permissions: { deny: ["Job"] } } });

test("output, errors and the exit status come back together", async () => {
  const place = await scratch();
  expect(await runCalls(place, [bash("echo out; echo err >&2; exit 3"), bash("pwd")])).toEqual([
    "out\nerr\nExit code 3.",
    place.project,
  ]);
  expect(place.model.requests.at(-1).body.messages[2].content[0].is_error).toBe(true);
});

// Each child here would outlast the test's own time limit, so returning at all shows that it was not waited for.
test.each([
  "sleep 600 & echo started",
  "(while echo tick >&2; do sleep 0.05; done) & echo started",
  `node -e 'const c = require("child_process").spawn("sleep", ["600"], { detached: true, stdio: "inherit" }); c.unref(); require("fs").writeFileSync("pid", "" + c.pid)'; echo started`,
])("%s returns when the shell does", async (command) => {
  const place = await scratch();
  const [result] = await runCalls(place, [bash(command)]);
  if (place.exists("pid")) process.kill(Number(place.read("pid")));
  expect(result).toContain("started");
});

test("a background job lives for the run, and no longer", async () => {
  const place = await scratch();
  const results = await runCalls(place, [
    bash("sleep 600 & echo $! > pid"),
    bash("kill -0 $(cat pid) && echo alive"),
  ]);
  expect(results[1]).toBe("alive");
  await vi.waitUntil(() => !isRunning(Number(place.read("pid"))), { timeout: 10_000 });
});

test("nothing waits for a person", async () => {
  const place = await scratch({ env: { EDITOR: "sleep 600", PAGER: "sleep 600" } });
  const steps = ["cat", "$EDITOR note && echo text | $PAGER", "echo x > /dev/tty"];
  const results = await runCalls(
    place,
    steps.map((command) => bash(command)),
  );
  expect(results).toEqual(["(no output)", "text", expect.stringContaining("Exit code 1")]);
});

describe("a grandchild that ignores SIGTERM", () => {
  const stubborn = `sh -c 'trap "" TERM INT HUP; echo $$ > pid.tmp; mv pid.tmp pid; while :; do sleep 1; done' & wait`;

  test("is killed at the timeout", async () => {
    const place = await withoutJobs();
    await runCalls(place, [bash(stubborn, 1500)]);
    expect(isRunning(Number(place.read("pid")))).toBe(false);
  });

  test.each(["SIGINT", "SIGTERM", "SIGHUP"])("is killed on %s", async (signal) => {
    const place = await scratch({ script: [callTool(...bash(stubborn))] });
    const { child, done } = place.start(["-p", "go", "-y"]);
    await vi.waitUntil(() => place.exists("pid"), { timeout: 20_000 });
    child.kill(signal);
    expect((await done).exitCode).toBe(130);
    await vi.waitUntil(() => !isRunning(Number(place.read("pid"))), { timeout: 5000 });
  });
});

describe.runIf(process.platform === "linux")("a job in a process group of its own", () => {
  const job = `timeout 60 sh -c 'trap "" TERM; echo $$ > pid.tmp; mv pid.tmp pid; sleep 60' &`;

  test("is killed at the timeout", async () => {
    const place = await withoutJobs();
    let survived = true;
    const look = () => {
      survived = isRunning(Number(place.read("pid")));
    };
    await runCalls(place, [bash(`${job} wait`, 1500), look]);
    expect(survived).toBe(false);
  });

  test("ends with the run, though its shell ended long before", async () => {
    const place = await scratch();
    await runCalls(place, [bash(`${job} until [ -e pid ]; do sleep 0.05; done`)]);
    await vi.waitUntil(() => !isRunning(Number(place.read("pid"))), { timeout: 5000 });
  });
});

test("writes keep their order, and a read after one sees it", async () => {
  const calls = [
    { name: "Bash", input: { command: "sleep 0.3; echo 1 >> log" } },
    { name: "Read", input: { file_path: "log" } },
    { name: "Bash", input: { command: "echo 2 >> log" } },
    { name: "Read", input: { file_path: "log" } },
  ];
  const place = await scratch({ script: [{ calls }, say("ok")] });
  await place.belay(["-p", "go", "-y"]);
  expect(place.results()).toEqual(["(no output)", "1\t1", "(no output)", "1\t1\n2\t2"]);
});

test("provider keys reach neither the shell, the model, the output nor the journal", async () => {
  const key = "dummy-anthropic-key";
  const place = await scratch({ files: { "notes.txt": `key=${key}\n` } });
  const results = await runCalls(
    place,
    [
      bash("printenv ANTHROPIC_API_KEY"),
      bash("cat notes.txt"),
      ["Read", { file_path: "notes.txt" }],
      ["Write", { file_path: "notes.txt", content: "key=<REDACTED>\n" }],
    ],
    ["-y", "--verbose", "--append-system-prompt", key],
  );
  expect(results).toEqual([
    "Exit code 1.",
    "key=<REDACTED>",
    "1\tkey=<REDACTED>",
    expect.stringContaining("would be lost"),
  ]);
  expect(place.model.requests.at(-1).raw + JSON.stringify(place.stored())).not.toContain(key);
  expect(place.read("notes.txt")).toContain(key);
});
