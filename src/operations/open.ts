import type { Env } from "../core/host.ts";
import type { Secrets } from "../core/secrets.ts";
import { localRunner } from "./local.ts";
import { Operations } from "./operations.ts";

export interface Site {
  env: Env;
  cwd: string;
  secrets: Secrets;
}

/** Belay's operations, for the length of `work`: on the cluster if one is named, and otherwise on this machine. */
export async function withOperations<Result>(
  { env, cwd, secrets }: Site,
  work: (operations: Operations) => Promise<Result>,
): Promise<Result> {
  const operations = new Operations({
    local: localRunner({ env, cwd }),
    secrets,
    program: "belay",
    launcher: ["belay"],
  });
  return work(operations).finally(() => operations.close());
}
