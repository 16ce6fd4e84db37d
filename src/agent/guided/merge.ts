// A small model cannot copy text exactly, but it can write a whole function. This puts what it wrote in its place.

/** A run of lines that belong together: a definition with its body, or one statement. */
interface Block {
  start: number;
  end: number;
  /** What it defines or imports. A plain statement has none. */
  key?: string;
  kind: "function" | "class" | "value" | "import" | "statement";
}

export interface Merged {
  text: string;
  /** The first lines of what had no place in the file, such as an example of use. */
  leftOut: string[];
}

const MODIFIERS = String.raw`(?:(?:export|default|pub(?:\(\w+\))?|public|private|protected|static|async|abstract)\s+)*`;

const HEADS: [Block["kind"], RegExp][] = [
  ["import", /^(?:import\b.*?["']([^"']+)["']|from\s+(\S+)\s+import\b|import\s+(\S+))/],
  ["import", /^(?:const|let|var)\s.*=\s*require\(["']([^"']+)/],
  ["class", new RegExp(String.raw`^${MODIFIERS}(?:class|interface|struct|enum|impl)\s+([\w$]+)`)],
  [
    "function",
    new RegExp(String.raw`^${MODIFIERS}(?:def|fn|func(?:\s*\(.*?\))?|function\b\s*\*?)\s*([\w$]+)\s*[(<:]`),
  ],
  ["function", new RegExp(String.raw`^${MODIFIERS}(?:const|let|var)\s+([\w$]+)\s*=.*(?:=>|\bfunction\b)`)],
  ["value", /^(module\.exports(?:\.\w+)?|exports\.\w+)\s*=|^(export) \{|^(export default)\b/],
  ["value", new RegExp(String.raw`^${MODIFIERS}(?:(?:const|let|var|type)\s+)?([\w$]+)\s*(?::[^=]+)?=(?!=)`)],
  [
    "function",
    /^(?!(?:if|else|for|while|switch|catch|with|return|await)\b)(?:[\w<>[\]*&:]+\s+)*\*?([#\w$]+)\s*\([^"'`]*\)[^=;]*\{$/,
  ],
];

const COMMENT = /^\s*(#(?!\w+\s*[(=<"])|\/\/|\/\*|\*)/;
const CLOSER = /^\s*([)\]}{]|end\b|else\b|elif\b|except\b|finally\b)/;
const ELISION =
  /^\s*(#|\/\/|\/\*)\s*(\.\.\.|…|\(?(the )?rest of|existing code|other (code|methods|functions))/im;
const EXPORT_LIST = /^((?:module\.exports =|export) \{[^}]*?)(,?\s*\})/m;
const MIN_LIKENESS = 0.6;

const indentOf = (line = "") => line.length - line.trimStart().length;
const isCode = (line = "") => line.trim() !== "" && !COMMENT.test(line);
const textOf = (lines: string[], { start, end }: Block) => lines.slice(start, end).join("\n");

/** Where the block that begins at `start` ends: before the next line that is no deeper, outside any long string. */
function endOf(lines: string[], start: number): number {
  let end = start;
  let quotes = 0;
  for (const [offset, line] of lines.slice(start).entries()) {
    const isInString = quotes % 2 === 1;
    if (!isInString && !isCode(line)) continue;
    const isOutside = indentOf(line) < indentOf(lines[start]) + (CLOSER.test(line) ? 0 : 1);
    if (offset > 0 && !isInString && isOutside) break;
    quotes += line.match(/"""|'''|`/g)?.length ?? 0;
    end = start + offset + 1;
  }
  return end;
}

function blocksOf(lines: string[], from = 0, to = lines.length): Block[] {
  const blocks: Block[] = [];
  for (let start = from; start < to; start++) {
    const line = lines[start]?.trim() ?? "";
    if (!isCode(line) || line.startsWith("@") || CLOSER.test(line)) continue;
    const [kind = "statement", head] = HEADS.find(([, pattern]) => pattern.test(line)) ?? [];
    const end = Math.min(endOf(lines, start), to);
    blocks.push({ start, end, kind, key: head?.exec(line)?.slice(1).find(Boolean) });
    start = end - 1;
  }
  return blocks;
}

const membersOf = (lines: string[], { start, end }: Block) => blocksOf(lines, start + 1, end);

/** How many of their words two texts share, from 0 to 1. */
function likeness(left: string, right: string): number {
  const [ours, theirs] = [left, right].map((text) => new Set(text.match(/\w+|[^\s\w]/g))) as [
    Set<string>,
    Set<string>,
  ];
  return (2 * [...ours].filter((word) => theirs.has(word)).length) / (ours.size + theirs.size || 1);
}

function reindented(lines: string[], like: string | undefined = ""): string[] {
  const [from, to] = [indentOf(lines[0]), like.slice(0, indentOf(like))];
  return lines.map((line) => (line.trim() && indentOf(line) >= from ? to + line.slice(from) : line));
}

/** The file's lines while blocks are put into them. */
class Draft {
  readonly leftOut: string[] = [];

  constructor(
    readonly lines: string[],
    readonly code: string[],
  ) {}

  /** The block of the file that `block` is a new version of. */
  counterpart(block: Block, among: Block[]): Block | undefined {
    const isImport = block.kind === "import";
    if (block.key)
      return among.find(({ key, kind }) => key === block.key && (kind === "import") === isImport);
    const score = (each: Block) => likeness(textOf(this.lines, each), textOf(this.code, block));
    const statements = among.filter(({ key }) => !key).sort((left, right) => score(right) - score(left));
    return statements[0] && score(statements[0]) >= MIN_LIKENESS ? statements[0] : undefined;
  }

  place(block: Block, scope: () => Block[]): void {
    const siblings = scope();
    // A method or an inner function may be written by itself.
    const inner = block.kind === "function" ? siblings.flatMap((each) => membersOf(this.lines, each)) : [];
    const old =
      this.counterpart(block, siblings) ??
      this.counterpart(
        block,
        inner.filter(({ kind }) => kind === "function"),
      );
    if (old?.kind === "class" && block.kind === "class") this.#mergeClass(block, old.key);
    else if (old) this.#replace(old, block);
    else if (this.#isNeeded(block)) this.#add(block, siblings);
    else this.leftOut.push(this.code[block.start]?.trim() ?? "");
  }

  /** Members that the model left out stay. */
  #mergeClass(block: Block, name: string | undefined): void {
    const members = () => {
      const owner = blocksOf(this.lines).find(({ key, kind }) => key === name && kind === "class");
      return owner ? membersOf(this.lines, owner) : [];
    };
    for (const member of membersOf(this.code, block)) this.place(member, members);
  }

  #replace(old: Block, block: Block): void {
    const [was, now] = [textOf(this.lines, old), textOf(this.code, block)];
    const words = (text: string): string[] => text.match(/\w+/g) ?? [];
    // An import or export that names less than before would break the code that the model did not write out.
    const isList = block.kind === "import" || EXPORT_LIST.test(was);
    if (isList && words(was).some((word) => !words(now).includes(word))) return;
    const [head = "", ...body] = reindented(this.code.slice(block.start, block.end), this.lines[old.start]);
    const exported = /^export (default )?(?=\w)/.exec(was)?.[0] ?? "";
    this.lines.splice(
      old.start,
      old.end - old.start,
      head.startsWith("export") ? head : exported + head,
      ...body,
    );
  }

  /** A new value or import belongs in the file only if a function uses it. Otherwise it is part of an example. */
  #isNeeded(block: Block): boolean {
    if (block.kind === "function" || block.kind === "class") return true;
    const head = this.code[block.start]?.trim() ?? "";
    if (block.kind === "statement") return false;
    if (block.kind === "value" && (head.startsWith("export ") || indentOf(this.code[block.start]) > 0))
      return true;
    const bound = block.kind === "import" ? head.replace(/^from \S+|["'].*/g, "") : (block.key ?? "");
    const defined = blocksOf(this.lines).map(({ key }) => key);
    const names = bound.match(/\b(?!(?:import|from|as|const|require)\b)[\w$]+/g) ?? [];
    const bodies = blocksOf(this.code).filter(({ kind }) => kind === "function" || kind === "class");
    const used = bodies.flatMap((each) => textOf(this.code, each).match(/[\w$]+/g) ?? []);
    return names.some((name) => used.includes(name)) && !names.some((name) => defined.includes(name));
  }

  /** An import or a value goes above the definitions, and a definition below them. */
  #add(block: Block, siblings: Block[]): void {
    const definitions = siblings.filter(({ kind }) => kind === "function" || kind === "class");
    const added = reindented(this.code.slice(block.start, block.end), this.lines[siblings[0]?.start ?? -1]);
    if (block.kind === "import" || block.kind === "value") {
      const above = siblings.findLast(({ kind }) => kind === "import");
      const top = indentOf(added[0]) > 0 ? (siblings[0]?.start ?? 0) : this.#belowHeading(siblings);
      this.lines.splice(above?.end ?? top, 0, ...added, ...(above ? [] : [""]));
      return;
    }
    const allExported =
      definitions.length > 0 && definitions.every(({ start }) => this.lines[start]?.startsWith("export "));
    if (allExported && !added[0]?.startsWith("export ")) added[0] = `export ${added[0]}`;
    this.lines.splice((definitions.at(-1) ?? siblings.at(-1))?.end ?? this.lines.length, 0, "", ...added);
  }

  /** The first line after any `#!` line and any opening string. */
  #belowHeading([first]: Block[]): number {
    if (first && /^["']/.test(this.lines[first.start] ?? "")) return first.end;
    return this.lines[0]?.startsWith("#!") ? 1 : 0;
  }
}

/** Adds new functions to the file's list of exports, if it has one. */
function withExports(text: string, names: string[]): string {
  return text.replace(EXPORT_LIST, (_, list: string, end: string) => {
    const missing = names.filter((name) => !list.split(/[^\w$]+/).includes(name));
    return [list, ...missing].join(", ") + end;
  });
}

/**
 * `file` with each definition of `code` in the place of the one with its name. Code that has a version of everything
 * in a script, or stands for a file with no definitions, replaces it whole. Undefined if the code skips parts.
 */
export function mergeCode(file: string, code: string, mayReplaceWhole: boolean): Merged | undefined {
  if (ELISION.test(code) && !ELISION.test(file)) return undefined;
  const draft = new Draft(file.split("\n"), code.split("\n"));
  const [old, fresh] = [blocksOf(draft.lines), blocksOf(draft.code)];
  const hasDefinitions = old.some(({ kind }) => kind === "function" || kind === "class");
  const renewed = fresh.map((block) => draft.counterpart(block, old));
  const isWholeScript =
    old.some(({ kind }) => kind === "statement") && old.every((each) => renewed.includes(each));
  const isPlain = !hasDefinitions && old.every((each) => !each.key || renewed.includes(each));
  const isWhole = isWholeScript || (isPlain && code.length >= file.length / 2);
  if (isWhole && mayReplaceWhole) return { text: `${code.trimEnd()}\n`, leftOut: [] };
  for (const block of fresh) draft.place(block, () => blocksOf(draft.lines));
  const added = fresh.filter(({ kind }, index) => kind === "function" && !renewed[index]);
  const topLevel = blocksOf(draft.lines).map(({ key }) => key);
  const names = added.flatMap(({ key }) => (key && topLevel.includes(key) ? [key] : []));
  return { text: withExports(draft.lines.join("\n"), names), leftOut: draft.leftOut };
}

const occursOnce = (text: string, part: string) =>
  part.trim() !== "" && text.indexOf(part) === text.lastIndexOf(part);

/** The input for Edit that turns `before` into `after`. With its two strings swapped, it turns that back. */
export function editBetween(before: string, after: string): { old_string: string; new_string: string } {
  const [from, to] = [before.split("\n"), after.split("\n")];
  const shortest = Math.min(from.length, to.length);
  let [head, tail] = [0, 0];
  while (head < shortest && from[head] === to[head]) head++;
  while (head + tail < shortest && from.at(-1 - tail) === to.at(-1 - tail)) tail++;
  for (; ; [head, tail] = [Math.max(0, head - 1), Math.max(0, tail - 1)]) {
    const middle = (lines: string[]) => lines.slice(head, lines.length - tail).join("\n");
    const edit = { old_string: middle(from), new_string: middle(to) };
    if (head + tail === 0 || (occursOnce(before, edit.old_string) && occursOnce(after, edit.new_string)))
      return edit;
  }
}
