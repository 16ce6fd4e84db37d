import { configError } from "../../core/errors.ts";
import type { Env } from "../../core/host.ts";
import { Bucket } from "../../workspace/resources/s3/bucket.ts";
import { s3Config, segmentsOf } from "../../workspace/resources/s3/config.ts";
import type { Blobs } from "../store.ts";
import { S3_VARIABLES } from "../variables.ts";

/** The bucket that holds a cluster's artifacts, in place of its server. */
export function s3Blobs(env: Env): Blobs {
  const url = URL.parse(env[S3_VARIABLES.url] ?? "");
  if (url?.protocol !== "s3:" || url.username || url.password) {
    const keys = `Its keys go in ${S3_VARIABLES.keyId} and ${S3_VARIABLES.secret}.`;
    throw configError(
      S3_VARIABLES.url,
      `must look like s3://BUCKET/PREFIX?region=REGION&endpoint=URL. ${keys}`,
    );
  }
  const given = {
    ...Object.fromEntries(url.searchParams),
    bucket: url.hostname,
    prefix: decodeURIComponent(url.pathname),
    accessKeyId: env[S3_VARIABLES.keyId],
    secretAccessKey: env[S3_VARIABLES.secret],
  };
  const config = s3Config(given, S3_VARIABLES.url);
  const bucket = new Bucket(config, env);
  const keyOf = (key: string) => [...segmentsOf(config.prefix), key].join("/");
  const about = (key: string) => ({
    path: `s3://${config.bucket}/${keyOf(key)}`,
    signal: new AbortController().signal,
  });
  return {
    getBlob: (key) => bucket.get(keyOf(key), about(key)),
    putBlob: (key, bytes) => bucket.putWhole({ key: keyOf(key), headers: {} }, bytes, about(key)),
  };
}
