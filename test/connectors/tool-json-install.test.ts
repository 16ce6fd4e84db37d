import {
  chmodSync,
  linkSync,
  mkdirSync,
  readdirSync,
  renameSync,
  rmSync,
  statSync,
  symlinkSync,
  truncateSync,
} from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { ToolStore } from "../../src/connectors/tool-json/store.ts";
import { scratch } from "../support/scratch.ts";
import { cliTool, withTools, writeTool } from "./tool-json-support.ts";

const saying = (word, fields = {}) => cliTool({ script: `echo ${word}`, ...fields });
const outputOf = async (place, name = "demo") => (await place.belay(["run", name])).stdout;
const listed = async (place) => (await place.belay(["tool", "list", "--json"])).json;

test("a tool is installed, listed, shown, disabled, updated, enabled and removed, with no model key", async () => {
  const place = await scratch({ env: { ANTHROPIC_API_KEY: "" } });
  const tool = (...words) => place.belay(["tool", ...words, "--json"]);
  expect(await listed(place)).toEqual({ count: 0, items: [], message: expect.stringContaining("No tools") });

  await tool("install", `${writeTool(place, saying("one"))}/TOOL.json`);
  expect((await listed(place)).items).toEqual([
    { name: "demo", status: "enabled", type: "cli", effect: "read", description: "A demo" },
  ]);
  writeTool(place, saying("two"));
  expect(await outputOf(place)).toBe("one\n");

  await tool("disable", "demo");
  await tool("update", "demo");
  expect((await tool("info", "demo")).json).toMatchObject({
    binary: "./run.sh",
    status: "disabled",
    source: place.path("sources/demo/TOOL.json"),
    folder: join(place.data, "tools/demo"),
  });
  expect(await place.belay(["run", "demo"])).toMatchObject({
    stderr: expect.stringContaining("disabled"),
    exitCode: 1,
  });
  await tool("enable", "demo");
  expect(await outputOf(place)).toBe("two\n");

  await tool("remove", "demo");
  expect(readdirSync(join(place.data, "tools"))).toEqual([".index.json"]);
  expect(place.exists("sources/demo/run.sh")).toBe(true);
  expect(place.model.requests).toEqual([]);
});

test("a name that is not installed fails, and no path is taken for one", async () => {
  const place = await withTools([cliTool()]);
  const lines = [
    ["info", "__proto__"],
    ["test", "x"],
    ["update", "x"],
    ["remove", ".."],
    ["enable", "x"],
    ["disable", "x"],
  ];
  for (const run of await Promise.all(lines.map((line) => place.belay(["tool", ...line, "--json"]))))
    expect(run).toMatchObject({ json: { error: { code: "NOT_FOUND" } }, exitCode: 1 });
  expect((await listed(place)).count).toBe(1);
});

test("changes are writes, which the manual tier asks about", async () => {
  const place = await withTools([cliTool()]);
  const lines = [
    ["install", "sources/demo"],
    ...["update", "remove", "enable", "disable"].map((verb) => [verb, "demo"]),
  ];
  const runs = lines.map((line) => place.belay(["tool", ...line], { env: { BELAY_TIER: "manual" } }));
  expect((await Promise.all(runs)).map(({ exitCode }) => exitCode)).toEqual([3, 3, 3, 3, 3]);
});

describe("the installed copy", () => {
  test("has the sibling files with their modes and inner links, and no .git", async () => {
    const place = await scratch({
      files: { "sources/demo/data/words": "hello", "sources/demo/.git/HEAD": "" },
    });
    const source = writeTool(place, cliTool({ script: 'cat "$(dirname "$0")/link"' }));
    chmodSync(place.path(`${source}/data/words`), 0o640);
    symlinkSync(place.path(`${source}/data/words`), place.path(`${source}/link`));
    await place.belay(["tool", "install", source]);
    rmSync(place.path(source), { recursive: true });

    const folder = join(place.data, "tools/demo");
    expect(readdirSync(folder).sort()).toEqual(["TOOL.json", "data", "link", "run.sh"]);
    expect(statSync(join(folder, "data/words")).mode & 0o777).toBe(0o640);
    expect(await outputOf(place)).toBe("hello");
  });

  const SPOILERS = {
    "not valid JSON": (place) => place.write("sources/demo/TOOL.json", "{"),
    "no longer 'demo'": (place) => place.write("sources/demo/TOOL.json", cliTool({ name: "renamed" })),
    "no such file": (place) => rmSync(place.path("sources/demo"), { recursive: true }),
    "leads out of the tool's folder": (place) => symlinkSync(place.home, place.path("sources/demo/out")),
    "or 32 MiB": (place) => truncateSync(place.path("sources/demo/run.sh"), 33 * 2 ** 20),
    "limit of 2000 files": (place) => {
      for (let count = 0; count < 2001; count++)
        linkSync(place.path("sources/demo/run.sh"), place.path(`sources/demo/${count}`));
    },
  };

  test.each(Object.entries(SPOILERS))("stays when its update fails: %s", async (cause, spoil) => {
    const place = await withTools([saying("old")]);
    const before = place.stored();
    spoil(place);
    expect(await place.belay(["tool", "update", "demo"])).toMatchObject({
      stderr: expect.stringContaining(cause),
      exitCode: 2,
    });
    expect(place.stored()).toEqual(before);
  });

  test("one failure does not keep other tools from being updated", async () => {
    const place = await withTools([saying("old"), saying("old", { name: "other" })]);
    place.write("sources/demo/TOOL.json", "{");
    writeTool(place, saying("new", { name: "other" }));
    expect(await place.belay(["tool", "update", "--json"])).toMatchObject({
      json: { error: { details: { updated: ["other"] } } },
      exitCode: 2,
    });
    expect(await outputOf(place, "other")).toBe("new\n");
  });

  test("comes back if the index cannot be saved after the swap", async () => {
    const place = await withTools([saying("old")]);
    const store = new ToolStore(place.env);
    const entry = store.entry("demo");
    place.write(join(store.root, ".index.json"), "{");
    const before = place.stored();
    expect(() => store.put(entry, (folder) => mkdirSync(folder))).toThrow("is damaged");
    expect(place.stored()).toEqual(before);
  });

  test("survives a replacement that was killed between its two renames", async () => {
    const place = await withTools([saying("old")]);
    const tools = join(place.data, "tools");
    renameSync(join(tools, "demo"), join(tools, ".previous-demo"));
    place.write(join(tools, ".draft/run.sh"), "half");
    expect(await outputOf(place)).toBe("old\n");
    await place.belay(["tool", "update", "demo"]);
    expect(readdirSync(tools).sort()).toEqual([".index.json", "demo"]);
  });

  test("is replaced by an install of its name, but not by itself or a name in another case", async () => {
    const place = await withTools([saying("old")]);
    place.write("new/TOOL.json", cliTool({ args_template: ["new"] }));
    place.write("upper/TOOL.json", cliTool({ name: "Demo" }));
    const install = (source) => place.belay(["tool", "install", source]);
    expect((await install("new")).stdout).toContain(
      `in place of the copy from ${place.path("sources/demo")}`,
    );
    expect((await install("upper")).stderr).toContain("'demo' is installed");
    expect((await install(join(place.data, "tools/demo"))).stderr).toContain("among the installed copies");
    expect(readdirSync(join(place.data, "tools/demo"))).toEqual(["TOOL.json"]);
  });

  test("when damaged, is listed as such and mended by an update", async () => {
    const place = await withTools([saying("ok")]);
    rmSync(join(place.data, "tools/demo"), { recursive: true });
    expect((await listed(place)).items).toEqual([{ name: "demo", status: "damaged" }]);
    await place.belay(["tool", "update", "demo"]);
    expect(await outputOf(place)).toBe("ok\n");
  });
});

describe("the index", () => {
  test("keeps every one of many installs at once", async () => {
    const names = [..."abcdefgh"];
    const place = await withTools(names.map((name) => saying(name, { name })));
    expect((await listed(place)).items).toMatchObject(names.map((name) => ({ name, status: "enabled" })));
  });

  test("from a later Belay is refused, and left as it is", async () => {
    const place = await withTools([cliTool()]);
    place.write(join(place.data, "tools/.index.json"), { version: 2, tools: {} });
    const before = place.stored();
    expect(await place.belay(["tool", "install", "sources/demo"])).toMatchObject({
      stderr: expect.stringContaining("Upgrade Belay"),
      exitCode: 1,
    });
    expect(place.stored()).toEqual(before);
  });
});
