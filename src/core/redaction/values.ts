// Tells a value that is worth hiding from one that ordinary text has too, where hiding it would garble that text.

import { looksSecret } from "../secrets.ts";
import { constantCase } from "../text.ts";

const MIN_LENGTH = 8;
const MIN_PHRASE_LENGTH = 12;
const MIN_SHORT_LENGTH = 4;

/** What samples and development setups use for a secret, and the values that settings commonly have. */
const COMMON_WORD =
  /^(a|access|admin|api|app|auth|bar|basic|bearer|change|changeit|changeme|client|database|db|default|demo|dev|development|disabled|dummy|empty|enabled|example|fake|false|foo|guest|id|jwt|key|local|localhost|mariadb|me|minio|minioadmin|mongo|mongodb|my|mysql|no|none|not|null|ollama|off|on|optional|pass|passwd|password|postgres|postgresql|private|prod|production|pwd|rabbitmq|redacted|redis|refresh|required|root|sample|secret|session|set|some|staging|string|test|testing|token|true|undefined|unset|user|username|value|yes)$/i;

/** It stands where a secret belongs: a reference, a template's slot, or a request to fill it in. */
const PLACEHOLDER =
  /^(\$[A-Z_]+|\$[a-z_]+|\$\(.*|%\w+%|%\(\w+\)s|<.*>|\[.*\]|\{.*\}|(.)\2*)$|\$\{|\{\{|<REDACTED>|[x*]{5}|\.{3}$|(^|[-_ ])(your|placeholder|(change|replace)[-_ ]?(me|this))|[-_ ]here$|^(process\.env|os\.environ|var|local)\.|^(0?123456789|abcdefghij)[\da-f]{0,6}$/i;

const PATH = /^(~|\.{0,2})\/|^[A-Z]:\\|^[\w./-]+\.(json|pem|key|crt|p12|pfx|txt|ya?ml|toml|env|sock|db)$/i;
const ADDRESS = /^([a-z][\w+.-]*:){1,2}\/\/|^[\w.+-]+@[\w-]+(\.[\w-]+)*\.[a-z]{2,}$/i;
const HOST = /^[a-z\d.-]+(\.(com|net|org|io|dev|app|cloud|internal|local)(:\d+)?|:\d{2,5})(\/\S*)?$/;

/** Such a name holds a credential, whichever account or environment it goes on to name. */
const CREDENTIAL_NAME =
  /(PASSWORD|PASSWD|PASSPHRASE|SECRET|TOKEN|CREDENTIALS?|AUTHORIZATION|APIKEY|(^|_)(PASS|PWD|PW)|(API|ACCESS|PRIVATE|SECRET|SIGNING|ENCRYPTION|MASTER|LICENSE|ACCOUNT|APP)_KEY)(_(BASE|BASE64|B64|\d+|OLD|NEW|PROD|PRODUCTION|LIVE|STAGING|DEV|TEST))?$/;

/** Such a name may hold one, or a plain word. The more so if it goes on, as `PASSWORD_RESET_TEMPLATE` does. */
const KEY_NAME = /(^|_)(KEYS?|AUTH|PAT|SALT)$/;
const ABOUT_KEY = /(^|_)(KEYS?|AUTH|PAT|SALT|SECRETS?|PASSWORDS?|TOKEN)(_|$)/;

/** Such a name says where a secret is or how it is used, or holds what anyone may know. */
const PUBLIC_NAME =
  /(^|_)(FILE|PATH|DIR|SOCK|URL|URI|HOST|HOSTNAME|DOMAIN|ENDPOINT|MODE|TYPE|METHOD|NAME|USER|USERNAME|ID|ARN|REGION|BUCKET|MODEL|IMAGE|TAG|VERSION|SHA|COMMIT|BRANCH|HEADER|PREFIX|ISSUER|AUDIENCE|PROVIDER|ALGORITHM|SCOPES?|ENV|VAR|VARIABLE|ADDRESS|UUID|HASH|DIGEST)$|(^|_)PUBLIC_|(PUBLISHABLE|PROJECT|SORT|CACHE|PARTITION|PRIMARY|FOREIGN|ROUTING|CONFIG|STORAGE|IDEMPOTENCY)_KEY/;

/** Whether letters and digits change case and kind more often than they do in words, names and versions. */
function isIrregular(run: string): boolean {
  // Such as i18n and a11y.
  if (run.length < 4 || /^[a-z]\d+[a-z]$/i.test(run)) return false;
  const pieces = run.match(/[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+/g)?.length ?? 0;
  const switches = run.match(/\d(?=[a-z])|[a-z](?=\d)/gi)?.length ?? 0;
  return switches >= 4 || (pieces >= 3 && run.length / pieces < 2.7);
}

/** Whether some of a value looks as if a machine had drawn it at random. */
export const looksRandom = (value: string): boolean => (value.match(/[A-Za-z\d]+/g) ?? []).some(isIrregular);

/** A key in base64 may begin with a slash. */
const isPath = (value: string) =>
  PATH.test(value) &&
  !(/^[A-Za-z\d+/=]{20,}$/.test(value) && /[A-Z].*[A-Z]/.test(value) && looksRandom(value));

/** Whether a value is no secret under any name. An address may hold one, which is then found by itself. */
export const isOrdinary = (value: string): boolean =>
  [COMMON_WORD, PLACEHOLDER, ADDRESS, HOST].some((pattern) => pattern.test(value)) || isPath(value);

/** Whether source or prose might have the same text by chance, as with `sunshine`, `admin123` or `test-secret`. */
function mayOccurByChance(value: string): boolean {
  if (value.length < MIN_LENGTH) return true;
  if (/^([\p{L}_ -]+|\d+)$/u.test(value) && !looksRandom(value) && value.length < MIN_PHRASE_LENGTH)
    return true;
  const words = value.replace(/[-_]?(1|123\d*)$/, "").split(/[-_. ]/);
  return words.every((word) => COMMON_WORD.test(word));
}

/** Whether a value can be hidden wherever it stands. */
export const isDistinctive = (value: string): boolean => !isOrdinary(value) && !mayOccurByChance(value);

export const isCredentialName = (name: string): boolean => CREDENTIAL_NAME.test(constantCase(name));

/**
 * Where to hide a setting's value, if at all: wherever it stands, or only where it is assigned to its own name.
 * `amongSecrets` says that its file is there to hold secrets.
 */
export function whereToHide(
  name: string,
  value: string,
  amongSecrets = false,
): "anywhere" | "assigned" | undefined {
  if (value.length < MIN_SHORT_LENGTH || isOrdinary(value)) return undefined;
  const words = constantCase(name);
  if (CREDENTIAL_NAME.test(words)) return mayOccurByChance(value) ? "assigned" : "anywhere";
  if (PUBLIC_NAME.test(words) || mayOccurByChance(value) || /\s/.test(value.replace(/^(Bearer|Basic) /, "")))
    return undefined;
  const isLong = value.length >= MIN_PHRASE_LENGTH;
  if (looksRandom(value) && (looksSecret(name) || (amongSecrets && isLong))) return "anywhere";
  if (KEY_NAME.test(words) && value.length >= 16) return "anywhere";
  const isNumbered = isLong && /\d{3}/.test(value) && /[a-z]{3}/i.test(value);
  return ABOUT_KEY.test(words) && isNumbered ? "anywhere" : undefined;
}
