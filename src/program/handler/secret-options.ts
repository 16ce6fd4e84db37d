// The values of `secret` options, which no question, retry or message may show.

import type { Env } from "../../core/host.ts";
import { REDACTED, type Secrets } from "../../core/secrets.ts";
import { variableUses } from "../from-env.ts";
import type { ParsedCommand } from "../scan.ts";

/** The author says that it is a secret, so it is hidden even where a value from a variable would pass as a placeholder. */
const MIN_LENGTH = 4;

const secretOptions = ({ path }: ParsedCommand) =>
  path.flatMap(({ options }) => options).filter(({ secret }) => secret);

const valuesIn = (uses: readonly (boolean | string[])[] = []) =>
  uses.flatMap((use) => (Array.isArray(use) ? use.slice(-1) : []));

export function noteSecretOptions(line: ParsedCommand, env: Env, secrets: Secrets): void {
  for (const option of secretOptions(line))
    for (const value of valuesIn(line.uses.get(option) ?? variableUses(option, env)))
      secrets.add(value, MIN_LENGTH);
}

/** The words with a marker for each secret that the line gives, however short. */
export function withoutSecrets(words: readonly string[], line: ParsedCommand): string[] {
  const values = secretOptions(line).flatMap((option) => valuesIn(line.uses.get(option)));
  return words.map((word) => {
    const value = values.find(
      (each) => each && (word === each || (word.startsWith("-") && word.endsWith(each))),
    );
    return value ? word.slice(0, -value.length) + REDACTED : word;
  });
}
