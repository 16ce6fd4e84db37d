import { appendFileSync, writeFileSync } from "node:fs";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { parseHelp } from "../../../src/audit/help-text.ts";
import { BoundedOutput } from "../../../src/core/bounded-output.ts";
import { isCLIError } from "../../../src/core/errors.ts";
import { parseFrontmatter } from "../../../src/core/formats/frontmatter.ts";
import { Secrets } from "../../../src/core/secrets.ts";
import { escapeRegExp } from "../../../src/core/text.ts";
import { matchesCommand, parseRule, splitRuleList } from "../../../src/gate/rules.ts";
import { analyseShell } from "../../../src/gate/shell/analyse.ts";
import { CLISpec } from "../../../src/index.ts";
import { callsOf } from "../../../src/models/message.ts";
import { Session } from "../../../src/sessions/session.ts";
import { callTool, say, testCli } from "../../../src/testing.ts";
import { runs } from "../../faults/seed.ts";
import { scratch } from "../../support/scratch.ts";

/** Text that is mostly a grammar's own pieces, since random letters reach few of its branches. */
const madeOf = (pieces, maxLength = 12) =>
  fc
    .array(
      fc.oneof(
        { weight: 6, arbitrary: fc.constantFrom(...pieces) },
        fc.string({ unit: "binary", maxLength: 3 }),
      ),
      { maxLength },
    )
    .map((list) => list.join(""));

test("arguments: any words give one JSON object, and succeed or are a usage error", async () => {
  const options = [
    { short: "-n", long: "--number", type: "int" },
    { short: "-r", long: "--ratio", type: "float" },
    { long: "--colour", type: "str", choices: ["red", "green"], multiple: true },
    { short: "-v", count: true },
  ];
  const leaf = new CLISpec({ name: "go", options, rest: { type: "str" }, fn: ({ flags }) => ({ flags }) });
  const tree = new CLISpec({ name: "p", subcommands: [new CLISpec({ name: "in", subcommands: [leaf] })] });
  const word = madeOf(
    ["-", "--", "=", "n", "v", "r", "number", "colour", "red", "1", ".", "e9", "help", "__proto__"],
    4,
  );
  const property = fc.asyncProperty(fc.nat(2), fc.array(word, { maxLength: 5 }), async (depth, words) => {
    const { stdout, exitCode } = await testCli(tree, ["--json", ...["in", "go"].slice(0, depth), ...words]);
    expect([exitCode, JSON.parse(stdout).error?.code]).toEqual(exitCode ? [2, "USAGE"] : [0, undefined]);
  });
  await fc.assert(property, runs(1500));
});

describe("rules", () => {
  test("a list splits back into the rules that it was joined from", () => {
    const pattern = fc.stringMatching(/^[a-z*:][a-z*:, /-]{0,12}[a-z]$/);
    const rule = fc.tuple(
      fc.constantFrom("Bash", "Read", "mcp__a__b"),
      fc.option(pattern, { nil: undefined }),
    );
    const property = fc.property(fc.array(rule), fc.constantFrom(",", ", ", " "), (rules, separator) => {
      const list = rules.map(([tool, inner]) => (inner ? `${tool}(${inner})` : tool)).join(separator);
      expect(
        splitRuleList(list)
          .map(parseRule)
          .map(({ tool, pattern }) => [tool, pattern]),
      ).toEqual(rules);
    });
    fc.assert(property, runs(500));
  });

  test("any text is a rule or a usage error", () => {
    const property = fc.property(madeOf(["Bash", "(", ")", "*", ",", " ", ":", "\n"]), (text) => {
      for (const each of splitRuleList(text)) {
        try {
          expect(each).toContain(parseRule(each).tool);
        } catch (error) {
          expect(isCLIError(error) && error.code).toBe("USAGE");
        }
      }
    });
    fc.assert(property, runs(2000));
  });

  test("a pattern with stars matches what the same regular expression does", () => {
    const text = fc.stringMatching(/^[ab. ]{0,4}$/);
    const property = fc.property(
      fc.array(text, { minLength: 2, maxLength: 4 }),
      text,
      text,
      (pieces, start, end) => {
        const expression = new RegExp(`^${pieces.map(escapeRegExp).join(".*")}$`);
        const line = start + end;
        expect(matchesCommand(pieces.join("*"), line)).toBe(
          expression.test(line) || expression.test(`${line} `),
        );
      },
    );
    fc.assert(property, runs(3000));
  });
});

test("shell lines: any text is analysed, and a removal that follows it is never taken for a read", () => {
  const pieces = [
    "echo ",
    "cat ",
    "a",
    " ",
    "$(",
    ")",
    "`",
    "'",
    '"',
    "\\",
    ";",
    "|",
    "&&",
    "\n",
    "{ ",
    " }",
    "${",
    "<<E\n",
    "x=",
    "env ",
    "(",
    ">",
  ];
  const property = fc.property(madeOf(pieces), (noise) => {
    const site = { cwd: "/project", home: "/home" };
    analyseShell(noise, site);
    const parts = analyseShell(`rm -rf a; ${noise}`, site);
    expect(parts.some(({ effect }) => effect !== "read")).toBe(true);
  });
  fc.assert(property, runs(2000));
});

describe("help text", () => {
  const names = fc.uniqueArray(fc.stringMatching(/^[a-z][a-z-]{0,10}[a-z]$/), { minLength: 1, maxLength: 6 });
  const rows = (labels, indent) =>
    labels.map((label) => `${indent}${label.padEnd(20)}  Does a thing\n`).join("");
  const LAYOUTS = {
    commander: (verbs, flags) =>
      `Usage: p [options] [command]\n\nOptions:\n${rows(flags, "  ")}\nCommands:\n${rows(
        verbs.map((verb) => `${verb} <id>`),
        "  ",
      )}`,
    argparse: (verbs, flags) =>
      `usage: p {${verbs}} ...\n\npositional arguments:\n  {${verbs}}\n${rows(verbs, "    ")}\noptions:\n${rows(flags, "  ")}`,
    cobra: (verbs, flags) =>
      `Usage:\n  p [command]\n\nAvailable Commands:\n${rows(verbs, "  ")}\nFlags:\n${rows(flags, "      ")}`,
  };

  test.each(Object.keys(LAYOUTS))(
    "in %s's layout gives back its verbs and flags, with any line ends and colours",
    (layout) => {
      const property = fc.property(
        names,
        names,
        fc.constantFrom("\n", "\r\n", "\x1b[0m\n\x1b[1m"),
        (verbs, words, lineEnd) => {
          const flags = words.map((word) => `--${word}`);
          const help = parseHelp(LAYOUTS[layout](verbs, flags).replaceAll("\n", lineEnd));
          expect([
            help.verbs.map(({ name }) => name),
            help.flags.flatMap(({ spellings }) => spellings),
          ]).toEqual([verbs, flags]);
        },
      );
      fc.assert(property, runs(200));
    },
  );

  test("of any kind never yields a verb that the program would take for a flag", () => {
    const pieces = [
      "usage: p ",
      "Commands:\n",
      "Options:\n",
      "\n",
      "  ",
      "    ",
      "go",
      "-f",
      "--force",
      "{",
      "}",
      ",",
      ", ",
      " ...",
      "[",
      "<id>",
      "|",
      "{go,--force} ...",
    ];
    const property = fc.property(madeOf(pieces, 20), (text) => {
      for (const { name } of parseHelp(`usage: p ${text}`)?.verbs ?? []) expect(name).toMatch(/^\w\S*$/);
    });
    fc.assert(property, runs(3000));
  });
});

test("frontmatter: line ends and a BOM change nothing, and a quoted value comes back whole", () => {
  const noise = madeOf(["key: ", "- ", "\n", "  ", "#", "|", ">", '"', "'", "[", "]", ","]).filter(
    (text) => !text.includes("\r"),
  );
  const read = (text) => {
    const header = parseFrontmatter(text);
    return [header.found, header.body, header.text("first"), header.text("key"), header.list("key")];
  };
  const property = fc.property(fc.string({ unit: "grapheme", minLength: 1 }), noise, (value, rest) => {
    const text = `---\nfirst: ${JSON.stringify(value)}\nother: ${rest}\n---\nbody\n`;
    expect(read(text)[2]).toBe(value);
    expect(read(`\uFEFF${text.replaceAll("\n", "\r\n")}`)).toEqual(read(text));
  });
  fc.assert(property, runs(1500));
});

test("a journal with any damage opens, pairs every call with a result, and takes a new message", async () => {
  const calls = { text: "é", calls: ["a", "b"].map((file_path) => ({ name: "Read", input: { file_path } })) };
  const script = [
    calls,
    callTool("Skill", { skill: "debug" }),
    callTool("Write", { file_path: "c", content: "x" }),
    say("done"),
  ];
  const place = await scratch({ script, files: { a: "1", b: "2" } });
  await place.belay(["-p", "go"]);
  const lines = place.read(place.journalPath()).trimEnd().split("\n");
  const path = place.path("damaged.jsonl");

  const strange = fc.constantFrom(undefined, null, 7, -1, "", "x", [], [null], {}, true);
  const withField = (line, place, value) => {
    let count = 0;
    return JSON.stringify(JSON.parse(line), (key, inner) =>
      key && key !== "version" && count++ === place ? value : inner,
    );
  };
  const fate = fc.oneof(
    { weight: 8, arbitrary: fc.constant((line) => [line]) },
    fc.constantFrom(
      () => [],
      (line) => [line, line],
    ),
    fc.nat(300).map((length) => (line) => [line.slice(0, length)]),
    {
      weight: 2,
      arbitrary: fc.tuple(fc.nat(14), strange).map((change) => (line) => [withField(line, ...change)]),
    },
  );
  const property = fc.property(
    fc.array(fate, { minLength: lines.length, maxLength: lines.length }),
    (fates) => {
      writeFileSync(path, lines.flatMap((line, index) => fates[index](line)).join("\n"));
      appendFileSync(path, '\n{"type":"from a later version"}');
      const message = { role: "user", content: [{ type: "text", text: "again" }] };
      const damaged = new Session(path, place.project, new Secrets());
      damaged.append({ type: "message", message });
      damaged.close();

      const reopened = new Session(path, place.project, new Secrets());
      reopened.close();
      const { messages, createdAt } = reopened;
      expect([messages.at(-1), typeof createdAt]).toEqual([message, "string"]);
      for (const [index, each] of messages.entries())
        expect(messages[index + 1]?.results?.map(({ callId }) => callId) ?? []).toEqual(
          callsOf(each).map(({ id }) => id),
        );
    },
  );
  fc.assert(property, runs(600));
});

test("bounded output keeps the same start and end, however its bytes arrive", () => {
  const chunks = fc.array(fc.stringMatching(/^[a-z]{0,12}$/), { maxLength: 10 });
  const property = fc.property(chunks, fc.integer({ min: 1, max: 8 }), (texts, half) => {
    const output = new BoundedOutput(2 * half);
    for (const text of texts) output.add(Buffer.from(text));
    const whole = texts.join("");
    const omitted = whole.length - 2 * half;
    const cut = `${whole.slice(0, half)}\n[… ${omitted} bytes omitted …]\n${whole.slice(-half)}`;
    expect(output.text()).toBe(omitted > 0 ? cut : whole);
  });
  fc.assert(property, runs(500));
});
