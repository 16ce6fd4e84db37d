// ripgrep. It holds one file at a time, and searches them in the order of their names.

import { encodingOf, hasMark, looseText } from "../../../../core/formats/encoding.ts";
import { gather, piecesOf } from "../../../resources/pieces.ts";
import { toText } from "../../bytes.ts";
import { type Call, CommandError, PrintBuffer } from "../../call.ts";
import type { Options } from "../../options.ts";
import { plainOf } from "../archives/gzip.ts";
import { defineCommand } from "../define.ts";
import { Finder } from "./finder.ts";
import { Printer } from "./printer.ts";
import { typeRows } from "./types.ts";
import { type Found, Walker } from "./walker.ts";

const OPTIONS = `e|regexp= f|file= F|fixed-strings P|pcre2 engine= i|ignore-case s|case-sensitive S|smart-case w|word-regexp
  x|line-regexp v|invert-match U|multiline multiline-dotall crlf m|max-count= a|text binary z|search-zip
  g|glob= iglob= glob-case-insensitive t|type= T|type-not= type-add= type-list .|hidden no-hidden u|unrestricted no-ignore
  no-ignore-vcs no-ignore-parent no-require-git ignore-file= d|max-depth|maxdepth= max-filesize= L|follow sort= sortr= sort-files
  files l|files-with-matches files-without-match c|count count-matches include-zero q|quiet json stats
  n|line-number N|no-line-number H|with-filename I|no-filename heading no-heading column vimgrep b|byte-offset 0|null
  o|only-matching r|replace= trim M|max-columns= max-columns-preview color= p|pretty A|after-context= B|before-context=
  C|context= passthru|passthrough context-separator= no-context-separator field-match-separator= field-context-separator=
  no-messages no-config no-ignore-global line-buffered j|threads= mmap no-mmap one-file-system V|version`;

/** A file that was not named is passed over if it has a NUL this early. */
const BINARY_SAMPLE_BYTES = 2 ** 16;

async function patternsOf(call: Call, options: Options): Promise<string[]> {
  const patterns = options.has("e", "f") ? options.all("e") : options.operands.splice(0, 1);
  if (!options.has("f") && patterns.length === 0) throw new CommandError("give a pattern. Try --help.");
  for (const name of options.all("f")) patterns.push(...(await call.readLines(name)));
  return patterns;
}

async function searchFile(call: Call, finder: Finder, printer: Printer, { name, isNamed }: Found) {
  const { options } = finder;
  let bytes = name === "-" ? await call.readAllInput() : await call.read(name);
  if (options.has("z") && /\.(bz2|xz|zst|lz4|lzma|br|Z)$/.test(name))
    throw new CommandError(`${name}: only gzip is supported`);
  if (options.has("z") && /\.t?gz$/.test(name)) bytes = await gather(plainOf(piecesOf(bytes), name), name);
  const nulAt = options.has("a") || encodingOf(bytes) !== "utf-8" ? -1 : bytes.indexOf(0);
  const wantsBinary = isNamed || options.has("binary") || options.all("u").length > 2;
  if (nulAt >= 0 && nulAt < BINARY_SAMPLE_BYTES && !wantsBinary) return;
  const hits = finder.cannotMatch(bytes)
    ? undefined
    : finder.search(hasMark(bytes) ? looseText(bytes) : toText(bytes));
  printer.add(name === "-" ? "<stdin>" : name, hits, bytes.length, nulAt);
}

async function listFiles(call: Call, options: Options): Promise<number> {
  const output = new PrintBuffer(call.print);
  let count = 0;
  for await (const { name } of (await Walker.start(call, options)).files(options.operands)) {
    count++;
    if (!options.has("q")) output.add(name + (options.has("0") ? "\0" : "\n"));
    if (output.isFull) await output.flush();
  }
  await output.flush();
  return call.status || Number(count === 0);
}

async function search(call: Call, options: Options): Promise<number> {
  const finder = new Finder(await patternsOf(call, options), options);
  const walker = await Walker.start(call, options);
  const names = options.operands.length === 0 && call.input.isGiven ? ["-"] : options.operands;
  const output = new PrintBuffer(call.print);
  const printer = new Printer(options, output);
  let isEmpty = true;
  for await (const found of walker.files(names)) {
    isEmpty = false;
    printer.hasSeveral ||= names.length > 1 || !found.isNamed;
    await searchFile(call, finder, printer, found).catch((thrown) => walker.report(thrown, found.name));
    if (output.isFull) await output.flush();
    if (printer.succeeds && options.has("q") && !options.has("stats")) return 0;
  }
  if (isEmpty && names.length === 0 && !call.status)
    throw new CommandError(
      "No files were searched. A glob, a type or an ignore file may have left them all out.",
    );
  printer.end();
  await output.flush();
  return call.status || Number(!printer.succeeds);
}

export const rg = defineCommand(
  { options: OPTIONS, operands: "PATTERN [PATH]...", failureStatus: 2 },
  async (call, options) => {
    if (options.has("V", "type-list")) {
      await call.print(
        options.has("V") ? "ripgrep (Belay's virtual shell)\n" : `${(await typeRows(call)).join("\n")}\n`,
      );
      return 0;
    }
    return options.has("files") ? listFiles(call, options) : search(call, options);
  },
);
