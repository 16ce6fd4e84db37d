import { basename } from "node:path";
import type { Need } from "../action.ts";
import type { PersonOnlyTest } from "../policy.ts";

export const isBelay = (word: string): boolean => /^belay(@[\w.-]+)?$/.test(basename(word));

/** Stands in where the gate was not given Belay's command tree, so that forgetting it opens nothing. */
const anyCommand: PersonOnlyTest = (args) => args.length > 0;

/** Whether Belay is given one of its own consent flags. To `permissions check`, `-y` only names a mode. */
function hasConsentFlag(args: string[]): boolean {
  if (args.some((arg) => /^(--help|-h)$/.test(arg))) return false;
  if (args.includes("--trust")) return true;
  const verbs = args.filter(
    (arg, index) => !arg.startsWith("-") && !/^--(cwd|session-id)$/.test(args[index - 1] ?? ""),
  );
  if (verbs.join(" ").startsWith("permissions check")) return false;
  return args.includes("-y") || args.includes("--yes");
}

/**
 * The consent that a command would give in a person's place. `words` leaves out its plain text, and `fed` is
 * what reaches it through a pipe, a substitution or a here-document, where it may act on that.
 */
export function claimOf(words: string[], fed: string, isPersonOnly = anyCommand): Need | undefined {
  if (/(?<![\w-])--confirm-production(?![\w-])/.test(`${words.join(" ")}\n${fed}`)) return "production";
  const belay = words.findIndex(isBelay);
  const args = words.slice(belay + 1);
  if (belay >= 0 && (hasConsentFlag(args) || isPersonOnly(args))) return "approval";
  return words.some((word) => /^(\w+=["']?)?--approve["']?$/.test(word)) ? "approval" : undefined;
}
