import { closeSync, openSync } from "node:fs";
import { join, relative } from "node:path";
import type { Context } from "../core/context.ts";
import { digest } from "../core/digest.ts";
import { errorCode } from "../core/errors.ts";
import { makeFolder } from "../core/files.ts";
import { belayFolders, isInside } from "../core/folders.ts";
import { ellipsize, oneLine, printable } from "../core/text.ts";

const MAX_NAMED = 12;
const MAX_NAME_LENGTH = 60;

/** Something in another product's file that has no effect in Belay. */
export interface Omission {
  /** From the project's root, if it is inside. */
  file: string;
  /** A few words, such as a key's name. Never a value, which may be a secret. */
  what: string;
  /** A sentence. */
  why: string;
}

/**
 * What a project's files ask for, and Belay does not do. A run names each thing the first time that it is met, and
 * `belay doctor` lists all of them. A restriction is never just left out: it stops the run, or tightens it.
 */
export class LeftOut {
  readonly all: Omission[] = [];
  #unsaid: Omission[] = [];
  #isSpeaking = false;

  constructor(
    readonly root: string,
    readonly site: Pick<Context, "env" | "warn">,
  ) {}

  /** Adding the same thing again changes nothing, so a file may be read any number of times. */
  add(path: string, what: string, why: string): void {
    const file = isInside(path, this.root) ? relative(this.root, path) : path;
    if (this.all.some((each) => each.file === file && each.what === what)) return;
    this.all.push({ file, what, why });
    this.#unsaid.push({ file, what, why });
    if (this.#isSpeaking) queueMicrotask(() => this.say());
  }

  /** Names, in one line, what no run has named yet. From now on, what is added is said as it comes. */
  say(): void {
    this.#isSpeaking = true;
    const news = this.#unsaid.splice(0).filter((omission) => this.#markSaid(omission));
    if (news.length === 0) return;
    const named = news.slice(0, MAX_NAMED);
    const lists = [...new Set(named.map(({ file }) => file))].map((file) => {
      const names = named.filter((each) => each.file === file).map(({ what }) => what);
      return `${names.map((name) => ellipsize(name, MAX_NAME_LENGTH)).join(", ")} in ${file}`;
    });
    if (news.length > named.length) lists.push(`and ${news.length - named.length} more`);
    this.site.warn(printable(oneLine(`Left out: ${lists.join("; ")}. 'belay doctor' says why.`)));
  }

  /** False if an earlier run has said it. Where no mark can be kept, every run says it. */
  #markSaid({ file, what }: Omission): boolean {
    const folder = join(belayFolders(this.site.env).cache, "left-out");
    try {
      makeFolder(folder);
    } catch {
      return true;
    }
    try {
      closeSync(openSync(join(folder, digest(JSON.stringify([this.root, file, what]))), "wx"));
      return true;
    } catch (error) {
      return errorCode(error) !== "EEXIST";
    }
  }
}
