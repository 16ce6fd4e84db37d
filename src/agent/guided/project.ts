// What can be worked out about a project without asking the model: its files, and how it is tested.

import { basename, extname, relative } from "node:path";
import { looseText } from "../../core/formats/encoding.ts";
import { escapeRegExp, shellLine } from "../../core/text.ts";
import type { ToolContext } from "../agent.ts";
import { declaredTest } from "../overview/toolchain.ts";
import { locate } from "../tool.ts";
import { readWhole } from "../tools/read.ts";

const MAX_FILES = 5000;
const MAX_TEST_FILES_NAMED = 10;

const TEST_FILE =
  /(^|\/)(tests?|specs?|__tests__)\/|(^|\/)(test|check)s?([_.-][^/]*)?\.\w+$|[._-](test|spec)s?\.\w+$/;
const SOURCE_FILE = /\.([cm]?[jt]sx?|py|rb|go|rs|java|kt|swift|c|h|cc|cpp|cs|php|sh|lua)$/;

const RUNNER = String.raw`(?:npm|pnpm|yarn|npx|bun|deno|node|python3?|pytest|cargo|go|make|mvn|ruby|bash|sh|\./[\w./-]*\w)`;
/** Outside quotes, a command ends at the first word that reads like prose. */
const ARGUMENT = String.raw`(?:-[mskp] \S*\w|run \S*\w|--?\w[\w=-]*|test|check|discover|[\w*./-]*[./][\w*/-]*[\w*/])(?![\w-])`;
const QUOTED_COMMAND = new RegExp(
  String.raw`([\x60"'])((?:\w+=\S+ |cd \S+ && )*${RUNNER}(?: [^\n]*?)?)\1(?!\w)`,
  "g",
);
const BARE_COMMAND = new RegExp(
  String.raw`(?<![\w./-])(?:make (?:test|check)\b(?! pass)|(?!make)${RUNNER}(?: ${ARGUMENT})+|pytest\b|\./[\w/-]*(?:test|check)[\w.-]*\w|\./(?:test|check)\b)`,
  "g",
);

export const isTest = (path: string): boolean => TEST_FILE.test(path);

export const isSource = (path: string): boolean => SOURCE_FILE.test(path) && !isTest(path);

/** The files that Read may open unasked, from the working directory, shallowest first. */
export async function projectFiles({ workspace, signal, mayRead }: ToolContext): Promise<string[]> {
  const paths: string[] = [];
  const visit = (path: string) => {
    if (!/(^|\/)(node_modules|__pycache__)\//.test(path) && mayRead(path))
      paths.push(relative(workspace.cwd, path));
    return paths.length < MAX_FILES;
  };
  await workspace.listFiles(workspace.cwd, visit, signal);
  const depth = (path: string) => path.split("/").length;
  return paths.sort((left, right) => depth(left) - depth(right) || left.localeCompare(right));
}

/** Only for a path from `projectFiles`, or one that the gate has let Read open. */
export async function contentOf(path: string, context: ToolContext): Promise<string> {
  return looseText(await readWhole(locate(path, context), context.workspace)).replaceAll("\r\n", "\n");
}

const positionOf = (word: string, text: string) =>
  text.search(new RegExp(String.raw`(?<![\w-])${escapeRegExp(word)}(?![\w-])`));

/** The files that `text` names, in its order. A bare name counts only if no path in the text ends with it. */
export function filesNamedIn(text: string, files: string[]): string[] {
  const candidates = files.filter((path) => extname(path) !== "" && text.includes(basename(path)));
  const byPath = candidates.filter((path) => positionOf(path, text) >= 0);
  const byName = candidates.filter((path) => !byPath.some((other) => basename(other) === basename(path)));
  const found = [...byPath, ...byName].map((path) => ({ path, at: positionOf(basename(path), text) }));
  return found
    .filter(({ at }) => at >= 0)
    .sort((left, right) => left.at - right.at)
    .map(({ path }) => path);
}

/** The source files whose names, less the extension, are words of `text`. */
export function modulesNamedIn(text: string, files: string[]): string[] {
  const words = new Set(text.match(/[\w-]+/g));
  return files.filter((path) => isSource(path) && words.has(basename(path, extname(path))));
}

/** The project's own files that some code imports. */
export function importsOf(code: string, files: string[]): string[] {
  const lines = code.match(/^.*\b(import|require|from|use|include)\b.*$/gm) ?? [];
  return modulesNamedIn(lines.filter((line) => !/^\s*(#|\/\/|\*) /.test(line)).join("\n"), files);
}

/** The words of a request that look like names in code. */
export function identifiersIn(text: string): string[] {
  const found = text.match(
    /(?<=`)[\w$]{3,}(?=(\(\))?`)|\b[\w$]{3,}(?=\()|\b[A-Za-z]\w*(_|[a-z][A-Z])\w+\b(?!\.\w)/g,
  );
  return [...new Set(found)];
}

/** A command that the request gives as the way to see whether the work is right. */
export function checkNamedIn(request: string): string | undefined {
  const quoted = [...request.matchAll(QUOTED_COMMAND)].map((match) => match[2] ?? "");
  const commands = [
    ...quoted.filter((each) => /[ /]|pytest/.test(each)),
    ...(request.match(BARE_COMMAND) ?? []),
  ];
  const isAboutFailure = /\b(fail|crash|pass|check|verif|error|broken|hang)/i.test(request);
  return commands.find((each) => /test|check|spec/.test(each)) ?? (isAboutFailure ? commands[0] : undefined);
}

async function pythonCheck(tests: string[], context: ToolContext): Promise<string> {
  const named = tests.slice(0, MAX_TEST_FILES_NAMED);
  const code = (await Promise.all(named.map((path) => contentOf(path, context)))).join("\n");
  if (code.includes("unittest")) return shellLine(["python3", "-m", "unittest", ...named]);
  if (
    /^import pytest/m.test(code) ||
    (/^def test/m.test(code) && !/^(if __name__|test\w*\(|for )/m.test(code))
  )
    return "python3 -m pytest -q";
  // As a module, a test in a folder finds the project's code.
  const words = (path: string) =>
    path.includes("/") ? ["-m", path.slice(0, -3).replaceAll("/", ".")] : [path];
  return named.map((path) => shellLine(["python3", ...words(path)])).join(" && ");
}

/** The usual command that runs this project's tests, or those of them in `named` if there are any. */
export async function usualCheck(
  files: string[],
  named: string[],
  context: ToolContext,
): Promise<string | undefined> {
  const tests = (named.some(isTest) ? named : files).filter(isTest);
  const declared = await declaredTest({ names: files, read: (name) => contentOf(name, context) });
  if (declared) return declared;
  const python = tests.filter((path) => /(^|\/)((test|check)\w*|\w+_test)\.py$/.test(path));
  if (python.length) return pythonCheck(python, context);
  const scripts = tests.filter((path) => /\.[cm]?js$/.test(path)).slice(0, MAX_TEST_FILES_NAMED);
  return scripts.length ? shellLine(["node", "--test", ...scripts]) : undefined;
}
