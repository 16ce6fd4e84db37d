import { existsSync } from "node:fs";
import { join } from "node:path";
import { configError } from "../core/errors.ts";
import { ancestors } from "../core/folders.ts";
import { readYamlFile } from "../core/formats/config-file.ts";
import { isObject, type JsonObject, own } from "../core/formats/json.ts";
import type { Env } from "../core/host.ts";
import { looksSecret, type Secrets } from "../core/secrets.ts";
import { didYouMean } from "../core/text.ts";
import { substitute, variablesIn } from "../core/variables.ts";
import { checkHead } from "../program/head.ts";

const KINDS = ["cli", "openapi", "mcp", "script"] as const;
const ENTRY_KEYS = [...KINDS, "runtime", "config", "production", "include", "exclude", "effects"];
const MOUNT_KEYS = ["resource", "mode", "config", "limits", "cache"];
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

/** One mount, before its variables are filled in. */
export interface ManifestMount {
  path: string;
  /** The file's `mode` is among them as `defaultMode`, so that a change to it needs trust too. */
  fields: JsonObject;
  where: string;
}

export interface Manifest {
  path: string;
  entries: ManifestEntry[];
  mounts: ManifestMount[];
  /** The whole file. Services and environments are checked by the commands that use them. */
  fields: JsonObject;
}

/** Whether a `cli` or a `resource` points at code. Otherwise it is a registered or advertised name. */
export const isReference = (typed: string): boolean => /[:/]|\.[cm]?[jt]s$/.test(typed);

/** Whether its tree is made from a document or by a server, and not written as code. */
export const isConnector = ({ kind }: ManifestEntry): boolean => kind === "openapi" || kind === "mcp";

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

function toMount(path: string, value: unknown, defaultMode: unknown, file: string): ManifestMount {
  const where = `${file}: mounts.${path}`;
  const fields = checkKeys(value, MOUNT_KEYS, where);
  if (typeof fields.resource !== "string")
    throw configError(where, 'give it a "resource", such as ram, disk, overlay, s3, redis or http.');
  return { path, fields: { ...fields, defaultMode }, where };
}

export async function readManifestFile(path: string): Promise<Manifest> {
  const top = checkKeys((await readYamlFile(path)) ?? {}, TOP_KEYS, path);
  if ((top.version ?? MANIFEST_VERSION) !== MANIFEST_VERSION)
    throw configError(path, `"version" must be ${MANIFEST_VERSION}. A later one needs a later Belay.`);
  const section = (key: string) => Object.entries(checkKeys(top[key] ?? {}, undefined, `${path}: ${key}`));
  return {
    path,
    entries: section("clis").map(([head, value]) => toEntry(head, value, path)),
    mounts: section("mounts").map(([prefix, value]) => toMount(prefix, value, top.mode, path)),
    fields: top,
  };
}

/** The nearest `belay.yaml` at or above `cwd`. */
export async function readManifest(cwd: string): Promise<Manifest | undefined> {
  const path = ancestors(cwd)
    .map((folder) => join(folder, "belay.yaml"))
    .find(existsSync);
  return path ? readManifestFile(path) : undefined;
}

const allFields = ({ entries, mounts }: Manifest) => [...entries, ...mounts].map(({ fields }) => fields);

/** Throws, naming every variable that the file lacks, so that they can all be set at once. */
export function checkVariables(manifest: Manifest, env: Env, where = manifest.path): void {
  substitute(allFields(manifest), env, where);
}

/** Every shell needs these, so a file that uses one does not take it away. */
const COMMON_VARIABLES = /^(PATH|HOME|USER|PWD|TMPDIR|SHELL|LANG)$/;

/** The variables that the file consumes, trusted or not. Those that look secret are hidden from now on. */
export function claimVariables(manifest: Manifest, env: Env, secrets: Secrets): string[] {
  const variables = variablesIn(allFields(manifest)).filter((name) => !COMMON_VARIABLES.test(name));
  // A program marks its secrets only once it is opened, which may be after the agent has come across one.
  for (const name of variables.filter(looksSecret)) secrets.add(own(env, name));
  return variables;
}
