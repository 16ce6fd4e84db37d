import { UsageError } from "../core/errors.ts";
import { own } from "../core/formats/json.ts";
import type { Env } from "../core/host.ts";
import { looksSecret, type Secrets } from "../core/secrets.ts";
import { MAX_COUNT, type Option, spellingOf, spellingsOf, takesValue, wordsOf } from "./option.ts";
import type { Program } from "./program.ts";
import { type ParsedCommand, scan, type Use, withFlags } from "./scan.ts";

const TRUE_WORDS = ["1", "true", "yes", "y", "on"];
const FALSE_WORDS = ["0", "false", "no", "n", "off"];
const URL_WITH_LOGIN = /:\/\/[^/\s]*@/;

function timesGiven(option: Option, variable: string): number {
  const word = variable.trim().toLowerCase();
  if (TRUE_WORDS.includes(word)) return 1;
  if (FALSE_WORDS.includes(word)) return 0;
  if (option.count && /^\d+$/.test(word) && Number(word) <= MAX_COUNT) return Number(word);
  const allowed = option.count
    ? `a number from 0 to ${MAX_COUNT}`
    : `one of ${[...TRUE_WORDS, ...FALSE_WORDS].join(", ")}`;
  throw new UsageError(`${option.env} sets ${spellingOf(option)}, so it must be ${allowed}.`);
}

/** The uses that an option's `env` variable stands for. */
export function variableUses(option: Option, env: Env): readonly Use[] {
  const variable = option.env && own(env, option.env);
  if (!variable) return [];
  return takesValue(option) ? [[variable]] : Array<Use>(timesGiven(option, variable)).fill(true);
}

/** The line with what its variables supplied written out, secrets apart, so that a person sees what will run. */
export function spelledOut(
  program: Program,
  line: ParsedCommand,
  where: { env: Env; secrets: Secrets },
): ParsedCommand {
  const isSecret = (option: Option, value: string) =>
    [option.env ?? "", spellingOf(option)].some(looksSecret) ||
    URL_WITH_LOGIN.test(value) ||
    where.secrets.redactText(value) !== value;
  const written = (option: Option) =>
    variableUses(option, where.env).flatMap((use) => {
      if (use === true) return wordsOf(option, true);
      const [value = ""] = use;
      return isSecret(option, value) ? [] : wordsOf(option, value);
    });
  // A variable gives one word, which is no way to write a pair.
  const untyped = line.path
    .flatMap((node) => node.options)
    .filter((option) => option.env && !option.pair && !line.uses.has(option));
  if (untyped.length === 0) return line;
  const isBase = (option: Option) => spellingsOf(option).includes(line.path.at(-1)?.operandBase ?? "");
  const flags = untyped.filter((option) => !isBase(option)).flatMap(written);
  const argv = withFlags(line, flags, untyped.filter(isBase).flatMap(written));
  return { ...scan(program, argv), globals: line.globals };
}
