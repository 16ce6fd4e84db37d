import * as z from "zod/mini";
import { configError } from "../../../core/errors.ts";
import type { JsonObject } from "../../../core/formats/json.ts";
import { checkConfig } from "../config.ts";
import { CREDENTIAL, TEXT, WEB_ADDRESS } from "../remote/fields.ts";
import { isPathSegment } from "../resource.ts";
import type { S3Config } from "./types.ts";

/** The parts of a prefix or path, whether or not it is written with slashes around it. */
export function segmentsOf(prefix = ""): string[] {
  const inner = prefix.replace(/^\/|\/$/g, "");
  return inner ? inner.split("/") : [];
}

const S3 = z.strictObject({
  // These two become part of a host name.
  bucket: z
    .string()
    .check(z.regex(/^[a-z\d][\w.-]*$/i, "must be a bucket's name alone, with no s3:// or slash")),
  region: z.optional(z.string().check(z.regex(/^[\w-]+$/, "must be a region's name, such as eu-west-1"))),
  prefix: z.optional(
    z
      .string()
      .check(z.refine((text) => segmentsOf(text).every(isPathSegment), "may not hold '.', '..' or '//'")),
  ),
  endpoint: z.optional(WEB_ADDRESS),
  pathStyle: z.optional(z.boolean()),
  accessKeyId: z.optional(CREDENTIAL),
  secretAccessKey: z.optional(CREDENTIAL),
  sessionToken: z.optional(CREDENTIAL),
  profile: z.optional(TEXT),
  credentials: z.optional(z.literal("aws")),
  roleArn: z.optional(
    z
      .string()
      .check(z.regex(/^arn:[\w-]+:iam::\w*:role\/\S+$/, "must be like arn:aws:iam::123456789012:role/NAME")),
  ),
  externalId: z.optional(CREDENTIAL),
});

export function s3Config(given: JsonObject, where: string): S3Config {
  const config = checkConfig(S3, given, where);
  const { accessKeyId, secretAccessKey, sessionToken, endpoint, pathStyle } = config;
  if ((accessKeyId || secretAccessKey || sessionToken) && !(accessKeyId && secretAccessKey))
    throw configError(
      where,
      'give both "accessKeyId" and "secretAccessKey", or no keys for a public bucket.',
    );
  const sources = [accessKeyId, config.profile, config.credentials].filter(Boolean).length;
  if (sources > 1) throw configError(where, 'give only one of: keys, "profile" and "credentials".');
  if (config.roleArn && sources === 0)
    throw configError(where, '"roleArn" needs keys, a "profile" or "credentials: aws" to assume it with.');
  if (config.externalId && !config.roleArn) throw configError(where, '"externalId" needs a "roleArn".');
  if (endpoint && pathStyle === false && /^[\d.]+$|^\[/.test(new URL(endpoint).hostname))
    throw configError(where, 'an "endpoint" that is an IP address needs "pathStyle".');
  return config;
}
