import { existsSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod/mini";
import type { Context } from "../../core/context.ts";
import { configError } from "../../core/errors.ts";
import { checkShape } from "../../core/formats/shape.ts";
import { oneLine } from "../../core/text.ts";
import type { SkillBundle } from "../bundle.ts";
import { withCheckout } from "./git.ts";
import { type OfferedSkill, offerOf } from "./offer.ts";
import { MANIFEST, PLUGIN_MANIFEST, pluginBundle, readJson, within } from "./plugin.ts";

const MARKETPLACE_FILE = ".claude-plugin/marketplace.json";

const MARKETPLACE = z.object({
  metadata: z.optional(z.object({ pluginRoot: z.optional(z.string()) })),
  plugins: z.array(z.looseObject({ name: z.string(), description: z.optional(z.string()) })),
});

const text = z.optional(z.string());

const ELSEWHERE = z.object({ source: z.string(), repo: text, url: text, path: text, ref: text, sha: text });

type Marketplace = z.output<typeof MARKETPLACE>;

export const offersPlugins = (folder: string): boolean =>
  [MARKETPLACE_FILE, PLUGIN_MANIFEST].some((name) => existsSync(join(folder, name)));

/** Undefined if the folder is not one. */
export function readMarketplace(folder: string): Marketplace | undefined {
  const value = readJson(folder, MARKETPLACE_FILE);
  return value === undefined ? undefined : checkShape(MARKETPLACE, value, join(folder, MARKETPLACE_FILE));
}

/** A stranger's list must not name a repository on this machine. */
function repositoryOf(source: unknown, where: string) {
  const { source: kind, repo, url = repo ?? "", path, ref, sha = ref } = checkShape(ELSEWHERE, source, where);
  const address = /^[\w-]+\/[\w.-]+$/.test(url) ? `https://github.com/${url}.git` : url;
  if (!["github", "url", "git-subdir"].includes(kind))
    throw configError(where, `comes from '${oneLine(kind)}', and Belay fetches plugins only with git.`);
  if (!/^(https:\/\/|ssh:\/\/\w|git@\w)/.test(address) || !/^\w[\w./-]*$/.test(sha ?? "HEAD"))
    throw configError(where, "must name a repository by https or ssh, and a branch, a tag or a commit.");
  return { url: address, ref: sha, path, shown: address };
}

async function openEntry(
  listed: Marketplace["plugins"][number],
  folder: string,
  pluginRoot: string,
  site: Context,
): Promise<SkillBundle> {
  const where = `The plugin '${listed.name}'`;
  const entry = checkShape(MANIFEST, listed, where);
  const { source } = listed;
  if (typeof source === "string") {
    const own = within(folder, source.startsWith(".") ? source : join(pluginRoot, source));
    if (!existsSync(own)) throw configError(where, `has no folder ${source}.`);
    return pluginBundle(own, entry);
  }
  const repository = repositoryOf(source, where);
  return withCheckout(repository, site, async (root) =>
    pluginBundle(within(root, repository.path ?? "."), entry),
  );
}

/** The plugins of a Claude Code marketplace, or the one plugin that a folder is. */
export function pluginOffers(folder: string, site: Context): OfferedSkill[] {
  if (!offersPlugins(folder)) throw configError(folder, `holds no plugin: it has no ${MARKETPLACE_FILE}.`);
  const marketplace = readMarketplace(folder);
  if (!marketplace) return [offerOf(pluginBundle(folder))];
  return marketplace.plugins.map((listed) => ({
    id: listed.name,
    description: oneLine(listed.description ?? ""),
    open: () => openEntry(listed, folder, marketplace.metadata?.pluginRoot ?? ".", site),
  }));
}
