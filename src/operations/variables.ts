import type { Env } from "../core/host.ts";
import type { Secrets } from "../core/secrets.ts";

/** The Redis or PostgreSQL server that a team's callers and workers share. */
export const CLUSTER_VARIABLE = "BELAY_CLUSTER_URL";

/** Whether jobs go to other machines, so that they can rely on no file of this one. */
export const hasCluster = (env: Env): boolean => Boolean(env[CLUSTER_VARIABLE]);

/** Makes the password in the cluster's URL a secret, both as it is written there and as it is sent. */
export function hideClusterPassword(env: Env, secrets: Secrets): void {
  const url = URL.parse(env[CLUSTER_VARIABLE] ?? "");
  const password = url?.password || url?.searchParams.get("password");
  if (!password) return;
  // A password too short to be masked by itself still is within the URL.
  for (const secret of [env[CLUSTER_VARIABLE], password]) secrets.add(secret);
  secrets.add(process.getBuiltinModule("node:querystring").unescape(password));
}
