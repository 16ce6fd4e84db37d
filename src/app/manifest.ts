import { existsSync } from "node:fs";
import { join } from "node:path";
import { readYamlFile } from "../core/config-file.ts";
import { configError } from "../core/errors.ts";
import { ancestors } from "../core/folders.ts";
import { isObject, type JsonObject } from "../core/json.ts";
import { didYouMean } from "../core/text.ts";
import { checkHead } from "../program/head.ts";

const KINDS = ["cli", "openapi", "mcp", "script"] as const;
const ENTRY_KEYS = [...KINDS, "runtime", "config"];
const TOP_KEYS = ["version", "mode", "mounts", "clis", "organisation", "product", "services", "environments"];
const MANIFEST_VERSION = 1;

/** One program that `belay.yaml` installs, before its variables are filled in. */
export interface ManifestEntry {
  head: string;
  kind: (typeof KINDS)[number];
  fields: JsonObject;
  /** Names the entry in errors. */
  where: string;
}

export interface Manifest {
  path: string;
  entries: ManifestEntry[];
}

function checkKeys(value: unknown, known: string[] | undefined, where: string): JsonObject {
  if (!isObject(value)) throw configError(where, "must be a map of names to values.");
  const unknown = known && Object.keys(value).find((key) => !known.includes(key));
  if (known && unknown !== undefined) {
    throw configError(
      where,
      `unknown key "${unknown}".${didYouMean(unknown, known) || ` Use: ${known.join(", ")}.`}`,
    );
  }
  return value;
}

function toEntry(head: string, value: unknown, path: string): ManifestEntry {
  const where = `${path}: clis.${head}`;
  checkHead(head, where);
  const fields = checkKeys(value, ENTRY_KEYS, where);
  const [kind, ...others] = KINDS.filter((each) => fields[each] !== undefined);
  if (!kind || others.length) throw configError(where, `give it exactly one of: ${KINDS.join(", ")}.`);
  if (kind !== "mcp" && typeof fields[kind] !== "string")
    throw configError(where, `"${kind}" must be text that names a file.`);
  if (kind !== "script" && fields.runtime !== undefined)
    throw configError(where, '"runtime" goes only with "script".');
  if (kind === "mcp" && fields.config !== undefined)
    throw configError(where, 'an MCP server takes no "config". Use its "env".');
  return { head, kind, fields, where };
}

/** The nearest `belay.yaml` at or above `cwd`. */
export async function readManifest(cwd: string): Promise<Manifest | undefined> {
  const path = ancestors(cwd)
    .map((folder) => join(folder, "belay.yaml"))
    .find(existsSync);
  if (!path) return undefined;
  const { version = MANIFEST_VERSION, clis } = checkKeys((await readYamlFile(path)) ?? {}, TOP_KEYS, path);
  if (version !== MANIFEST_VERSION)
    throw configError(path, `"version" must be ${MANIFEST_VERSION}. A later one needs a later Belay.`);
  const installs = Object.entries(checkKeys(clis ?? {}, undefined, `${path}: clis`));
  return { path, entries: installs.map(([head, value]) => toEntry(head, value, path)) };
}
