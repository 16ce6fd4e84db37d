import { resolve } from "node:path";

// A command that the kernel stops says so only in its own words. These find such words in a line's output.
// The output is the command's, so what they find leads to an explanation or a question, and never to a yes.

const IS_MAC = process.platform === "darwin";

const SYMPTOMS = {
  write: IS_MAC ? /operation not permitted|EPERM/i : /read-only file ?system|EROFS|resource busy|EBUSY/i,
  read: IS_MAC ? /operation not permitted|EPERM/i : /permission denied|EACCES/i,
  socket: /address family not supported|EAFNOSUPPORT/i,
  loopback: /connection refused|ECONNREFUSED|(failed to|could ?n.t) connect/i,
  lookup: /could not resolve host|EAI_AGAIN|ENETUNREACH|network is unreachable|failure in name resolution/i,
};

export type Symptom = keyof typeof SYMPTOMS;

/** Each end of the output is searched this far. Failures come first or last, and a flood must cost nothing. */
export const SEARCHED_BYTES = 32_000;
const MAX_ROW_LENGTH = 2000;

export function rowsWith(symptom: Symptom, output: string): string[] {
  const pattern = SYMPTOMS[symptom];
  if (!pattern.test(output)) return [];
  return output.split("\n").filter((row) => row.length < MAX_ROW_LENGTH && pattern.test(row));
}

/** The paths that a message may be about. A program names itself first, so the later ones come first. */
export function pathsIn(row: string, folders: string[]): string[] {
  const quoted = [...row.matchAll(/(?<!\w)['"‘`]([^'"’`]+)['"’`]/g)].map(([, path = ""]) => path);
  const beforeReason = /(?:^|: )([^:]+): [^:]*$/.exec(row)?.[1] ?? "";
  const words = row.match(/[^\s'"‘’`:,()]*[/.][^\s'"‘’`:,()]+/g) ?? [];
  const whole = /^\S*\/|^\S+$/.test(beforeReason) ? [beforeReason] : [];
  const names = quoted.length ? quoted.reverse() : [...whole, ...words.reverse()];
  return names
    .filter((name) => !name.includes("\0"))
    .flatMap((name) => folders.map((folder) => resolve(folder, name)));
}

/** The loopback ports that a text names. */
export function loopbackPortsIn(text: string): number[] {
  const found = text.matchAll(/(?:localhost|127\.0\.0\.1|::1\]?)["')]*,? ?(?::|port[ =])(\d{2,5})\b/g);
  return [...new Set([...found].map(([, port]) => Number(port)))];
}
