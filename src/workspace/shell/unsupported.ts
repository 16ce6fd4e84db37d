import { parse, type Redirection, type Statement } from "unbash";
import { decodeText } from "../../core/files.ts";

// The engine takes three kinds of redirection without complaint, and then loses or misplaces the output. A line or a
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

/** Why the engine must not run a line, if it must not. */
export const unsupportedIn = (text: string): string | undefined =>
  MAY_HAVE_ONE.test(text) ? problemIn(parse(text).commands) : undefined;

/** The same for a file that the engine reads. It does not say why it reads one, so a script is known by its name or first line. */
export function unsupportedInScript(path: string, bytes: Uint8Array): string | undefined {
  const isScript = /\.(ba)?sh$/.test(path) || /^#!.*\b(ba)?sh\b/.test(decodeText(bytes.subarray(0, 80)));
  return isScript ? unsupportedIn(decodeText(bytes)) : undefined;
}
