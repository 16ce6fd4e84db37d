import { appendFileSync, lstatSync, mkdtempSync, rmSync } from "node:fs";
import { join } from "node:path";
import { readableNames } from "../../core/files.ts";
import { tempFolder } from "../../core/folders.ts";
import type { Env } from "../../core/host.ts";

const PREFIX = "belay-output-";

/** A resumed session may still want one, so they outlast their run. */
const KEPT_MS = 3 * 24 * 3600_000;

function removeOld(temp: string): void {
  for (const name of readableNames(temp).filter((each) => each.startsWith(PREFIX))) {
    const path = join(temp, name);
    const stats = lstatSync(path, { throwIfNoEntry: false });
    const isOld =
      stats !== undefined && stats.uid === process.getuid?.() && Date.now() - stats.mtimeMs > KEPT_MS;
    if (isOld) rmSync(path, { recursive: true, force: true });
  }
}

/** The whole of one long output, in a private folder among the temporary ones, where the agent's tools can read it. */
export class OutputFile {
  path: string | undefined;
  /** False once a write has failed, as on a full disk. The command goes on all the same. */
  isWhole = true;

  constructor(readonly env: Env) {}

  append(text: string): void {
    if (!this.isWhole) return;
    try {
      this.path ??= this.#create();
      appendFileSync(this.path, text, { mode: 0o600 });
    } catch {
      this.isWhole = false;
    }
  }

  #create(): string {
    const temp = tempFolder(this.env);
    removeOld(temp);
    return join(mkdtempSync(join(temp, PREFIX)), "output.txt");
  }
}
