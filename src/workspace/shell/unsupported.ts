import { parse, type Redirection, type Statement, type SyntaxNode } from "unbash";
import { decodeText } from "../../core/files.ts";
import { nodesIn, placeOfRelativeName } from "./anchors.ts";

// The engine takes some kinds of redirection without complaint, and then loses or misplaces the output. A line or a
// script with one is refused.

/** Most lines have none, and need not be parsed. */
const MAY_HAVE_ONE = /exec\b[^\n;]*>\s*>\(|[3-9]>&[12]|[1-9]<>/;

const descriptorOf = ({ descriptor }: Redirection) =>
  descriptor?.type === "FileDescriptor" ? descriptor.value : 1;
const targetOf = (redirection: Redirection) =>
  "target" in redirection ? (redirection.target?.text ?? "") : "";

function swapsStreams(redirections: readonly Redirection[]): boolean {
  const copies = redirections.filter(({ operator }) => operator === ">&");
  return copies.some(
    (copy) =>
      descriptorOf(copy) > 2 && copies.some((other) => targetOf(other) === String(descriptorOf(copy))),
  );
}

function problemIn(node: unknown): string | undefined {
  if (typeof node !== "object" || node === null) return undefined;
  if ("operator" in node && node.operator === "<>" && (node as Redirection).descriptor)
    return "writing over a file with `<>` is not supported. Use `>` or `dd conv=notrunc`.";
  const command = node as Statement["command"];
  if (command.type === "Redirected" && swapsStreams(command.redirects))
    return "swapping the streams of a compound command is not supported. Send one to a file.";
  if (
    command.type === "Command" &&
    command.name?.text === "exec" &&
    command.redirects.some((each) => targetOf(each).startsWith(">("))
  )
    return "`exec > >(…)` is not supported. Pipe a { group; } to that command.";
  return Object.values(node).map(problemIn).find(Boolean);
}

const MAY_REDIRECT_COMPOUND = /([})]|\b(done|fi|esac))\s*[\d&]?>/;

const outputsOf = (node: SyntaxNode, operators: RegExp): string[] =>
  (node.type === "Command" || node.type === "Redirected" ? node.redirects : [])
    .filter(({ operator }) => operators.test(operator))
    .map(targetOf)
    .filter((target) => !/^(["']?\/dev\/|>\()/.test(target));

/** The engine writes a compound command's output last, over what a command in it has added to that file. */
function losesAddition(node: SyntaxNode): boolean {
  if (node.type !== "Redirected") return false;
  const emptied = outputsOf(node, /^&?>\|?$/);
  return nodesIn(node.command).some((inner) =>
    outputsOf(inner, /^&?>>$/).some((name) => emptied.includes(name)),
  );
}

/** Why the engine must not run a line, if it must not. */
export function unsupportedIn(text: string): string | undefined {
  if (
    text.includes(">>") &&
    MAY_REDIRECT_COMPOUND.test(text) &&
    parse(text).commands.flatMap(nodesIn).some(losesAddition)
  )
    return "adding to a file inside a compound command that is sent to it is not supported. Drop the inner `>>`.";
  return MAY_HAVE_ONE.test(text) ? problemIn(parse(text).commands) : undefined;
}

/** Whether it ends in another folder than it began in, with an output file that is named from there. */
function misplacesOutput(node: SyntaxNode): boolean {
  if (node.type !== "Redirected" || node.redirects.flatMap(placeOfRelativeName).length === 0) return false;
  const inner = nodesIn(node.command);
  const apart = new Set(
    inner.filter(({ type }) => /^(Subshell|CommandExpansion)$/.test(type)).flatMap(nodesIn),
  );
  const moves = inner.filter(
    (each) => each.type === "Command" && each.name?.value === "cd" && !apart.has(each),
  );
  // A second `cd` is most often the way back.
  return moves.length === 1;
}

/** What is put right in a line by rewriting it. A file cannot be rewritten, since it may be read as data. */
function unmendedIn(text: string): string | undefined {
  if (!/\s-[no]t\s/.test(text) && !(/\bcd\b/.test(text) && MAY_REDIRECT_COMPOUND.test(text)))
    return undefined;
  const nodes = parse(text).commands.flatMap(nodesIn);
  if (nodes.some(misplacesOutput))
    return 'in a script, `{ cd …; } > FILE` needs an absolute name. Write `> "$PWD"/FILE`.';
  const comparesTimes = nodes.some((node) => node.type === "TestBinary" && /^-[no]t$/.test(node.operator));
  return comparesTimes
    ? "in a script, `[[ A -nt B ]]` and `-ot` are not supported. Use `[ A -nt B ]`."
    : undefined;
}

/** The same for a file that the engine reads. It does not say why it reads one, so a script is known by its name or first line. */
export function unsupportedInScript(path: string, bytes: Uint8Array): string | undefined {
  const isScript = /\.(ba)?sh$/.test(path) || /^#!.*\b(ba)?sh\b/.test(decodeText(bytes.subarray(0, 80)));
  if (!isScript) return undefined;
  const text = decodeText(bytes);
  return unsupportedIn(text) ?? unmendedIn(text);
}
