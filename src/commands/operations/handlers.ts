import { inAgentShell } from "../../consent/judge.ts";
import type { Opener } from "../../operations/commands.ts";
import { operationsAt } from "../../operations/open.ts";
import type { Operations } from "../../operations/operations.ts";
import { AGENT_KIND } from "../../operations/options.ts";

export { runWorker } from "./worker.ts";

/** The caller closes them. */
export function visibleOperations({ env, cwd, secrets, overMcp }: Parameters<Opener>[0]): Operations {
  // A background run holds the person's conversation, which is not for another model to read or to end.
  const hiddenKinds = overMcp || inAgentShell(env) ? [AGENT_KIND] : [];
  return operationsAt({ env, cwd, secrets, hiddenKinds });
}

export const openOperations: Opener = async (inv, work) => {
  const operations = visibleOperations(inv);
  return work(operations).finally(() => operations.close());
};
