// Finds the secrets in variables and in secret files. One forgiving scan serves every format, since a parser would
// give up on a file with a mistake in it, and `cat` would not.

import { unescape as percentDecode } from "node:querystring";
import { parseJson } from "../formats/json.ts";
import type { Env } from "../host.ts";
import { withoutScheme } from "../http/headers.ts";
import { looksSecret } from "../secrets.ts";
import { isCredentialName, isDistinctive, looksRandom, whereToHide } from "./values.ts";

export interface FoundSecret {
  value: string;
  /** Set on a value that ordinary text may have too. It is hidden only where it follows this name. */
  name?: string;
}

/** Stands for the name of a password in a URL. */
export const URL_PASSWORD = "://";

const MAX_VALUE_LENGTH = 16_384;
const MAX_SETTINGS = 5000;

/** A password may hold any sign, but digits and then a slash are a port. */
const LOGIN = /:\/\/([^\s/:@"']{0,200})(?::(?!\d+\/)([^\s"]{1,500}))?@(?=[\w[])/g;
const GO_LOGIN = /^[\w.-]+:(\S+)@(?:tcp|unix)\(/;

/** `NAME=`, `"name": ` or `name = `. */
const NAMED = /(?<![\w.-])([\w.-]{1,100})["']?[ \t]*(?:=>?|:(?!\/\/))[ \t]*/g;

/** A value in quotes, which may span lines, or else the rest of the line. */
const VALUE = /"((?:[^"\\]|\\.){0,16384})"|'([^']{0,16384})'|`([^`]{0,16384})`|([^\n]{0,2000})/sy;

/** In .netrc, on a command line, in XML and in fish. The groups are the name and the value. */
const OTHER_PAIRS = [
  /(?:^|\s)(password)\s+"?([^\s"=:][^\s"]*)/g,
  /(?:^|\s)--([\w-]{1,50}) +["']?([^\s"'-][^\s"']*)/g,
  /<([\w-]{1,50})>([^<\n]{1,500})<\//g,
  /^\s*set +(?:-\w+ +)+(\w{1,100}) +["']?([^\s"']+)/gm,
];

/** A shell's history and start-up files. */
const SHELL_CODE = /(history|(^|\/)\.(bashrc|zshrc|zshenv|(bash_|z)?profile)|\.fish)$/;

/** The line of a .pgpass file. */
const PGPASS = /^[^:#\n]+:(?:\d+|\*):[^:\n]+:[^:\n]+:(.+)$/gm;

/** A line that is one word: a part of a private key, or a key that has a file to itself. */
const LONE_WORD = /^[ \t]*(?:- )?([\w+/.~-]{8,}={0,2})["']?[ \t]*$/gm;

const PUBLIC_BLOCK = /-----BEGIN [A-Z ]{0,20}(?:CERTIFICATE|PUBLIC KEY)[A-Z ]{0,20}-----[^-]*/g;

/** Its names say little, since most of what it holds is secret. */
const LIST_OF_SECRETS = /(^|[/.])(env|envrc|vars)(\.[^/]*)?$|(secret|credential)[^/]*$/i;

function ofSetting(name: string, value: string, amongSecrets = false): FoundSecret[] {
  const where = value.length <= MAX_VALUE_LENGTH && whereToHide(name, value, amongSecrets);
  if (!where) return [];
  if (where === "assigned") return [{ name, value }];
  // Output is numbered, searched and logged a line at a time.
  const lines = value.split(/\n|\\n/).map((line) => line.trim());
  const parts = lines.length > 1 ? lines.filter(looksRandom) : [withoutScheme(value)];
  return [value, ...parts.filter(isDistinctive)].map((each) => ({ value: each }));
}

function ofPassword(password: string): FoundSecret[] {
  const found = [password, percentDecode(password)].flatMap((each) => ofSetting("password", each));
  return found.map(({ name, value }) => ({ value, name: name && URL_PASSWORD }));
}

/** The passwords in URLs, and the tokens that stand in a user's place. */
function inLogins(text: string): FoundSecret[] {
  const logins = [...text.matchAll(LOGIN)].flatMap(([, user = "", password = ""]) => [
    ...(user.length >= 16 && looksRandom(user) ? [{ value: user }] : []),
    // The last @ may be that of a second URL.
    ...ofPassword(password.replace(/@.*:\/\/.*/, "")),
  ]);
  return [...logins, ...ofPassword(GO_LOGIN.exec(text)?.[1] ?? "")];
}

/** A webhook's address is its own password. */
function inWebhook(name: string, value: string): FoundSecret[] {
  const path = URL.parse(value)?.pathname ?? "";
  const isWebhook = /hook/i.test(name + value);
  const keys = isWebhook ? path.split("/").filter((part) => part.length >= 12 && looksRandom(part)) : [];
  return keys.map((key) => ({ value: key }));
}

/** The secrets among settings that are packed into one value: a query, a connection string, options or JSON. */
function inPacked(value: string): FoundSecret[] {
  const pairs = value.matchAll(/(?<![\w.-])([\w.-]{1,100})(?:=|": ?")([^\s&;"']+)/g);
  return [...pairs].flatMap(([, name = "", packed = ""]) =>
    [packed, percentDecode(packed)].flatMap((each) => ofSetting(name, each)),
  );
}

function inSetting(name: string, value: string, amongSecrets = false): FoundSecret[] {
  return [
    ...ofSetting(name, value, amongSecrets),
    ...inLogins(value),
    ...inWebhook(name, value),
    ...inPacked(value),
  ];
}

export function secretsInVariables(env: Env): FoundSecret[] {
  return Object.entries(env).flatMap(([name, value = ""]) => inSetting(name, value.trim()));
}

/** What the value that starts at `index` may be, as it is written and as a program would read it, and where it ends. */
function valueAt(text: string, index: number): { readings: string[]; end: number } {
  VALUE.lastIndex = index;
  const [whole = "", double, single, backquoted, rest = ""] = VALUE.exec(text) ?? [];
  const end = index + whole.length;
  if (double !== undefined) {
    const read = String(parseJson(`"${double}"`) ?? double.replace(/\\(["\\$`])/g, "$1"));
    return { readings: [...new Set([double, read])], end };
  }
  const quoted = single ?? backquoted;
  if (quoted !== undefined) return { readings: [quoted], end };
  if (/^[[{|>]/.test(rest)) return { readings: [], end: index };
  const bare = rest.replace(/\s[#;].*|^["']/g, "").trim();
  // On a command line, or between braces, a value ends before its line does.
  const [word = ""] = bare.split(/[\s,;]/, 1);
  return { readings: word !== bare && /\d/.test(word) ? [bare, word] : [bare], end };
}

function inAssignments(text: string, amongSecrets: boolean): FoundSecret[] {
  const found: FoundSecret[][] = [];
  let owner = "";
  let scanned = 0;
  for (const { 0: lead, 1: written = "", index } of text.matchAll(NAMED)) {
    // A `value` belongs to the name before it, as in Terraform's outputs and Kubernetes' variables.
    const name = written === "value" ? owner : written;
    const isTelling = looksSecret(name) || isCredentialName(name);
    // What seems to be inside a value may be a setting after all, as when that value's quote is never closed.
    const isInside = index < scanned && text[index - 1] !== "\n";
    if (isInside && !isTelling) continue;
    const { readings, end } = valueAt(text, index + lead.length);
    scanned = end;
    owner = written === "name" ? (readings[0] ?? "") : written;
    if (!amongSecrets && !isTelling) continue;
    found.push(
      readings.flatMap((value) =>
        isInside ? ofSetting(name, value) : inSetting(name, value.trim(), amongSecrets),
      ),
    );
    if (found.length === MAX_SETTINGS) break;
  }
  return found.flat();
}

/** The secrets in the text of a secret file. */
export function secretsInFile(path: string, source: string): FoundSecret[] {
  const text = source.replace(/\r\n?/g, "\n").replace(PUBLIC_BLOCK, "");
  const groups = (pattern: RegExp) => [...text.matchAll(pattern)].map((match) => match.slice(1));
  const found = [
    ...inAssignments(text, LIST_OF_SECRETS.test(path)),
    ...inLogins(text),
    ...OTHER_PAIRS.flatMap(groups).flatMap(([name = "", value = ""]) => ofSetting(name, value)),
    ...groups(PGPASS).flatMap(([password = ""]) => ofSetting("password", password)),
    ...groups(LONE_WORD).flatMap(([value = ""]) =>
      looksRandom(value) && isDistinctive(value) ? { value } : [],
    ),
    // A file that holds one word has no name for it but its own.
    ...(/^[^\s=:]+$/.test(text.trim()) ? ofSetting("password", text.trim()) : []),
  ];
  // In code and prose, a name such as `token:` is followed by anything.
  const isLikely = ({ value }: FoundSecret) => /\d/.test(value) && !/\s|^\$\w+\//.test(value);
  return SHELL_CODE.test(path) ? found.filter(isLikely) : found;
}
