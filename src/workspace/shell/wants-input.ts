import { type Command, parse, type Redirection, type SyntaxNode } from "unbash";

const words = (list: string) => new Set(list.split(/\s+/));

/** They read standard input whatever their operands are. */
const READERS = words("dd envsubst mapfile patch read readarray select tee tr xargs");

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
  if (typed.includes("-") || (head === "jq" && typed.some((word) => /^-[a-z]*n/.test(word))))
    return typed.includes("-");
  const operands = typed.filter((word) => !word.startsWith("-"));
  const last = operands.at(-1) ?? "";
  const isValue =
    /^-[eod]$/.test(typed[typed.lastIndexOf(last) - 1] ?? "") ||
    /^[-+\d,]+$|^['"]?\.[a-z[]*['"]?$|[ |]/.test(last);
  return operands.length <= Number(SCRIPTED.has(head)) || isValue;
}

function anyReadsInput(value: unknown): boolean {
  if (typeof value !== "object" || value === null) return false;
  const node = value as SyntaxNode;
  if (node.type === "Pipeline") return anyReadsInput(node.commands[0]);
  if (node.type === "Redirected" && isRedirected(node.redirects)) return false;
  if (node.type === "Command" && !isRedirected(node.redirects) && readsInput(node)) return true;
  if (node.type === "Word") return anyReadsInput(node.parts);
  return Object.values(node).some(anyReadsInput);
}

/** Whether a line, by its look, reads what is piped to it. The engine needs that before it starts. */
export const wantsInput = (line: string): boolean =>
  line.includes("/dev/stdin") || anyReadsInput(parse(line).commands);
