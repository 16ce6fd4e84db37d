// What `--stat` and its relatives print.

import { plural } from "../../core/text.ts";

const WIDTH = 80;

export interface FileCount {
  name: string;
  /** In a binary file, these are its sizes before and after. */
  deleted: number;
  added: number;
  isBinary: boolean;
}

/** `a/{b => c}/d`, with the folders that both paths share said once. */
export function renamedName(from: string, to: string): string {
  const [old, fresh] = [from.split("/"), to.split("/")];
  const shorter = Math.min(old.length, fresh.length);
  let [head, tail] = [0, 0];
  if (from.startsWith('"') || to.startsWith('"')) return `${from} => ${to}`;
  while (head < shorter - 1 && old[head] === fresh[head]) head++;
  while (tail < shorter - Math.max(head, 1) && old.at(-1 - tail) === fresh.at(-1 - tail)) tail++;
  const middle = [old, fresh].map((parts) => parts.slice(head, parts.length - tail).join("/")).join(" => ");
  return head + tail === 0
    ? middle
    : [...old.slice(0, head), `{${middle}}`, ...old.slice(old.length - tail)].join("/");
}

export const numberLines = (counts: FileCount[]): string =>
  counts
    .map(({ name, added, deleted, isBinary }) => `${isBinary ? "-\t-" : `${added}\t${deleted}`}\t${name}\n`)
    .join("");

export function totalLine(counts: FileCount[]): string {
  const sum = (field: "added" | "deleted") =>
    counts.reduce((total, count) => total + (count.isBinary ? 0 : count[field]), 0);
  const [added, deleted] = [sum("added"), sum("deleted")];
  const parts = [
    `${plural(counts.length, "file")} changed`,
    (added || !deleted) && `${plural(added, "insertion")}(+)`,
    (deleted || !added) && `${plural(deleted, "deletion")}(-)`,
  ];
  return ` ${parts.filter(Boolean).join(", ")}\n`;
}

const largest = (numbers: number[]) => numbers.reduce((a, b) => Math.max(a, b), 0);

function layoutOf(counts: FileCount[]) {
  const binary = counts.filter(({ isBinary }) => isBinary);
  const most = largest(counts.map(({ added, deleted, isBinary }) => (isBinary ? 0 : added + deleted)));
  const number = Math.max(String(most).length, binary.length > 0 ? "Bin".length : 0);
  const room = WIDTH - number - 6;
  const name = largest(counts.map((count) => count.name.length));
  const graph = largest([most, ...binary.map(({ added, deleted }) => `${deleted} -> ${added} bytes`.length)]);
  if (name + graph <= room) return { most, number, name, graph };
  const narrow = Math.min(graph, Math.max(6, (WIDTH * 3) / 8 - number - 6));
  return name > room - narrow
    ? { most, number, name: room - narrow, graph: narrow }
    : { most, number, name, graph: room - name };
}

function barOf({ added, deleted }: FileCount, most: number, width: number): string {
  if (width > most) return "+".repeat(added) + "-".repeat(deleted);
  const scaled = (count: number) => count && 1 + Math.floor((count * (width - 1)) / most);
  const total = Math.max(scaled(added + deleted), added && deleted && 2);
  const plus = added < deleted ? scaled(added) : total - scaled(deleted);
  return "+".repeat(plus) + "-".repeat(total - plus);
}

export function graphLines(counts: FileCount[]): string {
  const layout = layoutOf(counts);
  const lines = counts.map((count) => {
    const { name, added, deleted, isBinary } = count;
    const shown =
      name.length > layout.name ? `...${name.slice(3 - layout.name).replace(/^[^/]*(?=\/)/, "")}` : name;
    const [amount, detail] = isBinary
      ? ["Bin", `${deleted} -> ${added} bytes`]
      : [String(added + deleted), barOf(count, layout.most, layout.graph)];
    return ` ${shown.padEnd(layout.name)} | ${amount.padStart(layout.number)}${added + deleted ? ` ${detail}` : ""}\n`;
  });
  return lines.join("");
}
