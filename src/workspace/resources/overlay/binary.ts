// A binary file's part of a patch, in git's form: the new content, deflated, in lines of base 85.

import { deflateSync } from "node:zlib";
import { blobId } from "../../../core/digest.ts";

const DIGITS = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz!#$%&()*+-;<=>?@^_`{|}~";
const LINE_BYTES = 52;

/** Git applies such a patch only to the content that has this id. Null is no file. */
const idOf = (content: Uint8Array | null) => (content ? blobId(content) : "0".repeat(40));

/** A letter gives the number of bytes: A is 1, and z is 52. */
function toLine(bytes: Buffer): string {
  const padded = Buffer.concat([bytes], Math.ceil(bytes.length / 4) * 4);
  let line = DIGITS.charAt(9 + bytes.length);
  for (let at = 0; at < padded.length; at += 4) {
    const word = padded.readUInt32BE(at);
    for (let place = 4; place >= 0; place--) line += DIGITS.charAt(Math.floor(word / 85 ** place) % 85);
  }
  return `${line}\n`;
}

export function binaryHunk(before: Uint8Array | null, after: Uint8Array | null): string {
  const packed = deflateSync(after ?? "");
  const lines: string[] = [];
  for (let at = 0; at < packed.length; at += LINE_BYTES)
    lines.push(toLine(packed.subarray(at, at + LINE_BYTES)));
  return `index ${idOf(before)}..${idOf(after)}\nGIT binary patch\nliteral ${after?.length ?? 0}\n${lines.join("")}\n`;
}
