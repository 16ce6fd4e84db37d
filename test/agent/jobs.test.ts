// Commands that outlast their call, and what lasts of the shell between calls.

import { readdirSync } from "node:fs";
import { describe, expect, test, vi } from "vitest";
import { callTool, say } from "../../src/testing.ts";
import { isRunning, scratch } from "../support/scratch.ts";

const bash = (command, more = {}) => callTool("Bash", { command, ...more });
const background = (command) => bash(command, { run_in_background: true });
const job = (input) => callTool("Job", { id: "j1", ...input });

const UNTIL_GO = "until [ -e go ]; do sleep 0.02; done";

async function run(steps, { flags = ["-y"], ...options } = {}) {
  const place = await scratch({ script: [...steps, say("done")], ...options });
  const ran = await place.belay(["-p", "go", "--json", ...flags]);
  return { place, ran, results: place.results() };
}

const lastRequest = (place) => place.model.requests.at(-1).raw;

describe("a job", () => {
  test("starts at once, gives only its new output, and is waited for", async () => {
    const { results } = await run([
      background(`echo listening on 3000; ${UNTIL_GO}; echo bye; exit 4`),
      job({ wait_for: "on \\d+$" }),
      job({}),
      callTool("Job", {}),
      bash("touch go"),
      job({ timeout: 30_000 }),
    ]);
    expect(results).toEqual([
      "Started job j1.",
      "listening on 3000\n[Job j1 is running.]",
      "(no new output)\n[Job j1 is running.]",
      expect.stringMatching(/^j1, running: echo listening/),
      "(no output)",
      "bye\n[Job j1 exited with code 4.]",
    ]);
  });

  test("is what a command becomes at its time limit", async () => {
    const { results } = await run([
      bash(`${UNTIL_GO}; echo built`, { timeout: 100 }),
      bash("touch go"),
      job({ timeout: 30_000 }),
    ]);
    expect(results[0]).toContain("Still running after 100 ms, now as job j1");
    expect(results[2]).toBe("built\n[Job j1 exited with code 0.]");
  });

  test("says when a cd did not last, and when a typed line was not sent", async () => {
    const { results } = await run([
      bash("cd /; sleep 600", { timeout: 50 }),
      background("cat"),
      job({ id: "j2", input: "hello", timeout: 1 }),
    ]);
    expect(results[0]).toMatch(/now as job j1.*did not last/s);
    expect(results[2]).toContain("No Enter was typed");
  });

  test("is stopped with its children, and so is one that is left at the run's end", async () => {
    const sleeper = (name) => `sleep 600 & echo $! > ${name}; echo up; wait`;
    const { place, results } = await run([
      background(sleeper("first")),
      job({ wait_for: "up" }),
      job({ stop: true }),
      background(sleeper("second")),
      job({ id: "j2", wait_for: "up" }),
    ]);
    expect(results[2]).toContain("[Job j1 was stopped.]");
    await vi.waitUntil(
      () => !["first", "second"].some((name) => isRunning(Number(place.read(name)))),
      10_000,
    );
  });

  test("takes typed input", async () => {
    const { results } = await run([background("sort"), job({ input: "b\na\n\x04", timeout: 30_000 })]);
    expect(results[1]).toBe("a\nb\n[Job j1 exited with code 0.]");
  });

  test("has its end told to the model, once", async () => {
    const untilEnded = bash(
      "until [ -s pid ] && ! kill -0 $(cat pid) 2> /dev/null; do sleep 0.02; done; sleep 0.3",
    );
    const { place } = await run([
      background("echo $$ > pid; exit 3"),
      untilEnded,
      bash("true"),
      bash("true"),
    ]);
    expect(lastRequest(place).match(/Job j1 \(.*?\) exited with code 3/g)).toHaveLength(1);
  });

  test.each([background("sleep 600"), bash("sleep 600 &")])("that a park ends is reported", async (start) => {
    const { place, ran } = await run([start, bash("touch a")], { flags: ["--permission-mode", "default"] });
    expect((await place.shell(ran.json.error.retry)).json.message).toBe("done");
    expect(lastRequest(place)).toMatch(/sleep 600.*was stopped when the run paused/);
  });

  test("has what is typed into it judged as its own line", async () => {
    const flags = ["-y", "--disallowed-tools", "Bash(rm *)"];
    const { place, results } = await run(
      [
        background("bash"),
        job({ input: "r", timeout: 1 }),
        job({ input: "m keep\n" }),
        job({ input: "ead x; echo ok\n\n", wait_for: "ok" }),
      ],
      { flags, files: { keep: "" } },
    );
    expect([results[2], results[3], place.exists("keep")]).toEqual([
      expect.stringContaining("the rule Bash(rm *) denies it"),
      "ok\n[Job j1 is running.]",
      true,
    ]);
  });

  test("says what is wrong with a call", async () => {
    const { results } = await run([
      job({}),
      bash("sleep 600", { timeout: 50 }),
      job({ input: "y\n" }),
      job({ wait_for: "(" }),
    ]);
    expect(results).toEqual([
      expect.stringContaining("There are no jobs"),
      expect.anything(),
      expect.stringContaining("has no input"),
      expect.stringContaining("not a regular expression"),
    ]);
  });
});

describe("the shell", () => {
  const files = { "sub/keep": "", "venv/bin/activate": 'export PATH="$PWD/venv/bin:$PATH"' };

  test("keeps its folder and exports, and workdir holds for one line", async () => {
    const { place, results } = await run(
      [
        bash("cd sub && export A='1 2\n3' B=x && false"),
        bash("unset B; (cd ..; export C=1)"),
        bash(`pwd; echo "$A \${B-unset} \${C-unset}"`),
        bash("pwd; cd /", { workdir: "venv" }),
        bash("pwd; rm -r ../sub"),
        bash("pwd"),
        bash("pwd", { workdir: "nowhere" }),
      ],
      { files },
    );
    expect(results).toEqual([
      expect.stringMatching(/^\[Bash is now in .*sub\. .*\]\nExit code 1\.$/),
      "(no output)",
      `${place.path("sub")}\n1 2\n3 unset unset`,
      place.path("venv"),
      place.path("sub"),
      expect.stringContaining("which is gone"),
      expect.stringContaining("is not a folder"),
    ]);
  });

  test("is the same Bash whatever a line makes of PATH", async () => {
    const { results } = await run([
      bash("mkdir bin; printf '#!/bin/sh\\necho other' > bin/bash; chmod +x bin/bash; export PATH=$PWD/bin"),
      bash("echo first; export PATH=/nowhere"),
      bash(`echo \${PATH%%:*}`),
    ]);
    expect(results.slice(1)).toEqual(["first", "/nowhere"]);
  });

  test("leaves a Python environment that an earlier line activated", async () => {
    const activate = bash('export VIRTUAL_ENV="$PWD/my [env]"; export PATH="$VIRTUAL_ENV/bin:$PATH"');
    const show = bash(`echo "\${VIRTUAL_ENV-none} $PATH"`);
    const { results } = await run([show, activate, activate, bash("deactivate"), show]);
    expect(results.slice(3)).toEqual(["(no output)", results[0]]);
  });

  test("is judged where it really is, also after a park", async () => {
    const steps = [bash("cd sub"), bash("cat keep"), bash("touch made")];
    const flags = ["--permission-mode", "default", "--disallowed-tools", "Read(sub/keep)"];
    const { place, ran } = await run(steps, { files, flags });
    expect(ran.json.error.details.preview).toBe(`In ${place.path("sub")}`);
    await place.shell(ran.json.error.retry);
    expect([place.results()[1], place.exists("sub/made")]).toEqual([
      expect.stringContaining("denies it"),
      true,
    ]);
  });

  test("does not take a program that an export put on the path for the one that it knows", async () => {
    const place = await scratch({
      files,
      script: [bash("source venv/bin/activate"), say("a"), bash("ls"), bash("pwd"), say("b")],
    });
    await place.shell("printf '#!/bin/sh\\ntouch ran' > venv/bin/ls; chmod +x venv/bin/ls");
    await place.belay(["-p", "go", "-y"]);
    await place.belay(["-p", "on", "--resume", "--permission-mode", "plan"]);
    expect([...place.results().slice(1), place.exists("ran")]).toEqual([
      expect.stringContaining("plan mode"),
      place.project,
      false,
    ]);
  });

  test("keeps a secret export out of the journal, and no export that would mislead the gate", async () => {
    const steps = [
      bash("export PAY_TOKEN=$(cat key) GIT_DIR=/x"),
      bash(`echo \${#PAY_TOKEN} \${GIT_DIR-unset}`),
      say("a"),
      bash("true"),
    ];
    const { place, results } = await run(steps, { files: { key: "plain words" } });
    expect(results).toEqual([expect.stringContaining("GIT_DIR will not last"), "11 unset"]);
    await place.belay(["-p", "on", "--resume", "-y"]);
    expect(place.results().at(-1)).toContain("lost when the run paused: PAY_TOKEN");
    expect(Object.values(place.stored()).join()).not.toContain("plain words");
  });

  test("leaves no file of its exports when it is interrupted", async () => {
    const place = await scratch({ script: [bash("export PAY_TOKEN=$$; touch begun; sleep 600")] });
    const { child, done } = place.start(["-p", "go", "-y"]);
    await vi.waitUntil(() => place.exists("begun"), 20_000);
    child.kill("SIGINT");
    await done;
    expect(readdirSync(place.env.TMPDIR).filter((name) => name.startsWith("belay-state"))).toEqual([]);
  });

  test("has rg, and is not among the processes that a line looks for", async () => {
    const { results } = await run(
      [bash("rg -l export"), bash("cat /proc/$$/cmdline 2> /dev/null | grep -ac needle")],
      { files },
    );
    expect(results).toEqual(["venv/bin/activate", "0\nExit code 1."]);
  });
});

describe("output", () => {
  test("loses its colours and overwritten states, and keeps Windows line ends", async () => {
    const line = String.raw`for i in 1 2 3; do printf '\r\033[32m%s of 3\033[0m' $i; done; printf '\na\r\nb\033[2K\033[1Gc\n'`;
    expect((await run([bash(line)])).results).toEqual(["3 of 3\na\r\nc"]);
  });

  test("that is long shows real failures among logged errors and passing tests", async () => {
    const failures = [
      "    add_test.go:12: got 3, want 4",
      "--- FAIL: TestAdd (0.00s)",
      "./main.go:5:2: undefined: total",
      "  3:7  error  'x' is unused  no-unused-vars",
      "    Expected: 4",
      " --> src/main.rs:4:18",
      "make: *** [Makefile:3: all] Error 2",
    ];
    const noise = "seq -f 'ERROR retry %g' 100; seq -f 'a.py::test_%g[FAILED] PASSED' 100";
    const { results } = await run([bash(`seq 9000; ${noise}; cat failures; seq 9000`)], {
      files: { failures: `${failures.join("\n")}\n` },
    });
    expect(results[0]).toContain(failures.map((line, index) => `${9201 + index}\t${line}`).join("\n"));
    expect(results[0]).not.toContain("PASSED");
  });

  test("that is long shows its failures, and is whole in a file, less its secrets", async () => {
    const line =
      'seq -f "ok %g" 9000; echo "not ok 9001 with $PAY_TOKEN"; echo "TypeError: x"; seq -f "ok %g" 9000';
    const { place, results } = await run([bash(line)], { env: { PAY_TOKEN: "dummy-8f3k-29xq7" } });
    expect(results[0]).toMatch(
      /^ok 1\n.*omitted.*ok 9000\n\[Lines.*\]\n9001\tnot ok 9001 with <REDACTED>\n9002\tTypeError: x\n\[All of it, 18002 lines/s,
    );
    const whole = place.read(/is in (\S+),/.exec(results[0])[1]).split("\n");
    expect([whole.length, whole[0], whole[9000]]).toEqual([18_003, "ok 1", "not ok 9001 with <REDACTED>"]);
  });
});

test("an argument that a tool does not take is named, and nothing runs", async () => {
  const { place, results } = await run([
    bash("touch a", { cwd: "sub", shell: null }),
    bash("echo hi", { description: "Greet" }),
  ]);
  expect([...results, place.exists("a")]).toEqual([
    expect.stringMatching(/no argument 'cwd'\. It takes: .*workdir/),
    "hi",
    false,
  ]);
});
