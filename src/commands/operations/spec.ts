import { inAgentShell } from "../../consent/judge.ts";
import { type Opener, operationsCommand } from "../../operations/commands.ts";
import { AGENT_KIND, WORKER_OPTIONS } from "../../operations/options.ts";
import { CLISpec } from "../own-spec.ts";

export const openOperations: Opener = async ({ env, cwd, secrets, overMcp }, work) => {
  const { withOperations } = await import("../../operations/open.ts");
  // A background run holds the person's conversation, which is not for another model to read or to end.
  const hiddenKinds = overMcp || inAgentShell(env) ? [AGENT_KIND] : [];
  return withOperations({ env, cwd, secrets, hiddenKinds }, work);
};

export const OPERATIONS = operationsCommand(openOperations);

export const WORKER = new CLISpec({
  name: "worker",
  description: "Run the builds and deploys of the cluster that BELAY_CLUSTER_URL names",
  audit: false,
  epilog: "It runs until it is stopped. It then hands its builds to other workers, and finishes its deploys.",
  options: WORKER_OPTIONS,
  // It would run other people's jobs, with their consent, in an environment of the agent's choosing.
  personOnly: true,
  async fn(inv) {
    const { JOB_KINDS } = await import("../../delivery/job-kinds.ts");
    return (await import("./worker.ts")).runWorker(inv, JOB_KINDS);
  },
});
