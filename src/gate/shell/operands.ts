import { basename } from "node:path";
import type { CommandEffect } from "../action.ts";
import { isClient } from "./clients.ts";
import { PRINTERS } from "./effects.ts";
import { splitGit } from "./git.ts";
import { isDevice } from "./syntax.ts";

/** The words of a command that may be paths, by what it does to them. */
export type Operands = Record<"reads" | "writes" | "lists" | "scripts", string[]>;

/** Stands where a command has text that is neither a path nor code. */
const TEXT = "…";

const LISTERS = /^(ls|find|fd|tree|stat|du|df|test|\[|realpath|readlink|which|type|command)$/;
const FILTERS = /^([ef]?grep|rg|sed|g?awk|jq)$/;
const INTERPRETERS = /^((ba|z|da|k)?sh|source|\.|node|tsx|ts-node|deno|bun|python[\d.]*|ruby|perl|php)$/;

/** Files from which these take the commands that they run. */
const MANIFESTS: [RegExp, string][] = [
  [/^(npm|pnpm|yarn|bun)$/, "package.json"],
  [/^make$/, "Makefile"],
  [/^just$/, "justfile"],
];

/** Options whose value is a file or folder that gets written. */
const OUTPUT_OPTIONS = new Map([
  ["curl", /^(-[a-zA-Z]*[oDc]|--output|--output-dir)$/],
  ["wget", /^(-[a-zA-Z]*[OoP]|--output-document|--directory-prefix)$/],
  ["tar", /^(-C|--directory)$/],
  ["unzip", /^-d$/],
  ["git", /^--output$/],
]);

/** Options whose value is prose, or something to search for. */
const TEXT_OPTIONS = new Map([
  ["git", /^(-[aqs]*m|--message|--grep|--author|-[SG])$/],
  ["gh", /^(-[btn]|--(body|title|notes|search|comment))$/],
]);

const isOperand = (word: string) => word !== "" && !word.startsWith("-");

/** Where the pattern or program of grep, sed and the like stands, if it is an operand. */
function patternIndex(name: string, args: string[]): number {
  // With one of these, the first operand may already be a file.
  if (args.some((arg) => /^-([a-zA-Z]*[ef]|-(reg|exp|f[ir]))/.test(arg))) return -1;
  // BSD's `sed -i ''` has an empty suffix.
  const isSuffix = (index: number) => name === "sed" && args[index] === "" && args[index - 1] === "-i";
  return args.findIndex((arg, index) => args[index - 1] === "--" || (!/^-./.test(arg) && !isSuffix(index)));
}

/** A command's arguments with its plain text left out: what `echo` prints, a pattern, a commit message. */
export function withoutText(name: string, args: string[]): string[] {
  if (PRINTERS.has(name)) return args.map(() => TEXT);
  const filters = FILTERS.test(name);
  const pattern = filters ? patternIndex(name, args) : -1;
  const option = filters ? /^-e$/ : TEXT_OPTIONS.get(name);
  if (!option) return args;
  return args.map((arg, index) => {
    const isValue = option.test(args[index - 1] ?? "") && !option.test(args[index - 2] ?? "");
    if (isValue || index === pattern) return TEXT;
    const [key = "", value] = arg.split("=");
    return value !== undefined && option.test(key) ? `${key}=${TEXT}` : arg;
  });
}

/** A file that is named only to be left out is not touched. */
function withoutExcluded(args: string[]): string[] {
  const isValue = (index: number) => /^--exclude(-dir)?$/.test(args[index - 1] ?? "");
  return args.filter((arg, index) => !isValue(index) && !/^--exclude(-dir)?=/.test(arg));
}

/** Operands, and the values in `--option=value`, `-ovalue` and `of=value`. */
function valuesOf(args: string[]): string[] {
  const values = args.map((text) => text.replace(/^(--[\w-]+|if|of)=|^-[a-zA-Z](?=.*[./])/, ""));
  return values.filter((text) => isOperand(text) && text !== TEXT && !isDevice(text));
}

function outputsOf(name: string, args: string[]): string[] {
  const option = OUTPUT_OPTIONS.get(name);
  if (!option) return [];
  const words = args.flatMap((arg) => /^(--[\w-]+)=(.*)$/s.exec(arg)?.slice(1) ?? arg);
  return valuesOf(words.filter((_, index) => option.test(words[index - 1] ?? "")));
}

function copiedTo(args: string[], values: string[]): string[] {
  const [target = "."] = values.slice(-1);
  // If the target is a folder, each file keeps its name in it.
  const inside = values.slice(0, -1).map((path) => `${target}/${basename(path)}`);
  return args.some((arg) => /^-(\w*t|-t)/.test(arg)) ? values : [target, ...inside];
}

function writtenBy(name: string, args: string[], effect: CommandEffect): string[] {
  const values = valuesOf(args);
  if (name === "git") {
    const [verb = "", ...rest] = splitGit(args).command;
    return /^(checkout|restore|mv|rm|clone|init|worktree)$/.test(verb) && effect !== "read"
      ? valuesOf(rest)
      : [];
  }
  if (name === "perl" && args.some((arg) => /^-[a-z]*i/.test(arg))) return values.slice(1);
  if (isClient(name) || (effect !== "write" && effect !== "destructive")) return [];
  // A hard link is a second way to write its source.
  const keepsSource = name === "cp" || name === "install" || (name === "ln" && /^-\w*s/.test(args[0] ?? ""));
  if (keepsSource) return copiedTo(args, values);
  return name === "mv" || name === "ln" ? [...values, ...copiedTo(args, values)] : values;
}

function scriptsOf(name: string, args: string[]): string[] {
  const manifests = MANIFESTS.filter(([runner]) => runner.test(name)).map(([, file]) => file);
  if (!INTERPRETERS.test(basename(name))) return name.includes("/") ? [name] : manifests;
  const inline = args.findIndex((arg) => /^-[cemp]$/.test(arg));
  const script = args
    .slice(0, inline < 0 ? undefined : inline)
    .find((arg) => isOperand(arg) && arg !== "run");
  return script ? [...manifests, script] : manifests;
}

/** Git commands that neither show nor change what a file holds. */
const GIT_NAMES_ONLY =
  /^(check-ignore|ls-files|status)( |$)|^rm (-[qr]+ )*--cached |^log( --(oneline|all|follow|stat))* -- /;

export function operandsOf(name: string, allArgs: string[], effect: CommandEffect): Operands {
  const args = name === "cd" || name === "pushd" ? [] : withoutText(name, withoutExcluded(allArgs));
  const values = valuesOf(args);
  const writes = [...writtenBy(name, args, effect), ...outputsOf(name, args)];
  const scripts = scriptsOf(name, args);
  if (name === "git" && GIT_NAMES_ONLY.test(args.join(" ")) && (effect === "read" || effect === "routine"))
    return { reads: [], lists: values, writes: [], scripts };
  // With an option such as --files0-from, even these show a file's content.
  if (LISTERS.test(name) && effect === "read" && !args.some((arg) => /^--?(files0|fromf)/.test(arg)))
    return { reads: [], lists: values, writes, scripts };
  // Such as curl's `@file` and `field=@file`, and git's `REVISION:file`.
  const inner = values.flatMap((text) => /^(?:[\w-]*=?@|[\w~^.,/-]*:(?!\/\/))(.+)$/.exec(text)?.[1] ?? []);
  return { reads: [...values, ...inner], lists: [], writes, scripts };
}
