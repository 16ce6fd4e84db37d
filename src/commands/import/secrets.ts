import { namesCredential } from "../../connectors/mcp/credentials.ts";
import { isObject } from "../../core/formats/json.ts";

/** Each has the secret as its first group. */
const SECRET_FORMS = [
  /\b((?:sk|[sr]k_live|gh[pousr]|github_pat|glpat|xox[abprs]|hf|gsk|npm)[-_][\w-]{16,}|AKIA[A-Z\d]{16}|AIza[\w-]{30,}|eyJ[\w-]+\.[\w-]+\.[\w-]+)/g,
  /\b(?:Bearer|Basic) +(?![A-Z]?[a-z]+\b(?![-.]\w))([\w.~+/=-]{8,})/g,
  /:\/\/[^\s/:@]*:([^\s/@]+)@/g,
  /\s(?:-u|--user)[ =]["']?[^\s:]+:([^\s"'*)]+)/g,
  /(?:hooks\.slack\.com|discord(?:app)?\.com\/api\/webhooks)\/([\w/-]+)/g,
];

/** `NAME=VALUE`, `NAME: VALUE` and `--name VALUE`. It looks ahead, since a value may hold more of them. */
const NAMED_VALUE =
  /(?<![\w-])(?=(?:([\w-]+)(?:=|["']?: +)|(--[\w-]+) +)["']?(?:(?:Bearer|Basic|Token) +)?([^\s"'&)]+))/g;

/** A reference to a variable, a wildcard or another flag gives nothing away. */
const isLiteral = (value: string) => /\w/.test(value) && !/^(\$|--|\{\{)/.test(value);

function secretsInText(text: string): string[] {
  const named = [...text.matchAll(NAMED_VALUE)].flatMap(([, name, flag, value = ""]) =>
    namesCredential(name ?? flag ?? "") ? value : [],
  );
  const formed = SECRET_FORMS.flatMap((form) => [...text.matchAll(form)].map(([, secret = ""]) => secret));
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
