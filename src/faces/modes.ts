import type { Mode } from "../gate/policy.ts";

export const MODE_SUMMARIES: Record<Mode, string> = {
  default: "ask before every edit and command",
  plan: "only read",
  acceptEdits: "edit, build and test; ask about the rest",
  auto: "as acceptEdits, and a model judges the rest",
  dontAsk: "deny whatever would be a question",
  bypassPermissions: "ask only about production",
};
