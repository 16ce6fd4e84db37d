import { ellipsize } from "../core/text.ts";
import { simpleCommands } from "../gate/shell/syntax.ts";
import { textsOf } from "../gate/shell/words.ts";
import type { Audit, LineIntent } from "./audit.ts";
import { jsonOptionOf } from "./check-docs.ts";
import { givesConsent } from "./safety.ts";
import {
  type AuditedCommand,
  childNamed,
  findFlag,
  flagsOf,
  resolveWords,
  startsWith,
  verbOf,
} from "./tree.ts";

// What the agent types is read here. Each function throws what the agent is told in place of running it.

export interface AllowedLine {
  command: AuditedCommand;
  args: string[];
  intent: LineIntent;
}

function splitLine(line: string): string[] {
  const [only, ...others] = simpleCommands(line);
  const extras = only
    ? [...others, ...only.assignments, ...only.inputs, ...only.outputs, ...only.documents]
    : [];
  if (!only || only.opaque || extras.length > 0 || !only.words.every(({ known }) => known))
    throw new Error("There is no shell here. Give one command, without pipes, redirections or variables.");
  return textsOf(only.words);
}

/** The words after the program's name, which may be left out. */
function argsOf(line: string, { tree, runner }: Audit): string[] {
  const words = splitLine(line);
  const name = [runner.command, tree.name.split(" ")].find((start) => startsWith(words, start));
  if (name) return words.slice(name.length);
  const [first = ""] = words;
  if (first.startsWith("-") || childNamed(tree.root, first)) return words;
  throw new Error(`Only ${tree.name} can be run here. Start with: ${tree.name} --help`);
}

/** A group's flags may come before its verb. After one that takes a value, nothing says which word is the verb. */
function findCommand(from: AuditedCommand, args: string[]): { command: AuditedCommand; rest: string[] } {
  const { command, rest } = resolveWords(from, args);
  const json = jsonOptionOf(command)?.words;
  if (command.children.length === 0 || !json || !startsWith(rest, json)) return { command, rest };
  return findCommand(command, rest.slice(json.length));
}

function helpLine(command: AuditedCommand, rest: string[], { tree, safety }: Audit): AllowedLine | undefined {
  const spellings = findFlag(flagsOf(command), "--help")?.spellings ?? [];
  const isHelpVerb = command.children.length > 0 && rest[0] === "help";
  if (!isHelpVerb && !rest.some((word) => word === "--help" || spellings.includes(word))) return undefined;
  const subject = isHelpVerb ? resolveWords(command, rest.slice(1)).command : command;
  if (subject.parent && !tree.honoursHelp && safety.whySkipped(subject))
    throw new Error(`'${verbOf(subject)}' might ignore --help and run, so its help is not read in an audit.`);
  // The other words are dropped, since one of them could make `--help` a value or an operand.
  return { command: subject, args: [...subject.words, "--help"], intent: { isHelp: true } };
}

function whyRefused(command: AuditedCommand, rest: string[], { safety, tree }: Audit): string | undefined {
  const reason = safety.whySkipped(command);
  const help = `${[tree.name, ...command.words].join(" ")} --help`;
  if (tree.source === "schema" && rest.includes("--mcp"))
    return "--mcp starts a server, which an audit does not.";
  const hasOperand = rest.some((word) => !word.startsWith("-"));
  const verbs = command.children.map(({ words }) => words.at(-1)).join(", ");
  if (verbs && (reason || hasOperand))
    return `That names none of the commands. Put one of these first: ${ellipsize(verbs, 300)}. Or run: ${help}`;
  return (
    reason && `'${verbOf(command)}' is not run in an audit, because ${reason}. Its help can be read: ${help}`
  );
}

/** The line as it may run. The rule is that of the probes, and no consent flag passes. */
export function allowLine(line: string, audit: Audit): AllowedLine {
  const { root } = audit.tree;
  const args = argsOf(line, audit);
  const found = findCommand(root, args);
  const consent = args.find((word) => givesConsent(word, found.command));
  if (consent)
    throw new Error(`${consent} gives consent, which only a person can. Nobody will in this audit.`);
  const words = [...found.command.words, ...found.rest];
  const vouched = audit.safety.named.find(
    (named) => named.parent === found.command && startsWith(words, named.words),
  );
  const command = vouched ?? found.command;
  const help = helpLine(command, found.rest, audit);
  if (help) return help;
  const [first = ""] = args;
  const isAboutProgram = first === "--version" || (first === "--schema" && audit.tree.source === "schema");
  if (isAboutProgram && root.help?.includes(first))
    return { command: root, args: [first], intent: { isHelp: true } };

  const refusal = whyRefused(command, found.rest, audit);
  if (refusal) throw new Error(refusal);
  const json = jsonOptionOf(command)?.words;
  const askedForJson = json !== undefined && args.some((_word, index) => startsWith(args.slice(index), json));
  return { command, args, intent: { askedForJson } };
}
