import type { NamedBlock } from "../action.ts";
import { EXCEPTIONS } from "./exceptions.ts";
import { BLOCK_RULES } from "./rules.ts";
import type { Exception, Facts, Sign } from "./sign.ts";

const fits = (pattern: RegExp | undefined, text: string) => pattern === undefined || pattern.test(text);

function shows(facts: Facts, sign: Sign): boolean {
  const { command, script, earlier } = facts;
  return (
    fits(sign.command, command) &&
    fits(sign.with, command) &&
    fits(sign.text, facts.text) &&
    fits(sign.prefix, facts.prefix) &&
    fits(sign.fedBy, facts.fed) &&
    fits(sign.touches, facts.touches) &&
    fits(sign.writes, facts.writes) &&
    !sign.unless?.test(command) &&
    (!sign.onlyReads || facts.onlyReads) &&
    (!sign.inProject || facts.inProject) &&
    (!sign.after || earlier.some((each) => sign.after?.test(each))) &&
    (!sign.runsFetched || (script !== "" && earlier.some((each) => each.split(/[ /=]/).includes(script))))
  );
}

function lifts({ signs = [], overlooks }: Exception, facts: Facts, ruleSigns: Sign[]): boolean {
  if (signs.some((sign) => shows(facts, sign))) return true;
  // What remains must be innocent too: a placeholder does not excuse a real key beside it.
  const rest = overlooks && { ...facts, command: facts.command.replace(overlooks, "") };
  return rest !== undefined && !ruleSigns.some((sign) => shows(rest, sign));
}

/** For each rule, what its signs ask of the command, joined. Most commands get no further than this test. */
const SIEVES = BLOCK_RULES.map(({ name, desc, signs = [] }) => {
  const sources = signs.flatMap(({ command }) => command?.source ?? []);
  const anyCommand = signs.filter(({ command }) => !command);
  return { name, desc, signs, anyCommand, sieve: new RegExp(`^(?:${sources.join("|") || "(?!)"})`) };
});

/** The built-in block rules that a command meets, and that no built-in exception lifts. */
export function blocksMet(facts: Facts): NamedBlock[] {
  const met = SIEVES.filter(({ name, signs, anyCommand, sieve }) => {
    if (!(sieve.test(facts.command) ? signs : anyCommand).some((sign) => shows(facts, sign))) return false;
    return !EXCEPTIONS.some((exception) => exception.lifts.includes(name) && lifts(exception, facts, signs));
  });
  return met.map(({ name, desc }) => ({ name, desc }));
}
