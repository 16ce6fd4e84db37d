import { existsSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { readableNames, realPath } from "../../core/files.ts";
import { escapeRegExp } from "../../core/text.ts";
import type { ShellPart } from "../../gate/action.ts";
import { listedPath } from "../spellings.ts";

/** These put no file's content anywhere else. */
const INERT = /^(rm|rmdir|unlink|mkdir|touch|chmod|truncate|echo|printf|tee|sleep|cd|ls|true|:)$/;

/** These take content only from the files that their words name. */
const PLAIN = /^(cat|cp|mv|ln|sed|head|tail|sort|gzip|gunzip|bzip2|bunzip2|xz|unxz|zstd)$/;

/** These give a new file an old time, and leave its source where it was. */
const COPYING = /^(cp|unzip|tar)$/;

const WILDCARD = /[*?[{]/;
const MAX_WORDS = 200;

/** What the text of a command shows of the files that it deals with. Paths are absolute. */
export interface CommandReach {
  /** The paths that it says it writes, moves or removes. */
  writes: string[];
  /** The paths that it may take content from. */
  sources: string[];
  /** It may also take content from places that it does not name. */
  opaque: boolean;
  /** A file that it leaves with an old time may have been moved there. */
  mayMove: boolean;
}

/** That of an MCP tool, a program's command or a hook. */
export const UNKNOWN_REACH: CommandReach = { writes: [], sources: [], opaque: true, mayMove: true };

const programOf = ({ words }: ShellPart) => basename(words[0] ?? "true");

/** `sed -i` and `tee` are the usual ways to edit a file from a shell, and neither copies one file to another. */
function isInert(part: ShellPart): boolean {
  if (programOf(part) === "tee") return part.reads.every((path) => part.writes.includes(path));
  return (
    INERT.test(programOf(part)) ||
    (programOf(part) === "sed" && part.words.some((word) => word.startsWith("-i")))
  );
}

function isOpaque(part: ShellPart): boolean {
  if (part.doubt) return true;
  if (isInert(part)) return false;
  if (part.isLost || part.hasComputedInput) return true;
  const takesUnseenWords = /[$`]|\{\}|\bxargs\b/.test(
    [...part.reads, ...part.spellings.slice(0, 1)].join(" "),
  );
  return takesUnseenWords || !(part.effect === "read" || PLAIN.test(programOf(part)));
}

function mayMove(part: ShellPart): boolean {
  const copies = COPYING.test(programOf(part)) && !part.words.includes("--remove-files");
  return !(copies || isInert(part) || part.effect === "read");
}

/** Matches all that a part of a shell's pattern does, and a little more. */
function matcherOf(pattern: string): RegExp {
  const texts = pattern.split(/\*|\?|\[[^\]]*\]|\{[^}]*\}/);
  return new RegExp(`^${texts.map(escapeRegExp).join(".*")}$`, "s");
}

/** What a path stands for now. A pattern is followed as far as its first wildcard. */
function expand(path: string): string[] {
  const names = path.split("/");
  const wild = names.findIndex((name) => WILDCARD.test(name));
  if (wild < 0 || existsSync(path)) return [path];
  const folder = names.slice(0, wild).join("/") || "/";
  const matcher = matcherOf(names[wild] as string);
  const found = readableNames(folder).filter((name) => matcher.test(name));
  return found.length > MAX_WORDS ? [folder] : found.map((name) => join(folder, name));
}

/** A link is named itself, and so is what it leads to. */
function onDisk(paths: string[]): string[] {
  const named = [...new Set(paths)].slice(0, MAX_WORDS).flatMap(expand);
  const real = named.flatMap((path) => [join(realPath(dirname(path)), basename(path)), realPath(path)]);
  return [...new Set(real)].filter((path) => !/^\/(dev|proc|sys)(\/|$)/.test(path)).map(listedPath);
}

/** The files that a script in a word names, as in `python -c "os.remove('a')"`. */
function pathsInWords({ words, folders }: ShellPart, home: string): string[] {
  const pieces = words.slice(1).flatMap((word) => word.split(/[\s'"=,;()]+/));
  const plain = pieces.filter((piece) => /\w/.test(piece) && !WILDCARD.test(piece)).slice(0, MAX_WORDS);
  const paths = plain.flatMap((piece) =>
    folders.map((folder) => resolve(folder, piece.replace(/^~\//, `${home}/`))),
  );
  return paths.filter((path) => existsSync(path));
}

export function reachOf(parts: ShellPart[], home: string): CommandReach {
  const reading = parts.filter((part) => !isInert(part));
  const named = reading.flatMap((part) => [
    ...part.reads,
    ...(isOpaque(part) ? pathsInWords(part, home) : []),
  ]);
  const writes = onDisk(parts.flatMap((part) => part.writes));
  // What is not there is no path at all, unless the line makes it. Such a word could even be a secret.
  const sources = onDisk(named).filter((path) => existsSync(path) || writes.includes(path));
  return { writes, sources, opaque: parts.some(isOpaque), mayMove: parts.some(mayMove) };
}
