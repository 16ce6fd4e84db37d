import type { Program } from "../../program/program.ts";
import { CLISpec } from "../own-spec.ts";
import { hasSignInFlag, PROMPT_OPTIONS } from "./options.ts";

/** What `belay` does without a verb. The gate judges each of the agent's calls, so the run itself is no write. */
export function promptCommand(belay: () => Program): CLISpec {
  return new CLISpec({
    name: "prompt",
    options: PROMPT_OPTIONS,
    // A second agent would answer to a policy of the first one's choosing. The interface needs no entry here, because
    // the agent's shell has no terminal to open it on.
    personOnly: ({ flags }) => flags.print !== undefined || flags.ndjson || hasSignInFlag(flags),
    fn: async (inv) => (await import("./handlers.ts")).runPrompt(inv, belay()),
  });
}
