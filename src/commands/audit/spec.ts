import { BuiltinSpec } from "../../program/own-spec.ts";
import { AUDIT_OPTIONS } from "./options.ts";

export const AUDIT = new BuiltinSpec({
  name: "audit",
  description: "Find out whether an agent can use a command-line program",
  epilog:
    "Example: belay audit --read-only list -- mytool\n" +
    "It runs help, and only the verbs that the program declares read-only or that --read-only names.\n" +
    "Any error exits 1. Run 'belay docs audit' for the rules.",
  // It starts another program, and may write a report.
  write: true,
  options: AUDIT_OPTIONS,
  rest: {
    name: "COMMAND",
    type: "str",
    required: true,
    remainder: true,
    description: "after --, the program and any words that start it",
  },
  // A goal starts another agent.
  personOnly: ({ flags }) => flags.goal !== undefined,
  fn: async (inv) => (await import("./handlers.ts")).runAudit(inv),
});
