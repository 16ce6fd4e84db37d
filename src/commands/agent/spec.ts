import { BuiltinSpec } from "../../program/own-spec.ts";
import type { Program } from "../../program/program.ts";
import { hasSignInFlag, PROMPT_OPTIONS, RUN_OPTIONS } from "./options.ts";

const handlers = () => import("./handlers.ts");

export const acpCommand = (belay: () => Program): BuiltinSpec =>
  new BuiltinSpec({
    name: "acp",
    description: "Be an editor's agent, over the Agent Client Protocol on standard input and output",
    audit: false,
    epilog:
      "The editor starts this command. A turn has 200 replies unless --max-turns is given.\nRun 'belay docs editors' to set one up.",
    options: [...RUN_OPTIONS, { long: "--login", description: "sign in, as 'belay login' does, and exit" }],
    personOnly: true,
    fn: async (inv) => (await handlers()).runAcp(inv, belay()),
  });

/** What `belay` does without a verb. The gate judges each of the agent's calls, so the run itself is no write. */
export function promptCommand(belay: () => Program): BuiltinSpec {
  return new BuiltinSpec({
    name: "prompt",
    options: PROMPT_OPTIONS,
    positional: [{ name: "PROMPT", type: "str", description: "open the interface with this prompt" }],
    // A second agent would answer to a policy of the first one's choosing. The interface needs no entry here, because
    // a terminal in the agent's shell does not count as one.
    personOnly: ({ flags }) => flags.print !== undefined || flags.ndjson || hasSignInFlag(flags),
    fn: async (inv) => (await handlers()).runPrompt(inv, belay()),
  });
}
