import { escapeByte } from "../bytes.ts";
import { type Call, type Command, CommandError } from "../call.ts";
import { describeOptions, type OptionSpec, type Options, parseOptions } from "../options.ts";

interface Definition {
  options: OptionSpec;
  /** As `--help` shows them. */
  operands: string;
  failureStatus?: number;
  /** The first operand ends the options. */
  isOrdered?: boolean;
}

/** A command with options in the usual form. */
export function defineCommand(
  { options, operands, failureStatus, isOrdered }: Definition,
  run: (call: Call, options: Options) => ReturnType<Command["run"]>,
): Command {
  return {
    failureStatus,
    get usage() {
      return `[OPTION]... ${operands}\nOptions: ${describeOptions(options) || "none"}`;
    },
    run: (call) => run(call, parseOptions(call.args, options, isOrdered)),
  };
}

/** The operands, or else standard input. */
export const inputNames = ({ operands }: Options): string[] => (operands.length ? operands : ["-"]);

export function requireOperands({ operands }: Options, least = 1): string[] {
  if (operands.length < least) throw new CommandError("missing operand");
  return operands;
}

export function unsupported(directive: string): never {
  throw new CommandError(`unsupported directive '${directive}'`);
}

/** A name within a folder, both as the user would write them. */
export const below = (folder: string, name: string): string =>
  (folder.endsWith("/") ? folder : `${folder}/`) + name;

/** A name without the slashes at its end. The root keeps its own. */
export const withoutSlash = (name: string): string => name.replace(/(.)\/+$/, "$1");

const LETTER_ESCAPES: Record<string, string> = {
  a: "\x07",
  b: "\b",
  f: "\f",
  n: "\n",
  r: "\r",
  t: "\t",
  v: "\v",
};

/** A backslash and what belongs to it, in the way of C. */
export const ESCAPE = /\\(?:[0-7]{1,3}|.)/gsu;

export function unescapeOne(token: string): string {
  const rest = token.slice(1);
  return /^[0-7]/.test(rest) ? escapeByte(Number.parseInt(rest, 8) & 0xff) : (LETTER_ESCAPES[rest] ?? rest);
}

export const unescapeAll = (text: string): string => text.replace(ESCAPE, unescapeOne);
