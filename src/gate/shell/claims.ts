import { basename } from "node:path";
import type { Need } from "../action.ts";

/** Belay's commands that grant or loosen something. */
const CONSENT_COMMAND =
  /^(approvals (approve|deny)|trust|permissions tier \S+|tool (install|update|enable|remove)|skills? (install|import|update)|log(in|out)|accounts select|workspace apply|import)( |$)/;
const CONSENT_FLAG = /^--(trust|(openai-)?log(in|out))$/;
/** With every prefix that the parser expands. */
const DISK_FLAG = /^--d(i(sk?)?)?$/;

const BELAY = /^belay(@[\w.-]+)?$/;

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
  const belay = words.findIndex((word) => BELAY.test(basename(word)));
  if (belay >= 0 && asksBelayForConsent(words.slice(belay + 1))) return "approval";
  return words.some((word) => /^(\w+=["']?)?--approve["']?$/.test(word)) ? "approval" : undefined;
}
