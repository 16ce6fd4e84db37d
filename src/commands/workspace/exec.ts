import { BuiltinSpec } from "../../program/own-spec.ts";
import { handlers } from "./spec.ts";

export const LINE_OPTIONS = [
  {
    long: "--timeout",
    type: "float",
    metavar: "SECONDS",
    description: "stop the line after this many seconds",
  },
] as const;

/** The gate judges each program call and each write in the line, so the command itself is no write. */
export const EXEC = new BuiltinSpec({
  name: "exec",
  description: "Run a line of Bash in the virtual workspace",
  audit: false,
  epilog: "Each line has a new shell. With --session-id, its folder, variables and functions last.",
  options: LINE_OPTIONS,
  positional: [{ name: "LINE", type: "str", required: true, description: "the whole line, quoted" }],
  fn: async (inv) => (await handlers()).runExec(inv),
});
