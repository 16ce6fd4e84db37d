import { closeSync, openSync, readSync, statSync } from "node:fs";
import { configError, messageOf } from "../errors.ts";
import { ifExists } from "../files.ts";
import { isTooDeep, MIB, overLimit, TOO_DEEP } from "../limits.ts";
import { encodingFault, exactText } from "./encoding.ts";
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

/** The text of a file that a user wrote. Throws, naming it as `where`, unless it is valid in its encoding. */
export function decodeConfig(bytes: Uint8Array, where: string): string {
  const text = exactText(bytes);
  if (text === undefined) throw configError(where, `${encodingFault(bytes)}. Save it as UTF-8.`);
  return text;
}

/** The same, from the disk. Undefined if the file does not exist. */
export function readConfigText(path: string): string | undefined {
  let bytes: Buffer | undefined;
  try {
    // Most such files are missing, and an error costs far more than a look.
    bytes = ifExists(() => statSync(path, { throwIfNoEntry: false }) && readBounded(path));
  } catch (error) {
    throw configError(path, `cannot be read: ${messageOf(error)}`);
  }
  return bytes && decodeConfig(bytes, path);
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
