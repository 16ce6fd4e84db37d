import { expect, test } from "vitest";
import { complaint, open, output } from "../../workspace/contract.ts";
import { CLISpec, RAMResource } from "../../workspace/library.ts";

const LINE = Buffer.from(`${"x".repeat(1023)}\n`);
const MEBIBYTE = Buffer.concat(Array(1024).fill(LINE));

/** A store with one file, `/log`, that is made as it is read. It counts the bytes that it gives. */
function generated(mebibytes) {
  const size = mebibytes * MEBIBYTE.length;
  const resource = {
    kind: "generated",
    given: 0,
    list: async (path) => (path === "/" ? [{ name: "log", kind: "file", size }] : undefined),
    read: () => Promise.reject(new Error("it was read whole")),
    async *readStream(_path, { start = 0, end = size }) {
      for (let at = start; at < Math.min(end, size); ) {
        const offset = at % MEBIBYTE.length;
        const piece = MEBIBYTE.subarray(offset, offset + Math.min(end, size) - at);
        resource.given += piece.length;
        at += piece.length;
        yield piece;
      }
    },
  };
  return resource;
}

test.each([
  ["head -n 2 /big/log | wc -c", "2048\n"],
  ["{ read -r line; head -n 2; } < /big/log | wc -c", "2048\n"],
  ["tail -n 2 /big/log | wc -c", "2048\n"],
  ["tail -c 3 /big/log", "xx\n"],
  ["wc -c /big/log", "1099511627776 /big/log\n"],
  ["grep -m1 -c x /big/log", "1\n"],
  ["cat /big/log | grep x | sed s/x/y/ | cut -c1-3 | tr y z | head -n1", "zxx\n"],
  ["cat /big/log | while read -r line; do echo read; break; done", "read\n"],
])("%s reads little of a terabyte", async (line, expected) => {
  const big = generated(2 ** 20);
  expect(await output(open({ "/big": big }), line)).toBe(expected);
  expect(big.given).toBeLessThan(32 * 2 ** 20);
});

test("a file too large to hold is counted and searched to its end, and what must hold it says so", async () => {
  const workspace = open({ "/big": generated(65) });
  expect(await output(workspace, "wc -l /big/log; grep -c y /big/log; cat < /big/log | wc -l")).toBe(
    "66560 /big/log\n0\n66560\n",
  );
  for (const line of ["sort /big/log", "jq . /big/log", "sort < /big/log"])
    expect(await complaint(workspace, line)).toMatch(/64 MiB|needs its input whole/);
});

test("a loop whose input fails partway ends the line", async () => {
  const store = generated(2);
  store.readStream = async function* () {
    yield LINE;
    throw new Error("the link is down");
  };
  const line = "while read -r line; do echo round; done < /big/log; echo finished";
  const { stdout, stderr, exitCode } = await open({ "/big": store }).execute(line);
  expect(stdout).not.toContain("finished");
  expect(exitCode).toBe(1);
  expect(stderr).toContain("the link is down");
});

test.each([
  ["while :; do echo y; done | head -n1", "y\n"],
  ["yes | head -n1; echo $?", "y\n0\n"],
  ["head -c 100000 < /dev/zero | cat | wc -c", "100000\n"],
  ["count | head -n1", "1\n"],
  ["seq 200000 | wc -l; seq 100001 | awk 'END {print NR}'", "200000\n100001\n"],
  ["seq 2000 | sed ':a;N;$!ba;s/\\n//g' | wc -c", "6894\n"],
  ["seq 30000 | xargs echo | wc -l", "2\n"],
  ["echo a > f; seq 3 | while read n; do cat f; sort f; done | wc -l", "6\n"],
  ["seq 3 > f; { head -n1; cat; cat; } < f", "1\n2\n3\n"],
])("%s", async (line, expected) => {
  const workspace = open({ "/workspace": new RAMResource() });
  async function* fn() {
    for (let number = 1; ; number++) yield String(number);
  }
  workspace.registerCli("count", new CLISpec({ name: "count", fn }));
  expect(await output(workspace, line)).toBe(expected);
});

test.each([
  "jq -n 'last(repeat(1))'",
  "awk 'BEGIN {while (1);}'",
  "echo a | sed ':a;ba'",
  "cat /dev/zero | wc -c",
])("the time limit stops %s, and the workspace goes on", async (line) => {
  // A quick machine would reach the usual limit of steps first.
  const workspace = open({ "/workspace": new RAMResource() }, { limits: { steps: 2 ** 30 } });
  expect((await workspace.execute(line, { timeoutSeconds: 0.3 })).exitCode).toBe(5);
  expect(await output(workspace, "echo 1 | jq .")).toBe("1\n");
});
