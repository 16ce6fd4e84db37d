import { basename, resolve } from "node:path";
import { isInside } from "../../core/folders.ts";
import { foldName, oneLine } from "../../core/text.ts";
import type { CommandEffect, NamedBlock, Need, ShellPart } from "../action.ts";
import { blocksMet } from "../blocks/match.ts";
import { withoutPrivate } from "../rules.ts";
import { claimOf } from "./claims.ts";
import { commandEffect } from "./effects.ts";
import { isFileOperation, removalsOf } from "./file-operations.ts";
import { splitGit } from "./git.ts";
import { operandsOf, withoutText } from "./operands.ts";
import { mayRunProject } from "./runners.ts";
import type { LinePlace, ShellScope } from "./scope.ts";
import type { SimpleCommand } from "./syntax.ts";
import { type ShellWord, textsOf } from "./words.ts";

/** What the wrappers around a command, and the line before it, leave to it. */
export interface Wrapping {
  spellings: string[];
  /** The assignments, and the names of the wrappers. */
  prefix: string[];
  /** The line's commands so far that fetch something, which a later one might run. */
  earlier: string[];
  transparent: boolean;
  depth: number;
}

const MAX_EARLIER = 32;

const FETCHES = /^(curl|wget|git clone|gh repo clone)( |$)/;

/** These run a program from a package or a project's environment. */
const RUNNER =
  /^(npx|bunx|uvx|(pnpm|yarn|npm|bundle) (exec|dlx)|(uv|poetry|pipx|pipenv) run|python[\d.]* -m)$/;

/** What is piped into these is only stored or shown. */
const TAKES_TEXT = /^(tee|sed|git (commit|tag|notes|apply)|gh (pr|issue|release))( |$)/;

const SEARCHES = /^([ef]?grep|rg|git|[jy]q|sed|g?awk)$/;

/** `/usr/bin/git` is git, but `./git` is anything. */
export const nameOf = (word: string): string =>
  word.replace(/^(\/usr(\/local)?|\/opt\/homebrew)?\/bin\//, "");

/** The program and its arguments, without a folder, a runner such as `npx`, or git's own options. */
export function essenceOf(words: string[]): string[] {
  const [first = "", ...args] = words;
  // The default macOS file system finds `git` under the name `GIT`.
  const name = basename(first).toLowerCase();
  const runnerLength = [name, `${name} ${args[0]}`].findIndex((start) => RUNNER.test(start)) + 1;
  const program = words.findIndex((word, index) => index >= runnerLength && !word.startsWith("-"));
  if (runnerLength && program > 0) return [basename(words[program] ?? ""), ...words.slice(program + 1)];
  return [name, ...(name === "git" ? splitGit(args).command : args)];
}

export function spellingsOf({ assignments, words }: SimpleCommand): string[] {
  const [first = "", ...args] = textsOf(words);
  return [
    [...assignments.map(({ text }) => text), ...textsOf(words)],
    [first, ...args],
    [basename(first), ...args],
    essenceOf([first, ...args]),
  ].map((spelling) => spelling.join(" ").trim());
}

function fedTo({ sources, documents }: SimpleCommand): string {
  if (sources.length === 0 && documents.length === 0) return "";
  const quoted = (texts: string[]) => texts.map((text) => `<< ${text}`);
  const lines = sources.flatMap((source) => [textsOf(source.words).join(" "), ...quoted(source.documents)]);
  return [...lines, ...quoted(documents)]
    .filter(Boolean)
    .map((line) => line.replaceAll("\n", " "))
    .join("\n");
}

/** Whether all that a command destroys is plainly in the working or the temporary folder, and not all of either. */
function destroysOnlyBelow(words: ShellWord[], scope: ShellScope): boolean {
  if (scope.lost || !words.every((word) => word.known)) return false;
  const [first = "", ...args] = textsOf(words);
  const { cwd } = scope.where;
  const isBelow = (path: string) =>
    [cwd, "/tmp"].some((top) => isInside(path, top) && !/^[/.*]*$/.test(path.slice(top.length)));
  // Globs are left as they were typed, so that `*` is not mistaken for a list of particular files.
  const targets = operandsOf(basename(first), args, "destructive").writes.flatMap((word) =>
    scope.locate(word),
  );
  return targets.map((path) => resolve(path)).every((path) => isBelow(path) && !isInside(cwd, path));
}

function overallEffect(
  effect: CommandEffect,
  unsure: boolean,
  redirected: boolean,
  lost: boolean,
): CommandEffect {
  if (effect === "destructive") return effect;
  if (unsure || (lost && (effect !== "read" || redirected))) return "unknown";
  return redirected && effect !== "unknown" ? "write" : effect;
}

/** Each `git -C` moves on from the one before. */
function foldersOf([name, ...args]: string[], scope: ShellScope): string[] {
  const moves = name === "git" ? splitGit(args).folders : [];
  const reached = moves.reduce((folders, move) => scope.locate(move, folders), scope.folders);
  return [...new Set([...scope.folders, ...reached])];
}

/** A word such as `process.env` or `user.key` is more often something to look for than a file, and the folder tells. */
function isOnlyText(name: string, word: string, folders: string[], scope: ShellScope): boolean {
  return SEARCHES.test(name) && /^[^/]+\.(env|key)$/i.test(word) && scope.exists(word, folders) === false;
}

function pathsOf(
  command: SimpleCommand,
  [name = "", ...args]: string[],
  effect: CommandEffect,
  scope: ShellScope,
) {
  const folders = foldersOf([name, ...args], scope);
  const operands = operandsOf(name, args, effect);
  const locate = (words: string[], from?: string[]) => words.flatMap((word) => scope.locate(word, from));
  const expanded = (words: ShellWord[]) => locate(textsOf(scope.expand(words) ?? words));
  const redirects = expanded(command.outputs);
  // A path that is put in a variable is as good as opened.
  const inputs = expanded([...command.inputs, ...command.assignments.flatMap(({ values }) => values)]);
  const { replaces, moves } = removalsOf(name, args, (word) => scope.holdsFiles(word));
  const reads = operands.reads.filter((word) => !isOnlyText(name, word, folders, scope));
  return {
    folders,
    reads: [...locate(reads, folders), ...inputs],
    writes: [...redirects, ...locate(operands.writes, folders)],
    lists: locate(operands.lists, folders),
    scripts: locate(operands.scripts),
    redirects,
    replaces: [...expanded(command.truncates), ...locate(replaces)],
    moves: locate(moves),
  };
}

/** `git checkout NAME` changes branch, unless a file has that name: then it discards the file's changes. */
function checksOutFile(args: string[], scope: ShellScope): boolean {
  const [verb, ...rest] = splitGit(args).command;
  if (verb !== "checkout" || rest.includes("-b")) return false;
  const folders = foldersOf(["git", ...args], scope);
  return rest.some((word) => !word.startsWith("-") && scope.exists(word, folders) !== false);
}

/** `effect` is that of the command's own words, without its redirections. */
function routineOf(
  name: string,
  args: ShellWord[],
  effect: CommandEffect,
  scope: ShellScope,
): ShellPart["routine"] {
  if (effect !== "routine") return effect === "read" || isFileOperation(name, args) ? "files" : undefined;
  if (name !== "git") return "runner";
  return checksOutFile(textsOf(args), scope) ? undefined : "git";
}

function gistWords(words: ShellWord[]): string[] {
  const [program = "", ...args] = essenceOf(textsOf(words));
  return [program, ...withoutText(program, args)];
}

/** As block rules write them: one a line, and in lower case. */
const asRuled = (paths: string[]) => paths.map(foldName).map(withoutPrivate).join("\n");

function blocksOf(
  command: SimpleCommand,
  part: ShellPart,
  { prefix, earlier }: Wrapping,
  scope: ShellScope,
): NamedBlock[] {
  const [first = "", ...args] = textsOf(command.words);
  const name = basename(first);
  return blocksMet({
    command: part.gist,
    text: args.join(" "),
    prefix: [...prefix, ...(name === "git" ? splitGit(args).options : [])].join(" "),
    fed: fedTo(command),
    earlier,
    script: basename(part.scripts.at(-1) ?? ""),
    touches: asRuled([...part.reads, ...part.lists, ...part.writes]),
    writes: asRuled(part.writes),
    onlyReads: part.effect === "read",
    inProject: part.effect === "destructive" && destroysOnlyBelow(command.words, scope),
  });
}

/** The consent that a command would give. An `inert` one only shows its words or searches for them, so they give none. */
function claimsOf(
  command: SimpleCommand,
  gist: string,
  wrapping: Wrapping,
  inert: boolean,
  { isPersonOnly }: LinePlace,
): Need | undefined {
  const values = textsOf(command.assignments.flatMap((assignment) => assignment.values));
  const unparsed = command.opaque === "unparsed" ? wrapping.spellings : [];
  const around = [...wrapping.prefix, ...values, ...unparsed];
  if (inert) return claimOf(around, "", isPersonOnly);
  const fed = TAKES_TEXT.test(gist) ? "" : fedTo(command);
  return claimOf([...around, ...gistWords(command.words)], fed, isPersonOnly);
}

/** `given` replaces the effect that the command's own words would have. */
export function toPart(
  command: SimpleCommand,
  wrapping: Wrapping,
  scope: ShellScope,
  given?: CommandEffect,
): ShellPart {
  const [first, ...typed] = command.words;
  const name = nameOf(first?.text ?? "");
  const expanded = scope.expand(typed);
  const args = expanded ?? typed;
  const isInstalledRead = !given && scope.where.isInstalledRead?.(first?.text ?? "", args, scope.folders);
  const effect = given ?? (isInstalledRead ? "read" : commandEffect(name, args));
  const redirected = command.outputs.length > 0;
  const hidden = !command.outputs.every((word) => word.known) || (scope.lost && redirected);
  const unsure = !wrapping.transparent || hidden || !expanded;
  const overall = overallEffect(effect, unsure, redirected, scope.lost);
  const mayBeRoutine = overall !== "read" && !unsure && !scope.lost;
  const isUnderstood = effect !== "unknown" && effect !== "routine";
  const gist = oneLine(gistWords(command.words).join(" "));
  const part: ShellPart = {
    words: textsOf(command.words),
    typed: command.words,
    spellings: [...new Set(wrapping.spellings)],
    gist,
    effect: overall === "routine" ? "write" : overall,
    doubt: command.opaque ?? (hidden ? "hidden" : undefined),
    routine: mayBeRoutine ? routineOf(name, args, effect, scope) : undefined,
    runsProject:
      !wrapping.transparent || mayRunProject(name, isUnderstood) || (name === "git" && effect !== "read"),
    ...pathsOf(command, [name, ...textsOf(args)], effect, scope),
    isBackground: command.isBackground,
    isFed: command.sources.length + command.documents.length > 0,
    isLost: scope.lost,
    hasComputedInput: command.inputs.some(({ known, text }) => !known && !text.startsWith("<(")),
    blocks: [],
    claims: claimsOf(command, gist, wrapping, effect === "read" && !given && name !== "belay", scope.where),
  };
  part.blocks = blocksOf(command, part, wrapping, scope);
  if (FETCHES.test(gist) && wrapping.earlier.length < MAX_EARLIER)
    wrapping.earlier.push([gist, ...textsOf(command.outputs)].join(" "));
  return part;
}
