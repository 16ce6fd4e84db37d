import { describe, expect, test } from "vitest";
import { scratch } from "../support/scratch.ts";

describe("belay run", () => {
  const manifest = {
    mounts: { "/data": { resource: "disk", mode: "write", config: { root: "./data" } } },
    clis: {
      count: { script: "count.py", config: { unit: "words" } },
      shout: { script: "shout.mjs" },
      quick: { script: "count.py", runtime: "monty" },
    },
  };
  const files = {
    "belay.yaml": manifest,
    "data/sub/text": "one two",
    "count.py": `import argparse, json, os, sys
parser = argparse.ArgumentParser(prog="count")
parser.add_argument("file")
words = open(parser.parse_args().file).read().split() + sys.stdin.read().split()
print(len(words), json.loads(os.environ["BELAY_CLI_CONFIG"])["unit"], os.getenv("ANTHROPIC_API_KEY"))`,
    "shout.mjs": "std.open('/data/loud', 'w').puts(scriptArgs.join(' ').toUpperCase())",
  };

  test("a file's extension chooses the runtime, and a folder on a disk mount is the script's folder", async () => {
    const place = await scratch({ files });
    const run = await place.belay(["run", "--trust", "count", "text"], {
      cwd: place.path("data/sub"),
      stdin: "three",
    });
    expect(run).toMatchObject({ stdout: "3 words None\n", stderr: "", exitCode: 0 });
  });

  test("a script that could write is a write, to the gate", async () => {
    const place = await scratch({ files });
    const line = ["run", "--trust", "shout", "--help"];
    expect((await place.belay(line, { env: { BELAY_TIER: "manual" } })).exitCode).toBe(3);
    expect(place.exists("data/loud")).toBe(false);
    expect((await place.belay(line)).exitCode).toBe(0);
    expect(place.read("data/loud")).toBe("SHOUT --HELP");
  });

  test("without its add-on, monty exits 127 and says how to get it", async () => {
    const run = await (await scratch({ files })).belay(["run", "--trust", "quick"]);
    expect([run.exitCode, run.stderr]).toEqual([
      127,
      "quick: This needs the monty add-on.\nRun: belay addons install monty\n",
    ]);
  });
});
