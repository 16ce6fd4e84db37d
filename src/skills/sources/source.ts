import { join, resolve } from "node:path";
import { unescape as percentDecode } from "node:querystring";
import type { Context } from "../../core/context.ts";
import { amend, isCLIError, UsageError } from "../../core/errors.ts";
import { httpUrl } from "../../core/http/request.ts";
import { requireRegistry } from "../registry/client.ts";
import { fetchSkill } from "../registry/skills.ts";
import { offersOnDisk } from "./disk.ts";
import type { Reading } from "./formats.ts";
import { type RemoteRepository, withCheckout } from "./git.ts";
import { offersPlugins, pluginOffers } from "./marketplace.ts";
import { type OfferedSkill, offerOf } from "./offer.ts";
import { within } from "./plugin.ts";
import { offersOnWeb, shownUrl } from "./web.ts";

type Place =
  | { kind: "disk"; path: string }
  | { kind: "web"; url: URL }
  | { kind: "git"; repository: RemoteRepository }
  | { kind: "registry"; name: string };

export type InstallSource = Place & {
  /** Means the same from any folder. It may hold a credential. */
  address: string;
  shown: string;
};

const GITHUB = /^github:([\w-]+\/[\w.-]+?)(?:\.git)?(?:\/([^#]*))?(?:#(.+))?$/;
const GITHUB_PAGE =
  /^https:\/\/(?:www\.)?github\.com\/([\w-]+\/[\w.-]+?)(?:\/(?:tree|blob)\/([^/]+)(?:\/([^?#]*))?)?\/?(?:\?.*)?$/;
const GIT_URL = /^(git\+|git:|ssh:|file:|[\w.-]+@[\w.-]+:)|^https?:[^?#]*\.git(\/\/[^#]*|\/)?(#|$)/;

/** Whether a word names a source on another machine, or in git. */
export const isAddress = (word: string): boolean =>
  /^(registry:|github:|https?:)/.test(word) || GIT_URL.test(word);

function inGit(
  address: string,
  { url, ref, path }: Omit<RemoteRepository, "shown">,
  { secrets }: Context,
): InstallSource {
  if (url.startsWith("-") || !/^\w[\w./-]*$/.test(ref ?? "HEAD"))
    throw new UsageError("That is not a repository's address. After '#', name a branch, a tag or a commit.");
  const [, credentials = ""] = /^https?:\/\/([^/]*)@/.exec(url) ?? [];
  for (const part of credentials.split(":").slice(-1)) secrets.add(part);
  const shown = credentials ? address.replace(`${credentials}@`, "") : address;
  // A link to a skill's main file means the skill.
  const repository = { url, ref, path: path?.replace(/(^|\/)SKILL\.md$/, ""), shown };
  return { kind: "git", repository, address, shown };
}

function parseGithub(word: string, site: Context): InstallSource | undefined {
  const urlOf = (name: string) => `https://github.com/${name.replace(/\.git$/, "")}.git`;
  const [, name, path, ref] = GITHUB.exec(word) ?? [];
  if (name) return inGit(word, { url: urlOf(name), ref, path }, site);
  if (word.startsWith("github:")) throw new UsageError(`Write '${word}' as github:OWNER/REPO[/PATH][#REF].`);
  const [, paged, branch, inside = ""] = GITHUB_PAGE.exec(word) ?? [];
  return paged
    ? inGit(word, { url: urlOf(paged), ref: branch, path: percentDecode(inside) }, site)
    : undefined;
}

export function parseSource(word: string, site: Context): InstallSource {
  if (!isAddress(word)) {
    const path = resolve(site.cwd, word);
    return { kind: "disk", path, address: path, shown: path };
  }
  if (word.startsWith("registry:"))
    return { kind: "registry", name: word.slice("registry:".length), address: word, shown: word };
  const github = parseGithub(word, site);
  if (github) return github;
  if (GIT_URL.test(word)) {
    const [, url = "", path, ref] = /^(?:git\+)?(.*?)(?:(?<![:/])\/\/([^#]*))?(?:#(.*))?$/s.exec(word) ?? [];
    return inGit(word, { url, ref, path }, site);
  }
  const url = httpUrl(word, "A source");
  site.secrets.add(url.password);
  return { kind: "web", url, address: url.href, shown: shownUrl(url) };
}

/** A repository often holds a copy of each skill for every agent. The first, which is nearest its top, stands. */
function distinct(offers: OfferedSkill[], { warn }: Context): OfferedSkill[] {
  const byId = new Map<string, OfferedSkill>();
  const repeated = new Set<string>();
  for (const offer of offers) {
    if (byId.has(offer.id)) repeated.add(offer.id);
    else byId.set(offer.id, offer);
  }
  if (repeated.size) warn(`Found more than once, so the first is taken: ${[...repeated].join(", ")}.`);
  return [...byId.values()].sort((a, b) => a.id.localeCompare(b.id));
}

/** The skills at a path, or its plugins. Nothing outside `root` is read. */
function offersAt(path: string, root: string, reading: Reading, site: Context): OfferedSkill[] {
  if (reading.plugins) return pluginOffers(within(root, path), site);
  if (offersPlugins(path)) site.warn("It also has Claude Code plugins, which --plugins lists and installs.");
  return offersOnDisk(path, reading, root);
}

function withNames(offer: OfferedSkill, renamed: (text: string) => string): OfferedSkill {
  const rethrow = (error: unknown) =>
    Promise.reject(isCLIError(error) ? amend(error, { message: renamed(error.message) }) : error);
  return { id: offer.id, description: renamed(offer.description), open: () => offer.open().catch(rethrow) };
}

/** Gives `work` the skills at a source. They can be opened only until it ends. */
export async function withOffers<Result>(
  source: InstallSource,
  reading: Reading,
  site: Context,
  work: (offers: OfferedSkill[]) => Promise<Result>,
): Promise<Result> {
  const use = (offers: OfferedSkill[]) => work(distinct(offers, site));
  if (reading.plugins && source.kind !== "disk" && source.kind !== "git")
    throw new UsageError("Plugins come from a folder or a git repository.");
  switch (source.kind) {
    case "disk":
      return use(offersAt(source.path, "/", reading, site));
    case "web":
      return use(await offersOnWeb(source.url, reading, site));
    case "git":
      return withCheckout(source.repository, site, (root, renamed) => {
        const offers = offersAt(join(root, source.repository.path ?? ""), root, reading, site);
        return use(offers.map((offer) => withNames(offer, renamed)));
      });
    case "registry":
      return use([offerOf(await fetchSkill(requireRegistry("skills", site), source.name))]);
  }
}
