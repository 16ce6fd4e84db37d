import { CLIError } from "../core/errors.ts";
import type { Image } from "./message.ts";

/** Base64 makes this 5 MB, the most that Anthropic accepts. */
export const MAX_IMAGE_BYTES = 3_750_000;

const SIGNATURES: [Image["mediaType"], RegExp][] = [
  ["image/png", /^89504e470d0a1a0a/],
  ["image/jpeg", /^ffd8ff/],
  ["image/gif", /^474946383[79]61/],
  ["image/webp", /^52494646.{8}57454250/],
];

/** By content, since a provider rejects an image whose name lies about its type. */
export function imageTypeOf(start: Buffer): Image["mediaType"] | undefined {
  return SIGNATURES.find(([, signature]) => signature.test(start.toString("hex", 0, 12)))?.[0];
}

export function checkImageSize(name: string, size: number): void {
  if (size > MAX_IMAGE_BYTES)
    throw new CLIError("USAGE", `${name} is over the limit of 3.75 MB for an image. Scale it down.`);
}

export function toImage(name: string, bytes: Buffer): Image {
  const mediaType = imageTypeOf(bytes);
  if (!mediaType) throw new CLIError("USAGE", `${name} is not a PNG, JPEG, GIF or WebP image.`);
  return { type: "image", mediaType, data: bytes.toString("base64") };
}
