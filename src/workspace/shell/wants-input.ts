import { type Command, parse, type Redirection, type SyntaxNode } from "unbash";
import { childrenOf } from "../../gate/shell/syntax.ts";

const words = (list: string) => new Set(list.split(/\s+/));

/** They read standard input whatever their operands are. */
const READERS = words("dd envsubst mapfile patch read readarray tee tr xargs");

/** They read it unless they are given a file. */
const FILTERS =
  words(`base32 base64 bash bc bunzip2 bzip2 cat cksum column cut expand fmt fold gunzip gzip head hexdump js
  md5sum nl od paste python python3 rev sh sha1sum sha256sum sha512sum shuf sort split tac tail tar uniq wc xxd zcat`);

/** Likewise, but their first operand is a pattern or a program. */
const SCRIPTED = words("awk egrep fgrep gawk grep jq sed yq");

const isRedirected = (redirections: readonly Redirection[]) =>
  redirections.some(
    ({ operator, descriptor }) =>
      operator.startsWith("<") && !(descriptor?.type === "FileDescriptor" && descriptor.value > 0),
  );

function readsInput({ name, args }: Command): boolean {
  const [head, typed] = [name?.value ?? "", args.map(({ text }) => text)];
  if (head === "dd") return !typed.some((word) => word.startsWith("if="));
  if (READERS.has(head)) return true;
  if (!FILTERS.has(head) && !SCRIPTED.has(head)) return false;
  if (typed.includes("-")) return true;
  if (head === "jq" && typed.some((word) => /^-[a-zA-Z]*n/.test(word)))
    return typed.some((word) => /\binputs?\b/.test(word));
  const operands = typed.filter((word) => !word.startsWith("-"));
  const last = operands.at(-1) ?? "";
  // The last operand may be no file, but an option's value, a number or a program.
  const isValue =
    /^-[eod]$/.test(typed[typed.lastIndexOf(last) - 1] ?? "") ||
    /^[-+\d,]+$|^['"]?\.[a-z[]*['"]?$|[ |]/.test(last);
  return operands.length <= Number(SCRIPTED.has(head)) || isValue;
}

function anyReadsInput(node: SyntaxNode): boolean {
  if (node.type === "Pipeline") return node.commands.slice(0, 1).some(anyReadsInput);
  if (node.type === "Redirected" && isRedirected(node.redirects)) return false;
  if (node.type === "Command" && !isRedirected(node.redirects) && readsInput(node)) return true;
  return childrenOf(node).some(anyReadsInput);
}

/** Whether a line, by its look, reads what is piped to it. The engine needs that before it starts. */
export const wantsInput = (line: string): boolean =>
  line.includes("/dev/stdin") || parse(line).commands.some(anyReadsInput);
