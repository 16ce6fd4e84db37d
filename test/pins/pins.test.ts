// What is released keeps working. After adding to it, run `npm run pins`, and check that no line has gone.

import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { BELAY } from "../../src/commands/belay.ts";
import { globalOptionsOf } from "../../src/program/program.ts";
import { treeSchema } from "../../src/program/schema.ts";
import { ROOT } from "../support/scratch.ts";

/** The names in a built declaration file, which has values and types alike. */
function declaredNames(file) {
  const text = readFileSync(file, "utf8");
  const captured = (pattern) => [...text.matchAll(pattern)].map(([, group]) => group);
  const listed = captured(/^export (?:type )?\{([^}]*)\}/gm).flatMap((list) => list.split(","));
  const whole = captured(/^export (?:type )?\* from "(.*)\.[jt]s"/gm);
  return [
    ...listed.flatMap((entry) => /\w+(?=\s*$)/.exec(entry) ?? []),
    ...captured(/^export (?:declare )?(?:function|class|const|interface|type) (\w+)/gm),
    ...whole.flatMap((stem) => declaredNames(join(dirname(file), `${stem}.d.ts`))),
  ];
}

test("the package's exports are those in exports.txt", async () => {
  const { name, exports } = JSON.parse(readFileSync(join(ROOT, "package.json"), "utf8"));
  const lines = [];
  for (const [entry, { types, default: code }] of Object.entries(exports).filter(([, each]) => each.types)) {
    // Node's own loader, since the test runner would first transform the whole bundle.
    const values = process.getBuiltinModule("node:module").createRequire(ROOT)(join(ROOT, code));
    const names = new Set([...Object.keys(values), ...declaredNames(join(ROOT, types))]);
    for (const each of [...names].sort())
      lines.push(`${join(name, entry)}: ${each in values ? "value" : "type"} ${each}\n`);
  }
  await expect(lines.join("")).toMatchFileSnapshot("exports.txt");
});

/** Every field of a declaration but its prose. */
function traits({ description: _prose, metavar: _label, key: _derived, ...fields }) {
  return Object.entries(fields)
    .filter(([, value]) => value !== undefined && value !== false)
    .map(([field, value]) => (value === true ? field : `${field}=${value}`))
    .sort();
}

const flagLine = ({ short, long, type = "bool", ...others }) =>
  [[short, long].filter(Boolean).join(", "), type, ...traits(others)].join(" ");

const operandLine = ({ name, type, ...others }, place) =>
  [`operand ${place}`, name, type, ...traits(others)].join(" ");

/** One fact a line, each with its command, so that a diff shows what has gone. */
function linesOf(node, command) {
  const { effect, production, aliases = [], options = [], positional = [], rest, subcommands = [] } = node;
  const facts = [
    ...(effect ? [`effect ${effect}${production ? ", may touch production" : ""}`] : []),
    ...aliases.map((alias) => `alias ${alias}`),
    ...positional.map((operand, index) => operandLine(operand, index + 1)),
    ...(rest ? [operandLine(rest, "rest")] : []),
    ...options.map(flagLine).sort(),
  ];
  const children = subcommands.toSorted((a, b) => (a.name < b.name ? -1 : 1));
  return [
    ...facts.map((fact) => `${command}: ${fact}\n`),
    ...children.flatMap((child) => linesOf(child, `${command} ${child.name}`)),
  ];
}

test("the command tree is that in commands.txt", async () => {
  const lines = [
    ...linesOf({ options: globalOptionsOf(BELAY) }, "every command"),
    ...linesOf(treeSchema(BELAY, [BELAY.defaultLeaf]), "belay"),
    ...linesOf(treeSchema(BELAY, [BELAY.spec]), "belay"),
  ];
  await expect(lines.join("")).toMatchFileSnapshot("commands.txt");
});
