import { isUtf8 } from "node:buffer";
import { basename } from "node:path";
import { errorCode } from "../../../../core/errors.ts";
import type { FileInfo, Pieces } from "../../../../program/doors.ts";
import { isMissingFile } from "../../../resources/resource.ts";
import { asBuffer, holdsBytes, toBytes } from "../../bytes.ts";
import { type Call, type Command, CommandError, isStandardInput, isStream, PrintBuffer } from "../../call.ts";
import { inWholeLines, splitLines } from "../../input.ts";
import type { Options } from "../../options.ts";
import { Pattern, wildcardTest } from "../../patterns/pattern.ts";
import { type Dialect, literal, translate, WORD } from "../../patterns/translate.ts";
import { below, defineCommand, withoutSlash } from "../define.ts";

export const GREP_OPTIONS = `E|extended-regexp F|fixed-strings G|basic-regexp P|perl-regexp e|regexp= f|file= i|y|ignore-case
  no-ignore-case w|word-regexp x|line-regexp z|null-data s|no-messages v|invert-match m|max-count= b|byte-offset
  n|line-number line-buffered H|with-filename h|no-filename label= o|only-matching q|quiet|silent binary-files=
  a|text I d|directories= D|devices= r|recursive R|dereference-recursive include= exclude= exclude-from= exclude-dir=
  L|files-without-match l|files-with-matches c|count Z|null B|before-context= A|after-context= C|context|#=
  group-separator= no-group-separator color|colour=? U|binary T|initial-tab`;

const DIALECTS: Record<string, Dialect> = { E: "extended", F: "fixed", G: "basic", P: "perl" };
const COLOURS = { match: "01;31", name: "35", number: "32", separator: "36" };

/** One search, over all of its files. */
class Search {
  readonly output: PrintBuffer;
  hasMatch = false;
  /** Whether the next group of lines needs a separator before it. */
  hasPrinted = false;
  showsNames: boolean;
  readonly separator: string;
  readonly before: number;
  readonly after: number;
  readonly maxCount: number;
  readonly groupSeparator: string | undefined;
  /** `q`, `l`, `L` or `c`, each of which replaces the lines. */
  readonly summary: string | undefined;
  readonly binaryFiles: string;
  readonly flags: Record<"v" | "o" | "n" | "b" | "Z" | "colour", boolean>;

  constructor(
    readonly call: Call,
    readonly options: Options,
    readonly pattern: Pattern,
    /** Bytes that every match holds, if that is plain from the pattern. */
    readonly needle: Buffer | undefined,
  ) {
    this.output = new PrintBuffer(call.print);
    this.showsNames = options.last("H", "h") === "H";
    this.separator = options.has("z") ? "\0" : "\n";
    this.before = options.count("B") ?? options.count("C") ?? 0;
    this.after = options.count("A") ?? options.count("C") ?? 0;
    this.maxCount = /^-\d+$/.test(options.get("m") ?? "") ? Infinity : (options.count("m") ?? Infinity);
    const separatesGroups = options.has("A", "B", "C") && !options.has("no-group-separator");
    this.groupSeparator = separatesGroups ? (options.get("group-separator") ?? "--") : undefined;
    this.summary = options.last("q") ?? options.last("l", "L") ?? options.last("c");
    this.binaryFiles =
      { a: "text", I: "without-match" }[options.last("a", "I") ?? ""] ??
      options.get("binary-files") ??
      "binary";
    const [v = false, o = false, n = false, b = false, Z = false] = [..."vonbZ"].map((key) =>
      options.has(key),
    );
    this.flags = { v, o, n, b, Z, colour: /^(always|yes|force)$/.test(options.get("color") ?? "") };
  }

  paint(text: string, part: keyof typeof COLOURS): string {
    return this.flags.colour && text ? `\x1b[${COLOURS[part]}m\x1b[K${text}\x1b[m\x1b[K` : text;
  }

  named(name: string, mark: string): string {
    if (!this.showsNames) return "";
    return this.paint(name, "name") + (this.flags.Z ? "\0" : this.paint(mark, "separator"));
  }
}

interface Line {
  text: string;
  number: number;
  offset: number;
}

/** The search of one file. */
class Scan {
  count = 0;
  /** How many lines of the last bytes that it took lead up to the last one selected. */
  linesUsed = 0;
  #line: Line = { text: "", number: 0, offset: 0 };
  #nextOffset = 0;
  #earlier: Line[] = [];
  #lastPrinted = -1;
  #afterLeft = 0;
  #isBinary = false;
  hasBinaryMatch = false;

  constructor(
    readonly search: Search,
    readonly name: string,
    /** With `-T`, how wide each number is. A tab then comes before the text. */
    readonly numberWidth: number | undefined,
  ) {}

  /** Passes a file on, and notes whether it is binary. The byte that shows it may come after the first lines. */
  async *watch(pieces: Pieces): Pieces {
    const { binaryFiles, separator } = this.search;
    for await (const piece of pieces) {
      this.#isBinary ||= binaryFiles !== "text" && separator === "\n" && asBuffer(piece).includes(0);
      yield piece;
    }
  }

  /** Takes whole lines, and says whether more are wanted. */
  take(bytes: Buffer): boolean {
    const { call, needle, separator, flags, before, binaryFiles, summary, maxCount } = this.search;
    if (this.#isBinary && binaryFiles === "without-match") return false;
    if (needle && !flags.v && !before && !this.#afterLeft && !bytes.includes(needle))
      return this.#skip(bytes);
    const hidesBytes = binaryFiles !== "text" && !call.isBytewise && !isUtf8(bytes);
    const linesBefore = this.#line.number;
    for (const text of splitLines(call.decode(bytes), separator)) {
      if (this.count >= maxCount && this.#afterLeft === 0) return false;
      this.#line = { text, number: this.#line.number + 1, offset: this.#nextOffset };
      if (flags.b) this.#nextOffset += toBytes(text).length + 1;
      if (this.count >= maxCount || this.search.pattern.test(text) === flags.v) {
        this.#passOver();
        continue;
      }
      this.count++;
      this.linesUsed = this.#line.number - linesBefore;
      if (summary === "c") continue;
      if (summary) return false;
      if (this.#isBinary || (hidesBytes && !flags.o && holdsBytes(text))) this.hasBinaryMatch = true;
      else this.#select();
      if (this.#isBinary) return false;
    }
    return this.count < maxCount || this.#afterLeft > 0;
  }

  #skip(bytes: Buffer): true {
    const { flags, separator, groupSeparator } = this.search;
    const code = separator.charCodeAt(0);
    this.#nextOffset += bytes.length;
    if (flags.n || groupSeparator !== undefined)
      for (let at = bytes.indexOf(code); at >= 0; at = bytes.indexOf(code, at + 1)) this.#line.number++;
    return true;
  }

  #passOver(): void {
    if (this.#afterLeft > 0) {
      this.#afterLeft--;
      this.#print(this.#line, "-");
    } else if (this.search.before && this.#earlier.push(this.#line) > this.search.before)
      this.#earlier.shift();
  }

  #select(): void {
    for (const line of this.#earlier.splice(0)) this.#print(line, "-");
    this.#print(this.#line, ":");
    this.#afterLeft = this.search.after;
  }

  #print({ text, number, offset }: Line, mark: string): void {
    const { search } = this;
    const { flags, output, separator, groupSeparator, pattern } = search;
    if (groupSeparator !== undefined && search.hasPrinted && number !== this.#lastPrinted + 1)
      output.add(`${search.paint(groupSeparator, "separator")}\n`);
    search.hasPrinted = true;
    this.#lastPrinted = number;
    const field = (value: number) =>
      search.paint(String(value).padStart(this.numberWidth ?? 0), "number") + search.paint(mark, "separator");
    const isTabbed = this.numberWidth !== undefined && text && (search.showsNames || flags.n || flags.b);
    const prefix = (start: number) =>
      search.named(this.name, mark) +
      (flags.n ? field(number) : "") +
      (flags.b ? field(offset + toBytes(text.slice(0, start)).length) : "") +
      (isTabbed ? "\t" : "");
    let [shown, from] = ["", 0];
    for (const { start, end } of flags.o || flags.colour ? pattern.findAll(text) : []) {
      const match = search.paint(text.slice(start, end), "match");
      if (flags.o && match && (mark === ":") !== flags.v) output.add(prefix(start) + match + separator);
      [shown, from] = [shown + text.slice(from, start) + match, end];
    }
    if (!flags.o) output.add(prefix(0) + shown + text.slice(from) + separator);
  }
}

/** Room for any number that a file of this size could need. */
async function numberWidthOf({ call, flags }: Search, name: string): Promise<number> {
  const size = isStream(name) ? undefined : (await call.describe(name)).size;
  return String(size === undefined ? 2 ** 63 : size + Number(flags.n)).length;
}

function afterLines(bytes: Buffer, count: number, separator: string): Buffer {
  let start = 0;
  for (let left = count; left > 0; left--) start = bytes.indexOf(separator, start) + 1 || bytes.length;
  return bytes.subarray(start);
}

async function searchFile(search: Search, name: string): Promise<void> {
  const { call, options, output, summary } = search;
  const shown = name === "-" ? (options.get("label") ?? "(standard input)") : name;
  const scan = new Scan(search, shown, options.has("T") ? await numberWidthOf(search, name) : undefined);
  const pieces = isStandardInput(name) ? call.input.cutAfter(search.separator) : await call.open(name);
  // With `-m`, GNU's goes back in a `< FILE` to the end of the last line that it selected.
  const goesBack = isStandardInput(name) && call.input.isFile && (!summary || summary === "c");
  const unused: Buffer[] = [];
  for await (const bytes of inWholeLines(scan.watch(pieces), search.separator, name)) {
    const wasFull = scan.count >= search.maxCount;
    const wantsMore = scan.take(bytes);
    if (goesBack && scan.count >= search.maxCount)
      unused.push(wasFull ? bytes : afterLines(bytes, scan.linesUsed, search.separator));
    if (output.isFull || isStream(name) || bytes.length > 2 ** 15) await output.flush();
    if (!wantsMore) break;
  }
  call.input.unread(Buffer.concat(unused));
  search.hasMatch ||= scan.count > 0;
  if (summary === "c") output.add(`${search.named(shown, ":")}${scan.count}\n`);
  if (summary === (scan.count ? "l" : "L"))
    output.add(search.paint(shown, "name") + (search.flags.Z ? "\0" : "\n"));
  if (!scan.hasBinaryMatch || search.binaryFiles === "without-match") return;
  await output.flush();
  await call.warn(`${shown}: binary file matches`);
}

async function linesOf(call: Call, names: string[]): Promise<string[]> {
  const contents = await Promise.all(names.map((name) => call.read(name)));
  return contents.flatMap((content) => splitLines(call.decode(content)));
}

async function startSearch(call: Call, options: Options, usual: Dialect): Promise<Search> {
  const typed = options.has("e", "f") ? options.all("e") : options.operands.splice(0, 1);
  if (!options.has("f") && typed.length === 0) throw new CommandError("give a pattern. Try --help.");
  const patterns = [
    ...typed.flatMap((each) => call.decode(each).split("\n")),
    ...(await linesOf(call, options.all("f"))),
  ];
  if (Object.keys(DIALECTS).filter((key) => options.has(key)).length > 1)
    throw new CommandError("conflicting matchers specified");
  const dialect = DIALECTS[options.last("E", "F", "G", "P") ?? ""] ?? usual;
  const translated = patterns.map((each) => translate(each, dialect));
  // Each pattern numbers its own groups.
  let groups = 0;
  const sources = translated.map(({ source }) => {
    const renumbered = source.replace(/\\\\|\\([1-9])/g, (whole, digit) =>
      digit ? `\\${Number(digit) + groups}` : whole,
    );
    if (source.includes("(")) groups += new Pattern(source).groupCount;
    return renumbered;
  });
  let source = sources.length ? sources.join("|") : "(?!)";
  if (options.has("x")) source = `^(?:${source})$`;
  else if (options.has("w")) source = `(?<!${WORD})(?:${source})(?!${WORD})`;
  const ignoresCase =
    options.last("i", "no-ignore-case") === "i" || translated.some((each) => each.ignoresCase);
  const [only = ""] = patterns;
  const isPlain = !ignoresCase && patterns.length === 1 && only !== "" && sources[0] === literal(only);
  const pattern = new Pattern(source, { ignoresCase, prefersFirst: dialect === "perl" });
  return new Search(call, options, pattern, isPlain ? toBytes(only) : undefined);
}

/** The last of `--include` and `--exclude` that fits a name decides. If none does, it is the opposite of the first. */
async function nameFilter(call: Call, options: Options): Promise<(names: string[]) => boolean> {
  const listed = (await linesOf(call, options.all("exclude-from"))).map((glob) => ["exclude", glob] as const);
  const rules = [...options.given, ...listed]
    .filter(([key]) => key === "include" || key === "exclude")
    .map(([key, glob]) => ({ includes: key === "include", fits: wildcardTest([glob]) }));
  return (names) => rules.findLast(({ fits }) => names.some(fits))?.includes ?? !rules[0]?.includes;
}

/** What a wildcard may fit: the last part of a name that a walk found, or an operand from after any of its slashes. */
function endingsOf(name: string, isOperand: boolean): string[] {
  if (!isOperand) return [basename(name)];
  return name.split("/").map((_, index, parts) => parts.slice(index).join("/"));
}

async function run(call: Call, options: Options, usual: Dialect): Promise<number> {
  const search = await startSearch(call, options, usual);
  const isWanted = await nameFilter(call, options);
  const isSkippedFolder = wildcardTest(options.all("exclude-dir").map(withoutSlash));
  const recurses = options.has("r", "R") || options.get("d") === "recurse";
  const isDone = () => search.summary === "q" && search.hasMatch;
  const mayName = options.last("H", "h") !== "h";
  search.showsNames ||= mayName && options.operands.length > 1;

  async function visit(name: string, listed: FileInfo | undefined, above: readonly string[]): Promise<void> {
    if (isDone() || (listed?.kind === "link" && !options.has("R"))) return;
    try {
      const isFolder =
        name !== "-" &&
        (listed && listed.kind !== "link" ? listed : await call.describe(name)).kind === "directory";
      if (!isFolder)
        return isStream(name) || isWanted(endingsOf(name, !listed))
          ? await searchFile(search, name)
          : undefined;
      if (!recurses) return options.get("d") === "skip" ? undefined : await searchFile(search, name);
      if (!isSkippedFolder(basename(name)) && !(!listed && isSkippedFolder(name))) await descend(name, above);
    } catch (thrown) {
      await search.output.flush();
      const isOrdinary = isMissingFile(thrown) || errorCode(thrown) === "EISDIR";
      if (isOrdinary && options.has("s")) call.status ||= 2;
      else await call.report(thrown, name);
    }
  }

  async function descend(folder: string, above: readonly string[]): Promise<void> {
    const path = await call.locate(folder || ".");
    const real = options.has("R") ? await call.files.realPath(path) : path;
    if (above.includes(real)) return call.warn(`${folder}: warning: recursive directory loop`);
    search.showsNames ||= mayName;
    for (const entry of await call.files.list(path))
      await visit(
        folder ? below(withoutSlash(folder), entry.name) : entry.name.replace(/^-$/, "./-"),
        entry,
        [...above, real],
      );
  }

  if (options.operands.length === 0) await (recurses ? descend("", []) : visit("-", undefined, []));
  for (const name of options.operands) await visit(name, undefined, []);
  await search.output.flush();
  return isDone() ? 0 : call.status || (search.hasMatch ? 0 : 1);
}

export const grepIn = (dialect: Dialect): Command =>
  defineCommand(
    { options: GREP_OPTIONS, operands: "PATTERNS [FILE]...", failureStatus: 2 },
    (call, options) => run(call, options, dialect),
  );
