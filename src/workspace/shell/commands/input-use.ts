// How much of standard input one of the engine's utilities uses, told from its words. The rest belongs to the next command.

import { resolve } from "node:path";
import { type Call, isStandardInput, isStream } from "../call.ts";
import { type OptionSpec, Options, tableOf } from "../options.ts";

/** A number of bytes, or `unsure` for a utility that must be offered its input, but most likely leaves it. */
type InputUse = number | "unsure";

const AWK_VALUES = "F|field-separator= v|assign= f|file= e|source=";

/** By utility, the options whose value may be the next word, and those that matter here. */
const VALUED: Record<string, OptionSpec> = {
  awk: AWK_VALUES,
  gawk: AWK_VALUES,
  b2sum: "l|length=",
  base32: "w|wrap=",
  cksum: "a|algorithm= l|length=",
  expand: "t|tabs=",
  od: "A|address-radix= j|skip-bytes= N|read-bytes= t|format= w|width=? endian=",
  paste: "d|delimiters=",
  pr: "h|header= l|length= o|indent= w|width= W|page-width= N|first-line-number= D|date-format= s=? S=? n=? e=? i=?",
  shuf: "e|echo i|input-range= n|head-count= o|output= random-source=",
  sort: "k|key= t|field-separator= o|output= S|buffer-size= T|temporary-directory= files0-from= parallel= sort= random-source=",
  strings: "n|bytes= t|radix= e|encoding=",
  unexpand: "t|tabs=",
};

/** Like `parseOptions`, but it passes over an unknown option, which is for the utility to judge. */
function skim(args: readonly string[], spec: OptionSpec): Options {
  const table = tableOf(spec);
  const options = new Options();
  const pending = args.toReversed();
  const inFull = (name: string) =>
    table.has(name) ? name : ([...table.keys()].find((known) => known.startsWith(name)) ?? name);
  function add(name: string, joined: string | undefined): boolean {
    const known = table.get(name);
    if (known)
      options.given.push([known.key, joined ?? (known.value === "needed" ? (pending.pop() ?? "") : "")]);
    return known !== undefined && known.value !== "none";
  }
  for (let word = pending.pop(); word !== undefined && word !== "--"; word = pending.pop()) {
    const [, name, value] = /^--([^=]+)(?:=(.*))?$/s.exec(word) ?? [];
    if (name) add(inFull(name), value);
    else if (!/^-./s.test(word)) options.operands.push(word);
    else for (let at = 1; at < word.length && !add(word.charAt(at), word.slice(at + 1) || undefined); ) at++;
  }
  for (const word of pending.reverse()) options.operands.push(word);
  return options;
}

/** A size such as `512`, `0x10` or `4K`. Any other form counts as endless. */
function bytesIn(typed: string): number {
  const [, digits, prefix = "", suffix] = /^(0x[\da-f]+|0|[1-9]\d*)(?:([kKMG])(B|iB)?)?$/.exec(typed) ?? [];
  if (!digits) return Infinity;
  return Number(digits) * (suffix === "B" ? 1000 : 1024) ** " KMG".indexOf(prefix.toUpperCase());
}

function useByDd(args: readonly string[]): number {
  const given = (key: string) => args.findLast((word) => word.startsWith(`${key}=`))?.slice(key.length + 1);
  if (!isStandardInput(given("if") ?? "-")) return 0;
  const block = bytesIn(given("bs") ?? given("ibs") ?? "512");
  function sizeOf(key: string, typed: string): number {
    const isInBytes = typed.endsWith("B") || given("iflag")?.includes(`${key}_bytes`);
    return bytesIn(typed) && bytesIn(typed) * (isInBytes ? 1 : block);
  }
  return sizeOf("skip", given("skip") ?? given("iseek") ?? "0") + sizeOf("count", given("count") ?? "");
}

/** A comment, a string, or a regular expression, which unlike a division follows no value. */
const AWK_TEXT =
  /#.*|"(?:\\.|[^"\\\n])*"|(?<![\w)\]"](?<!\bprint|\breturn)[ \t]*)\/(?:\\.|\[[^\]\n]*\]|[^/\\[\n])*\//g;

/** A `getline` that reads neither from a command nor from a named file. */
const GETS_RECORD = /(?<!(?<!\|)\|\s*)\bgetline\b(?!\s*[$\w]*(?:\[[^\]]*\])?\s*<)/;

/** Whether an awk program has nothing but `BEGIN` blocks and functions, and so reads no records by itself. */
function onlyBegins(program: string): boolean {
  let [depth, outline] = [0, ""];
  for (const character of program.replace(AWK_TEXT, (text) => (text.startsWith("#") ? "" : "0"))) {
    if (character === "}") depth--;
    if (depth === 0) outline += character;
    if (character === "{") depth++;
  }
  return /^[\s;]*$/.test(outline.replace(/(?:BEGIN|func(?:tion)?\s+\w+\s*\([^)]*\))\s*\{\}/g, ""));
}

/** The text of an awk program, or undefined if it is in a file that cannot be read twice, or at all. */
async function awkProgram(call: Call, options: Options): Promise<string | undefined> {
  if (!options.has("f", "e")) return options.operands.shift();
  const texts = options.all("e");
  for (const name of options.all("f")) {
    const content =
      name.startsWith("/dev/") || name === "-" ? undefined : await call.read(name).catch(() => {});
    if (!content) return undefined;
    texts.push(String(content));
  }
  return texts.join("\n");
}

async function useByAwk(call: Call, options: Options): Promise<InputUse> {
  const program = await awkProgram(call, options);
  const files = options.operands.filter((word) => word !== "" && !/^[A-Za-z_]\w*=/.test(word));
  if ([...files, ...options.all("f")].some(isStandardInput)) return Infinity;
  if (program === undefined) return files.length ? "unsure" : Infinity;
  if (/<\s*"(-|\/dev\/stdin|\/dev\/fd\/0)"/.test(program)) return Infinity;
  const takesRecords = !onlyBegins(program) || GETS_RECORD.test(program);
  if (takesRecords && files.length === 0) return Infinity;
  // A file's name that is made as it runs may stand for standard input.
  return /\bARG[CV]\b|\bgetline\b[^;{}\n]*<\s*[^"\s]/.test(program) ? "unsure" : 0;
}

/** Whether any of the words names a file. If none does, they may be values of options that are not listed here. */
async function anyExists(call: Call, words: string[]): Promise<boolean> {
  for (const word of words)
    if (isStream(word) || (await call.files.stat(resolve(call.cwd, word)).catch(() => undefined)))
      return true;
  return false;
}

export async function inputUse(call: Call, name: string): Promise<InputUse> {
  if (name === "dd") return useByDd(call.args);
  if (name === "envsubst") return Infinity;
  const options = skim(call.args, VALUED[name] ?? "");
  if (name.endsWith("awk")) return useByAwk(call, options);
  if (name === "shuf" && options.has("e", "i")) return 0;
  const files = [...options.operands, ...options.all("files0-from")];
  // Its operands are numbers, so there is no file to look for.
  if (name === "factor" && files.length) return 0;
  if (files.length && !files.some(isStandardInput)) return (await anyExists(call, files)) ? 0 : "unsure";
  return name === "od" ? bytesIn(options.get("j") ?? "0") + bytesIn(options.get("N") ?? "") : Infinity;
}
