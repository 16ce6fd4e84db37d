import { randomBytes } from "node:crypto";
import { statSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, test, vi } from "vitest";
import { scratch, serve } from "../../support/scratch.ts";
import { open, output } from "../../workspace/contract.ts";
import { CLISpec, DiskResource, RAMResource } from "../../workspace/library.ts";

/** A workspace with the script installed as `tool`. */
function install(runtime, script, { mounts = {}, config = undefined, limit = undefined, ...options } = {}) {
  const workspace = open({ "/workspace": new RAMResource(), ...mounts }, options);
  workspace.registerCli("tool", new CLISpec({ name: "script", script, runtime, limit }), config);
  return workspace;
}

const SCRIPTS = {
  quickjs: {
    indexZero: "tool",
    inputs: `const [config, old, shell] = ["BELAY_CLI_CONFIG", "MIRAGE_CLI_CONFIG", "COLOUR"].map(std.getenv);
print(JSON.stringify([scriptArgs, std.in.readAsString(), JSON.parse(config), old === config, shell]));
console.error("warned");
std.exit(7);`,
    bytes: `const buffer = new ArrayBuffer(1e6);
const length = std.in.read(buffer, 0, buffer.byteLength);
const file = std.open("copy", "wb");
file.write(buffer, 0, length);
file.close();
const back = new ArrayBuffer(length);
std.open("copy", "rb").read(back, 0, length);
std.out.write(back, 0, length);`,
    writes: `for (const path of scriptArgs.slice(1)) {
  const failure = {};
  std.open(path, "a", failure)?.puts("new");
  print(Object.keys(std.Error).find((name) => std.Error[name] === failure.errno) ?? "ok");
}`,
    fails: "#!/usr/bin/env qjs\nfunction fail() {\n  throw new RangeError('no good');\n}\nfail();\n",
    trace: /^RangeError: no good\n {4}at fail \(tool:3:\d+\)\n {4}at <eval> \(tool:5:\d+\)\n$/,
    spins: "/(a+)+$/.test('a'.repeat(99) + '!')",
    sleeps: "std.open('started', 'w'); os.sleep(1e7)",
    hoards: "const all = []; for (;;) try { all.push(new Uint8Array(2 ** 20)) } catch {}",
    babbles: "for (;;) print('x'.repeat(99))",
    recurses: "function down() { down() }\ntry { down() } catch { print('caught') }",
  },
  wasi: {
    indexZero: "-c",
    inputs: `import json, os, sys
config, old, shell = map(os.getenv, ["BELAY_CLI_CONFIG", "MIRAGE_CLI_CONFIG", "COLOUR"])
print(json.dumps([sys.argv, sys.stdin.read(), json.loads(config), old == config, shell]))
print("warned", file=sys.stderr)
sys.exit(7)`,
    bytes: `import sys
with open("copy", "wb") as file: file.write(sys.stdin.buffer.read())
sys.stdout.buffer.write(open("copy", "rb").read())`,
    writes: `import errno, sys
for path in sys.argv[1:]:
    try:
        open(path, "a").write("new")
        print("ok")
    except OSError as error: print(errno.errorcode[error.errno])`,
    fails: "#!/usr/bin/env python3\ndef fail():\n    raise ValueError('no good')\n\nfail()\n",
    trace:
      /^Traceback.*\n {2}File "<tool>", line 5, in <module>\n {4}fail\(\)\n.*\n {2}File "<tool>", line 3, in fail\n.*\nValueError: no good\n$/,
    spins: "import re; re.match('(a+)+$', 'a' * 99 + '!')",
    sleeps: "import time; open('started', 'w'); time.sleep(1e4)",
    hoards: "all = []\nwhile True:\n    try: all.append(bytearray(2 ** 20))\n    except MemoryError: pass",
    babbles: "while True: print('x' * 99)",
    recurses: "import json\ntry: json.loads('[' * 10 ** 6)\nexcept RecursionError: print('caught')",
  },
};

describe.each(Object.entries(SCRIPTS))("%s", (runtime, scripts) => {
  test("a script gets every word, its input, config and variables, and gives its output and status", async () => {
    const workspace = install(runtime, scripts.inputs, { config: { width: 80 } });
    const line = `export COLOUR=grün; tool --help --json '' 'a "b" \\ 🧗'`;
    const result = await workspace.execute(line, { stdin: "naïve\0\r\n" });
    const words = [scripts.indexZero, "--help", "--json", "", 'a "b" \\ 🧗'];
    expect(result).toMatchObject({ stderr: "warned\n", exitCode: 7 });
    expect(JSON.parse(result.stdout)).toEqual([words, "naïve\0\r\n", { width: 80 }, true, "grün"]);
  });

  test("bytes survive standard input, a file and standard output", async () => {
    const stdin = randomBytes(300_000);
    const { stdoutBytes } = await install(runtime, scripts.bytes).execute("tool; cat copy", { stdin });
    expect(Buffer.concat([stdin, stdin]).equals(stdoutBytes)).toBe(true);
  });

  test("a write passes the mount's mode and the policies, and cannot reach the host", async () => {
    const place = await scratch({ files: { "data/kept": "old", outside: "old" } });
    const workspace = install(runtime, scripts.writes, {
      mounts: { "/data": new DiskResource({ root: place.path("data") }) },
      policies: [
        { file: ({ operation, path }) => operation === "write" && path.endsWith("/no") && { deny: "no" } },
      ],
    });
    const result = await workspace.execute(
      `printf old > yes; tool yes no /data/kept ${place.path("outside")}; cat yes`,
    );
    expect(result.stdout).toMatch(/^ok\nEACCES\nEROFS\nENOENT\noldnew$/);
    expect(result.refusals).toMatchObject([{ kind: "file", subject: "/workspace/no" }]);
    expect([place.read("data/kept"), place.read("outside")]).toEqual(["old", "old"]);
  });

  test("a failure names its lines, in a script saved with a BOM, CRLF and a shebang", async () => {
    const saved = `\ufeff${scripts.fails.replaceAll("\n", "\r\n")}`;
    const result = await install(undefined, saved).execute("tool");
    expect(result).toMatchObject({ exitCode: 1, stderr: expect.stringMatching(scripts.trace) });
  });

  test("endless recursion is an error that the script can catch", async () => {
    expect(await output(install(runtime, scripts.recurses), "tool")).toBe("caught\n");
  });

  test("a regular expression that never ends is stopped at the time limit, and the line goes on", async () => {
    const workspace = install(runtime, scripts.spins, { limit: { timeoutSeconds: 1 } });
    expect(await workspace.execute("tool; echo $?")).toMatchObject({
      stdout: "5\n",
      stderr: "tool: stopped at its time limit of 1 second\n",
    });
  });

  test("a script cannot catch its way past the memory limit", async () => {
    const workspace = install(runtime, scripts.hoards, { limits: { scriptMemoryBytes: 64 * 2 ** 20 } });
    expect(await workspace.execute("tool")).toMatchObject({
      exitCode: 1,
      stderr: "tool: stopped at its memory limit of 64 MiB\n",
    });
  });

  test("output is kept up to its limit", async () => {
    const workspace = install(runtime, scripts.babbles, { limits: { scriptOutputBytes: 1000 } });
    expect(await workspace.execute("tool")).toMatchObject({
      exitCode: 1,
      stdout: `${"x".repeat(99)}\n`.repeat(10),
      stderr: "tool: stopped at its output limit of 1000 bytes\n",
    });
  });

  test("other lines run while a script sleeps, and an abort ends it", async () => {
    const workspace = install(runtime, scripts.sleeps);
    const stopper = new AbortController();
    const running = workspace.execute("tool", { signal: stopper.signal });
    await expect
      .poll(() => output(workspace, "ls", { session: null }), { timeout: 20_000 })
      .toBe("started\n");
    stopper.abort();
    expect((await running).exitCode).toBe(130);
  });
});

describe("the gate", () => {
  async function guarded(options) {
    const place = await scratch();
    const mounts = { "/data": { resource: new DiskResource({ root: place.project }), mode: "write" } };
    const script = 'std.open("/data/note", "w").puts("hi")';
    return { place, workspace: install("quickjs", script, { mounts, tier: "manual", ...options }) };
  }

  test("with nobody to ask, a write stops the line", async () => {
    const { place, workspace } = await guarded({});
    expect(await workspace.execute("tool || echo fallback")).toMatchObject({ exitCode: 3, stdout: "" });
    expect(place.exists("note")).toBe(false);
  });

  test("a person is asked once, and may take longer to answer than the script may run", async () => {
    const ask = vi.fn(() => sleep(4100, true));
    const { place, workspace } = await guarded({ ask, limit: { timeoutSeconds: 4 } });
    await output(workspace, "tool");
    expect([place.read("note"), ask.mock.calls.length]).toEqual(["hi", 1]);
  });
});

describe("JavaScript", () => {
  test("a module has std and os, as in the qjs shell", async () => {
    const script = `import * as std from "std";
import * as os from "os";
for (let line; (line = std.in.getline()) !== null; ) std.out.printf("%-3s|%03ld|%.1f%%\\n", line, 7, 0.25 + 1);
os.mkdir("d");
const file = std.open("d/a", "w+");
file.puts("one two");
file.seek(4, std.SEEK_SET);
file.puts("2");
print(file.readAsString(), file.eof(), file.close());
await null;
print(os.rename("d/a", "d/b"), os.readdir("d"), os.stat("d/b")[0].size, std.loadFile("d/b"), std.loadFile("d/a"));
print(os.remove("d") === -std.Error.ENOTEMPTY, typeof process, typeof fetch, std.getenv("constructor"));`;
    expect((await output(install("quickjs", script), "printf 'a\\n\\nb' | tool")).split("\n")).toEqual([
      "a  |007|1.3%",
      "   |007|1.3%",
      "b  |007|1.3%",
      "wo true 0",
      '0 [[".","..","b"],0] 7 one 2wo null',
      "true undefined undefined undefined",
      "",
    ]);
  });

  test.each([
    ["let a;\nlet = = 1", /^SyntaxError: .*\n +at tool:2/],
    ['import "node:fs"', /Cannot import 'node:fs'/],
    ["async function main() { throw new Error('late') }\nmain()", /^Error: late\n/],
    ["import 'std';\nasync function main() { throw new Error('late') }\nmain();\n", /^Error: late\n/],
    ["await new Promise(() => {})", /nothing will settle/],
    ["throw 'text'", /^Uncaught "text"\n$/],
  ])("%j fails with a reason", async (script, reason) => {
    const result = await install("quickjs", script).execute("tool");
    expect(result).toMatchObject({ exitCode: 1, stderr: expect.stringMatching(reason) });
  });
});

describe("Python", () => {
  test("os, pathlib, shutil and tempfile work on a mount", async () => {
    const place = await scratch({ files: { "data/in/é.txt": "one two" } });
    const script = `import os, shutil, tempfile
from pathlib import Path
Path("a/b").mkdir(parents=True)
shutil.copytree("in", "a/b/c")
with open("a/b/c/é.txt", "r+") as file:
    file.seek(4)
    file.write("2")
    file.truncate(6)
Path("out").write_text("old")
with tempfile.NamedTemporaryFile("w", dir=".", delete=False) as draft:
    draft.write(Path("a/b/c/é.txt").read_text())
os.replace(draft.name, "out")
with tempfile.TemporaryFile() as file:
    file.write(b"unnamed")
    file.seek(0)
    print(file.read())
os.symlink("out", "link")
Path("new").write_text(Path("link").read_text())
print(os.getcwd(), [str(path) for path in Path("a").rglob("*.txt")], os.path.getsize("out"))
shutil.rmtree("a")
print(sorted(os.listdir()), os.listdir("/tmp"))`;
    const mounts = { "/data": { resource: new DiskResource({ root: place.path("data") }), mode: "write" } };
    expect(await output(install("wasi", script, { mounts }), "cd /data; tool")).toBe(
      "b'unnamed'\n/data ['a/b/c/é.txt'] 6\n['in', 'link', 'new', 'out'] []\n",
    );
    expect(place.read("data/new")).toBe("one 2w");
    expect(statSync(place.path("data/new")).mode & 0o002).toBe(0);
  });

  test("starting takes nothing from the workspace", async () => {
    const file = vi.fn();
    expect(await output(install("wasi", "import json; print(1)", { policies: [{ file }] }), "tool")).toBe(
      "1\n",
    );
    const paths = file.mock.calls.map(([{ path }]) => path);
    // That one is the shell, looking for the command.
    expect(paths.filter((path) => path !== "/usr/bin/tool")).toEqual([]);
  });

  test("it has no network, processes or host variables, and its caller cannot swap a module", async () => {
    const server = await serve((_request, response) => response.end());
    const script = `import json, os, socket, subprocess, sys
for attempt in [lambda: socket.socket().connect(("127.0.0.1", int(sys.argv[1]))), lambda: subprocess.run("true")]:
    try: attempt()
    except OSError: print("refused")
print(json.dumps(sorted(os.environ)))`;
    const line = `echo 'print("swapped")' > json.py; PYTHONPATH=/workspace tool ${new URL(server.url).port}`;
    const [first, second, names] = (await output(install("wasi", script), line)).split("\n");
    expect([first, second]).toEqual(["refused", "refused"]);
    expect(
      JSON.parse(names).filter((name) => !/^(HOME|PATH|TMPDIR|(OLD)?PWD|LANG|LC_CTYPE)$/.test(name)),
    ).toEqual(["BELAY_CLI_CONFIG", "MIRAGE_CLI_CONFIG", "PYTHONPATH"]);
  });
});
