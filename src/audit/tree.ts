import type { Effect } from "../gate/action.ts";

export interface Flag {
  /** Such as `-o` and `--output`. */
  spellings: string[];
  /** How help shows its value. Absent if it takes none. */
  value?: string;
  /** Absent if only a usage line names it. */
  description?: string;
}

export interface Slot {
  name: string;
  required: boolean;
  numeric?: boolean;
}

/** One command of the audited program, as far as its schema or its help shows it. */
export interface AuditedCommand {
  /** The verbs that lead to it. The program itself has none. */
  words: string[];
  aliases: string[];
  description: string;
  flags: Flag[];
  slots: Slot[];
  /** The options that it cannot run without, each with a value if the choices are known. */
  required: { spelling: string; value: string | boolean }[];
  parent?: AuditedCommand;
  children: AuditedCommand[];
  /** Its own help, if that was read. */
  help?: string;
  /** The rest is what a schema declares. */
  effect?: Effect;
  production?: boolean;
  audit?: boolean;
}

export interface AuditedTree {
  /** What the program calls itself. */
  name: string;
  source: "schema" | "help";
  root: AuditedCommand;
  /** Whether `--help` after a verb gives help. Until that is known, it might run the verb. */
  honoursHelp?: boolean;
  /** How a verb's help is asked for, if not with `--help`: `-h` after it, as in git, or `help` before it, as in Go. */
  helpWord?: "-h" | "help";
}

export function helpArgs({ words }: AuditedCommand, helpWord: AuditedTree["helpWord"]): string[] {
  if (words.length === 0 || !helpWord) return [...words, "--help"];
  return helpWord === "help" ? ["help", ...words] : [...words, "-h"];
}

/** A command that knows its parent. The parent does not list it yet. */
export function newCommand(
  parent: AuditedCommand | undefined,
  words: string[],
  known: Partial<AuditedCommand> = {},
): AuditedCommand {
  return {
    aliases: [],
    description: "",
    flags: [],
    slots: [],
    required: [],
    ...known,
    words: [...(parent?.words ?? []), ...words],
    parent,
    children: [],
  };
}

export const allCommands = (command: AuditedCommand): AuditedCommand[] => [
  command,
  ...command.children.flatMap(allCommands),
];

/** The command, then each group above it. */
export const lineageOf = (command: AuditedCommand): AuditedCommand[] => [
  command,
  ...(command.parent ? lineageOf(command.parent) : []),
];

/** As `--read-only` names it. */
export const verbOf = ({ words }: AuditedCommand): string => words.join(" ") || ".";

export const flagsOf = (command: AuditedCommand): Flag[] => lineageOf(command).flatMap(({ flags }) => flags);

export const findFlag = (flags: Flag[], spelling: string): Flag | undefined =>
  flags.find(({ spellings }) => spellings.includes(spelling));

/** A long option as the program spells it: with two dashes or, as in Go, with one. */
export function findLong(flags: Flag[], name: string): { spelling: string; flag: Flag } | undefined {
  for (const spelling of [`--${name}`, `-${name}`]) {
    const flag = findFlag(flags, spelling);
    if (flag) return { spelling, flag };
  }
  return undefined;
}

/** Adds options to a command's line. Go's parser, known by its long options with one dash, stops at an operand. */
export function withOptions(command: AuditedCommand, args: readonly string[], options: string[]): string[] {
  const spellings = flagsOf(command).flatMap((flag) => flag.spellings);
  const isGo =
    spellings.some((each) => /^-\w{3}/.test(each)) && !spellings.some((each) => each.startsWith("--"));
  // The words after a verb that a person named are operands.
  const listed = lineageOf(command).find((each) => each.parent?.children.includes(each) ?? true);
  return isGo && listed ? args.toSpliced(listed.words.length, 0, ...options) : [...args, ...options];
}

export function childNamed({ children }: AuditedCommand, word: string): AuditedCommand | undefined {
  return children.find(({ words, aliases }) => words.at(-1) === word || aliases.includes(word));
}

/** The deepest command that the first words name, and the words after it. */
export function resolveWords(
  from: AuditedCommand,
  words: readonly string[],
): { command: AuditedCommand; rest: string[] } {
  const child = childNamed(from, words[0] ?? "");
  return child ? resolveWords(child, words.slice(1)) : { command: from, rest: [...words] };
}

export const startsWith = (words: readonly string[], start: readonly string[]): boolean =>
  start.every((word, index) => words[index] === word);
