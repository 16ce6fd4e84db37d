import { type AndOr, type Command, parse, type Redirection, type SyntaxNode } from "unbash";
import { toWords } from "./to-words.ts";
import type { ShellWord } from "./words.ts";

export interface Assignment {
  name: string;
  text: string;
  values: ShellWord[];
}

export interface SimpleCommand {
  assignments: Assignment[];
  words: ShellWord[];
  inputs: ShellWord[];
  outputs: ShellWord[];
  /** The part of `outputs` that is emptied first. */
  truncates: ShellWord[];
  /** The text of its here-documents and here-strings. */
  documents: string[];
  /** The commands whose output reaches it, through a pipe or a substitution. */
  sources: SimpleCommand[];
  /** On a `cd` in a chain of `&&`: the chain's last command. Up to there, the `cd` has succeeded. */
  holdsUntil?: SimpleCommand;
  /** It is started with `&`. */
  isBackground?: boolean;
  /** It sits in a loop. */
  repeats?: boolean;
  /** Syntax whose effect cannot be read from the text. */
  opaque?: "unparsed" | "hidden";
}

/** No longer line can be given to a shell. */
const MAX_LINE_LENGTH = 128_000;

/** Only the nearest are kept, so that a long pipeline does not cost the square of its length. */
const MAX_SOURCES = 32;

/** Every field of an unbash node that holds other nodes. Several are lazy, so they must be named. */
const CHILD_FIELDS = (
  "commands command prefix suffix name value index elements parts script expression operation operand operands " +
  "pattern replacement offset length left right test consequent alternate target clause then elif else " +
  "wordlist word items initialize update body descriptor"
).split(" ");

/** Most nodes are of these types, and trying every field on them would double the time that parsing takes. */
const BUSY_NODES = new Map([
  ["Script", ["commands"]],
  ["Statement", ["command"]],
  ["Command", ["prefix", "suffix", "name"]],
  ["Word", ["parts"]],
]);

export const childrenOf = (node: SyntaxNode): SyntaxNode[] =>
  (BUSY_NODES.get(node.type) ?? CHILD_FIELDS)
    .flatMap((field) => Reflect.get(node, field))
    .filter((child) => typeof child === "object" && child !== null);

const LOOPS = new Set(["For", "ArithmeticFor", "Select", "While"]);

export const nothing = (): SimpleCommand => ({
  assignments: [],
  words: [],
  inputs: [],
  outputs: [],
  truncates: [],
  documents: [],
  sources: [],
});

export const unparsed = (): SimpleCommand[] => [{ ...nothing(), opaque: "unparsed" }];

export const isDevice = (path: string): boolean => /^\/dev\/(null|stdout|stderr|stdin)$/.test(path);

function addRedirects(command: SimpleCommand, redirects: readonly Redirection[]): SimpleCommand {
  for (const redirect of redirects) {
    if (redirect.type === "HereDoc") command.documents.push(redirect.body.text);
    if (redirect.type === "HereString") command.documents.push(redirect.target?.value ?? "");
    if (redirect.type !== "Redirect" || !redirect.target) continue;
    const { value } = redirect.target;
    if (isDevice(value) || (redirect.operator.endsWith("&") && /^(\d+-?|-)$/.test(value))) continue;
    const targets = toWords(redirect.target);
    // Bash opens a connection for these, whichever way the arrow points.
    if (targets.some(({ text }) => /^\/dev\/(tcp|udp)\//.test(text))) command.opaque = "hidden";
    (redirect.operator === "<" ? command.inputs : command.outputs).push(...targets);
    if (!/<|>>/.test(redirect.operator)) command.truncates.push(...targets);
  }
  return command;
}

function toSimpleCommand(node: Command): SimpleCommand {
  // `export A=b` does what `A=b` does.
  const exports = node.name?.text === "export" && node.args.every((arg) => arg.type === "Assignment");
  const assignments = [...node.prefix, ...(exports ? node.args : [])]
    .filter((item) => item.type === "Assignment")
    .map(({ name, text, value }) => {
      return { name, text, values: (value.type === "Word" ? [value] : value.elements).flatMap(toWords) };
    });
  const args = node.args.flatMap((arg) =>
    arg.type === "Word" ? toWords(arg) : { text: arg.text, known: false },
  );
  const words = node.name ? [...toWords(node.name), ...args] : [];
  return addRedirects({ ...nothing(), assignments, words }, node.redirects);
}

const isNumber = (word: { value: string } | undefined) => /^\s*-?\d*$/.test(word?.value ?? "");

/** Bash evaluates a variable's content as code in arithmetic, in subscripts and in a few expansions. */
function mayRunHiddenCode(node: SyntaxNode): boolean {
  switch (node.type) {
    case "ArithmeticWord":
      return !isNumber(node);
    case "Assignment":
      return !isNumber(node.index);
    case "ParameterExpansion":
      if (node.operation?.type === "Default" && node.operation.operator.endsWith("=")) return true;
      return node.prefix === "!" || !(isNumber(node.index) || /^[@*]$/.test(node.index?.value ?? ""));
    case "Slice":
      return !isNumber(node.offset) || !isNumber(node.length);
    case "TestBinary":
      return /^-(eq|ne|lt|le|gt|ge)$/.test(node.operator) && !(isNumber(node.left) && isNumber(node.right));
    case "TestUnary":
      return node.operator === "-v";
    default:
      return ["Function", "Coproc", "Transform", "Unknown", "FileDescriptorVariable"].includes(node.type);
  }
}

function isUnparsed(node: SyntaxNode): boolean {
  if (node.type === "Script") return Boolean(node.errors?.length);
  const isSubstitution =
    node.type === "CommandExpansion" ||
    node.type === "ProcessSubstitution" ||
    node.type === "ArithmeticCommandExpansion";
  return isSubstitution && !node.script;
}

export function feed(commands: SimpleCommand[], sources: SimpleCommand[]): SimpleCommand[] {
  const nearest = sources.slice(-MAX_SOURCES);
  for (const command of commands) command.sources = [...nearest, ...command.sources].slice(-MAX_SOURCES);
  return commands;
}

/** What a node itself runs, given the commands inside it. */
function ownCommands(node: SyntaxNode, inner: SimpleCommand[]): SimpleCommand[] {
  if (isUnparsed(node)) return unparsed();
  if (mayRunHiddenCode(node)) return [{ ...nothing(), opaque: "hidden" }];
  if (node.type === "Command") return feed([toSimpleCommand(node)], inner);
  if (node.type === "Redirected") return [...visit(node.redirects), addRedirects(nothing(), node.redirects)];
  if (node.type !== "For" && node.type !== "Select") return [];
  const name = node.name.value;
  const values = node.wordlist?.flatMap(toWords) ?? [];
  return [{ ...nothing(), assignments: [{ name, text: `for ${name}`, values }] }];
}

function visitChain(chain: AndOr): SimpleCommand[] {
  const stages = chain.commands.map((stage) => ({ stage, commands: visit(stage) }));
  const all = stages.flatMap(({ commands }) => commands);
  for (const { stage, commands } of stages) {
    const own = commands.at(-1);
    if (own && stage.type === "Command" && stage.name?.text === "cd") own.holdsUntil = all.at(-1);
  }
  return all;
}

function visit(value: unknown): SimpleCommand[] {
  if (Array.isArray(value)) return value.flatMap(visit);
  if (typeof value !== "object" || value === null || !("type" in value)) return [];
  const node = value as SyntaxNode;
  if (node.type === "Literal" || node.type === "SingleQuoted") return [];
  const inner: SimpleCommand[] = [];
  if (node.type === "Pipeline") {
    for (const stage of node.commands) inner.push(...feed(visit(stage), inner));
    return inner;
  }
  if (node.type === "AndOr" && node.operators.every((operator) => operator === "&&")) return visitChain(node);
  // Substitutions run before the command that holds them, so children come first.
  for (const field of BUSY_NODES.get(node.type) ?? CHILD_FIELDS) {
    const child: unknown = Reflect.get(node, field);
    if (typeof child === "object") inner.push(...visit(child));
  }
  if (node.type === "Statement" && node.background) for (const command of inner) command.isBackground = true;
  if (LOOPS.has(node.type)) for (const command of inner) command.repeats = true;
  return [...inner, ...ownCommands(node, inner)];
}

/** Every simple command that a line may run, in pipelines, branches, substitutions and here-documents. */
export function simpleCommands(line: string): SimpleCommand[] {
  if (line.length > MAX_LINE_LENGTH || line.includes("\0")) return unparsed();
  try {
    return visit(parse(line));
  } catch {
    // Nesting deep enough to exhaust the stack.
    return unparsed();
  }
}
