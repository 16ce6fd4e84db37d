import { UsageError } from "../core/errors.ts";
import { own } from "../core/formats/json.ts";
import type { Env } from "../core/host.ts";
import { looksSecret, type Secrets } from "../core/secrets.ts";
import {
  isNegatable,
  MAX_COUNT,
  type Option,
  spellingOf,
  spellingsOf,
  takesValue,
  wordsOf,
} from "./option.ts";
import type { Program } from "./program.ts";
import { type ParsedCommand, scan, type Use, withFlags } from "./scan.ts";

const TRUE_WORDS = ["1", "true", "yes", "y", "on"];
const FALSE_WORDS = ["0", "false", "no", "n", "off"];

/** What a variable's value says of a boolean. Undefined if it is not one of the usual words. */
export function truthOf(text: string): boolean | undefined {
  const word = text.trim().toLowerCase();
  return TRUE_WORDS.includes(word) || (FALSE_WORDS.includes(word) ? false : undefined);
}

const URL_WITH_LOGIN = /:\/\/[^/\s]*@/;

function timesGiven(option: Option, variable: string): number {
  const word = variable.trim();
  const truth = truthOf(word);
  if (truth !== undefined) return Number(truth);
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
  if (takesValue(option)) return [[variable]];
  const times = timesGiven(option, variable);
  return times === 0 && isNegatable(option) ? [false] : Array<Use>(times).fill(true);
}

/** Whether these uses leave an option on. */
export const isOn = (uses: readonly Use[] = []): boolean => Boolean(uses.at(-1));

/** The groups of options from which a line may give only one. */
export function exclusiveGroups({ path }: Pick<ParsedCommand, "path">): Option[][] {
  const options = path.flatMap((node) => node.options);
  return path
    .flatMap(({ exclusive = [] }) => exclusive)
    .map((group) => options.filter((option) => spellingsOf(option).some((each) => group.includes(each))));
}

/** An option's uses: the line's, or else its variable's. A variable gives way to a typed option that excludes its own. */
export function suppliedUses(option: Option, line: ParsedCommand, env: Env): readonly Use[] {
  const typed = line.uses.get(option);
  if (typed || !option.env) return typed ?? [];
  const rivals = exclusiveGroups(line).flatMap((group) => (group.includes(option) ? group : []));
  return rivals.some((rival) => isOn(line.uses.get(rival))) ? [] : variableUses(option, env);
}

/** The line with what its variables supplied written out, secrets apart, so that a person sees what will run. */
export function spelledOut(
  program: Program,
  line: ParsedCommand,
  where: { env: Env; secrets: Secrets },
): ParsedCommand {
  const isSecret = (option: Option, value: string) =>
    option.secret ||
    [option.env ?? "", spellingOf(option)].some(looksSecret) ||
    URL_WITH_LOGIN.test(value) ||
    where.secrets.redactText(value) !== value;
  const written = (option: Option) =>
    suppliedUses(option, line, where.env).flatMap((use) => {
      if (typeof use === "boolean") return wordsOf(option, use);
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
