import type { Widening } from "./action.ts";
import { type AgentPolicy, ask, type Decision, deny } from "./policy.ts";
import { matchesUrl, namesTool } from "./rules.ts";

/** Only a person widens the sandbox. No rule allows it, and a mode that skips questions leaves it as it is. */
export function checkWidening(widening: Widening, { mode, rules, deniesWrites }: AgentPolicy): Decision {
  const urls =
    widening.kind === "host" ? ["https", "http"].map((scheme) => `${scheme}://${widening.host}/`) : [];
  const denying = rules.deny.find(
    ({ tool, pattern }) =>
      namesTool({ tool }, "WebFetch") && pattern && urls.some((url) => matchesUrl(pattern, url)),
  );
  if (denying) return deny(`the rule ${denying.text} denies it`);
  if (mode === "bypassPermissions" || mode === "dontAsk") return deny(`${mode} mode asks nobody to allow it`);
  if (widening.kind === "write" && (mode === "plan" || deniesWrites)) return deny("this agent may only read");
  return ask("the sandbox blocks it");
}
