import { readlinkSync, symlinkSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { entryAt, makeFolder, realPath } from "../../core/files.ts";
import { ancestors } from "../../core/folders.ts";
import type { Env } from "../../core/host.ts";
import {
  gitFolderOf,
  innerGitFolders,
  isGitFolder,
  mainFolderOf,
  pointedAt,
  routesOf,
} from "./git-routes.ts";
import { fileHazard, type Hazard, NewRepository, setAside } from "./new-repository.ts";

export interface RepositorySite {
  env: Env;
  /** Whether a path is in a folder that commands were given. */
  isInReach(path: string): boolean;
  /** Whether a path last changed while a line was running. */
  isFromLine(path: string): boolean;
}

interface UserRepository {
  /** Of its config, which says where the other routes are. */
  stamp: string;
  workTree: string;
  routes: string[];
}

const hazardsIn = async (repositories: NewRepository[]) =>
  (await Promise.all(repositories.map((repository) => repository.hazards()))).flat();

/** The repositories within reach of commands: the user's, whose routes are read-only, and those that commands made. */
export class Repositories {
  readonly #users = new Map<string, UserRepository>();
  readonly #made = new Map<string, NewRepository>();
  /** The `.git` files that lead to the user's repositories. */
  readonly #pointers = new Set<string>();
  /** Links on the way to a route, with their targets. No mount can hold a link in place. */
  readonly #links = new Map<string, string>();
  /** Repositories that came from elsewhere during the run, and have yet to be checked. */
  readonly #arrivals: NewRepository[] = [];

  constructor(readonly site: RepositorySite) {}

  /** Every route of the user's repositories, whether it exists or not. */
  get routes(): string[] {
    return [...this.#pointers, ...[...this.#users.values()].flatMap(({ routes }) => routes)];
  }

  /** Takes in what a search found. At the first, every repository is the user's. */
  async update(found: string[], isFirst: boolean): Promise<void> {
    // A command can delete HEAD and put it back, but not a config that is read-only.
    const isGone = (folder: string) =>
      realPath(folder) !== folder || !(isGitFolder(folder) || entryAt(join(folder, "config")));
    for (const known of [this.#users, this.#made])
      for (const folder of known.keys()) if (isGone(folder)) known.delete(folder);
    for (const repository of found) {
      const own = gitFolderOf(repository);
      const main = pointedAt(join(own, "commondir")) ?? own;
      const workTree = basename(repository) === ".git" ? dirname(repository) : repository;
      const folders = new Set([own, main, ...innerGitFolders(main)]);
      for (const folder of folders) this.#meet(folder, folder === own ? workTree : folder, isFirst);
      const isPointer = own !== repository && this.#users.has(own);
      if (isPointer && (isFirst || !this.site.isFromLine(repository))) this.#holdPointer(repository);
    }
    for (const [folder, repository] of this.#users) await this.#readRoutes(folder, repository);
  }

  async hazards(): Promise<Hazard[]> {
    return [...(await hazardsIn([...this.#made.values()])), ...this.#changedLinks()];
  }

  /** Each is given once, since its repository is read-only from then on. */
  arrivedHazards(): Promise<Hazard[]> {
    return hazardsIn(this.#arrivals.splice(0));
  }

  /** Git itself never writes `commondir` outside a linked worktree's folder, so whoever did meant harm. */
  strayPointers(): Hazard[] {
    const mainFolders = [...this.#users.keys()].filter((folder) => !mainFolderOf(folder));
    return mainFolders
      .map((folder) => join(folder, "commondir"))
      .filter(entryAt)
      .map(fileHazard);
  }

  #meet(folder: string, workTree: string, isFirst: boolean): void {
    const known = this.#users.get(folder);
    if (known && workTree !== folder && known.workTree === folder)
      Object.assign(known, { workTree, stamp: "" });
    if (known || this.#made.has(folder) || !isGitFolder(folder)) return;
    const { env, isInReach, isFromLine } = this.site;
    // A folder that was moved into place shows it, though the files in it do not.
    const isMade = !isFirst && isInReach(folder) && [join(folder, "HEAD"), folder].some(isFromLine);
    if (isMade) return void this.#made.set(folder, new NewRepository(folder, env));
    this.#users.set(folder, { stamp: "", workTree, routes: [] });
    if (!isFirst && isInReach(folder)) this.#arrivals.push(new NewRepository(folder, env));
  }

  #holdPointer(path: string): void {
    if (entryAt(path)?.isFile()) this.#pointers.add(path);
    else this.#noteLinks(path);
  }

  async #readRoutes(folder: string, repository: UserRepository): Promise<void> {
    const config = entryAt(join(mainFolderOf(folder) ?? folder, "config"));
    const stamp = `${config?.ino} ${config?.ctimeMs}`;
    if (stamp === repository.stamp) return;
    const { files, folders } = await routesOf(folder, repository.workTree, this.site.env);
    for (const path of [...files, ...folders]) this.#noteLinks(path);
    for (const path of folders.map((each) => realPath(each)).filter(this.site.isInReach)) {
      try {
        // Git does not see an empty folder, and only one that exists can be made read-only.
        makeFolder(path);
      } catch {
        // It is watched instead, as a missing file is.
      }
    }
    repository.routes = [...files, ...folders].map((path) => realPath(path));
    repository.stamp = stamp;
  }

  #noteLinks(path: string): void {
    for (const each of ancestors(path).filter(this.site.isInReach))
      if (entryAt(each)?.isSymbolicLink()) this.#links.set(each, readlinkSync(each));
  }

  #changedLinks(): Hazard[] {
    const targetOf = (path: string) => (entryAt(path)?.isSymbolicLink() ? readlinkSync(path) : undefined);
    const changed = [...this.#links].filter(([path, target]) => entryAt(path) && targetOf(path) !== target);
    return changed.map(([path, target]) => ({
      ...fileHazard(path),
      async undo() {
        const fate = setAside(path);
        symlinkSync(target, path);
        return `${fate}, and the link was put back`;
      },
    }));
  }
}
