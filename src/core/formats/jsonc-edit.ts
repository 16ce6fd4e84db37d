import { createScanner, findNodeAtLocation, type Node, parseTree } from "jsonc-parser";

// jsonc-parser's own edits lay the neighbouring lines out afresh, and drop the comments beside what they remove.
// These touch only their own text, so that removing what was added gives the file back.

type Keys = (string | number)[];

function nodeAt(text: string, keys: Keys): Node | undefined {
  const tree = parseTree(text);
  return tree && findNodeAtLocation(tree, keys);
}

const endOf = ({ offset, length }: Node) => offset + length;

const splice = (text: string, from: number, to: number, added = "") =>
  text.slice(0, from) + added + text.slice(to);

/** The position of the comma that follows a node, past any comments. */
function commaAfter(text: string, node: Node): number | undefined {
  const scanner = createScanner(text, true);
  scanner.setPosition(endOf(node));
  scanner.scan();
  return text[scanner.getTokenOffset()] === "," ? scanner.getTokenOffset() : undefined;
}

/** Adds a last member to an object, under `key`, or a last item to a list. */
function append(text: string, parent: Node, key: string | undefined, value: unknown): string {
  const newline = text.includes("\r\n") ? "\r\n" : "\n";
  const step = /^[ \t]+(?=")/m.exec(text)?.[0] ?? "  ";
  const outer = /^[ \t]*/.exec(text.slice(text.lastIndexOf("\n", parent.offset) + 1))?.[0] ?? "";
  const label = key === undefined ? "" : `${JSON.stringify(key)}: `;
  const member = `\n${label}${JSON.stringify(value, null, step)}`.replaceAll("\n", newline + outer + step);
  const at = text.slice(0, endOf(parent) - 1).trimEnd().length;
  const last = parent.children?.at(-1);
  if (!last) return splice(text, at, at, member + (at === endOf(parent) - 1 ? newline + outer : ""));
  if (commaAfter(text, last) !== undefined) return splice(text, at, at, `${member},`);
  return splice(splice(text, at, at, member), endOf(last), endOf(last), ",");
}

/** Adds `value` to the list at `keys`, making the list and the objects around it if need be. */
export function addToList(text: string, keys: string[], value: unknown): string {
  let wrapped = value;
  for (let depth = keys.length; depth >= 0; depth--) {
    const parent = nodeAt(text, keys.slice(0, depth));
    const key = keys[depth];
    if (parent) return append(text, parent, key, wrapped);
    wrapped = key === undefined ? [wrapped] : { [key]: wrapped };
  }
  throw new Error("There is no JSON value to add to.");
}

/** Adds a member that is not there yet at `keys`, making the objects around it if need be. */
export function addMember(text: string, keys: string[], value: unknown): string {
  const parent = nodeAt(text, keys.slice(0, -1));
  const key = keys.at(-1);
  if (key === undefined || (parent && parent.type !== "object"))
    throw new Error("There is no JSON object to add to.");
  return parent ? append(text, parent, key, value) : addMember(text, keys.slice(0, -1), { [key]: value });
}

/** Removes the member or item at `keys`, with its comma. Every comment outside it stays. */
export function removeAt(text: string, keys: Keys): string {
  const value = nodeAt(text, keys);
  const node = value?.parent?.type === "property" ? value.parent : value;
  if (!node?.parent) return text;
  const { parent } = node;
  const siblings = parent.children ?? [];
  const [before, after] = [
    text.slice(parent.offset + 1, node.offset),
    text.slice(endOf(node), endOf(parent) - 1),
  ];
  if (!`${before}${after}`.trim()) return splice(text, parent.offset + 1, endOf(parent) - 1);

  // Without its line break, whatever shares its last line could end up in a comment.
  const mayJoinComment =
    /\/\/.*$/.test(before.trimEnd().split("\n").at(-1) ?? "") && !/^,?[ \t]*\r?\n/.test(after);
  const from = mayJoinComment ? node.offset : text.slice(0, node.offset).trimEnd().length;
  const own = commaAfter(text, node);
  if (own !== undefined) return splice(splice(text, own, own + 1), from, endOf(node));
  const previous = siblings.at(-2);
  const comma = previous && commaAfter(text, previous);
  const without = splice(text, from, endOf(node));
  return comma === undefined ? without : splice(without, comma, comma + 1);
}
