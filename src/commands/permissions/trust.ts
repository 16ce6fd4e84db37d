import { BuiltinSpec } from "../../program/own-spec.ts";

export const TRUST = new BuiltinSpec({
  name: "trust",
  description:
    "Let this project's own code run, and its settings, hooks, servers and programs take effect as they are now",
  audit: false,
  options: [
    { long: "--check", description: "list what is trusted and what is waiting, and change nothing" },
    { long: "--revoke", description: "withdraw all trust from this project, in every worktree" },
  ],
  personOnly: ({ flags }) => flags.revoke || !flags.check,
  fn: async (inv) => (await import("./trust-handlers.ts")).runTrust(inv),
});
