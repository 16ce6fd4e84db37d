// These load at first use, so that they stay out of the bundle of a program that mounts none.

export { HTTPFiles } from "../http/files.ts";
export { S3Files } from "../s3/files.ts";
