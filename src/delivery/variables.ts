// An environment's variables, as they are typed and as a `.env` file holds them.

import { parseEnv } from "node:util";
import { UsageError } from "../core/errors.ts";

const NAME = /^[A-Za-z_]\w*$/;

/** Linux refuses to start a program with a variable of twice this size. */
const MAX_VALUE_KIB = 64;

export type Variables = Record<string, string>;

/** No message quotes a word, since a mistyped one may be a secret. `place` says which it is. */
function checked(name: string, value: string, place: string): [string, string] {
  if (!NAME.test(name) || name === "__proto__")
    throw new UsageError(
      `${place} is not NAME=VALUE. A name has letters, digits and _, and starts with no digit.`,
    );
  if (/^BELAY_/i.test(name)) throw new UsageError(`${name}: names that start with BELAY_ are Belay's own.`);
  if (Buffer.byteLength(value) > MAX_VALUE_KIB * 1024)
    throw new UsageError(`The value of ${name} is over the limit of ${MAX_VALUE_KIB} KiB.`);
  return [name, value];
}

export function parseAssignments(words: readonly string[]): Variables {
  return Object.fromEntries(
    words.map((word, index) => {
      const equals = word.indexOf("=");
      return checked(word.slice(0, Math.max(equals, 0)), word.slice(equals + 1), `Argument ${index + 1}`);
    }),
  );
}

export function parseDotenv(text: string, file: string): Variables {
  const entries = Object.entries(parseEnv(text.replace(/\r\n?/g, "\n")) as Variables);
  return Object.fromEntries(entries.map(([name, value]) => checked(name, value, `A line in ${file}`)));
}

/** Single quotes mean the same to shells and to every reader of `.env` files, so they are used where they can be. */
function quoted(value: string): string {
  if (/^[\w@%+:,./-]*$/.test(value)) return value;
  return value.includes("'") ? `"${value.replace(/[\\"$`]/g, "\\$&")}"` : `'${value}'`;
}

export function toDotenv(variables: Variables): string {
  const names = Object.keys(variables).sort();
  return names.map((name) => `${name}=${quoted(variables[name] ?? "")}\n`).join("");
}
