import type { FlagsOf } from "../../program/infer.ts";
import { CLISpec } from "../own-spec.ts";

const OPTIONS = [
  {
    long: "--read-only",
    type: "str",
    multiple: true,
    metavar: "VERB",
    description: "a verb that is safe to run, such as 'issue list' or 'show ID-1'; '.' is the program itself",
  },
  { long: "--goal", type: "str", metavar: "TEXT", description: "also let an agent try to reach this goal" },
  { short: "-m", long: "--model", type: "str", description: "the agent's model, as for belay -p" },
  {
    long: "--max-steps",
    type: "int",
    default: 25,
    metavar: "N",
    description: "the most commands that the agent runs",
  },
  {
    long: "--timeout",
    type: "float",
    default: 5,
    metavar: "SECONDS",
    description: "the time that each probe gets",
  },
  {
    long: "--report",
    type: "path",
    metavar: "FILE",
    description: "also write the report to a .md or .html file",
  },
] as const;

export type AuditFlags = FlagsOf<typeof OPTIONS>;

export const AUDIT = new CLISpec({
  name: "audit",
  description: "Find out whether an agent can use a command-line program",
  epilog:
    "Example: belay audit --read-only list -- mytool\n" +
    "It runs help, and only the verbs that the program declares read-only or that --read-only names.\n" +
    "Any error exits 1. Run 'belay docs audit' for the rules.",
  // It starts another program, and may write a report.
  write: true,
  options: OPTIONS,
  rest: {
    name: "COMMAND",
    type: "str",
    required: true,
    remainder: true,
    description: "after --, the program and any words that start it",
  },
  fn: async (inv) => (await import("./handlers.ts")).runAudit(inv),
});
