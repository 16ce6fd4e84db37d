import { CLIError } from "../errors.ts";
import { readText } from "../files.ts";
import { isObject, parseJson } from "./json.ts";

/** Refuses a stored format from a later Belay, which this one could misread or damage. */
export function checkVersion(path: string, found: unknown, supported: number): void {
  if (typeof found === "number" && found <= supported) return;
  const problem = `${path} has format version ${found}, and this Belay reads up to ${supported}.`;
  throw new CLIError("UNSUPPORTED_VERSION", `${problem} Upgrade Belay.`);
}

export function damagedError(path: string): CLIError {
  return new CLIError("DAMAGED_FILE", `${path} is damaged. Restore or delete it.`);
}

/** Reads a record that `writeRecord` stored. Undefined if there is none. */
export function readRecord<Stored extends { version: number }>(
  path: string,
  version: Stored["version"],
): Stored | undefined {
  const text = readText(path);
  if (text === undefined) return undefined;
  const record = parseJson(text);
  if (!isObject(record)) throw damagedError(path);
  checkVersion(path, record.version, version);
  return record as Stored;
}
