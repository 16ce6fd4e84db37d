import { UsageError } from "../core/errors.ts";
import { shellLine } from "../core/text.ts";

/** A stretch of a skill's instructions: text, or a shell line whose output goes in its place. */
export type BodyPart = string | { command: string };

export interface Filling {
  /** What followed the skill's name. */
  args: string;
  /** Present if `$0`, `$1` and so on are arguments. Each name stands for the argument in its place. */
  argumentNames?: string[];
  /** What `${NAME}` stands for. */
  variables: Record<string, string | undefined>;
}

/** A span in double backticks only shows the syntax. */
const INLINE_COMMAND = /^```![ \t]*\n([\s\S]*?)\n```[ \t]*$|(?<!`)``[^`\n][^\n]*?``|(?<=^|\s)!`([^`]+)`/gm;

const PLACEHOLDER = /(\\?)\$(?:ARGUMENTS\[(\d+)\]|\{(\w+)\}|(\w+))/g;

const wordsOf = (args: string) =>
  [...args.matchAll(/(\w+=)?(?:"([^"]*)"|'([^']*)'(?!\S))|\S+/g)].map(
    ([word, name = "", double, single]) => name + (double ?? single ?? word),
  );

/** Takes the body apart before anything is filled in, so that no argument can become a command. */
function partsOf(body: string): BodyPart[] {
  const parts: BodyPart[] = [];
  let end = 0;
  for (const { 0: whole, 1: block, 2: inline, index } of body.matchAll(INLINE_COMMAND)) {
    const command = (block ?? inline)?.trim();
    if (!command) continue;
    parts.push(body.slice(end, index), { command });
    end = index + whole.length;
  }
  return [...parts, body.slice(end)];
}

export const commandsIn = (body: string): string[] =>
  partsOf(body).flatMap((part) => (typeof part === "string" ? [] : part.command));

/** The quote that is open at the end of a shell line's start, if one is. */
function openQuote(start: string): string | undefined {
  const open: string[] = [];
  for (let index = 0; index < start.length; index++) {
    const [character, innermost] = [start.charAt(index), open.at(-1)];
    if (character === innermost) open.pop();
    else if (innermost === "'") continue;
    else if (character === "\\") index++;
    else if (character === "(" && (innermost !== '"' || start[index - 1] === "$")) open.push(")");
    else if (innermost !== '"' && `"'`.includes(character)) open.push(character);
  }
  return open.at(-1) === ")" ? undefined : open.at(-1);
}

/** A value as shell text that means only itself, after `start`. Outside quotes it is these `words`. */
function quoted(value: string, words: string[], start: string): string {
  if (/<<|`/.test(start) && /[^\w ./:@=,+-]/.test(value))
    throw new UsageError(`'${value}' cannot be put safely into this skill's command. Use plain words.`);
  const quote = openQuote(start);
  if (quote === '"') return value.replace(/[\\"$`]/g, "\\$&");
  return quote ? value.replaceAll("'", "'\\''") : shellLine(words);
}

/** Fills a body's placeholders, once and literally. If an argument has no place, they all come at its end. */
export function fill(body: string, { args, argumentNames, variables }: Filling): BodyPart[] {
  const words = wordsOf(args);
  const unused = new Set(words.keys());
  function wordAt(place: number): string | undefined {
    unused.delete(place);
    return words[place];
  }
  /** An argument is given in its place or, as in Codex, as `NAME=VALUE`. */
  function named(name: string, names: string[]): string | undefined {
    const placeOf = (each: string) => words.findIndex((word) => word.startsWith(`${each}=`));
    if (names.every((each) => placeOf(each) < 0)) return wordAt(names.indexOf(name));
    return wordAt(placeOf(name))?.slice(name.length + 1);
  }
  function lookUp(name: string, isBraced: boolean): string | undefined {
    if (name === "ARGUMENTS") {
      unused.clear();
      return args;
    }
    // A name in capitals that gets no value may be a shell's variable, so it stays.
    if (argumentNames?.includes(name))
      return named(name, argumentNames) ?? (/^[A-Z]/.test(name) ? undefined : "");
    if (argumentNames && !isBraced && /^\d+$/.test(name)) return wordAt(Number(name));
    return (isBraced || name === "SKILL_DATA") && Object.hasOwn(variables, name)
      ? variables[name]
      : undefined;
  }
  const filled = (text: string, isCommand: boolean) =>
    text.replace(PLACEHOLDER, (whole, backslash, place, braced, bare, index: number) => {
      const name: string = braced ?? bare ?? "ARGUMENTS";
      const isArgument = name === "ARGUMENTS" || /^\d+$/.test(name) || argumentNames?.includes(name);
      if (backslash && argumentNames && isArgument) return whole.slice(1);
      const value = place === undefined ? lookUp(name, braced !== undefined) : (wordAt(Number(place)) ?? "");
      if (value === undefined || (backslash && isCommand)) return whole;
      if (!isCommand) return backslash + value;
      return quoted(
        value,
        name === "ARGUMENTS" && place === undefined ? words : [value],
        text.slice(0, index),
      );
    });
  const parts = partsOf(body).map((part) =>
    typeof part === "string" ? filled(part, false) : { command: filled(part.command, true) },
  );
  return unused.size ? [...parts, `\n\nArguments: ${args}`] : parts;
}
