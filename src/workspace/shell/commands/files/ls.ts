import { extname, resolve } from "node:path";
import { own } from "../../../../core/formats/json.ts";
import { shellLine } from "../../../../core/text.ts";
import type { Entry } from "../../../../program/doors.ts";
import { type Call, CommandError } from "../../call.ts";
import { modeOf } from "../../engine-files.ts";
import type { Options } from "../../options.ts";
import { wildcardTest } from "../../patterns/pattern.ts";
import { below, defineCommand } from "../define.ts";
import { formatTime } from "../times.ts";
import {
  groupOf,
  inBlocks,
  inodeOf,
  isRecent,
  kibibytesOf,
  linksOf,
  listedTime,
  roundedSize,
  sizeOf,
  timeOf,
  userOf,
} from "./facts.ts";
import { permissionsOf } from "./modes.ts";

const OPTIONS = `1 l g o n|numeric-uid-gid G|no-group m a|all A|almost-all d|directory R|recursive r|reverse t S X v U f c u
  sort= h|human-readable s|size k F|classify p Q|quote-name L|dereference H B|ignore-backups I|ignore= hide=
  group-directories-first full-time time-style= color=? N|literal q
  C x w|width= b|escape si block-size= file-type format= indicator-style= i|inode quoting-style= time=`;

const SORT_WORDS: Record<string, string> = {
  time: "t",
  size: "S",
  extension: "X",
  version: "v",
  none: "U",
  name: "",
};
const TIME_STYLES: Record<string, string> = { "full-iso": "%F %T.%N %z", "long-iso": "%F %R" };
/** Long options that are another way to write a short one. */
const SYNONYMS: Record<string, Record<string, string>> = {
  format: {
    long: "l",
    verbose: "l",
    "single-column": "1",
    commas: "m",
    vertical: "C",
    across: "x",
    horizontal: "x",
  },
  "indicator-style": { slash: "p", classify: "F", "file-type": "file-type" },
  "quoting-style": { literal: "N", c: "Q", escape: "b", shell: "shell", "shell-escape": "shell" },
  time: { atime: "u", access: "u", use: "u", ctime: "c", status: "c" },
};
const LINE_WIDTH = 80;

const byText = (a: string, b: string) => Number(a > b) - Number(a < b);
const withPaddedNumbers = (name: string) => name.replace(/\d+/g, (digits) => digits.padStart(20, "0"));

const ORDERS: Record<string, (a: Entry, b: Entry) => number> = {
  S: (a, b) => sizeOf(b) - sizeOf(a),
  X: (a, b) => byText(extname(`x${a.name}`), extname(`x${b.name}`)),
  v: (a, b) => byText(withPaddedNumbers(a.name), withPaddedNumbers(b.name)),
};

/** Output is never a terminal, so names come one to a line unless an option says otherwise. */
class Lister {
  readonly isLong: boolean;
  readonly #isIgnored: (name: string) => boolean;
  #gap = "";

  constructor(
    readonly call: Call,
    readonly options: Options,
  ) {
    this.isLong = options.has("l", "g", "o", "n", "full-time");
    const hidden = options.has("a", "A", "f") ? [] : [".*", ...options.all("hide")];
    this.#isIgnored = wildcardTest([...hidden, ...options.all("I"), ...(options.has("B") ? ["*~"] : [])]);
  }

  sorted(entries: Entry[]): Entry[] {
    const { options } = this;
    const chosen =
      options.last("t", "S", "X", "v", "U", "sort") ?? (!this.isLong && options.has("c", "u") ? "t" : "");
    const key = chosen === "sort" ? SORT_WORDS[options.get("sort") ?? ""] : chosen;
    if (key === undefined) throw new CommandError(`invalid argument '${options.get("sort")}' for '--sort'`);
    const [direction, foldersFirst] = [
      options.has("r") ? -1 : 1,
      Number(options.has("group-directories-first")),
    ];
    const rank = ({ kind }: Entry) => foldersFirst * Number(kind !== "directory");
    const order =
      key === "t" ? (a: Entry, b: Entry) => (this.#timeOf(b) ?? 0) - (this.#timeOf(a) ?? 0) : ORDERS[key];
    return entries.toSorted(
      (a, b) => rank(a) - rank(b) || direction * (order?.(a, b) || byText(a.name, b.name)),
    );
  }

  /** The columns are wide enough for the `unshown` too. */
  async printEntries(entries: Entry[], folder: string, heading = "", unshown: Entry[] = []): Promise<void> {
    const rows: string[][] = [];
    for (const entry of entries.length ? [...entries, ...unshown] : [])
      rows.push(await this.#cells(entry, resolve(folder, entry.name)));
    const widths = (rows[0] ?? []).map((_, column) =>
      rows.reduce((most, row) => Math.max(most, row[column]?.length ?? 0), 0),
    );
    const lines = entries.map((entry, index) =>
      [
        ...(rows[index] ?? []).map((cell, column) => cell.padStart(widths[column] ?? 0)),
        this.#name(entry),
      ].join(" "),
    );
    const shown = this.#laidOut(lines);
    if (!heading && shown.length === 0) return;
    await this.call.print(heading + shown.map((line) => `${line}\n`).join(""));
    this.#gap = "\n";
  }

  async printFolder(name: string, hasHeading: boolean): Promise<void> {
    const { call, options } = this;
    const path = await call.locate(name);
    const listed = await call.files.list(path);
    const dots = /a|f/.test(options.last("a", "A", "f") ?? "") ? [".", ".."] : [];
    for (const dot of dots) listed.push({ ...(await call.describe(below(name, dot))), name: dot });
    const kept = listed.filter((entry) => !this.#isIgnored(entry.name));
    const follow = async (entry: Entry) => ({
      ...((await call.files.stat(await call.locate(below(name, entry.name)))) ?? entry),
      name: entry.name,
    });
    const entries = this.sorted(options.has("L") ? await Promise.all(kept.map(follow)) : kept);
    const total = entries.reduce((sum, entry) => sum + kibibytesOf(entry), 0);
    const heading = hasHeading ? `${this.#gap}${name}:\n` : "";
    await this.printEntries(
      entries,
      path,
      heading + (this.isLong || options.has("s") ? `total ${this.#space(total)}\n` : ""),
    );
    const folders = options.has("R")
      ? entries.filter((entry) => entry.kind === "directory" && !dots.includes(entry.name))
      : [];
    await this.printFolders(
      folders.map((entry) => below(name, entry.name)),
      true,
    );
  }

  printFolders(names: string[], hasHeadings: boolean): Promise<void> {
    return this.call.each(
      names,
      (name) => this.printFolder(name, hasHeadings),
      (name) => `cannot open directory '${name}'`,
    );
  }

  #laidOut(lines: string[]): string[] {
    const layout = this.options.last("m", "C", "x", "1", "l");
    const width = (this.options.count("w") ?? LINE_WIDTH) || Infinity;
    if (layout === "m") return withCommas(lines, width);
    return layout === "C" || layout === "x" ? inColumns(lines, width, layout === "x") : lines;
  }

  /** Undefined unless an option chooses a unit. */
  #scaled(bytes: number): string | undefined {
    const chosen = this.options.last("h", "si", "block-size");
    if (chosen === "block-size") return inBlocks(this.options.get(chosen) ?? "")(bytes);
    return chosen && roundedSize(bytes, chosen === "si" ? 1000 : 1024);
  }

  #space(kibibytes: number): string {
    return this.#scaled(kibibytes * 1024) ?? String(kibibytes);
  }

  #timeOf(entry: Entry): number | undefined {
    return timeOf(entry, this.options.last("c", "u")?.replace("u", "a") ?? "m");
  }

  #time(entry: Entry): string {
    const timeMs = this.#timeOf(entry);
    const usual = this.options.has("full-time") ? "full-iso" : this.call.env.TIME_STYLE;
    const style = this.options.get("time-style") ?? usual ?? "locale";
    if (style === "locale" || timeMs === undefined) return listedTime(timeMs, this.call);
    const styles: Record<string, string> = { ...TIME_STYLES, iso: isRecent(timeMs) ? "%m-%d %R" : "%F " };
    const format = style.startsWith("+") ? style.slice(1) : own(styles, style);
    if (format === undefined) throw new CommandError(`invalid argument '${style}' for '--time-style'`);
    return formatTime(format, timeMs, this.call);
  }

  /** What comes before the name. */
  async #cells(entry: Entry, path: string): Promise<string[]> {
    const { options } = this;
    const first = [
      ...(options.has("i") ? [String(inodeOf(entry, path))] : []),
      ...(options.has("s") ? [this.#space(kibibytesOf(entry))] : []),
    ];
    if (!this.isLong) return first;
    const owners = [
      ...(options.has("g") ? [] : [userOf(entry)]),
      ...(options.has("o", "G") ? [] : [groupOf(entry)]),
    ].map(({ name, id }) => (options.has("n") ? String(id) : name));
    const size = this.#scaled(sizeOf(entry)) ?? String(sizeOf(entry));
    return [
      ...first,
      permissionsOf(entry),
      String(await linksOf(this.call, path, entry)),
      ...owners,
      size,
      this.#time(entry),
    ];
  }

  #name(entry: Entry): string {
    const { options } = this;
    const quoted = (name: string) => {
      if (options.has("Q")) return JSON.stringify(name);
      if (options.has("shell")) return shellLine([name]);
      return options.has("b")
        ? JSON.stringify(name).slice(1, -1).replaceAll('\\"', '"').replaceAll(" ", "\\ ")
        : name;
    };
    if (this.isLong && entry.target !== undefined) return `${quoted(entry.name)} -> ${quoted(entry.target)}`;
    const mark = { directory: "/", link: "@", file: modeOf(entry) & 0o111 ? "*" : "" }[entry.kind];
    const isMarked =
      options.has("F") || (options.has("file-type") && mark !== "*") || (options.has("p") && mark === "/");
    return quoted(entry.name) + (isMarked ? mark : "");
  }
}

/** Pads with tabs where one saves a space. */
function paddedTo(line: string, from: number, to: number): string {
  if (from >= to) return line;
  const takesTab = Math.floor(to / 8) > Math.floor((from + 1) / 8);
  return takesTab ? paddedTo(`${line}\t`, from + 8 - (from % 8), to) : paddedTo(`${line} `, from + 1, to);
}

/** As many columns as fit. */
function inColumns(names: string[], lineWidth: number, fillsRows: boolean): string[] {
  for (let count = Math.min(names.length, Math.ceil(lineWidth / 3)); count > 1; count--) {
    const height = Math.ceil(names.length / count);
    const rows: string[][] = Array.from({ length: height }, () => []);
    const widths: number[] = [];
    for (const [index, name] of names.entries()) {
      const column = (rows[fillsRows ? Math.floor(index / count) : index % height]?.push(name) ?? 1) - 1;
      widths[column] = Math.max(widths[column] ?? 0, name.length + (column === count - 1 ? 0 : 2));
    }
    const startOf = (column: number) => widths.slice(0, column).reduce((sum, width) => sum + width, 0);
    if (startOf(count) >= lineWidth) continue;
    const endOf = (row: string[], column: number) => startOf(column) + (row[column]?.length ?? 0);
    return rows.map((row) =>
      row.reduce((line, name, column) => paddedTo(line, endOf(row, column - 1), startOf(column)) + name),
    );
  }
  return names;
}

function withCommas(names: string[], lineWidth: number): string[] {
  const lines: string[] = [];
  for (const name of names) {
    const last = lines.pop();
    if (last === undefined) lines.push(name);
    else
      lines.push(...(last.length + name.length + 2 < lineWidth ? [`${last}, ${name}`] : [`${last},`, name]));
  }
  return lines;
}

export const ls = defineCommand(
  { options: OPTIONS, operands: "[FILE]...", failureStatus: 2 },
  async (call, options) => {
    // GNU's colours nothing unless one of these variables says how.
    const hasColours = call.env.LS_COLORS || call.env.COLORTERM || call.env.TERM;
    if (hasColours && /^(|always|yes|force)$/.test(options.get("color") ?? "never"))
      throw new CommandError("colours are not supported");
    for (const option of options.given) {
      const [key, value] = option;
      const meant = SYNONYMS[key] ? own(SYNONYMS[key], value) : key;
      if (!meant) throw new CommandError(`invalid argument '${value}' for '--${key}'`);
      option[0] = meant;
    }
    const lister = new Lister(call, options);
    const names = options.operands.length ? options.operands : ["."];
    const entries: Entry[] = [];
    async function describe(name: string): Promise<void> {
      const info = await call.describe(name, options.has("L", "H") ? "stat" : "lstat");
      const mayFollow = info.kind === "link" && !lister.isLong && !options.has("d", "F");
      const followed = mayFollow ? await call.files.stat(await call.locate(name)) : undefined;
      entries.push({ ...(followed?.kind === "directory" ? followed : info), name });
    }
    await call.each(names, describe, (name) => `cannot access '${name}'`);
    const isOpened = ({ kind }: Entry) => kind === "directory" && !options.has("d");
    const sorted = lister.sorted(entries);
    await lister.printEntries(
      sorted.filter((entry) => !isOpened(entry)),
      call.cwd,
      "",
      sorted.filter(isOpened),
    );
    await lister.printFolders(
      sorted.filter(isOpened).map(({ name }) => name),
      names.length > 1 || options.has("R"),
    );
  },
);
