import { basename } from "node:path";
import type { Need } from "../action.ts";

/** Belay's commands that grant or loosen something. */
const CONSENT_COMMANDS = [
  "accounts select",
  "approvals (approve|deny)",
  "import",
  "log(in|out)",
  String.raw`permissions tier \S+`,
  "plugin (un)?install",
  "skills? (install|import|update)",
  "tool (install|update|enable|remove)",
  "trust",
  "worker",
  "workspace apply",
];
const CONSENT_COMMAND = new RegExp(`^(${CONSENT_COMMANDS.join("|")})( |$)`);
const CONSENT_FLAG = /^--(trust|(openai-)?log(in|out))$/;
/** With every prefix that the parser expands. */
const DISK_FLAG = /^--d(i(sk?)?)?$/;

export const isBelay = (word: string): boolean => /^belay(@[\w.-]+)?$/.test(basename(word));

function asksBelayForConsent(args: string[]): boolean {
  if (args.some((arg) => /^(--help|-h)$/.test(arg))) return false;
  const verbs = args.filter(
    (arg, index) => !arg.startsWith("-") && !/^--(cwd|session-id)$/.test(args[index - 1] ?? ""),
  );
  const command = verbs.join(" ");
  if (args.some((arg) => CONSENT_FLAG.test(arg))) return true;
  if (command.startsWith("permissions check")) return false;
  if (command.startsWith("workspace restore") && args.some((arg) => DISK_FLAG.test(arg))) return true;
  return (
    (CONSENT_COMMAND.test(command) && !args.includes("--check")) ||
    args.includes("-y") ||
    args.includes("--yes")
  );
}

/**
 * The consent that a command would give in a person's place. `words` leaves out its plain text, and `fed` is
 * what reaches it through a pipe, a substitution or a here-document, where it may act on that.
 */
export function claimOf(words: string[], fed: string): Need | undefined {
  if (/(?<![\w-])--confirm-production(?![\w-])/.test(`${words.join(" ")}\n${fed}`)) return "production";
  const belay = words.findIndex(isBelay);
  if (belay >= 0 && asksBelayForConsent(words.slice(belay + 1))) return "approval";
  return words.some((word) => /^(\w+=["']?)?--approve["']?$/.test(word)) ? "approval" : undefined;
}
