// Jobs on a real terminal, on the host and in the sandbox.

import { describe, expect, test } from "vitest";
import { callTool, say } from "../../src/testing.ts";
import { scratch } from "../support/scratch.ts";

const PATH = [process.env.BELAY_TEST_TOOLS, process.env.PATH].join(":");

const start = (command) => callTool("Bash", { command, terminal: true });
const type = (input, wait_for) => callTool("Job", { id: "j1", input, wait_for });

describe.each(["host", "os"])("with --sandbox %s", (sandbox) => {
  async function run(steps, files = {}) {
    const place = await scratch({ files, script: [...steps, say("done")], env: { PATH } });
    const ran = await place.belay(["-p", "go", "-y", "--sandbox", sandbox]);
    expect(ran.exitCode, ran.stderr).toBe(0);
    return { place, results: place.results() };
  }

  test("Python's prompt answers, and hears Ctrl+C and Ctrl+D", async () => {
    const { results } = await run([
      // The home folder is read-only in the sandbox, and Python would warn of that after each line.
      start('PYTHON_HISTORY="$TMPDIR/history" python3 -i -q'),
      type(undefined, ">>>"),
      type("import sys, time; print(sys.stdin.isatty(), 6 * 7)\n", "True 42\n>>>"),
      // Python misses a signal that comes just before a sleep, until that sleep ends.
      type("print('asleep'.upper()); any(time.sleep(0.1) for _ in range(6000))\n", "ASLEEP"),
      type("\x03", "KeyboardInterrupt\n>>>"),
      callTool("Job", { id: "j1", input: "\x04", timeout: 30_000 }),
    ]);
    expect(results[2]).toMatch(/^>>> import sys.*\nTrue 42\n/);
    expect(results[4]).not.toContain("True 42");
    expect(results[5]).toContain("[Job j1 exited with code 0.]");
  });

  test("pdb steps through a program", async () => {
    const steps = [start("python3 -m pdb sum.py"), type(undefined, "Pdb"), type("b 3\nc\np total\n", "^5$")];
    const { results } = await run(steps, { "sum.py": "total = 2\ntotal += 3\nprint('end')\n" });
    expect(results[2]).toMatch(/-> print\('end'\).*\n5\n/s);
  });

  test("git rebase -i opens an editor, whose screen is shown", async () => {
    const commit = (name) => `git commit -q --allow-empty -m ${name}`;
    const author = "export GIT_{AUTHOR,COMMITTER}_NAME=a GIT_{AUTHOR,COMMITTER}_EMAIL=a@example.com";
    const place = await scratch({ env: { PATH } });
    await place.shell(`git init -q; ${author}; ${["one", "two", "three"].map(commit).join("; ")}`);
    place.model.steps.push(
      callTool("Bash", { command: author }),
      start("git rebase -i HEAD~2"),
      type(undefined, "pick \\w+ .*three"),
      callTool("Job", { id: "j1", input: "dd:wq\n", timeout: 30_000 }),
      say("done"),
    );
    await place.belay(["-p", "go", "-y", "--sandbox", sandbox]);
    expect(place.results()[2]).toMatch(/^pick \w+ .*two.*The cursor is at row/s);
    expect((await place.shell("git log --format=%s")).stdout).toBe("three\none\n");
  });

  test("a server in the background answers, and the folder lasts", async () => {
    const { results } = await run(
      [
        callTool("Bash", { command: "cd site" }),
        callTool("Bash", {
          command: "python3 -u -m http.server 0 --bind 127.0.0.1 | tee ../log",
          run_in_background: true,
        }),
        type(undefined, "port \\d+"),
        callTool("Bash", {
          command: `python3 -c "import re, urllib.request as u; print(u.urlopen(re.search('http://[^)]+', open('../log').read())[0]).read().decode())"`,
        }),
        callTool("Bash", { command: "seq 20000" }),
        ({ toolResults }) =>
          callTool("Bash", { command: `wc -l < ${/is in (\S+),/.exec(toolResults.at(-1))[1]}` }),
      ],
      { "site/index.html": "hello" },
    );
    expect(results[3]).toMatch(/^hello/);
    expect(results[5]).toMatch(/^20000/);
  });
});
