import type { Env } from "./host.ts";
import { looksSecret, REDACTED, Secrets } from "./secrets.ts";

const PRIVATE_KEY =
  /-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----[\s\S]*?(?:-----END [A-Z ]*PRIVATE KEY[A-Z ]*-----|$)/g;

/** The prefixes that issuers put on their tokens so that they can be recognised. */
const TOKEN_SHAPES = [
  /sk-(?=[\w-]*[\dA-Z])[\w-]{16,}/,
  /[sr]k_(?:live|test)_\w{12,}/,
  /(?:gh[opusr]|github_pat|whsec|gsk|dop_v1)_\w{20,}/,
  /(?:npm|hf)_[A-Za-z\d]{30,}/,
  /(?:glpat|pypi|xai)-[\w-]{20,}/,
  /(?:xox[a-z]|xapp)-[\w-]{10,}/,
  /(?:AKIA|ASIA)[A-Z\d]{16}/,
  /(?:AIza|ya29\.)[\w-]{30,}/,
  /SG\.[\w-]{16,}\.[\w-]{16,}/,
  /eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*/,
];
export const TOKEN = new RegExp(`(?<![\\w-])(?:${TOKEN_SHAPES.map(({ source }) => source).join("|")})`, "g");

/** In each of these, the first group is kept and the rest is the secret. */
const INTRODUCED = [
  /(:\/\/[^\s/:@]*:)[^\s/]+(?=@)/g,
  /(hooks\.slack\.com\/services\/|discord\.com\/api\/webhooks\/)[\w/-]+/g,
  /(authorization["']?[ \t]*[:=][ \t]*["']?(?:bearer|basic|token) )[\w.~+/=-]+/gi,
  /(\bBearer )(?=[\w.~+/-]*\d)[\w.~+/=-]{12,}/g,
  /(\bcookie: )[\w-]+=[^\n"']+/gi,
  /([?&](?:key|sig|(?:x-amz-)?signature)=)[^\s&"']{8,}/gi,
  /((?:^|\s)(?:-u|--user) ["']?[^\s:]+:)(?!\d+\s)[^\s"'$]+/g,
  /((?:--password|--token|--api-key|\bpassword is) )(?=\S*\d)\S+/gi,
];

const NAME =
  "(?:pass(?:word|wd|phrase)|[_-](?:pass|pwd)|secret|token|credentials?|(?:api|access|private|secret|signing|encryption|account|master)[_-]?key)(?:[_-]?base)?";
const SECRET_FIELD = new RegExp(`${NAME}$`, "i");

/**
 * A name, a sign, and a value: in quotes, which are escaped where the text is itself JSON, or bare, with what
 * comes next on its line.
 */
const ASSIGNMENT = new RegExp(
  String.raw`(${NAME}\\?["']?)([ \t]*(?::=|=>|[:=])[ \t]*)(?:(\\?["'])([^\n]*?)\3|([^\s"'\`,;&=(){}<>[\]]+)(?=([ \t]*[^\s#])?))`,
  "gi",
);

/** What code assigns in a secret's place: a variable, a field, a type or a constant. */
const REFERENCE =
  /^(\$.*|[A-Za-z_]+(\??\.[A-Za-z_]\w*)+!?|string|str|number|null|nil|None|undefined|true|false|\d{1,3})$/;

function hideAssignment(whole: string, ...groups: (string | undefined)[]): string {
  const [name, sign, quote = "", quoted = "", bare = "", next] = groups;
  const hidden = `${name}${sign}${quote}${REDACTED}${quote}`;
  if (quote) return /^(|\$\{\w+\}|\$[A-Z_]+)$/.test(quoted) ? whole : hidden;
  const isCode = REFERENCE.test(bare) || /^[(<[]/.test(next ?? "");
  // A plain word in mid-line is prose or a variable, as in "the token: see the vault" and "a.token = token;".
  const isWord = sign !== "=" && next !== undefined && /^\p{L}+\.?$/u.test(bare);
  return isCode || isWord ? whole : hidden;
}

function hideShapes(text: string): string {
  const plain = text.replace(PRIVATE_KEY, REDACTED).replace(TOKEN, REDACTED);
  return INTRODUCED.reduce((clean, pattern) => clean.replace(pattern, `$1${REDACTED}`), plain).replace(
    ASSIGNMENT,
    hideAssignment,
  );
}

/** Whether a field of this name holds a credential, whatever its value looks like. */
export const isSecretField = (name: string): boolean => SECRET_FIELD.test(name);

/**
 * For text that outlives its session. Beyond the secrets that this process uses, it hides those of the
 * environment, and whatever has the shape of one.
 */
export function secretScrubber({ env, secrets }: { env: Env; secrets: Secrets }): (text: string) => string {
  const variables = new Secrets();
  // A path, as in SSH_AUTH_SOCK, says where a secret is, not what.
  for (const [name, value] of Object.entries(env))
    if (looksSecret(name) && !value?.startsWith("/")) variables.add(value?.trim());
  return (text) => hideShapes(variables.redactText(secrets.redactText(text)));
}
