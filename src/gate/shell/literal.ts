import { parse } from "unbash";
import { simpleCommands } from "./syntax.ts";
import { KNOWN_FOLDER, type ShellWord, textsOf } from "./words.ts";

const isLiteral = ({ text, known, glob }: ShellWord) =>
  known && !glob && !text.startsWith("~") && !KNOWN_FOLDER.test(text);

/**
 * The words of a line that is one command and nothing else: no pipe, chain, background job, redirection, assignment,
 * substitution, variable or wildcard. Undefined for any other line.
 */
export function literalWords(line: string): string[] | undefined {
  const [only, ...others] = simpleCommands(line);
  if (!only || others.length || only.opaque || !only.words.every(isLiteral)) return undefined;
  // That view leaves out whatever changes nothing, such as `2>&1`, `&` and brackets.
  const [statement, ...later] = parse(line).commands;
  const command = statement?.command;
  if (later.length || statement?.background || command?.type !== "Command") return undefined;
  return command.prefix.length || command.redirects.length ? undefined : textsOf(only.words);
}
