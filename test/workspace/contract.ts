// What every resource promises, as a shell line sees it.

import { randomBytes } from "node:crypto";
import { CLISpec, Workspace } from "belay";
import { describe, expect, onTestFinished, test } from "vitest";

export const RECORDS = {
  incidents: [
    { id: "INC-1", name: "Disk full", state: "open" },
    { id: "INC-2", name: "Café down", state: "closed" },
  ],
  teams: [{ id: 7, name: "Storage" }],
};

const printed = (record) => `${JSON.stringify(record, null, 2)}\n`;

const FIRST = "incidents/Disk-full__INC-1.json";
const SECOND = "incidents/Café-down__INC-2.json";

/** `RECORDS` as an http mount shows them, so that every kind can hold the same files. */
const FILES = {
  [FIRST]: printed(RECORDS.incidents[0]),
  [SECOND]: printed(RECORDS.incidents[1]),
  "teams/Storage__7.json": printed(RECORDS.teams[0]),
};

export const ODD_NAMES = [
  "two words",
  " padded ",
  "a+b",
  "100%",
  "%2F%20",
  "q?x=1&y#z",
  "<a> \"b\" 'c'",
  "(x)*![y]",
  "naïve 日本語 🧗",
  "__proto__",
  "-dash",
  ".hidden",
];

/** A workspace that is closed when the test ends. */
export function open(mounts, options = {}) {
  const workspace = new Workspace(mounts, options);
  onTestFinished(() => workspace.close());
  return workspace;
}

/** What a line prints. It must succeed, with no complaint. */
export async function output(workspace, line, options = {}) {
  const { stdout, stderr, exitCode } = await workspace.execute(line, options);
  expect({ line, stderr, exitCode }, stderr).toEqual({ line, stderr: "", exitCode: 0 });
  return stdout;
}

/** What a line complains of. It must fail. */
export async function complaint(workspace, line) {
  const { stderr, exitCode } = await workspace.execute(line);
  expect(exitCode, line).not.toBe(0);
  return stderr;
}

export const lines = (text) => text.split("\n").slice(0, -1).sort();

/** A workspace that starts in `/m`, where the resource is. */
export const mount = (resource, mode, options = {}) =>
  open({ "/m": { resource, mode, ...options } }, { cwd: "/m" });

/** Runs `use` as a program's handler, with the workspace's file operations. */
export async function withFiles(workspace, use) {
  let outcome = Promise.resolve();
  async function fn({ doors }) {
    outcome = use(doors.dispatch);
    await outcome.catch(() => {});
  }
  workspace.registerCli("probe", new CLISpec({ name: "probe", fn }));
  await output(workspace, "probe > /dev/null").finally(() => workspace.unregisterCli("probe"));
  return outcome;
}

export async function bytesOf(pieces) {
  const all = [];
  for await (const piece of await pieces) all.push(piece);
  return Buffer.concat(all);
}

/** `make` gives a resource that holds `FILES`. */
export function readingContract(kind, make) {
  describe(`reading ${kind}`, () => {
    const start = async () => mount(await make(), "read");

    test("folders list their own entries, and find reaches every file", async () => {
      const ws = await start();
      expect(await output(ws, "ls")).toBe("incidents\nteams\n");
      expect(await output(ws, "echo teams/*.json")).toBe("teams/Storage__7.json\n");
      expect(lines(await output(ws, "find * -type f"))).toEqual(Object.keys(FILES).sort());
      expect(lines(await output(ws, "find /m -type d"))).toEqual(["/m", "/m/incidents", "/m/teams"]);
    });

    test("a file has its kind, size and content before any listing", async () => {
      const ws = await start();
      const size = Buffer.byteLength(FILES[SECOND]);
      expect(await output(ws, `test -f ${SECOND} && stat -c %s ${SECOND}`)).toBe(`${size}\n`);
      expect(await output(ws, `cat ${SECOND}`)).toBe(FILES[SECOND]);
      expect(await output(ws, "test -d teams && cd teams && pwd")).toBe("/m/teams\n");
    });

    test("grep and jq find a record", async () => {
      const ws = await start();
      expect(await output(ws, "grep -rl open /m")).toBe(`/m/${FIRST}\n`);
      expect(await output(ws, `jq -r 'select(.state == "closed").id' incidents/*`)).toBe("INC-2\n");
    });

    test("what is not there is missing, though a name starts like it", async () => {
      const ws = await start();
      for (const path of ["team", "teams/Storage", "nowhere/x", "constructor", `${FIRST}/below`]) {
        expect(await complaint(ws, `cat ${path}`)).toMatch(/No such file|Not a directory/);
        expect(await output(ws, `test -e ${path} || echo missing`)).toBe("missing\n");
      }
      expect(await complaint(ws, "ls team")).toContain("No such file");
    });

    test("a folder can be copied to another mount", async () => {
      const ws = await start();
      expect(await output(ws, `cp -r incidents /tmp && cat /tmp/${FIRST}`)).toBe(FILES[FIRST]);
    });

    test("mounted to be read, it refuses every change", async () => {
      const ws = await start();
      const changes = ["echo x > new", `echo x >> ${FIRST}`, "mkdir new", `rm ${FIRST}`, "mv teams /tmp"];
      for (const line of changes) expect(await complaint(ws, line)).toContain("Read-only file system");
      expect(lines(await output(ws, "find * -type f"))).toEqual(Object.keys(FILES).sort());
      expect(await output(ws, `cat ${FIRST}`)).toBe(FILES[FIRST]);
    });
  });
}

/** Puts `FILES` in an empty resource. */
async function filled(resource) {
  const ws = mount(resource, "write");
  for (const [path, stdin] of Object.entries(FILES))
    await output(ws, `mkdir -p "$(dirname ${path})" && cat > ${path}`, { stdin });
  return resource;
}

/** `make` gives an empty resource that can be written. */
export function contract(kind, make) {
  readingContract(kind, async () => filled(await make()));

  describe(`writing ${kind}`, () => {
    const start = async () => mount(await make(), "write");

    test("a file is made, added to, replaced and removed, and each step shows at once", async () => {
      const ws = await start();
      expect(await output(ws, "ls")).toBe("");
      expect(await output(ws, "echo one >> f; ls; cat f")).toBe("f\none\n");
      expect(await output(ws, "echo two >> f; cat f; stat -c %s f")).toBe("one\ntwo\n8\n");
      expect(await output(ws, "sed -i s/one/1/ f; cat f")).toBe("1\ntwo\n");
      expect(await output(ws, "echo 3 > f; touch f; cat f")).toBe("3\n");
      expect(await output(ws, "rm f; ls; test -e f || echo gone")).toBe("gone\n");
    });

    test("an empty file is a file", async () => {
      const ws = await start();
      expect(await output(ws, "touch f; test -f f && cat f && stat -c %s f")).toBe("0\n");
    });

    test("every byte survives a write, an append, a copy and a move", async () => {
      const ws = await start();
      const stdin = Buffer.concat([
        Uint8Array.from({ length: 256 }, (_, byte) => byte),
        randomBytes(300_000),
      ]);
      await output(ws, "cat > a; cp a b; cat a >> b; mv b c", { stdin });
      const { stdoutBytes } = await ws.execute("cat c");
      expect(Buffer.concat([stdin, stdin]).equals(stdoutBytes)).toBe(true);
    });

    test("a file is streamed in and out, whole or by range, and a source that fails changes nothing", async () => {
      const content = randomBytes(2_500_000);
      async function* failing() {
        yield content;
        throw new Error("the source broke");
      }
      const ws = await start();
      await withFiles(ws, async (files) => {
        await files("writeStream", "/m/f", [content.subarray(0, 7), content.subarray(7, 2_000_000)]);
        await files("writeStream", "/m/f", [content.subarray(2_000_000)], { append: true });
        await expect(files("writeStream", "/m/f", failing())).rejects.toThrow(/^the source broke$/);
        const ranges = [[0, 65_536], [65_535, 400_000], [2_499_990, 9e6], [2_500_000], [9e6], [5, 5], []];
        for (const [start, end] of ranges) {
          const read = await bytesOf(files("readStream", "/m/f", { start, end }));
          expect(read.equals(content.subarray(start, end)), `${start} to ${end}`).toBe(true);
        }
        await files("writeStream", "/m/f", []);
        expect(await bytesOf(files("readStream", "/m/f"))).toHaveLength(0);
        await expect(files("readStream", "/m/none")).rejects.toThrow("ENOENT");
      });
      expect(await output(ws, "ls -A")).toBe("f\n");
    });

    test("odd names stay as they are, for files and folders", async () => {
      const ws = await start();
      const stdin = `${ODD_NAMES.join("\n")}\n`;
      const each = (body) => output(ws, `while IFS= read -r n; do ${body}; done`, { stdin });
      await each('mkdir "./$n"; printf "%s\\n" "$n" > "./$n/$n"');
      const paths = ODD_NAMES.map((name) => `/m/${name}/${name}`);
      expect(lines(await output(ws, "find /m -type f"))).toEqual(paths.sort());
      expect(await each('cat "./$n/$n"')).toBe(stdin);
      await each('rm -r "./$n"');
      expect(await output(ws, "ls -A")).toBe("");
    });

    test("a folder lasts while it is empty, and goes only when it is", async () => {
      const ws = await start();
      expect(await output(ws, "mkdir -p a/b; find a -type d")).toBe("a\na/b\n");
      expect(await output(ws, "echo x > a/b/f; rm a/b/f; ls a")).toBe("b\n");
      expect(await complaint(ws, "rmdir a")).toContain("not empty");
      expect(await output(ws, "rmdir a/b; ls; rmdir a; ls")).toBe("a\n");
    });

    test("a tree is moved and removed without touching a name that starts like it", async () => {
      const ws = await start();
      await output(ws, "mkdir -p a/b a/empty ab; echo 1 > a/b/f; echo 2 > ab/f; echo 3 > a.txt; mv a z");
      const left = ["./a.txt", "./ab", "./ab/f"];
      const moved = ["./z", "./z/b", "./z/b/f", "./z/empty"];
      expect(lines(await output(ws, "find . -mindepth 1"))).toEqual([...left, ...moved]);
      expect(await output(ws, "cat z/b/f; mv z /tmp; mv /tmp/z a; cat a/b/f; rm -r a")).toBe("1\n1\n");
      expect(lines(await output(ws, "find . -mindepth 1"))).toEqual(left);
    });

    test("a move replaces a file, and a name can change its kind", async () => {
      const ws = await start();
      expect(await output(ws, "echo 1 > a; echo 2 > b; cat b; mv a b; ls; cat b")).toBe("2\nb\n1\n");
      expect(await output(ws, "rm b; mkdir b; echo 3 > b/f; cat b/f")).toBe("3\n");
      expect(await output(ws, "rm -r b; echo 4 > b; cat b")).toBe("4\n");
    });

    test("a change of the wrong kind is refused, and loses nothing", async () => {
      const ws = await start();
      await output(ws, "mkdir d; echo kept > f");
      expect(await complaint(ws, "echo x > d")).toContain("Is a directory");
      expect(await complaint(ws, "echo x > f/below")).toContain("Not a directory");
      expect(await complaint(ws, "echo x > nowhere/f")).toContain("No such file");
      expect(await complaint(ws, "mkdir f")).toContain("File exists");
      expect(await output(ws, "find . -mindepth 1; cat f")).toBe("./d\n./f\nkept\n");
    });

    test("lines that write at the same time all land", async () => {
      const ws = await start();
      const numbers = Array.from({ length: 20 }, (_, index) => String(index));
      await Promise.all(numbers.map((each) => output(ws, `echo ${each} > ${each}`, { session: null })));
      expect(lines(await output(ws, "cat *"))).toEqual(numbers.sort());
    });

    test("lines that add to one new file at the same time all land", async () => {
      const ws = await start();
      const numbers = Array.from({ length: 8 }, (_, index) => String(index));
      await Promise.all(numbers.map((each) => output(ws, `echo ${each} >> log`, { session: null })));
      expect(lines(await output(ws, "cat log"))).toEqual(numbers);
    });

    test("it serves another workspace after the first has closed", async () => {
      const resource = await make();
      const first = mount(resource, "write");
      await output(first, "echo kept > f");
      await first.close();
      expect(await output(mount(resource, "write"), "echo more >> f; cat f")).toBe("kept\nmore\n");
    });
  });
}
