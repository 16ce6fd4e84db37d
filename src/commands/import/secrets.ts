import { namesCredential } from "../../connectors/mcp/credentials.ts";
import { isObject } from "../../core/formats/json.ts";
import { SECRETS_IN_SETTING } from "../../core/secret-patterns.ts";

/** `NAME=VALUE`, `NAME: VALUE`, `"NAME":"VALUE"` and `--name VALUE`. It looks ahead, since a value may hold more of them. */
const NAMED_VALUE =
  /(?<![\w-])(?=(?:([\w-]+)(?:=|["']?: +|\\?":\\?)|(--[\w-]+) +)["']?(?:(?:Bearer|Basic|Token) +)?([^\s"'&)\\]+))/g;

/** Secrets that are known by the program that takes them, or by their place in a service's address. */
const PLACED = [
  /\b(?:mysql|mariadb)\w* (?:[^|;&\n]* )?-p["']?([^\s"':*)]+)/g,
  /\b(?:sshpass|mongo\w*|(?:docker|podman|az) login) (?:[^|;&\n]*? )??-p ?["']?([^\s"':*)]+)/g,
  /\bredis-cli (?:[^|;&\n]* )?-a ["']?([^\s"':*)]+)/g,
  /\w_PWD(?:=|: )["']?([^\s"'/][^\s"']*)/g,
  /api\.telegram\.org\/bot([\w:-]+)/g,
  /:\/\/(\w+)@[\w.-]*sentry\b/g,
];

/** Whether a value is written out, and is not a reference to a variable, a wildcard or another flag. */
const isLiteral = (value: string) => /\w/.test(value) && !/^(\$|--|\{\{)/.test(value);

function secretsInText(text: string): string[] {
  const named = [...text.matchAll(NAMED_VALUE)].flatMap(([, name, flag, value = ""]) =>
    namesCredential(name ?? flag ?? "") ? value : [],
  );
  const formed = [...SECRETS_IN_SETTING, ...PLACED].flatMap((form) =>
    [...text.matchAll(form)].map(([, secret = ""]) => secret),
  );
  return [...named, ...formed].filter(isLiteral);
}

/** What looks like a credential anywhere in a setting, by its name or by its form. */
export function secretsIn(value: unknown): string[] {
  if (typeof value === "string") return secretsInText(value);
  // In a list of arguments, a flag and its value are neighbours.
  if (Array.isArray(value))
    return [...value.flatMap(secretsIn), ...secretsInText(value.filter((item) => !isObject(item)).join(" "))];
  if (!isObject(value)) return [];
  return Object.entries(value).flatMap(([name, field]) =>
    typeof field === "object" ? secretsIn(field) : secretsInText(`${name}: ${field}`),
  );
}

/** Whether a text holds a UUID, or a long run of both letters and digits, as a key of no known form does. */
export function looksRandom(text: string): boolean {
  const runs = text.match(/[a-z\d]{20,}|[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}/gi) ?? [];
  return runs.some((run) => /\d.*\d/.test(run) && /[a-z]/i.test(run));
}
