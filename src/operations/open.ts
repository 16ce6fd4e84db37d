import type { Context } from "../core/context.ts";
import { localRunner } from "./local.ts";
import { Operations, type OperationsOptions } from "./operations.ts";
import { hasCluster, hideClusterSecrets } from "./variables.ts";

export interface OpenOptions
  extends Pick<OperationsOptions, "hiddenKinds">,
    Pick<Context, "cwd" | "env" | "secrets"> {
  /** Node's arguments for a local worker. Default: Belay's own worker. */
  workerArgs?: readonly string[];
}

/** Belay's operations: on the cluster if one is named, and otherwise on this machine. The caller closes them. */
export function operationsAt(site: OpenOptions): Operations {
  const { cwd, env, secrets, hiddenKinds } = site;
  hideClusterSecrets(env, secrets);
  return new Operations({
    local: localRunner(site),
    cluster: hasCluster(env)
      ? async () => (await import("./cluster/cluster.ts")).openCluster(env)
      : undefined,
    cwd,
    env,
    secrets,
    hiddenKinds,
    program: "belay",
    commandLine: ["belay", "operations"],
  });
}

/** Belay's operations, for the length of `work`. */
export async function withOperations<Result>(
  site: OpenOptions,
  work: (operations: Operations) => Promise<Result>,
): Promise<Result> {
  const operations = operationsAt(site);
  return work(operations).finally(() => operations.close());
}
