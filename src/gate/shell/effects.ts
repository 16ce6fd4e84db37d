import type { CommandEffect } from "../action.ts";
import { clientEffect } from "./clients.ts";
import { awkEffect, sedEffect } from "./filters.ts";
import { gitEffect } from "./git.ts";
import { isRunner } from "./runners.ts";
import { type ShellWord, textsOf } from "./words.ts";

const words = (list: string) => list.split(" ");

/** Their operands are text, not paths. */
export const PRINTERS = new Set(words("echo printf basename dirname seq sleep tr expr true false : yes"));

/** No option makes these write or run anything. */
const READERS = new Set(
  words(
    "echo basename dirname seq sleep tr expr true false : yes cat cd cksum cmp column comm cut df diff du egrep " +
      "exit fgrep fold free grep groups head hexdump id jq ls md5sum nl nproc od paste popd ps pushd pwd readlink " +
      "realpath rev sha1sum sha256sum sha512sum shasum stat strings tac tail type uname uptime wc which whoami " +
      "arch b2sum break bzcat cal continue dig dirs expand fmt getconf host join locale logname lsb_release lsblk " +
      "lscpu lsof md5 netstat nslookup numfmt pgrep pidof printenv sha224sum sha384sum sw_vers tsort tty " +
      "tokei unexpand vmstat w whereis who xzcat zcat",
  ),
);

/** Readers, unless an argument matches. Long options may be abbreviated, so a prefix is enough. */
const READERS_UNLESS = new Map<string, [RegExp, CommandEffect][]>([
  ["base64", [[/^-(\w*o|-o)/, "write"]]],
  ["date", [[/^(-[^-Id]*s|--s|\d{4,12}(\.\d+)?$)/, "write"]]],
  ["env", [[/^(?!-0$)/, "unknown"]]],
  ["fd", [[/^-(\w*[xX]|-exec)/, "unknown"]]],
  ["hostname", [[/^(?!-[dfiIs]$)/, "write"]]],
  ["less", [[/^(?!-[FNRSX]+$)[-+]/, "unknown"]]],
  ["ss", [[/^-(\w*[DK]|-(di|k))/, "unknown"]]],
  ["wait", [[/^-\w*p/, "unknown"]]],
  [
    "yq",
    [
      [/^-(\w*[is]|-(in-?p|split))/, "write"],
      [/system|^--security/, "unknown"],
    ],
  ],
  ["file", [[/^-(\w*C|-co)/, "write"]]],
  ["rg", [[/^--(pre|hostname-bin)(=|$)/, "unknown"]]],
  ["set", [[/^(?![-+][eux]*o?$|pipefail$)/, "unknown"]]],
  ["tree", [[/^-\w*[oR]/, "write"]]],
  [
    "sort",
    [
      [/^--co/, "unknown"],
      [/^-(\w*o|-o)/, "write"],
    ],
  ],
  [
    "find",
    [
      [/^-delete$/, "destructive"],
      [/^-(fprint|fls)/, "write"],
    ],
  ],
]);

const WRITERS = new Set(words("chgrp chmod chown cp install ln mkdir mv rmdir tee touch"));
const DESTROYERS = new Set(words("dd mkfs rm shred truncate unlink wipefs"));

const TOOLCHAINS = new Set(
  words(
    "node npm npx pnpm yarn bun deno python python3 pip pip3 uv go cargo rustc java ruby php perl make cmake gcc " +
      "clang git gh tsc docker terraform tofu aws psql curl bash belay dotnet gem",
  ),
);

/** Variables that cannot change which code a command runs. Lower-case names are the line's own. */
const HARMLESS_VARIABLE =
  /^(CI|DEBUG|LANG|LC_\w+|TZ|TERM|COLUMNS|NO_COLOR|FORCE_COLOR|NODE_ENV|RUST_BACKTRACE|FILES?|DIRS?|[A-Z]|(?!npm_|\w+_proxy)[a-z_][a-z\d_]*)$/;

export function isHarmlessAssignment({ name, text }: { name: string; text: string }): boolean {
  return HARMLESS_VARIABLE.test(name) || /^((GIT_|GH_)?PAGER=(cat)?|IFS=)$/.test(text);
}

/** A second operand is the file that they write. */
function filterEffect(args: ShellWord[], valued: RegExp): CommandEffect {
  const texts = textsOf(args);
  const isCount = (index: number) => valued.test(texts[index - 1] ?? "") && /^\d+$/.test(texts[index] ?? "");
  const first = texts.findIndex((text, index) => !/^-./.test(text) && !isCount(index));
  const endsOptions = texts.indexOf("--");
  const hasSecond =
    (first >= 0 && first < args.length - 1) || (endsOptions >= 0 && endsOptions < args.length - 2);
  return hasSecond || args.some((word) => word.glob) ? "write" : "read";
}

/** `-v NAME` evaluates a subscript, so a word that is not known may stand only where no operator can. */
function testEffect(args: ShellWord[]): CommandEffect {
  const mayBeOperator = (word: ShellWord, index: number) =>
    !word.known && !/^(]|!?==?|-(eq|ne|[lg][te]|[no]t|a|o))$/.test(args[index + 1]?.text ?? "]");
  const risky = args.some((word, index) => word.text === "-v" || word.splits || mayBeOperator(word, index));
  return risky ? "unknown" : "read";
}

/** Only the format can make printf set a variable. */
function printfEffect([format]: ShellWord[]): CommandEffect {
  return !format || (format.known && !format.loose && !/^-|%[^a-z%]*[hjlLtz]*n/.test(format.text))
    ? "read"
    : "unknown";
}

/** `read` sets the variables that it names, and `export` passes them on. */
function settingEffect(args: ShellWord[], options: RegExp): CommandEffect {
  const harmless = ({ text, splits }: ShellWord) =>
    !splits &&
    !text.includes("(") &&
    (options.test(text) || isHarmlessAssignment({ name: text.split("=")[0] ?? "", text }));
  return args.length && args.every(harmless) ? "read" : "unknown";
}

/** These judge for themselves a word that is not known. */
const BUILTINS = new Map<string, (args: ShellWord[]) => CommandEffect>([
  ["[", testEffect],
  ["test", testEffect],
  ["printf", printfEffect],
  ["read", (args) => settingEffect(args, /^-r$/)],
  ["export", (args) => settingEffect(args, /^-p$/)],
  // With a command to run it would have been unwrapped, so this is `command -v`.
  ["command", () => "read"],
]);

const SPECIAL = new Map<string, (args: ShellWord[]) => CommandEffect>([
  ["git", (args) => gitEffect(textsOf(args))],
  ["sed", sedEffect],
  ["awk", awkEffect],
  ["gawk", awkEffect],
  ["uniq", (args) => filterEffect(args, /^-[fsw]$/)],
  ["xxd", (args) => filterEffect(args, /^-[cgls]$/)],
]);

/** Options whose value is only ever text, after the verb that they belong to. */
const TEXT_VALUES: [RegExp, RegExp][] = [
  [/^git commit$/, /^(-a?m|--message)$/],
  [/^git log$/, /^--(grep|author|since|until)$/],
  [/^find /, /^-i?(name|path)$/],
];

function isValue(name: string, args: ShellWord[], index: number): boolean {
  const [earlier = "", option = ""] = [args[index - 2]?.text, args[index - 1]?.text];
  // After another option, this one could itself be a value.
  const standsAlone = !earlier.startsWith("-") || /^(-[aoqs]|-not|--(all|amend|oneline))$/.test(earlier);
  return (
    standsAlone &&
    TEXT_VALUES.some(([verb, valued]) => verb.test(`${name} ${args[0]?.text}`) && valued.test(option))
  );
}

/** What a command does, by its name and arguments. What is not recognised is never a read. */
export function commandEffect(name: string, args: ShellWord[]): CommandEffect {
  if (READERS.has(name)) return "read";
  if (WRITERS.has(name)) return "write";
  if (DESTROYERS.has(name) || name.startsWith("mkfs.")) return "destructive";
  const builtin = BUILTINS.get(name);
  if (builtin) return builtin(args);
  const effect = effectByArguments(name, args);
  // A word that is not known yet could be any option.
  const uncertain = args.some((word, index) => word.loose && (word.splits || !isValue(name, args, index)));
  return uncertain && (effect === "read" || effect === "routine") ? "unknown" : effect;
}

function effectByArguments(name: string, argWords: ShellWord[]): CommandEffect {
  const args = textsOf(argWords);
  const line = [name, ...args].join(" ");
  if (TOOLCHAINS.has(name) && args.length === 1 && /^--(version|help)$/.test(args[0] ?? "")) return "read";
  if (/^((node|npm|pnpm|ruby|php) -v|python3? -V|java -version)$/.test(line)) return "read";
  const special = SPECIAL.get(name);
  if (special) return special(argWords);
  const exceptions = READERS_UNLESS.get(name);
  if (exceptions) return exceptions.find(([pattern]) => args.some((arg) => pattern.test(arg)))?.[1] ?? "read";
  const effect = clientEffect(name, args);
  return effect === "unknown" && isRunner(name, args) ? "routine" : effect;
}
