import { closeSync, openSync, readSync } from "node:fs";
import { configError, messageOf } from "../errors.ts";
import { decodeText, ifExists } from "../files.ts";
import { isTooDeep, MIB, overLimit, TOO_DEEP } from "../limits.ts";
import { parseJson } from "./json.ts";

const MAX_CONFIG_BYTES = 64 * MIB;
const CHUNK_BYTES = 65_536;

/** Counts as it reads, since a pipe or a device has no size to ask for. */
function readBounded(path: string): Buffer {
  const descriptor = openSync(path, "r");
  try {
    const chunk = Buffer.allocUnsafe(CHUNK_BYTES);
    const chunks: Buffer[] = [];
    for (let size = 0; size <= MAX_CONFIG_BYTES; ) {
      const length = readSync(descriptor, chunk);
      if (length === 0) return Buffer.concat(chunks);
      chunks.push(Buffer.from(chunk.subarray(0, length)));
      size += length;
    }
    throw new Error(`it ${overLimit(MAX_CONFIG_BYTES)}`);
  } finally {
    closeSync(descriptor);
  }
}

/** The text of a file that a user wrote. Undefined if it does not exist. */
export function readConfigText(path: string): string | undefined {
  let text: string | undefined;
  try {
    text = ifExists(() => decodeText(readBounded(path)));
  } catch (error) {
    throw configError(path, `cannot be read: ${messageOf(error)}`);
  }
  if (text?.includes("\0")) throw configError(path, "is not UTF-8 text (UTF-16, perhaps). Save it as UTF-8.");
  return text;
}

/** Reads JSON that may have comments and trailing commas. Undefined if the file is missing or blank. */
export async function readJsonFile(path: string): Promise<unknown> {
  const text = readConfigText(path);
  if (text === undefined) return undefined;
  const { parseJsonc } = await import("./jsonc.ts");
  return parseJsonc(text, path);
}

/** Reads YAML, of which JSON is a part. Undefined if the file is missing or blank. */
export async function readYamlFile(path: string): Promise<unknown> {
  const text = readConfigText(path);
  if (text === undefined) return undefined;
  const value = parseJson(text) ?? (await import("./yaml.ts")).parseYaml(text, path);
  if (isTooDeep(value)) throw configError(path, `${TOO_DEEP}, or has an alias inside its own anchor.`);
  return value;
}
