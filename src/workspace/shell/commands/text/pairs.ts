// `comm` and `join`, which walk two sorted files side by side.

import { toBytes, toBytewiseText } from "../../bytes.ts";
import { type Call, CommandError } from "../../call.ts";
import { splitLines } from "../../input.ts";
import type { Options } from "../../options.ts";
import { defineCommand } from "../define.ts";

const SHARED_OPTIONS = "check-order nocheck-order z|zero-terminated";

const endOf = (options: Options) => (options.has("z") ? "\0" : "\n");

/** Bytes compare as they do for `sort`. */
async function readBoth(call: Call, options: Options): Promise<[string[], string[]]> {
  const [first, second, extra] = options.operands;
  if (first === undefined || second === undefined || extra !== undefined)
    throw new CommandError("give two files");
  const linesOf = async (name: string) => splitLines(toBytewiseText(await call.read(name)), endOf(options));
  return [await linesOf(first), await linesOf(second)];
}

/** Disorder matters only if some line found no partner. */
function checkOrder(options: Options, keys: string[][], hasUnpaired: boolean): void {
  if (options.has("nocheck-order") || !(hasUnpaired || options.has("check-order"))) return;
  const index = keys.findIndex((side) => side.some((key, place) => key < (side[place - 1] ?? "")));
  if (index >= 0) throw new CommandError(`file ${index + 1} is not in sorted order`);
}

/** Which side comes first: 1, 2, or 3 for both. A side that has ended is undefined. */
function leadOf(left: string | undefined, right: string | undefined): 1 | 2 | 3 {
  if (left === right) return 3;
  return right === undefined || (left !== undefined && left < right) ? 1 : 2;
}

export const comm = defineCommand(
  { options: `1 2 3 output-delimiter= total ${SHARED_OPTIONS}`, operands: "FILE1 FILE2" },
  async (call, options) => {
    const [left, right] = await readBoth(call, options);
    const [gap, end] = [options.get("output-delimiter") ?? "\t", endOf(options)];
    const columns = [1, 2, 3].filter((column) => !options.has(String(column)));
    const totals = { 1: 0, 2: 0, 3: 0 };
    let shown = "";
    for (let a = 0, b = 0; a < left.length || b < right.length; ) {
      const lead = leadOf(left[a], right[b]);
      totals[lead]++;
      if (columns.includes(lead))
        shown += gap.repeat(columns.indexOf(lead)) + (lead === 2 ? right[b] : left[a]) + end;
      if (lead !== 2) a++;
      if (lead !== 1) b++;
    }
    await call.print(
      options.has("total") ? shown + [...Object.values(totals), "total"].join(gap) + end : shown,
    );
    checkOrder(options, [left, right], totals[1] + totals[2] > 0);
  },
);

type Row = readonly string[];

/** One file of a join. */
class Side {
  readonly rows: Row[];
  readonly keys: string[];
  readonly keyField: number;
  readonly width: number;
  readonly header: Row | undefined;
  #place = 0;

  constructor(lines: string[], number: "1" | "2", options: Options) {
    const typed = options.get("t");
    const separator = typed === "\\0" ? "\0" : typed && toBytewiseText(toBytes(typed));
    if (separator && separator.length > 1) throw new CommandError(`multi-character tab '${typed}'`);
    this.keyField = (options.count(number) ?? options.count("j") ?? 1) - 1;
    if (this.keyField < 0) throw new CommandError("fields are numbered from 1");
    this.rows = lines.map((line) =>
      separator === undefined ? line.replace(/^[ \t]+/, "").split(/[ \t]+/) : line.split(separator || "\n"),
    );
    this.width = this.rows[0]?.length ?? 0;
    this.header = options.has("header") ? this.rows.shift() : undefined;
    const keys = this.rows.map((row) => row[this.keyField] ?? "");
    this.keys = options.has("i") ? keys.map((key) => key.toUpperCase()) : keys;
  }

  get key(): string | undefined {
    return this.keys[this.#place];
  }

  /** The next rows that have one key. */
  takeRun(): Row[] {
    const [start, key] = [this.#place, this.key];
    while (this.#place < this.keys.length && this.key === key) this.#place++;
    return this.rows.slice(start, this.#place);
  }
}

function rowPrinter(left: Side, right: Side, options: Options): (a?: Row, b?: Row) => string {
  const format = options.all("o").flatMap((list) => list.split(/[, ]/));
  const invalid = format.find((field) => !/^(0|[12]\.[1-9]\d*|auto)$/.test(field));
  if (invalid !== undefined) throw new CommandError(`invalid field specifier: '${invalid}'`);
  const [isAuto, filler] = [format.includes("auto"), options.get("e") ?? ""];
  const [gap, end] = [options.get("t")?.replace("\\0", "\0") ?? " ", endOf(options)];
  const restOf = ({ width, keyField }: Side, row: Row = []) =>
    Array.from({ length: isAuto ? width : row.length }, (_, index) => row[index]).toSpliced(keyField, 1);
  return (a, b) => {
    const key = a ? a[left.keyField] : b?.[right.keyField];
    const pick = (field: string) =>
      field === "0" ? key : (field[0] === "1" ? a : b)?.[Number(field.slice(2)) - 1];
    const fields =
      format.length && !isAuto ? format.map(pick) : [key, ...restOf(left, a), ...restOf(right, b)];
    return fields.map((field) => field || filler).join(gap) + end;
  };
}

export const join = defineCommand(
  { options: `1= 2= j= a= v= e= o= t= i|ignore-case header ${SHARED_OPTIONS}`, operands: "FILE1 FILE2" },
  async (call, options) => {
    const [first, second] = await readBoth(call, options);
    const [left, right] = [new Side(first, "1", options), new Side(second, "2", options)];
    const show = rowPrinter(left, right, options);
    const unpaired = [...options.all("a"), ...options.all("v")];
    if (unpaired.some((side) => !/^[12]$/.test(side))) throw new CommandError("a file's number is 1 or 2");
    const wanted = [...unpaired.map(Number), ...(options.has("v") ? [] : [3])];
    let shown = left.header || right.header ? show(left.header, right.header) : "";
    let hasUnpaired = false;
    while (left.key !== undefined || right.key !== undefined) {
      const lead = leadOf(left.key, right.key);
      hasUnpaired ||= lead !== 3;
      const lefts = lead === 2 ? [undefined] : left.takeRun();
      const rights = lead === 1 ? [undefined] : right.takeRun();
      if (wanted.includes(lead)) for (const a of lefts) for (const b of rights) shown += show(a, b);
    }
    await call.print(shown);
    checkOrder(options, [left.keys, right.keys], hasUnpaired);
  },
);
