import { statSync } from "node:fs";
import { configError, messageOf } from "./errors.ts";
import { ifExists, readText } from "./files.ts";
import { parseJson } from "./json.ts";

const MAX_CONFIG_MIB = 64;

/** The text of a file that a user wrote. Undefined if it does not exist. */
export function readConfigText(path: string): string | undefined {
  let text: string | undefined;
  try {
    const size = ifExists(() => statSync(path).size) ?? 0;
    if (size > MAX_CONFIG_MIB * 2 ** 20) throw new Error(`it is over the limit of ${MAX_CONFIG_MIB} MiB`);
    text = readText(path);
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
  return parseJson(text) ?? (await import("./yaml.ts")).parseYaml(text, path);
}
