import { basename, resolve } from "node:path";
import type { CommandEffect, Need, ShellPart } from "../action.ts";
import { commandEffect, PRINTERS } from "./effects.ts";
import { splitGit } from "./git.ts";
import { type ShellWord, type SimpleCommand, simpleCommands } from "./syntax.ts";
import { inlineScript, splitFind, unwrap } from "./wrappers.ts";

const MAX_NESTING = 16;
const MAX_FOLDERS = 16;

/** Variables that cannot change which code a command runs. Lower-case names are the line's own. */
const HARMLESS_VARIABLE =
  /^(CI|DEBUG|LANG|LC_\w+|TZ|TERM|COLUMNS|NO_COLOR|FORCE_COLOR|NODE_ENV|RUST_BACKTRACE|(?!npm_|\w+_proxy)[a-z_][a-z\d_]*)$/;

/** Belay's commands that grant or loosen something. */
const CONSENT_COMMAND =
  /\b(approvals( \S+)* (approve|deny)|trust|permissions( \S+)* tier \w)|--trust| -y\b|--yes/;

interface Scope {
  home: string;
  /** A `cd` may fail or sit in a branch, so each one adds to where later commands may run. */
  folders: string[];
  /** After a `cd` to somewhere that the text does not show. */
  lost: boolean;
}

/** What the wrappers around a command leave to it. */
interface Wrapping {
  spellings: string[];
  transparent: boolean;
  depth: number;
}

const textsOf = (words: ShellWord[]) => words.map((word) => word.text);

/** `/usr/bin/git` is git, but `./git` is anything. */
const nameOf = (word: string) => word.replace(/^(\/usr(\/local)?)?\/bin\//, "");

function locate(path: string, scope: Scope): string[] {
  const expanded = path.replace(/^(~|\$HOME|\$\{HOME\})(?=\/|$)/, () => scope.home);
  return [...new Set(scope.folders.map((folder) => resolve(folder, expanded)))];
}

function enter(target: ShellWord | undefined, scope: Scope): void {
  const folders = [...new Set([...scope.folders, ...locate(target?.text ?? "~", scope)])];
  if (target?.known === false || target?.text === "-" || folders.length > MAX_FOLDERS) scope.lost = true;
  else scope.folders = folders;
}

function claimOf(words: string[]): Need | undefined {
  if (words.some((word) => /(^|=)["']?--confirm-production\b/.test(word))) return "production";
  const belay = words.findIndex((word) => basename(word) === "belay");
  const givesConsent = belay >= 0 && CONSENT_COMMAND.test(words.slice(belay).join(" "));
  return givesConsent || words.includes("--approve") ? "approval" : undefined;
}

function spellingsOf({ assignments, words }: SimpleCommand): string[] {
  const [first = "", ...args] = textsOf(words);
  const name = basename(first);
  return [
    [...assignments.map(({ text }) => text), first, ...args],
    [name, ...args],
    [name, ...(name === "git" ? splitGit(args).command : args)],
  ].map((spelling) => spelling.join(" ").trim());
}

/** The words that may be paths: operands, and the values of `--option=value`. */
function operandsOf(name: string, args: ShellWord[]): string[] {
  if (PRINTERS.has(name) || name === "cd") return [];
  const values = textsOf(args).map((text) => text.replace(/^(--[\w-]+|if|of)=/, ""));
  return values.filter((text) => text && !text.startsWith("-"));
}

function writtenOperands(name: string, effect: CommandEffect, operands: string[]): string[] {
  if (name === "git" || (effect !== "write" && effect !== "destructive")) return [];
  if (name === "cp" || name === "ln" || name === "install") return operands.slice(-1);
  return name === "sed" ? operands.slice(1) : operands;
}

function toPart(command: SimpleCommand, effect: CommandEffect, wrapping: Wrapping, scope: Scope): ShellPart {
  const [first, ...args] = command.words;
  const name = nameOf(first?.text ?? "");
  const operands = operandsOf(name, args);
  const paths = (names: string[]) => names.flatMap((path) => locate(path, scope));
  const redirects = paths(textsOf(command.outputs));
  const gitFolders = name === "git" ? paths(splitGit(textsOf(args)).folders) : [];

  const unsure = !wrapping.transparent || !command.outputs.every((word) => word.known);
  let overall = effect;
  if (effect !== "destructive" && (unsure || (scope.lost && effect !== "read"))) overall = "unknown";
  else if (redirects.length && (effect === "read" || effect === "routine")) overall = "write";
  return {
    words: textsOf(command.words),
    spellings: [...new Set(wrapping.spellings)],
    effect: overall === "routine" ? "write" : overall,
    routine: overall === "routine",
    folders: [...scope.folders, ...gitFolders],
    reads: paths([...operands, ...textsOf(command.inputs)]),
    writes: [...redirects, ...paths(writtenOperands(name, effect, operands))],
    redirects,
    claims: claimOf([...command.assignments.map(({ text }) => text), ...textsOf(command.words)]),
  };
}

function partsOf(command: SimpleCommand, outer: Wrapping, scope: Scope): ShellPart[] {
  const [first, ...args] = command.words;
  const name = nameOf(first?.text ?? "");
  const plain = !command.opaque && command.assignments.every((each) => HARMLESS_VARIABLE.test(each.name));
  const wrapping: Wrapping = {
    spellings: [...outer.spellings, ...(command.opaque && !first ? [command.opaque] : spellingsOf(command))],
    transparent: outer.transparent && plain && first?.known !== false,
    depth: outer.depth + 1,
  };
  if (!first) return [toPart(command, "read", wrapping, scope)];
  if (wrapping.depth > MAX_NESTING) return [toPart(command, "unknown", wrapping, scope)];
  const within = (transparent: boolean) => ({
    ...wrapping,
    transparent: wrapping.transparent && transparent,
  });

  const inner = unwrap(basename(name), args);
  if (inner) {
    const { words, assignments, transparent } = inner;
    const carried = { ...command, words, assignments };
    const parts = partsOf(carried, within(transparent && !name.includes("/")), scope);
    return parts.map((part) => ({ ...part, claims: part.claims ?? claimOf(wrapping.spellings.slice(0, 1)) }));
  }
  const script = inlineScript(basename(name), args);
  if (script) {
    const inside = { ...within(script.transparent && !name.includes("/")), spellings: [] };
    const own = toPart({ ...command, words: [first] }, "read", within(inside.transparent), scope);
    return [own, ...lineParts(textsOf(script.words).join(" "), inside, scope)];
  }
  if (name === "find") {
    const { own, commands } = splitFind(args);
    const inside = { ...wrapping, spellings: [] };
    return [
      toPart({ ...command, words: [first, ...own] }, commandEffect(name, own), wrapping, scope),
      ...commands.flatMap((words) =>
        partsOf({ assignments: [], inputs: [], outputs: [], words }, inside, scope),
      ),
    ];
  }
  const part = toPart(command, commandEffect(name, args), wrapping, scope);
  if (name === "cd" || name === "pushd")
    enter(
      args.findLast((word) => !/^-./.test(word.text)),
      scope,
    );
  return [part];
}

function lineParts(line: string, wrapping: Wrapping, scope: Scope): ShellPart[] {
  return simpleCommands(line).flatMap((command) => partsOf(command, wrapping, scope));
}

/** Takes a shell line apart, without running any of it. */
export function analyseShell(line: string, where: { cwd: string; home: string }): ShellPart[] {
  const scope = { home: where.home, folders: [where.cwd], lost: false };
  return lineParts(line, { spellings: [], transparent: true, depth: 0 }, scope);
}
