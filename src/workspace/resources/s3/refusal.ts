import type { HttpResponse } from "../../../core/http/request.ts";
import { quoteServer } from "../remote/quote.ts";
import { FileError } from "../resource.ts";
import { type Identity, valuesOf } from "./identity.ts";
import { rootNamed, textOf } from "./xml.ts";

export interface S3Refusal {
  status: number;
  /** S3's name for the error. A reply to HEAD has none. */
  code?: string;
  message?: string;
  /** Where the store says that the bucket is. */
  region?: string;
}

export function parseRefusal({ status, headers }: HttpResponse, body: string): S3Refusal {
  const error = rootNamed("Error", body);
  return {
    status,
    code: textOf("Code", error),
    message: textOf("Message", error),
    region: headers["x-amz-bucket-region"]?.toString() ?? textOf("Region", error),
  };
}

export function explainRefusal(
  refusal: S3Refusal,
  name: string,
  identity: Identity,
  path: string,
): FileError {
  const { status, code, message, region } = refusal;
  const quote = (text: string) => quoteServer(text, valuesOf(identity.keys));
  const bucket = `bucket '${name}'`;
  const isRedirect = status >= 300 && status < 400;
  const answer = `${bucket} answered ${quote([status, code, message && `"${message}"`].filter(Boolean).join(" "))}`;

  if (code === "NoSuchBucket")
    return new FileError("EIO", path, `there is no ${bucket}. Check "bucket" and "endpoint"`);
  if ((isRedirect || status === 400) && region && region !== identity.region)
    return new FileError("EIO", path, `${bucket} is in ${quote(region)}. Set "region" to that`);
  if (isRedirect) return new FileError("EIO", path, `${answer}. Check "region" and "endpoint"`);
  if (status !== 401 && status !== 403) return new FileError("EIO", path, answer);
  const advice = identity.keys
    ? "Check the mount's keys, and what they may do"
    : 'The mount has no "accessKeyId" and "secretAccessKey", "profile" or "credentials: aws"';
  return new FileError("EACCES", path, `${answer}. ${advice}`);
}
