import type { Env } from "../core/host.ts";
import type { Secrets } from "../core/secrets.ts";

/** The Redis or PostgreSQL server that a team's callers and workers share. */
export const CLUSTER_VARIABLE = "BELAY_CLUSTER_URL";

/** The cluster's key, for a machine that does not keep it in its credential store. */
export const KEY_VARIABLE = "BELAY_CLUSTER_KEY";

/** The bucket that holds a cluster's artifacts, if its server should not. */
export const S3_VARIABLES = {
  url: "BELAY_CLUSTER_S3_URL",
  keyId: "BELAY_CLUSTER_S3_KEY_ID",
  secret: "BELAY_CLUSTER_S3_SECRET",
};

/** Whether jobs go to other machines, so that they can rely on no file of this one. */
export const hasCluster = (env: Env): boolean => Boolean(env[CLUSTER_VARIABLE]);

/** Masks the cluster's key, the bucket's key, and the password in the server's URL, both as it is written there and as it is sent. */
export function hideClusterSecrets(env: Env, secrets: Secrets): void {
  for (const name of [KEY_VARIABLE, S3_VARIABLES.secret]) secrets.add(env[name]?.trim());
  const url = URL.parse(env[CLUSTER_VARIABLE] ?? "");
  const password = url?.password || url?.searchParams.get("password");
  if (!password) return;
  // A password too short to be masked by itself still is within the URL.
  for (const secret of [env[CLUSTER_VARIABLE], password]) secrets.add(secret);
  secrets.add(process.getBuiltinModule("node:querystring").unescape(password));
}

/** Masks a value and each of its lines, since a log is masked a line at a time. */
export function mask(value: string, secrets: Secrets): void {
  for (const part of [value, ...value.split("\n").map((line) => line.trim())]) secrets.add(part);
}
