import { inAgentShell } from "../../consent/judge.ts";
import type { Opener } from "../../operations/commands.ts";
import { withOperations } from "../../operations/open.ts";
import { AGENT_KIND } from "../../operations/options.ts";

export { runWorker } from "./worker.ts";

export const openOperations: Opener = ({ env, cwd, secrets, overMcp }, work) => {
  // A background run holds the person's conversation, which is not for another model to read or to end.
  const hiddenKinds = overMcp || inAgentShell(env) ? [AGENT_KIND] : [];
  return withOperations({ env, cwd, secrets, hiddenKinds }, work);
};
