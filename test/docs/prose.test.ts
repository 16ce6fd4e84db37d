import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { BELAY } from "../../src/commands/belay.ts";
import { simpleCommands } from "../../src/gate/shell/syntax.ts";
import { textsOf } from "../../src/gate/shell/words.ts";
import { bind } from "../../src/program/bind.ts";
import { scan } from "../../src/program/scan.ts";
import { ROOT } from "../support/scratch.ts";
import { blocksIn, tokensOfType } from "./pages.ts";

/** The words after each `belay` in a script, behind pipes and in substitutions too. */
const callsIn = (page, script) =>
  simpleCommands(script)
    .map(({ words }) => textsOf(words))
    .filter(([head]) => head === "belay")
    .map(([, ...argv]) => ({ page, argv }));

function mistakeIn(argv) {
  const line = scan(BELAY, argv);
  const { help, version, schema, mcp } = line.globals;
  try {
    bind(line, { env: {}, cwd: ROOT });
  } catch ({ mistake }) {
    const isAnswered = (help || version || schema || mcp) && mistake.kind.startsWith("missing");
    return isAnswered ? undefined : mistake;
  }
}

/** A word in capitals stands for whatever fits there. */
const isPlaceholder = ({ word, value }) => /^[A-Z_]+$/.test(word ?? value ?? "");

const faultsIn = (calls, isExcused) =>
  calls
    .map(({ page, argv }) => ({ page, line: argv.join(" "), mistake: mistakeIn(argv) }))
    .filter(({ mistake }) => mistake && !isPlaceholder(mistake) && !isExcused(mistake))
    .map(({ page, line, mistake }) => `${page}: belay ${line}: ${mistake.kind}`);

test("the parser accepts every belay line in a code block", () => {
  const typed = blocksIn("console").flatMap(({ page, text }) =>
    (text.match(/(?<=^\$ ).*/gm) ?? []).map((line) => ({ page, text: line })),
  );
  const calls = [...blocksIn("sh", "bash"), ...typed].flatMap(({ page, text }) => callsIn(page, text));
  expect(calls.length).toBeGreaterThan(100);
  expect(faultsIn(calls, () => false)).toEqual([]);
});

test("every verb and option that a sentence gives to belay exists", () => {
  // What follows a bracket, a bar or an ellipsis is a synopsis, and no longer a line.
  const calls = tokensOfType("codespan")
    .filter(({ text }) => text.startsWith("belay "))
    .flatMap(({ page, text }) => callsIn(page, text.replace(/\[.*|\S*[|…].*/, "")));
  expect(calls.length).toBeGreaterThan(100);
  expect(faultsIn(calls, ({ kind }) => kind.startsWith("missing"))).toEqual([]);
});

/** As GitHub makes it. */
const anchorOf = ({ text }) =>
  text
    .toLowerCase()
    .replace(/[^\p{L}\p{N} _-]/gu, "")
    .replaceAll(" ", "-");

const LINKS = tokensOfType("link")
  .filter(({ href }) => !URL.canParse(href))
  .map(({ page, href }) => {
    const [file, anchor] = href.split("#");
    return { page, href, anchor, target: file ? join(dirname(page), file) : page };
  });

test("every relative link leads to a file, and to a heading in it", () => {
  const anchors = tokensOfType("heading").map((heading) => `${heading.page}#${anchorOf(heading)}`);
  const broken = LINKS.filter(
    ({ target, anchor }) =>
      !existsSync(join(ROOT, target)) || (anchor && !anchors.includes(`${target}#${anchor}`)),
  );
  expect(LINKS.length).toBeGreaterThan(100);
  expect(broken.map(({ page, href }) => `${page}: ${href}`)).toEqual([]);
});

test.each(["README.md", "docs/overview.md"])("%s links to every page of the manual", (front) => {
  const linked = [front, ...LINKS.filter(({ page }) => page === front).map(({ target }) => target)];
  const manual = new Set(tokensOfType("heading").map(({ page }) => page));
  expect([...manual].filter((page) => page.startsWith("docs/") && !linked.includes(page))).toEqual([]);
});

test("the overview names every command", () => {
  const named = tokensOfType("codespan")
    .filter(({ page }) => page === "docs/overview.md")
    .flatMap(({ text }) => text.split(" "));
  expect(BELAY.spec.subcommands.map(({ name }) => name).filter((name) => !named.includes(name))).toEqual([]);
});
