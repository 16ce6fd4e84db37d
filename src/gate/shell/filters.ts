import type { CommandEffect } from "../action.ts";
import type { ShellWord } from "./words.ts";

/** Longer programs are not looked into, since the patterns below would be slow on them. */
const MAX_PROGRAM_LENGTH = 2000;

const isPlain = (word: ShellWord) => word.known && !word.glob && word.text.length <= MAX_PROGRAM_LENGTH;

/** A regular expression up to `end`, which does not count after a backslash or inside brackets. */
const sedPattern = (end: string) =>
  String.raw`(?:\\.|\[\^?\]?(?![\^\]])(?:\[:\w+:\]|[^[\]\n])*\]|\[\^?\]\]|(?!${end})[^\\[\n])*${end}`;
const sedText = (end: string) => String.raw`(?:\\.|(?!${end})[^\\\n])*${end}`;

const SED_ADDRESS = String.raw`(?:\d+(?:~\d+)?|\$|/${sedPattern("/")}I?)`;
const SED_RANGE = String.raw`(?:${SED_ADDRESS}(?:\s*,\s*(?:${SED_ADDRESS}|[+~]\d+))?)?`;
const SED_SUBSTITUTE = String.raw`s(?<end>[/|#,:@!%_~])${sedPattern("\\k<end>")}${sedText("\\k<end>")}[gipIMm\d]*`;
const SED_TRANSLATE = `y/${sedText("/")}${sedText("/")}`;

/** One command that selects, prints or substitutes. Those that read a file, write one or run code are left out. */
const SED_COMMAND = new RegExp(
  String.raw`^${SED_RANGE} *(?:! *)?(?:\{|(?:[pPdDnNgGhHxlz=}]|[qQ]\d*|${SED_SUBSTITUTE}|${SED_TRANSLATE}) *(?=[;}\n]|$))`,
);

function onlyFilters(script: string): boolean {
  let rest = script;
  for (;;) {
    rest = rest.replace(/^[\s;]+/, "");
    const command = SED_COMMAND.exec(rest)?.[0];
    if (!command) return rest === "";
    rest = rest.slice(command.length);
  }
}

export function sedEffect(args: ShellWord[]): CommandEffect {
  if (args.some(({ text }) => /^-([a-zA-Z]*[iI]|-i)/.test(text))) return "write";
  const options = args.filter(({ text }) => /^-./.test(text));
  const takesScript = (word?: ShellWord) => /^-([nErsuz]*e|-expression)$/.test(word?.text ?? "");
  const isSwitch = ({ text }: ShellWord) => /^-([nErsuz]+|-quiet|-silent|-regexp-extended)$/.test(text);
  if (!options.every((word) => takesScript(word) || isSwitch(word))) return "unknown";
  // BSD's sed takes the first operand as a script even when an -e follows it.
  const first = args.find((word) => !options.includes(word));
  const scripts = args.filter((word, index) => word === first || takesScript(args[index - 1]));
  return scripts.every((word) => isPlain(word) && onlyFilters(word.text)) ? "read" : "unknown";
}

/** A print statement, up to the first character that could end it, redirect it or start something else. */
const AWK_PRINT = /^(?:"(?:\\.|[^"\\\n])*"|[^"/#>|;}])*/;

function redirectsOutput(program: string): boolean {
  return [...program.matchAll(/print/g)].some(({ index }) => {
    const rest = program.slice(index).replace(AWK_PRINT, "");
    // After a slash there is no telling a string from a regular expression, so any arrow or bar counts.
    return !/^[;}]/.test(rest) && /[>|]/.test(rest);
  });
}

export function awkEffect(args: ShellWord[]): CommandEffect {
  const rest = [...args];
  while (/^-[Fv]/.test(rest[0]?.text ?? "")) rest.splice(0, rest[0]?.text.length === 2 ? 2 : 1);
  const [program] = rest;
  if (!program || !isPlain(program) || rest.some(({ text }) => /^(-.|\/inet)/.test(text))) return "unknown";
  const reachesOut = /system|getline|ARGV|@\s*[a-z_]|\\\r?\n/i.test(program.text);
  return reachesOut || redirectsOutput(program.text) ? "unknown" : "read";
}
