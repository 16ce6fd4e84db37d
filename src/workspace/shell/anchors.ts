// The engine opens the output file of a compound command, a function or a builtin after it has run. If that has changed
// the folder, a relative name would be another file. The name is expanded beforehand, so `$PWD` in it holds it in place.

import { parse, type Redirection, type SyntaxNode } from "unbash";
import { childrenOf } from "../../gate/shell/syntax.ts";

const CHANGES_FOLDER = /\b(cd|pushd|popd)\b/;
const BUILTINS = ["cd", "pushd", "popd", "eval", "source", "."];

/** Without what is in backticks with escapes, whose places count from their own start. */
export const nodesIn = (node: SyntaxNode): SyntaxNode[] =>
  "source" in node && node.source ? [] : [node, ...childrenOf(node).flatMap(nodesIn)];

export const placeOfRelativeName = (redirection: Redirection): number[] =>
  redirection.type === "Redirect" &&
  /^&?>[>|]?$/.test(redirection.operator) &&
  redirection.target &&
  /^["']?[\w.]/.test(redirection.target.text)
    ? [redirection.target.pos]
    : [];

/** The same line, with those names made absolute. `functions` are the shell's, by name. */
export function withAnchoredOutputs(text: string, functions: Readonly<Record<string, string>>): string {
  if (!text.includes(">") || ![text, ...Object.values(functions)].some((each) => CHANGES_FOLDER.test(each)))
    return text;
  const nodes = parse(text).commands.flatMap(nodesIn);
  const defined = nodes.flatMap((node) => (node.type === "Function" ? node.name.value : []));
  const names = [...BUILTINS, ...defined, ...Object.keys(functions)];
  const places = nodes.flatMap((node) =>
    node.type === "Redirected" || (node.type === "Command" && names.includes(node.name?.value ?? ""))
      ? node.redirects.flatMap(placeOfRelativeName)
      : [],
  );
  const cuts = [0, ...new Set(places)].sort((a, b) => a - b);
  return cuts.map((start, index) => text.slice(start, cuts[index + 1])).join('"$PWD"/');
}
