import { expect, test } from "vitest";
import { callTool, say } from "../../../src/testing.ts";
import { scratch } from "../../support/scratch.ts";

test("a retry line keeps the run's flags, but not its key or the limit that it hit", async () => {
  const write = callTool("Write", { file_path: "new.txt", content: "x" });
  const place = await scratch({ script: [write, write, say("ok")] });
  const kept = [
    "--permission-mode",
    "plan",
    "--disallowed-tools",
    "Bash",
    "--append-system-prompt=- it's",
    "--json",
  ];
  const run = await place.belay(["-p", "go", "--max-turns", "1", "--api-key", "dummy-typed-key", ...kept]);
  const { retry } = run.json.error;
  expect(retry).not.toMatch(/--max-turns|--api-key|--trust/);
  expect((await place.shell(`cd /; ${retry}`)).json.message).toBe("ok");
  const [first, , last] = place.model.requests.map(({ body }) => [body.system, body.tools]);
  expect([place.exists("new.txt"), last]).toEqual([false, first]);
});

test("--timeout covers a pipe that stays open, and leaves one that closes alone", async () => {
  const place = await scratch({ script: [say("ok")] });
  const { child, done } = place.start(["-p", "-", "--timeout", "0.5", "--json"], { stdin: "open" });
  child.stdin.write("a line\n");
  const run = await done;
  expect([run.exitCode, run.json.error.code]).toEqual([5, "TIMEOUT"]);
  expect((await place.belay(["-p", "-", "--timeout", "60"], { stdin: "hi" })).stdout).toBe("ok\n");
});

test("a flag that follows -p is not sent as the prompt", async () => {
  const run = await (await scratch()).belay(["-p", "--verbose"], { stdin: "the notes" });
  expect([run.exitCode, run.stderr]).toEqual([2, expect.stringContaining("took '--verbose' for its prompt")]);
});

test.each([
  [["--disallowed-tools", "bash"], "Write 'Bash', not 'bash'"],
  [["--json-schema", '{"type":"object",}'], "is not valid JSON"],
  [["--json-schema", '\ufeff{"type":"objet"}'], "is not a type"],
  [["--json-schema", '{"properties":{"type":{"type":["str"]}}}'], "is not a type"],
])("%j is refused", async (flags, words) => {
  const run = await (await scratch()).belay(["-p", "go", "--json", ...flags]);
  expect([run.exitCode, run.json.error.message]).toEqual([2, expect.stringContaining(words)]);
});

test.each([
  [["--disallowed-tools", "Bsah"], "Did you mean 'Bash'?"],
  [["-m", "Sonnet"], "Did you mean 'sonnet'?"],
  [["-m", "ollama"], "Did you mean 'ollama/MODEL'?"],
])("%j gets a warning", async (flags, words) => {
  const place = await scratch({ script: [say("ok")] });
  expect(await place.belay(["-p", "go", ...flags])).toMatchObject({
    stdout: "ok\n",
    stderr: expect.stringContaining(words),
  });
});

test("--api-url may be the whole endpoint", async () => {
  const place = await scratch({ script: [say("ok")] });
  const url = new URL("/v1/chat/completions", place.env.OPENAI_API_URL).href;
  expect((await place.belay(["-p", "go", "-m", "vllm/x", "--api-url", url])).stdout).toBe("ok\n");
  expect(place.model.requests[0].path).toBe("/v1/chat/completions");
});
