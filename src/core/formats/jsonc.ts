import {
  applyEdits,
  createScanner,
  findNodeAtLocation,
  getNodeValue,
  modify,
  type Node,
  type ParseError,
  parseTree,
  printParseErrorCode,
  visit,
} from "jsonc-parser";
import { configError } from "../errors.ts";
import { MAX_NESTING, TOO_DEEP } from "../limits.ts";
import { kebabCase } from "../text.ts";

/** A second `"deny"` would silently replace the first. */
function findRepeatedKey(node: Node): Node | undefined {
  const seen = new Set<unknown>();
  for (const child of node.children ?? []) {
    const key = node.type === "object" ? child.children?.[0] : undefined;
    if (key && seen.has(key.value)) return key;
    if (key) seen.add(key.value);
    const nested = findRepeatedKey(child);
    if (nested) return nested;
  }
  return undefined;
}

const lineAt = (text: string, offset: number) => text.slice(0, offset).split(/\r\n?|\n/).length;

const placeOf = (text: string, path: string, offset: number) => `${path}:${lineAt(text, offset)}`;

const problemOf = ({ error }: ParseError) =>
  `not valid JSON (${kebabCase(printParseErrorCode(error)).replaceAll("-", " ")})`;

/** The first syntax error in a text. A lenient reading allows comments and trailing commas. */
export function jsonFault(text: string, isLenient: boolean): { line: number; message: string } | undefined {
  const errors: ParseError[] = [];
  parseTree(text, errors, { disallowComments: !isLenient, allowTrailingComma: isLenient });
  const [error] = errors;
  return error && { line: lineAt(text, error.offset), message: problemOf(error) };
}

/** `PATH:LINE` for the value at `keys`, or only the path if there is no such value. */
export function placeOfKey(text: string, path: string, keys: PropertyKey[]): string {
  const tree = parseTree(text);
  const node =
    tree &&
    findNodeAtLocation(
      tree,
      keys.filter((key) => typeof key !== "symbol"),
    );
  return node ? placeOf(text, path, node.offset) : path;
}

/** The parser recurses, so it is stopped on its way down. */
function refuseDeepNesting(text: string, path: string): void {
  let depth = 0;
  const enter = (offset: number) => {
    if (++depth > MAX_NESTING) throw configError(placeOf(text, path, offset), `${TOO_DEEP}.`);
  };
  const leave = () => void depth--;
  visit(text, { onObjectBegin: enter, onArrayBegin: enter, onObjectEnd: leave, onArrayEnd: leave });
}

export function parseJsonc(text: string, path: string): unknown {
  refuseDeepNesting(text, path);
  const at = (offset: number) => placeOf(text, path, offset);
  const errors: ParseError[] = [];
  const tree = parseTree(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  const [error] = errors;
  if (error)
    throw configError(at(error.offset), `${problemOf(error)}. Fix that line; the file was left as it is.`);
  if (!tree) return undefined;
  const repeated = findRepeatedKey(tree);
  if (repeated) throw configError(at(repeated.offset), `"${repeated.value}" appears twice. Merge the two.`);
  return getNodeValue(tree);
}

/** Sets one value, keeping the comments and layout around it. A last key of -1 adds to a list. */
export function setJsoncValue(text: string, keys: (string | number)[], value: unknown): string {
  return applyEdits(
    text,
    modify(text, keys, value, { formattingOptions: { insertSpaces: true, tabSize: 2 } }),
  );
}

/** Removes a top-level key. `modify` would take the comments beside it too. */
export function withoutJsoncKey(text: string, key: string): string {
  const properties = parseTree(text)?.children ?? [];
  const index = properties.findIndex(({ children }) => children?.[0]?.value === key);
  const property = properties[index];
  if (!property) return text;
  const scanner = createScanner(text, true);
  function commaAfter(node: Node | undefined): number | undefined {
    if (!node) return undefined;
    scanner.setPosition(node.offset + node.length);
    scanner.scan();
    return text[scanner.getTokenOffset()] === "," ? scanner.getTokenOffset() : undefined;
  }
  const comma = commaAfter(property) ?? commaAfter(properties[index - 1]);
  const indent = /\r?\n[ \t]*$/.exec(text.slice(0, property.offset))?.[0] ?? "";
  const isAloneOnLine = /^,?[ \t]*\r?\n/.test(text.slice(property.offset + property.length));
  const lead = isAloneOnLine ? indent.length : 0;
  return applyEdits(text, [
    { offset: property.offset - lead, length: property.length + lead, content: "" },
    ...(comma === undefined ? [] : [{ offset: comma, length: 1, content: "" }]),
  ]);
}
