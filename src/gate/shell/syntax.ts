import { type Command, parse, type Redirection, type SyntaxNode, type Word } from "unbash";

export interface ShellWord {
  /** Without quotes. Expansions stay as they were typed. */
  text: string;
  /** False when only running the line would tell what it becomes. */
  known: boolean;
}

export interface SimpleCommand {
  assignments: { name: string; text: string }[];
  words: ShellWord[];
  inputs: ShellWord[];
  outputs: ShellWord[];
  /** Syntax whose effect cannot be read from the text. */
  opaque?: string;
}

/** Every field of an unbash node that holds other nodes. Several are lazy, so they must be named. */
const CHILD_FIELDS = (
  "commands command prefix suffix name value index elements parts script expression operation operand operands " +
  "pattern replacement offset length left right test consequent alternate target clause then elif else " +
  "wordlist word items initialize update body"
).split(" ");

const FIXED_PARTS = new Set(["Literal", "SingleQuoted", "AnsiCQuoted", "Glob"]);

function isKnown(parts: Word["parts"]): boolean {
  return (parts ?? []).every((part) => {
    return part.type === "DoubleQuoted" ? isKnown(part.parts) : FIXED_PARTS.has(part.type);
  });
}

const toWord = (word: Word): ShellWord => ({ text: word.value, known: isKnown(word.parts) });

const nothing = (): SimpleCommand => ({ assignments: [], words: [], inputs: [], outputs: [] });

function addRedirects(command: SimpleCommand, redirects: readonly Redirection[]): SimpleCommand {
  for (const redirect of redirects) {
    if (redirect.type !== "Redirect" || !redirect.target) continue;
    const target = toWord(redirect.target);
    const isDescriptor = redirect.operator.endsWith("&") && /^(\d+-?|-)$/.test(target.text);
    if (isDescriptor || /^\/dev\/(null|stdout|stderr|stdin)$/.test(target.text)) continue;
    // Bash opens a connection for these, whichever way the arrow points.
    if (/^\/dev\/(tcp|udp)\//.test(target.text)) command.opaque = target.text;
    (redirect.operator === "<" ? command.inputs : command.outputs).push(target);
  }
  return command;
}

function toSimpleCommand(node: Command): SimpleCommand {
  const assignments = node.prefix.filter((item) => item.type === "Assignment");
  const args = node.args.map((arg) => (arg.type === "Word" ? toWord(arg) : { text: arg.text, known: false }));
  const command = {
    ...nothing(),
    assignments: assignments.map(({ name, text }) => ({ name, text })),
    words: node.name ? [toWord(node.name), ...args] : [],
  };
  return addRedirects(command, node.redirects);
}

const isNumber = (word: { value: string } | undefined) => /^\s*-?\d*$/.test(word?.value ?? "");

/** Bash evaluates a variable's content as code in arithmetic, in subscripts and in a few expansions. */
function mayRunHiddenCode(node: SyntaxNode): boolean {
  switch (node.type) {
    case "Script":
      return Boolean(node.errors?.length);
    case "CommandExpansion":
    case "ProcessSubstitution":
      return !node.script;
    case "ArithmeticWord":
      return !isNumber(node);
    case "Assignment":
      return !isNumber(node.index);
    case "ParameterExpansion":
      return node.prefix === "!" || !(isNumber(node.index) || /^[@*]$/.test(node.index?.value ?? ""));
    case "Slice":
      return !isNumber(node.offset) || !isNumber(node.length);
    case "TestBinary":
      return /^-(eq|ne|lt|le|gt|ge)$/.test(node.operator) && !(isNumber(node.left) && isNumber(node.right));
    case "TestUnary":
      return node.operator === "-v";
    default:
      return ["Function", "Coproc", "Transform", "Unknown"].includes(node.type);
  }
}

function* visit(value: unknown, line: string): Generator<SimpleCommand> {
  if (Array.isArray(value)) for (const item of value) yield* visit(item, line);
  if (typeof value !== "object" || value === null || !("type" in value)) return;
  const node = value as SyntaxNode;
  // Substitutions run before the command that holds them, so children come first.
  for (const field of CHILD_FIELDS) yield* visit(Reflect.get(node, field), line);
  if (mayRunHiddenCode(node)) yield { ...nothing(), opaque: line };
  if (node.type === "Command") yield toSimpleCommand(node);
  if (node.type === "For" || node.type === "Select") {
    yield { ...nothing(), assignments: [{ name: node.name.value, text: `for ${node.name.value}` }] };
  }
  if (node.type === "Redirected") {
    yield* visit(node.redirects, line);
    yield addRedirects(nothing(), node.redirects);
  }
}

/** Every simple command that a line may run, in pipelines, branches, substitutions and here-documents. */
export function simpleCommands(line: string): SimpleCommand[] {
  try {
    return [...visit(parse(line), line)];
  } catch {
    // Nesting deep enough to exhaust the stack.
    return [{ ...nothing(), opaque: line }];
  }
}
