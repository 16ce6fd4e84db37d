import type { CommandEffect } from "../action.ts";
import { gitEffect } from "./git.ts";
import type { ShellWord } from "./syntax.ts";

const words = (list: string) => list.split(" ");

/** Their operands are text, not paths. */
export const PRINTERS = new Set(words("echo printf basename dirname seq sleep tr expr true false : yes"));

/** No option makes these write or run anything. */
const READERS = new Set(
  words(
    "echo basename dirname seq sleep tr expr true false : yes cat cd cksum cmp column comm cut df diff du egrep " +
      "exit fgrep fold free grep groups head hexdump id jq ls md5sum nl nproc od paste popd ps pushd pwd readlink " +
      "realpath rev sha1sum sha256sum sha512sum shasum stat strings tac tail type uname uptime wait wc which whoami",
  ),
);

/** Readers, unless an argument matches. Long options may be abbreviated, so a prefix is enough. */
const READERS_UNLESS = new Map<string, [RegExp, CommandEffect][]>([
  ["[", [[/^-v$/, "unknown"]]],
  ["test", [[/^-v$/, "unknown"]]],
  ["printf", [[/^-v/, "unknown"]]],
  ["command", []],
  ["base64", [[/^-(\w*o|-o)/, "write"]]],
  ["date", [[/^(-[^-Id]*s|--s|\d{4})/, "write"]]],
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
const DESTROYERS = new Set(words("dd mkfs rm shred truncate unlink"));

const SCRIPT =
  "(test|build|lint|check|typecheck|format|fmt)(:(?!\\S*(deploy|publish|release|prod))[\\w:-]+)?";

/** A project's own build and test commands. */
const ROUTINES = [
  new RegExp(`^(npm|pnpm|yarn|bun) (run )?${SCRIPT}( |$)`),
  new RegExp(`^(make|just)( -j\\d*)?( (all|${SCRIPT}))*$`),
  /^(npx |pnpm exec )?(tsc|vitest|jest|eslint|prettier|biome)( |$)/,
  /^(python3? -m |uv run )?(pytest|unittest|mypy|ruff)( |$)/,
  /^node --test( |$)/,
  /^cargo (build|check|clippy|fmt|test)( |$)/,
  /^go (build|fmt|test|vet)( |$)/,
];

/** These point a build tool at other code than the project's. */
const REDIRECTING_OPTION =
  /^--?(prefix|script-shell|node-options|exec|toolexec|config|manifest-path|import|require)/;

const TOOLCHAINS = new Set(
  words("node npm pnpm yarn bun python python3 pip go cargo rustc java ruby make git tsc"),
);

/** A sed script that only selects, prints or substitutes, with none of the commands that write or run. */
const SED_ADDRESS = String.raw`(\d+|\$|/[^/\\[]*/)`;
const SED_FILTER = new RegExp(
  String.raw`^\s*(${SED_ADDRESS}(,(${SED_ADDRESS}|\+\d+))?)?\s*([pdq=]|s/[^/\\[]*/[^/\\]*/[gipI\d]*)\s*$`,
);

function sedEffect(args: string[]): CommandEffect {
  if (args.some((arg) => /^-(\w*i|-i)/.test(arg))) return "write";
  const [script = ""] = args.filter((arg) => !arg.startsWith("-"));
  const plainOptions = args.every((arg) => !arg.startsWith("-") || /^-[nEr]+$/.test(arg));
  return plainOptions && script.split(";").every((command) => SED_FILTER.test(command)) ? "read" : "unknown";
}

function awkEffect(args: string[]): CommandEffect {
  const risky = (arg: string) => /system|getline|[>|@]/.test(arg) || /^-[^F]/.test(arg);
  return args.some(risky) ? "unknown" : "read";
}

/** A second operand is the file that they write. */
function filterEffect(args: string[]): CommandEffect {
  return args.filter((arg) => arg === "-" || !arg.startsWith("-")).length > 1 ? "write" : "read";
}

const SPECIAL = new Map<string, (args: string[]) => CommandEffect>([
  ["git", gitEffect],
  ["sed", sedEffect],
  ["awk", awkEffect],
  ["uniq", filterEffect],
  ["xxd", filterEffect],
]);

/** What a command does, by its name and arguments. What is not recognised is never a read. */
export function commandEffect(name: string, argWords: ShellWord[]): CommandEffect {
  if (READERS.has(name)) return "read";
  if (WRITERS.has(name)) return "write";
  if (DESTROYERS.has(name)) return "destructive";
  const args = argWords.map((word) => word.text);
  const effect = effectByArguments(name, args);
  // A word that is not known yet could be any option.
  const uncertain = argWords.some((word) => !word.known && /^[-$`{]|^$/.test(word.text));
  return uncertain && (effect === "read" || effect === "routine") ? "unknown" : effect;
}

function effectByArguments(name: string, args: string[]): CommandEffect {
  if (TOOLCHAINS.has(name) && args.length === 1 && args[0] === "--version") return "read";
  const special = SPECIAL.get(name);
  if (special) return special(args);
  const exceptions = READERS_UNLESS.get(name);
  if (exceptions) return exceptions.find(([pattern]) => args.some((arg) => pattern.test(arg)))?.[1] ?? "read";
  const line = [name, ...args].join(" ");
  const routine = ROUTINES.some((pattern) => pattern.test(line));
  return routine && !args.some((arg) => REDIRECTING_OPTION.test(arg)) ? "routine" : "unknown";
}
