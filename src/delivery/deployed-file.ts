// What the repository knows of its environments: which exist, and where the state of each is.

import { dirname, join } from "node:path";
import * as z from "zod/mini";
import { configError } from "../core/errors.ts";
import { readConfigText } from "../core/formats/config-file.ts";
import { parseJson } from "../core/formats/json.ts";
import { checkVersion } from "../core/formats/records.ts";
import { checkShape } from "../core/formats/shape.ts";
import { type ChangeContext, changeFile } from "../core/storage/change-file.ts";
import { type DeployConfig, infraPathOf } from "./config.ts";
import type { SourceTree } from "./plan-code.ts";

const VERSION = 1;

const ENTRY = z.object({
  /** `external` is an OpenTofu backend, or wherever a stateless script keeps its own. */
  state: z.enum(["machine", "cluster", "external"]),
  /** The machine that has the state. */
  host: z.optional(z.string()),
  /** The same as the stored deployment's. */
  id: z.string(),
  /** The names of those that it was last deployed with. */
  variables: z.optional(z.array(z.string())),
});

const FILE = z.object({ version: z.number(), deployed: z.record(z.string(), ENTRY) });

export type DeployedEntry = z.output<typeof ENTRY>;

/** By `ENVIRONMENT/SERVICE`. */
export type DeployedEntries = Record<string, DeployedEntry>;

export function parseDeployed(text: string | undefined, path: string): DeployedEntries {
  if (text === undefined) return {};
  const fields = parseJson(text);
  if (fields === undefined)
    throw configError(path, "is not JSON. If a merge left a conflict in it, keep the entries of both sides.");
  const { version, deployed } = checkShape(FILE, fields, path);
  checkVersion(path, version, VERSION);
  return deployed;
}

export const readDeployed = (path: string): DeployedEntries => parseDeployed(readConfigText(path), path);

/** Sets one entry or, given none, removes it. Resolves to whether the file changed. */
export function setDeployed(
  path: string,
  name: string,
  entry: DeployedEntry | undefined,
  context: ChangeContext,
) {
  return changeFile(path, context, (text) => {
    const before = parseDeployed(text, path);
    if (JSON.stringify(before[name]) === JSON.stringify(entry)) return undefined;
    const entries = Object.entries({ ...before, [name]: entry }).sort(([a], [b]) => (a < b ? -1 : 1));
    return `${JSON.stringify({ version: VERSION, deployed: Object.fromEntries(entries) }, null, 2)}\n`;
  });
}

const COMMENT = /\/\*[\s\S]*?\*\/|^\s*(#|\/\/).*/gm;

/** A remote backend, HCP's `cloud`, or a local backend with an absolute path, in either syntax. */
const BACKEND =
  /\bbackend\s+"?(?!local\b)\w+"?\s*\{|^\s*cloud\s*\{|\bbackend\s+"?local"?\s*\{[^}]*\bpath\s*=\s*"\/|"backend"\s*:\s*\{\s*"(?!local")/m;

/** Whether the state is kept outside Belay, as far as the commit's text shows. The deploy itself asks OpenTofu. */
export async function hasExternalState(
  folder: string,
  deploy: DeployConfig,
  tree: () => Promise<SourceTree>,
) {
  const infra = infraPathOf(deploy);
  if (!infra) return deploy.stateless === true;
  const source = await tree();
  const root = join(folder, infra, ".");
  const files = source
    .filesIn(root)
    .filter((path) => dirname(path) === root && /\.(tf|tofu)(\.json)?$/.test(path));
  const texts = await Promise.all(files.map((path) => source.read(path)));
  return texts.some((text) => BACKEND.test(text.replace(COMMENT, "")));
}
