import { type Opener, operationsCommand } from "../operations/commands.ts";
import { CLISpec } from "../program/spec.ts";

const open: Opener = async (inv, work) => (await import("../operations/open.ts")).withOperations(inv, work);

export const OPERATIONS = operationsCommand(open);

export const LOGS = new CLISpec({
  name: "logs",
  description: "Print an operation's whole log",
  positional: [{ name: "NAME", type: "str", required: true, description: "operations/<uuid>" }],
  async fn(inv) {
    const { logs } = await import("../operations/commands-run.ts");
    return open(inv, (operations) => logs(operations, inv.texts[0]));
  },
});
