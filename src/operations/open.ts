import type { Env } from "../core/host.ts";
import type { Secrets } from "../core/secrets.ts";
import { localRunner } from "./local.ts";
import { Operations, type OperationsSite } from "./operations.ts";
import { hasCluster, hideClusterSecrets } from "./variables.ts";

export interface Site extends Pick<OperationsSite, "hiddenKinds"> {
  env: Env;
  cwd: string;
  secrets: Secrets;
  /** Node's arguments for a local worker. Default: Belay's own worker. */
  workerArgs?: readonly string[];
}

/** Belay's operations, for the length of `work`: on the cluster if one is named, and otherwise on this machine. */
export async function withOperations<Result>(
  site: Site,
  work: (operations: Operations) => Promise<Result>,
): Promise<Result> {
  const { env, secrets, hiddenKinds } = site;
  hideClusterSecrets(env, secrets);
  const operations = new Operations({
    local: localRunner(site),
    cluster: hasCluster(env)
      ? async () => (await import("./cluster/cluster.ts")).openCluster(env)
      : undefined,
    ...{ secrets, hiddenKinds, program: "belay", commandLine: ["belay", "operations"] },
  });
  return work(operations).finally(() => operations.close());
}
