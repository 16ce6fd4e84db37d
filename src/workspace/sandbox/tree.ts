import { join } from "node:path";
import { entryAt, readableEntries, realPath } from "../../core/files.ts";
import type { Confinement } from "./confinement.ts";

export const MAX_FOLDERS = 20_000;

/** A folder that changed this recently may change again within the same tick of the file system's clock. */
const CLOCK_TICK_MS = 20;

const SKIPPED_NAMES = [".git", "node_modules"];
const SKIPPED_PATHS = ["/proc", "/sys", "/dev"];

/** What a search has found. */
export interface Findings {
  unreadable: string[];
  unwritable: string[];
  /** Each `.git`, and each folder that git would take for a bare repository. */
  repositories: string[];
}

interface Listing extends Findings {
  changedMs: number;
  folders: string[];
}

/** Finds the denied paths and the repositories below some folders. It reads again only those that have changed. */
export class Tree {
  /** How many folders the last search met. */
  size = 0;
  #listings = new Map<string, Listing>();

  constructor(readonly rules: Pick<Confinement, "unreadable" | "unwritable">) {}

  search(roots: string[]): Findings {
    const listings = new Map<string, Listing>();
    const waiting = new Set(roots);
    for (const folder of waiting) {
      if (listings.size >= MAX_FOLDERS) break;
      const listing = this.#listingOf(folder);
      if (listing) listings.set(folder, listing);
      for (const each of listing?.folders ?? []) waiting.add(each);
    }
    this.#listings = listings;
    this.size = listings.size;
    const all = (kind: keyof Findings) => [...listings.values()].flatMap((listing) => listing[kind]);
    return {
      unreadable: all("unreadable"),
      unwritable: all("unwritable"),
      repositories: all("repositories"),
    };
  }

  #listingOf(folder: string): Listing | undefined {
    const entry = entryAt(folder);
    if (!entry?.isDirectory()) return undefined;
    const known = this.#listings.get(folder);
    if (known?.changedMs === entry.ctimeMs) return known;
    return this.#list(folder, Date.now() - entry.ctimeMs < CLOCK_TICK_MS ? Number.NaN : entry.ctimeMs);
  }

  #list(folder: string, changedMs: number): Listing {
    const { unreadable, unwritable } = this.rules;
    const listing: Listing = { changedMs, folders: [], unreadable: [], unwritable: [], repositories: [] };
    const entries = readableEntries(folder);
    const has = (wanted: string) => entries.some(({ name }) => name === wanted);
    const isBare = has("HEAD") && ((has("objects") && has("refs")) || has("commondir"));
    if (isBare) listing.repositories.push(folder);
    for (const entry of entries) {
      const path = join(folder, entry.name);
      const real = () => (entry.isSymbolicLink() ? realPath(path) : path);
      if (entry.name === ".git") listing.repositories.push(path);
      if (unreadable.covers(path)) {
        listing.unreadable.push(real());
        continue;
      }
      if (unwritable.covers(path) && !unwritable.covers(folder)) listing.unwritable.push(real());
      const isSkipped = SKIPPED_NAMES.includes(entry.name) || SKIPPED_PATHS.includes(path);
      if (entry.isDirectory() && !isSkipped) listing.folders.push(path);
    }
    return listing;
  }
}
