import { existsSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { findCheckout, type ProjectCheckout, recordCheckout } from "./checkouts/checkout.ts";
import { rebase } from "./checkouts/records.ts";
import { realPath } from "./files.ts";
import type { Env } from "./host.ts";

export interface Folders {
  config: string;
  data: string;
  cache: string;
}

export function homeFolder(env: Env): string {
  return env.HOME || process.getBuiltinModule("node:os").homedir();
}

/** By what decides them. A run asks dozens of times before its first request. */
const knownFolders = new Map<string, Folders>();

export function belayFolders(env: Env): Readonly<Folders> {
  const home = env.BELAY_HOME && resolve(env.BELAY_HOME);
  const key = [home, env.HOME, env.XDG_CONFIG_HOME, env.XDG_DATA_HOME, env.XDG_CACHE_HOME].join("\0");
  const folders = knownFolders.get(key) ?? (home ? foldersIn(home) : usualFolders(env));
  knownFolders.set(key, folders);
  return folders;
}

const foldersIn = (home: string): Folders => ({ config: home, data: home, cache: join(home, "cache") });

function usualFolders(env: Env): Folders {
  const under = (base: string | undefined, fallback: string) =>
    join(base || join(homeFolder(env), fallback), "belay");
  return {
    config: under(env.XDG_CONFIG_HOME, ".config"),
    data: under(env.XDG_DATA_HOME, ".local/share"),
    cache: under(env.XDG_CACHE_HOME, ".cache"),
  };
}

export function userSettingsFile(env: Env): string {
  return join(belayFolders(env).config, "settings.json");
}

/** Where the single file unpacks itself. It holds nothing private, and the agent's commands need its files. */
export function unpackedFolder(env: Env): string {
  return join(belayFolders(env).cache, "single");
}

/** `folder` and each folder above it, innermost first. */
export function ancestors(folder: string): string[] {
  const parent = dirname(folder);
  return parent === folder ? [folder] : [folder, ...ancestors(parent)];
}

/** The nearest repository root, else the nearest folder with Belay's project files, else `cwd` itself. */
export function projectRoot(cwd: string, env: Env): string {
  // A home folder under version control, or with a BELAY_HOME in it, is not everything's project.
  const homes = [homeFolder(env), realPath(homeFolder(env))];
  const candidates = ancestors(cwd).filter((folder) => !homes.includes(folder));
  const holding = (name: string) => candidates.find((folder) => existsSync(join(folder, name)));
  return holding(".git") ?? holding("belay.yaml") ?? holding(".belay") ?? cwd;
}

/** Whether `path` is `folder` or lies below it. Both must be absolute and normalised. */
export function isInside(path: string, folder: string): boolean {
  return path === folder || path.startsWith(folder.endsWith("/") ? folder : `${folder}/`);
}

/** All that it takes to find what is stored for a checkout. */
export interface ProjectPlace {
  root: string;
  env: Env;
}

export const checkoutOf = ({ root, env }: ProjectPlace): ProjectCheckout =>
  findCheckout(belayFolders(env).data, root);

/** As `checkoutOf`, for whoever is about to store something. It is then found again if the checkout moves. */
export const keepCheckout = ({ root, env }: ProjectPlace): ProjectCheckout =>
  recordCheckout(belayFolders(env).data, root);

/** The folder in which Belay keeps what belongs to one checkout of a project. */
export const projectDataFolder = (root: string, env: Env): string => checkoutOf({ root, env }).folder;

/** A path as it was before its checkout ever moved. What is filed under it is still found afterwards. */
export function asFirstSeen(path: string, place: ProjectPlace): string {
  return rebase(path, place.root, checkoutOf(place).roots[0] ?? place.root);
}

export function tempFolder(env: Env): string {
  return realPath(env.TMPDIR || "/tmp");
}

/** A path that starts at `root`, or with `~` at `home`. */
export function expandPath(path: string, { root, home }: Record<"root" | "home", string>): string {
  return resolve(
    root,
    path.replace(/^~(?=\/|$)/, () => home),
  );
}
