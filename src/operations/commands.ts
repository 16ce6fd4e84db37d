import type { CLIInvocation } from "../program/invocation.ts";
import { BuiltinSpec } from "../program/own-spec.ts";
import type { Operations } from "./operations.ts";
import { LIMIT_OPTION, TIMEOUT_OPTION } from "./options.ts";

/** Gives `work` the operations of the program that was called. */
export type Opener = (
  inv: Pick<CLIInvocation, "env" | "cwd" | "secrets" | "overMcp">,
  work: (operations: Operations) => Promise<object>,
) => Promise<object>;

const handlers = () => import("./commands-run.ts");

const NAME = [{ name: "NAME", type: "str", required: true, description: "operations/<uuid>" }] as const;

/** The `operations` verb, which Belay and every program with a long-running leaf have. */
export function operationsCommand(open: Opener): BuiltinSpec {
  return new BuiltinSpec({
    name: "operations",
    description: "Wait for, inspect or cancel long-running work",
    subcommands: [
      new BuiltinSpec({
        name: "wait",
        description: "Wait until an operation ends, showing its progress",
        audit: false,
        epilog:
          "Exits 0 if it succeeded, 1 if it failed or was cancelled, 3 if it needs a person, 5 at --timeout.",
        positional: NAME,
        options: [TIMEOUT_OPTION],
        served: true,
        fn: (inv) => open(inv, async (operations) => (await handlers()).wait(inv, operations, inv.texts[0])),
      }),
      new BuiltinSpec({
        name: "describe",
        description: "Show an operation as it is now",
        audit: false,
        positional: NAME,
        served: true,
        fn: (inv) => open(inv, (operations) => operations.describe(inv.texts[0])),
      }),
      new BuiltinSpec({
        name: "list",
        description: "List operations, newest first",
        audit: false,
        options: [{ long: "--active", description: "only those that are not done" }, LIMIT_OPTION],
        served: true,
        fn: (inv) => open(inv, async (operations) => (await handlers()).list(inv.flags, operations)),
      }),
      new BuiltinSpec({
        name: "cancel",
        description: "Stop an operation, and wait until it has stopped",
        write: true,
        positional: NAME,
        served: true,
        fn: (inv) =>
          open(inv, async (operations) => (await handlers()).cancel(inv, operations, inv.texts[0])),
      }),
      new BuiltinSpec({
        name: "logs",
        description: "Print an operation's whole log",
        audit: false,
        positional: NAME,
        served: true,
        fn: (inv) => open(inv, async (operations) => (await handlers()).logs(operations, inv.texts[0])),
      }),
    ],
  });
}
