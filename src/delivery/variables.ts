// An environment's variables, as they are typed and as a `.env` file holds them.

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
  if (value.includes("\0"))
    throw new UsageError(
      `The value of ${name} has a NUL byte, which no variable can hold. Encode it as base64.`,
    );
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

/** A blank line, a comment or an assignment. A quoted value may span lines. */
const LINE =
  /[^\S\n]*(?:(?:export[ \t]+)?([^\s=#]+)[^\S\n]*=(?:[^\S\n]*(?:'([^']*)'|"((?:[^"\\]|\\.)*)")[^\S\n]*(?:#[^\n]*)?|(?![^\S\n]*["'])([^\n]*))|#[^\n]*)?(?:\n|$)/sy;

const withoutEscapes = (text: string) =>
  text.replace(/\\([n\\"$`])/g, (_, letter) => (letter === "n" ? "\n" : letter));

/** Node's own `parseEnv` drops or joins the lines that it cannot read, which would lose a secret without a word. */
export function parseDotenv(source: string, file: string): Variables {
  const text = source.replace(/\r\n?/g, "\n");
  const entries: [string, string][] = [];
  for (let position = 0, number = 1; position < text.length; ) {
    LINE.lastIndex = position;
    const [line, name, single, double, bare = ""] = LINE.exec(text) ?? [];
    const place = `Line ${number} of ${file}`;
    if (line === undefined) throw new UsageError(`${place} is not NAME=VALUE, or its quotes do not match.`);
    const value =
      single ?? (double === undefined ? bare.replace(/\s#.*/, "").trim() : withoutEscapes(double));
    if (name !== undefined) entries.push(checked(name, value, place));
    position += line.length;
    number += line.split("\n").length - 1;
  }
  return Object.fromEntries(entries);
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
