import { describe, expect, test } from "vitest";
import { CLISpec, Operand, Option } from "../../src/index.ts";
import { testCli } from "../../src/testing.ts";

const echo = ({ flags, texts, paths }) => ({ flags, texts, paths });
const leaf = (fields) => new CLISpec({ name: "p", fn: echo, ...fields });
const run = (spec, line, env = {}) =>
  testCli(spec, ["--json", ...line.split(" ").filter(Boolean)], { cwd: "/", env });

describe("an option", () => {
  const name = { short: "-n", long: "--dry-name", type: "str" };
  const color = {
    short: "-c",
    long: "--color",
    type: "str",
    valueOptional: true,
    choices: ["auto", "never"],
  };

  test.each([
    [[name], "--dry-name a", { dryName: "a" }],
    [[name], "--dry-name=a=b", { dryName: "a=b" }],
    [[name], "--dry-name=", { dryName: "" }],
    [[name], "-n a -nb", { dryName: "b" }],
    [[name], "-n --help", { dryName: "--help" }],
    [[name], "--dr a", { dryName: "a" }],
    [[name], "", {}],
    [[name, { long: "--dry" }], "--dry", { dry: true }],
    [[name, { short: "-a" }, { short: "-b" }], "-an x", { dryName: "x", a: true, b: false }],
    [[{ short: "-v", count: true }], "-vv -v", { v: 3 }],
    [[{ long: "--n", type: "int" }], "--n -12", { n: -12 }],
    [[{ long: "--n", type: "float" }], "--n +.5e2", { n: 50 }],
    [[{ long: "--n", type: "int", numericShorthand: true }], "-25", { n: 25 }],
    [[{ long: "--f", type: "path" }], "--f a/../b", { f: "/b" }],
    [[{ long: "--t", type: "int", multiple: true }], "--t 1 --t=2", { t: [1, 2] }],
    [[{ long: "--t", type: "str", multiple: true }], "", { t: [] }],
    [[{ long: "--t", type: "str", multiple: true, default: "x" }], "", { t: ["x"] }],
    [[{ long: "--set", type: "int", pair: true }], "--set a 1 --set 2 3", { set: ["a", 1, "2", 3] }],
    [[color], "--color", { color: true }],
    [[color], "--color=auto", { color: "auto" }],
    [[color], "-cnever", { color: "never" }],
    [[{ ...color, shortValue: false }, { short: "-a" }], "-ca", { color: true, a: true }],
    [[{ long: "--n", type: "int", env: "N", default: 1, required: true }], "", { n: 7 }],
    [[{ long: "--n", type: "int", env: "N" }], "--n 2", { n: 2 }],
    [[{ long: "--n", type: "int", env: "UNSET", default: 1, required: true }], "", { n: 1 }],
    [[{ long: "--on", count: true, env: "N" }], "", { on: 7 }],
    [[{ long: "--version", type: "str" }, { short: "-h" }], "--version 2 -h", { version: "2", h: true }],
    [[{ long: "--constructor", type: "str" }], "--constructor __proto__", { constructor: "__proto__" }],
  ])("%j reads '%s'", async (options, line, flags) => {
    const declared = options.map((option) => new Option(option));
    expect((await run(leaf({ options: declared }), line, { N: "7" })).json.flags).toEqual(flags);
  });
});

describe("operands", () => {
  const text = { type: "str" };
  const grep = {
    options: [{ short: "-e", type: "str" }, { short: "-F" }],
    positional: [{ name: "PATTERN", type: "str", required: true, providedBy: ["-e"] }],
    rest: { textWhen: ["-F"] },
  };
  const tar = {
    options: [{ short: "-x" }, { short: "-f", type: "path" }, { short: "-C", type: "path" }],
    oldOptionStyle: true,
    operandBase: "-C",
    rest: {},
  };

  test.each([
    [{ positional: [{}, text, { type: "int" }] }, "a b -3", { paths: ["/a"], texts: ["b", "-3"] }],
    [
      { positional: [text, text], options: [{ short: "-v" }] },
      "a -v b",
      { texts: ["a", "b"], flags: { v: true } },
    ],
    [{ rest: {} }, "- -- -x --", { paths: ["-", "/-x", "/--"] }],
    [
      { rest: text, options: [{ long: "--verbose" }] },
      "--verb -zq --verbose",
      { texts: ["--verb", "-zq"], flags: { verbose: true } },
    ],
    [
      { positional: [text], rest: { ...text, remainder: true }, options: [{ short: "-v" }] },
      "a -v b -v -- --help",
      { texts: ["a", "b", "-v", "--", "--help"], flags: { v: true } },
    ],
    [{ rest: text, ignoreTokens: ["please"] }, "please a -- please", { texts: ["a", "please"] }],
    [grep, "x a", { texts: ["x"], paths: ["/a"] }],
    [grep, "a -e x", { texts: [], paths: ["/a"] }],
    [grep, "x a -F", { texts: ["x", "a"], paths: [] }],
    [tar, "-x a -C d b -C e c", { paths: ["/a", "/d/b", "/d/e/c"] }],
  ])("%j read '%s'", async (fields, line, expected) => {
    const positional = fields.positional?.map((slot) => new Operand(slot));
    expect((await run(leaf({ ...fields, positional }), line)).json).toMatchObject(expected);
  });

  test("an old-style cluster takes its values in order", async () => {
    const { json } = await testCli(leaf(tar), ["xfC", "a.tgz", "d", "b", "--json"], { cwd: "/" });
    expect(json).toMatchObject({ flags: { x: true, f: "/a.tgz", C: "/d" }, paths: ["/d/b"] });
  });
});

describe("a tree", () => {
  const tree = (usageStyle) => {
    const add = new CLISpec({
      name: "add",
      aliases: ["a"],
      description: "Add a thing",
      epilog: "Things last.",
      write: true,
      positional: [{ name: "NAME", type: "str", required: true, description: "its name" }],
      options: [
        { short: "-s", long: "--size", type: "int", required: true, env: "SIZE", description: "how big" },
        { long: "--shape", type: "str", choices: ["round", "flat"], default: "flat" },
        { long: "--force" },
      ],
      fn: ({ flags, argv }) => ({ flags, argv }),
    });
    const things = new CLISpec({ name: "things", description: "Manage things", subcommands: [add] });
    return new CLISpec({
      name: "p",
      usageStyle,
      options: [{ long: "--region", type: "str" }],
      subcommands: [things],
    });
  };
  const text = async (style, line) => {
    const { stdout, stderr, exitCode } = await testCli(tree(style), line.split(" "));
    return `$ p ${line}\n${stdout}${stderr.replace(/^(?=.)/gm, "! ")}[${exitCode}]\n`;
  };

  test("hands a leaf its groups' options and the unaltered line", async () => {
    expect((await run(tree(), "--region eu things a x -s1")).json).toEqual({
      flags: { region: "eu", size: 1, shape: "flat", force: false },
      argv: ["--json", "--region", "eu", "things", "a", "x", "-s1"],
    });
  });

  test.each(["argparse", "git", "clap"])("words its help and mistakes in the %s style", async (style) => {
    const leafLines = [
      "-h",
      "x --nope",
      "x -q",
      "x --s 1",
      "x --size",
      "x -s",
      "x --force=1",
      "x -s big",
      "x -s1 --shape odd",
      "x",
      "-s1",
      "x y -s1",
    ];
    const lines = [
      "things --help",
      "things",
      "thing",
      "--nope things",
      ...leafLines.map((line) => `things a ${line}`),
    ];
    const transcript = await Promise.all(lines.map((line) => text(style, line)));
    await expect(transcript.join("\n")).toMatchFileSnapshot(`transcripts/${style}.txt`);
  });

  test("checks a variable like a typed value", async () => {
    expect((await run(tree(), "things add x", { SIZE: "1.5" })).json.error.message).toContain(
      "invalid int value: '1.5'",
    );
  });

  test("reports a mistake as an envelope even when --json comes after it", async () => {
    const { json, stderr, exitCode } = await testCli(tree(), ["things", "add", "--nope", "--json"]);
    expect([json.error.code, stderr, exitCode]).toEqual(["USAGE", "", 2]);
  });

  test.each(["--appr", "--confirm", "--ye"])("does not take %s for consent", async (flag) => {
    expect((await run(tree(), `things add x -s1 ${flag}`)).json.error.message).toContain(
      "unrecognized option",
    );
  });

  test("describes itself with --schema", async () => {
    const { json } = await run(tree(), "things --schema");
    expect(json).toMatchObject({
      schemaVersion: 1,
      name: "p things",
      subcommands: [{ name: "add", aliases: ["a"], effect: "write" }],
    });
    expect(json.subcommands[0].options[0]).toEqual({
      key: "size",
      short: "-s",
      long: "--size",
      type: "int",
      required: true,
      env: "SIZE",
      description: "how big",
    });
  });
});
