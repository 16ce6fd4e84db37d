import { basename } from "node:path";
import { sedEffect } from "./filters.ts";
import { type ShellWord, textsOf } from "./words.ts";

/** The options with which each does nothing but make, copy, move or remove the files that it names. */
const PLAIN_OPTIONS = new Map([
  ["mkdir", /^-([pv]+|-parents)$/],
  ["rmdir", /^-v$/],
  ["touch", /^-[acm]+$/],
  ["cp", /^-([afinprRv]+|-recursive)$/],
  ["mv", /^-[finv]+$/],
  ["rm", /^-([dfrRv]+|-(force|recursive))$/],
  ["unlink", /^$/],
  ["ln", /^-[fnv]*s[fnv]*$/],
  ["chmod", /^-[vx]$/],
  ["tee", /^-(a|-append)$/],
]);

/** A mode that gives nobody else the right to write, and sets no special bit. */
const PLAIN_MODE = /^([ugoa]*[-+][rxX]+|u[-+][rwx]+|0?[4-7][0145]{2})$/;

const isOption = (word: string) => /^-./.test(word);

/** `sed -i` with a script that only changes text. BSD's takes its suffix as a word of its own. */
function editsInPlace(args: ShellWord[]): boolean {
  const rest = args.flatMap((word, index) => {
    const isSuffix = word.text === "" && args[index - 1]?.text === "-i";
    const flags = /^-([Er]*)i(\.\w+)?$|^--in-place$/.exec(word.text);
    if (flags) return flags[1] ? [{ ...word, text: `-${flags[1]}` }] : [];
    return isSuffix ? [] : [word];
  });
  return sedEffect(rest) === "read";
}

/** Whether a command only changes files, all of which its words name. */
export function isFileOperation(name: string, args: ShellWord[]): boolean {
  if (!args.every((word) => word.known && !word.loose)) return false;
  if (name === "sed") return editsInPlace(args);
  const plain = PLAIN_OPTIONS.get(name);
  const words = textsOf(args).filter((word) => word !== "--");
  if (!plain || !words.filter(isOption).every((option) => plain.test(option))) return false;
  if (name === "chmod") return PLAIN_MODE.test(words.find((word) => word !== "-v") ?? "");
  return name !== "ln" || words.some(isOption);
}

/** The operands that a command takes away, with all that is below them. */
export interface Removals {
  /** What they hold is gone afterwards. */
  replaces: string[];
  moves: string[];
}

/** `holdsFiles` says whether a word names a folder with something in it, into which a copy goes. */
export function removalsOf(name: string, args: string[], holdsFiles: (word: string) => boolean): Removals {
  const operands = args.filter((word) => word !== "" && !isOption(word));
  if (name === "sed")
    return {
      replaces: args.some((word) => /^(-[a-zA-Z]*i|--in-place)$/.test(word)) ? operands : [],
      moves: [],
    };
  const appends = args.some((word) => /^-(a|-append)$/.test(word));
  if (/^(rm|unlink|shred|truncate)$/.test(name) || (name === "tee" && !appends))
    return { replaces: operands, moves: [] };
  if (!/^(cp|mv|ln)$/.test(name) || operands.length < 2) return { replaces: [], moves: [] };
  const sources = operands.slice(0, -1);
  const target = operands.at(-1) ?? ".";
  const replaces = holdsFiles(target) ? sources.map((source) => `${target}/${basename(source)}`) : [target];
  return { replaces, moves: name === "mv" ? sources : [] };
}
