import { CLIError } from "../../core/errors.ts";
import type { Image } from "../message.ts";

/** An image is kept in the journal as it was given, and scaled for each model that is sent it. */
export const MAX_IMAGE_BYTES = 20_000_000;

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
    throw new CLIError("USAGE", `${name} is over the limit of 20 MB for an image. Scale it down.`);
}

export function toImage(name: string, bytes: Buffer): Image {
  const mediaType = imageTypeOf(bytes);
  if (!mediaType) throw new CLIError("USAGE", `${name} is not a PNG, JPEG, GIF or WebP image.`);
  return { type: "image", mediaType, data: bytes.toString("base64") };
}

/** What stands in for an image that a model is not sent. */
export const omissionNote = (why: string): string => `[An image was left out, because ${why}.]`;

export const TAKES_NO_IMAGES = "this model does not take images";
