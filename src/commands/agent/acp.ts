import type { Program } from "../../program/program.ts";
import { CLISpec } from "../own-spec.ts";
import { RUN_OPTIONS } from "./options.ts";

export const acpCommand = (belay: () => Program): CLISpec =>
  new CLISpec({
    name: "acp",
    description: "Be an editor's agent, over the Agent Client Protocol on standard input and output",
    audit: false,
    epilog:
      "The editor starts this command. A turn has 200 replies unless --max-turns is given.\nRun 'belay docs editors' to set one up.",
    options: [...RUN_OPTIONS, { long: "--login", description: "sign in, as 'belay login' does, and exit" }],
    personOnly: true,
    fn: async (inv) => (await import("./acp-handlers.ts")).runAcp(inv, belay()),
  });
