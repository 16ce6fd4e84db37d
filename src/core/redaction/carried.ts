// Finds the secrets in what is about to be sent away, such as a URL, in whichever usual encoding they travel.

import { unescape as percentDecode } from "node:querystring";
import type { Secrets } from "../secrets.ts";
import { shapedSecretsIn } from "./shapes.ts";

/** The parts of a URL or a query, from the finest to the whole. */
const PARTS = [/[^\s/?&#=.:@]+/g, /[^\s/?&#=]+/g, /[^\s?&#=]+/g, /[^\s?&#]+/g, /.+/gs];

/** A run may begin with a few characters that are not of the encoding, which would shift all that follows. */
const decoded = (text: string, run: RegExp, encoding: "base64" | "hex", shifts: number[]) =>
  (text.match(run) ?? []).flatMap((each) =>
    shifts.map((shift) => Buffer.from(each.slice(shift), encoding).toString()),
  );

function readingsOf(text: string): string[] {
  const plain = percentDecode(percentDecode(text));
  return [
    text,
    percentDecode(text),
    percentDecode(text.replaceAll("+", " ")),
    plain,
    ...decoded(plain, /[\w+/-]{11,}/g, "base64", [0, 1, 2, 3]),
    ...decoded(plain, /[\da-f]{16,}/gi, "hex", [0, 1]),
  ];
}

function carriesSecret(text: string, secrets: Secrets): boolean {
  const readings = readingsOf(text).join("\n");
  // A host's name loses its capitals.
  const folded = readings.toLowerCase();
  const isKnown = secrets.spellings().some((value) => folded.includes(value.toLowerCase()));
  return isKnown || shapedSecretsIn(readings).length > 0;
}

/** Whether a text carries a secret. If so, `secrets` from now on hide it as it is spelled there, and little else. */
export function noteCarriedSecrets(text: string, secrets: Secrets): boolean {
  if (!carriesSecret(text, secrets)) return false;
  for (const value of shapedSecretsIn(text)) secrets.add(value);
  for (const pattern of PARTS) {
    const parts = secrets.redactText(text).match(pattern) ?? [];
    for (const part of parts) if (carriesSecret(part, secrets)) secrets.add(part);
  }
  return true;
}
