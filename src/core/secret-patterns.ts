// Every pattern by which Belay recognises a secret: for the scrubber, the skill scan, the gate and the importer.

import type { Env } from "./host.ts";
import { whereToHide } from "./redaction/values.ts";
import { REDACTED, Secrets } from "./secrets.ts";

/** One form of secret, and how closely each kind of text must match it. */
interface SecretForm {
  /** In prose and source, where a false alarm garbles the text. */
  text: RegExp;
  /** In a command that sends data, where part of a key is already a leak. Default: `text`. */
  command?: RegExp;
  /** In a setting that is imported, where a false alarm only leaves the setting behind. It adds to `command`. */
  setting?: RegExp;
}

/** Tokens, by the prefixes that their issuers put on them. A test checks these against secretlint's rules. */
const TOKEN_FORMS: SecretForm[] = [
  // OpenAI, Anthropic, and the many that copy them
  { text: /sk-(?=[\w-]*[\dA-Z])[\w-]{16,}/, command: /sk-[\w-]{16,}/, setting: /sk_[\w-]{16,}/ },
  // Stripe
  {
    text: /[sr]k_(?:live|test)_\w{12,}/,
    command: /[sr]k_(?:live|test)_\w{8,}/,
    setting: /[sr]k_live[-_][\w-]{16,}/,
  },
  { text: /whsec_\w{20,}/ },
  // GitHub and GitLab
  { text: /gh[opusr]_\w{20,}/, command: /gh[opusr]_\w{16,}/, setting: /gh[opusr][-_][\w-]{16,}/ },
  { text: /github_pat_\w{20,}/, setting: /github_pat[-_][\w-]{16,}/ },
  { text: /glpat-[\w-]{20,}/, setting: /glpat[-_][\w-]{16,}/ },
  // npm, Hugging Face, PyPI and Docker Hub
  { text: /(?:npm|hf)_[A-Za-z\d]{30,}/, setting: /(?:npm|hf)[-_][\w-]{16,}/ },
  { text: /pypi-[\w-]{20,}/, command: /pypi-AgE[\w-]{17,}/ },
  { text: /dckr_pat_[\w-]{27,}/ },
  // Groq and xAI
  { text: /gsk_\w{20,}/, setting: /gsk[-_][\w-]{16,}/ },
  { text: /xai-[\w-]{20,}/, command: /xai-\w{20,}/ },
  // Slack
  { text: /xox[a-z]-[\w-]{10,}/, setting: /xox[abprs]_[\w-]{16,}/ },
  { text: /xapp-[\w-]{10,}/, command: /xapp-\d-[\w-]{8,}/ },
  // AWS, Google, DigitalOcean, Vercel and Databricks
  { text: /(?:AKIA|ASIA)[A-Z\d]{16}/, command: /AKIA[A-Z\d]{12,16}|ASIA[A-Z\d]{16}/ },
  { text: /(?:AIza|ya29\.)[\w-]{30,}/ },
  { text: /dop_v1_\w{20,}/ },
  { text: /vc[piark]_[A-Za-z\d]{20,}/ },
  { text: /dapi[A-Fa-f\d]{32}(?:-\d)?/ },
  // 1Password and HashiCorp Vault
  { text: /ops_ey[A-Za-z\d+/=]{100,}/ },
  { text: /hv[sbr]\.[\w-]{90,}/ },
  // SendGrid, Shopify, Grafana, Linear, Notion and Figma
  { text: /SG\.[\w-]{16,}\.[\w-]{16,}/ },
  { text: /shp(?:pa|ca|at|ss)_[A-Za-z\d]{32,}/ },
  { text: /glc_[A-Za-z\d+/]{32,}={0,2}|glsa_[A-Za-z\d]{32}_[A-Fa-f\d]{8}/ },
  { text: /lin_api_\w{32,}/ },
  { text: /ntn_\d{11}[A-Za-z\d]{35,}/ },
  { text: /figd_[\w-]{40,}/ },
  // A JSON web token. Starting after each hyphen of a long word would take quadratic time.
  { text: /(?<!-)eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*/, setting: /eyJ[\w-]+\.[\w-]+\.[\w-]+/ },
];

/** Secrets that are known by what precedes them. The group of `text` is that lead, and the group of `setting` the secret. */
const INTRODUCED: Omit<SecretForm, "command">[] = [
  { text: /(:\/\/[^\s/:@]*:)[^\s/]+(?=@)/g, setting: /:\/\/[^\s/:@]*:([^\s/@]+)@/g },
  {
    text: /(hooks\.slack\.com\/services\/|discord\.com\/api\/webhooks\/)[\w/-]+/g,
    setting: /(?:hooks\.slack\.com|discord(?:app)?\.com\/api\/webhooks)\/([\w/-]+)/g,
  },
  { text: /(authorization["']?[ \t]*[:=][ \t]*["']?(?:bearer|basic|token) )[\w.~+/=-]+/gi },
  {
    text: /(\bBearer )(?=[\w.~+/-]*\d)[\w.~+/=-]{12,}/g,
    setting: /\b(?:Bearer|Basic) +(?![A-Z]?[a-z]+\b(?![-.]\w))([\w.~+/=-]{8,})/g,
  },
  { text: /(\bcookie: )[\w-]+=[^\n"']+/gi },
  { text: /([?&](?:key|sig|(?:x-amz-)?signature)=)[^\s&"']{8,}/gi },
  {
    text: /((?:^|\s)(?:-u|--user) ["']?[^\s:]+:)(?!\d+\s)[^\s"'$]+/g,
    setting: /\s(?:-u|--user)[ =]["']?(?!\d+:\d+\b)[^\s:]+:([^\s"'*)]+)/g,
  },
  { text: /((?:--password|--token|--api-key|\bpassword is) )(?=\S*\d)\S+/gi },
];

const anyOf = (patterns: RegExp[]) => `(?:${patterns.map(({ source }) => source).join("|")})`;

const COMMAND_TOKENS = TOKEN_FORMS.map(({ text, command = text }) => command);
const SETTING_TOKENS = [...TOKEN_FORMS.flatMap(({ setting }) => setting ?? []), ...COMMAND_TOKENS];

/** Each token in prose or source. */
export const TOKEN = new RegExp(String.raw`(?<![\w-])${anyOf(TOKEN_FORMS.map(({ text }) => text))}`, "g");

/** A token, or the start of one, in a command line. */
export const TOKEN_IN_COMMAND = new RegExp(String.raw`\b${anyOf(COMMAND_TOKENS)}`);

const SAYS_MADE_UP = /(?=(?:ya29\.|SG\.|hv[sbr]\.)?[\w-]{0,43}?(?:test|dummy|fake|example|placeholder|xxxx))/;

/** Each token in a command line that says of itself that it is made up. A variable's name is never one. */
export const MADE_UP_TOKEN = new RegExp(
  String.raw`\b(?<![{$])${SAYS_MADE_UP.source}${anyOf(COMMAND_TOKENS)}[\w-]*`,
  "gi",
);

/** A shell variable that is named like a secret. */
export const SECRET_VARIABLE = /\$\{?\w{0,60}(TOKEN|SECRET|PASSWORD|API_?KEY|ACCESS_KEY|PRIVATE_KEY)/i;

/** The secrets in a setting's text. Each pattern has the secret as its first group. */
export const SECRETS_IN_SETTING = [
  new RegExp(String.raw`\b(${anyOf(SETTING_TOKENS)}[\w-]*)`, "g"),
  ...INTRODUCED.flatMap(({ setting }) => setting ?? []),
];

/** A long value after a secret's name, as the first group, or after `Bearer`, as the second. */
export const LONG_NAMED_VALUE =
  /(?:password|passwd|secret|token|(?:api|access|private)[_-]?key)["']? ?[:=] ?["']?([\w+/-]{20,200}={0,2})(?![\w(.])|\bBearer ([\w+/-]{24,200})/gi;

const KEY_LABEL = "[A-Z ]*PRIVATE KEY[A-Z ]*-----";
const PRIVATE_KEY = new RegExp(String.raw`-----BEGIN ${KEY_LABEL}[\s\S]*?(?:-----END ${KEY_LABEL}|$)`, "g");

/** The first line of a private key. Its group is the start of what follows on that line. */
export const KEY_HEADER = /-----BEGIN [A-Z ]{0,20}PRIVATE KEY[A-Z ]{0,20}-----(.{0,60})/;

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
  return INTRODUCED.reduce((clean, form) => clean.replace(form.text, `$1${REDACTED}`), plain).replace(
    ASSIGNMENT,
    hideAssignment,
  );
}

/** Whether a field of this name holds a credential, whatever its value looks like. */
export const isSecretField = (name: string): boolean => SECRET_FIELD.test(name);

/**
 * Makes a function that hides secrets in text that outlives its session: those that this process uses, those of the
 * environment, and whatever has the shape of one.
 */
export function secretScrubber({ env, secrets }: { env: Env; secrets: Secrets }): (text: string) => string {
  const variables = new Secrets();
  for (const [name, value = ""] of Object.entries(env))
    if (whereToHide(name, value.trim()) === "anywhere") variables.add(value.trim());
  return (text) => hideShapes(variables.redactText(secrets.redactText(text)));
}
