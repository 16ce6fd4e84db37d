import { operationsCommand } from "../../operations/commands.ts";
import { WORKER_OPTIONS } from "../../operations/options.ts";
import { BuiltinSpec } from "../../program/own-spec.ts";

const handlers = () => import("./handlers.ts");

export const OPERATIONS = operationsCommand(async (inv, work) =>
  (await handlers()).openOperations(inv, work),
);

export const WORKER = new BuiltinSpec({
  name: "worker",
  description: "Run the builds and deploys of the cluster that BELAY_CLUSTER_URL names",
  audit: false,
  epilog: "It runs until it is stopped. It then hands its builds to other workers, and finishes its deploys.",
  options: WORKER_OPTIONS,
  // It would run other people's jobs, with their consent, in an environment of the agent's choosing.
  personOnly: true,
  fn: async (inv) => (await handlers()).runWorker(inv),
});
