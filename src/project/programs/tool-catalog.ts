import { existsSync } from "node:fs";
import { join } from "node:path";
import { DEFINITION_FILE, type ToolDefinition } from "../../connectors/tool-json/definition.ts";
import { checkDefinition } from "../../connectors/tool-json/read-definition.ts";
import type { Context } from "../../core/context.ts";
import { CLIError, configError, messageOf } from "../../core/errors.ts";
import { readText, storedNames } from "../../core/files.ts";
import { packageFile } from "../../core/package.ts";
import { didYouMean } from "../../core/text.ts";
import { writeWhole } from "../../core/write-file.ts";
import { findRegistry, requireRegistry } from "../../skills/registry/client.ts";
import { toolPublication } from "../../skills/registry/tools.ts";
import { findingLine, scanFiles } from "../../skills/scan/scan.ts";

const OFFICIAL = "official:";
const REGISTRY = "registry:";

export interface CatalogItem {
  name: string;
  /** What `belay tool install` takes. */
  source: string;
  /** A registry's list does not say. */
  effect?: "read" | "write";
  description: string;
}

/** A tool that has been checked, and is ready to be installed. */
export interface ToolOffer {
  /** A definition's absolute path, `official:NAME` or `registry:NAME`. */
  source: string;
  /** The address of the registry that sent it. */
  registry?: string;
  definition: ToolDefinition;
  notes: string[];
  copyTo(folder: string): void;
}

export const isCatalogSource = (word: string): boolean =>
  word.startsWith(OFFICIAL) || word.startsWith(REGISTRY);

const officialNames = () => storedNames(packageFile("catalog")).sort();

/** A bundled tool's bare name stands for `official:NAME`, unless a file or folder has that name. */
export const spelledOut = (word: string, cwd: string): string =>
  officialNames().includes(word) && !existsSync(join(cwd, word)) ? OFFICIAL + word : word;

function officialText(name: string): string {
  const names = officialNames();
  const text = names.includes(name) && readText(packageFile("catalog", name, DEFINITION_FILE));
  if (text) return text;
  const advice = didYouMean(name, names) || " See 'belay tool catalog'.";
  throw new CLIError("NOT_FOUND", `The catalogue has no tool '${name}'.${advice}`);
}

function officialItems(query: string): CatalogItem[] {
  const words = query.toLowerCase().split(/\s+/);
  return officialNames().flatMap((name) => {
    const { description, tags, read_only } = JSON.parse(officialText(name));
    const terms = [name, ...`${name} ${description} ${tags}`.toLowerCase().split(/[^a-z\d]+/)];
    // By the start of a word, or `rg` would find every tool that takes arguments.
    if (!words.every((word) => terms.some((term) => term.startsWith(word)))) return [];
    return { name, source: OFFICIAL + name, effect: read_only ? "read" : "write", description };
  });
}

/** A registry that is down must not hide the bundled tools. */
async function registryItems(query: string, context: Context): Promise<CatalogItem[]> {
  try {
    const listings = (await findRegistry("tools", context)?.list(query)) ?? [];
    return listings.map(({ name, description }) => ({ name, source: REGISTRY + name, description }));
  } catch (error) {
    context.signal.throwIfAborted();
    context.warn(`Only the bundled tools are listed. ${messageOf(error)}`);
    return [];
  }
}

/** The registry's tools, and then the bundled ones. An empty query finds all. */
export async function searchCatalog(query: string, context: Context): Promise<CatalogItem[]> {
  return [...(await registryItems(query.trim(), context)), ...officialItems(query.trim())];
}

function offerOf(text: string, source: string): ToolOffer {
  return {
    source,
    ...checkDefinition(JSON.parse(text), source),
    copyTo: (folder) => writeWhole(join(folder, DEFINITION_FILE), text),
  };
}

async function registryOffer(name: string, context: Context): Promise<ToolOffer> {
  const registry = requireRegistry("tools", context);
  // Any server may answer, so what it sends meets the checks of a publication again here.
  const { listing, document } = toolPublication(await registry.get(name));
  if (listing.name.toLowerCase() !== name.toLowerCase())
    throw configError(REGISTRY + name, `the registry sent another tool, '${listing.name}'.`);
  const text = `${JSON.stringify(document.toolJson, null, 2)}\n`;
  const offer = offerOf(text, REGISTRY + name);
  const { findings } = scanFiles([{ path: DEFINITION_FILE, content: Buffer.from(text) }]);
  return { ...offer, notes: [...offer.notes, ...findings.map(findingLine)], registry: registry.address };
}

/** The tool that `official:NAME` or `registry:NAME` means. */
export async function catalogOffer(source: string, context: Context): Promise<ToolOffer> {
  if (source.startsWith(REGISTRY)) return registryOffer(source.slice(REGISTRY.length), context);
  return offerOf(officialText(source.slice(OFFICIAL.length)), source);
}
