import type { FlagsOf } from "../../program/infer.ts";

export const AUDIT_OPTIONS = [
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
  {
    long: "--baseline",
    type: "path",
    metavar: "FILE",
    description: "leave out the findings in this file, so that only new ones count",
  },
  { long: "--update-baseline", description: "first write all of today's findings to the --baseline file" },
] as const;

export type AuditFlags = FlagsOf<typeof AUDIT_OPTIONS>;
