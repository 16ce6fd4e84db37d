// In `[[ A -nt B ]]` and `-ot` the engine looks for a relative name in `/`, and its `-ef` follows no links. So each
// such name is replaced by a command that gives its real path.

import { parse, type SyntaxNode, type Word } from "unbash";
import { nodesIn } from "./anchors.ts";

const COMPARES_FILES = /\s-(nt|ot|ef)\s/;

function comparedNames(node: SyntaxNode): Word[] {
  if (node.type === "TestBinary") return /^-(nt|ot|ef)$/.test(node.operator) ? [node.left, node.right] : [];
  if (node.type !== "Command" || !/^(\[|test)$/.test(node.name?.text ?? "")) return [];
  const words = node.args.filter((word): word is Word => word.type === "Word" && !/^[!\]]$/.test(word.text));
  return words.length === 3 && words[1]?.text === "-ef" ? words.toSpliced(1, 1) : [];
}

/** An assignment does not split the word. A missing file becomes a path of its own that cannot exist. */
const realPathOf = ({ text, pos }: Word) =>
  `"$(name=${text}; command readlink -e -- "$name" || echo /dev/null/${pos})"`;

export function withRealComparedPaths(text: string): string {
  if (!COMPARES_FILES.test(text)) return text;
  const words = parse(text).commands.flatMap(nodesIn).flatMap(comparedNames);
  const outermost = words.filter((word) => !words.some(({ pos, end }) => pos < word.pos && word.end <= end));
  return [...new Set(outermost)]
    .sort((a, b) => b.pos - a.pos)
    .reduce((line, word) => line.slice(0, word.pos) + realPathOf(word) + line.slice(word.end), text);
}
