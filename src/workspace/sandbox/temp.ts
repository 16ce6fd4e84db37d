import { chmodSync, mkdirSync, mkdtempSync, readlinkSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { entryAt, realPath } from "../../core/files.ts";
import { isInside } from "../../core/folders.ts";

const TMP = "/tmp";

/** A name directly in /tmp, in quotes or as a shell word. */
const MENTION = /(?<=['"])\/tmp\/([^/'"]{1,200})|(?<![\w./-])\/tmp\/((?:\\.|[^\s/'"`;:|&<>()$*?\\]){1,200})/g;

function namesIn(text: string): string[] {
  const names = [...text.matchAll(MENTION)].map(
    ([, quoted, word = ""]) => quoted ?? word.replace(/\\(.)/g, "$1"),
  );
  // What is in quotes may be a whole command.
  return names.flatMap((name) => [name, name.replace(/[\s;:].*/s, "")]);
}

/**
 * The sandbox's own folder, which goes with it. Its `path` is `$TMPDIR`, and on Linux also stands in for /tmp.
 * What the host has in /tmp is lent, read-only, once something names it.
 */
export class SandboxTemp {
  readonly folder: string;
  readonly path: string;
  /** What is mounted over the paths that commands may not see. */
  readonly masks: { emptyFile: string; closedFile: string; closedFolder: string };
  /** Only Linux can put one folder in another's place, and there is no need where the real one is writable. */
  replacesTmp = process.platform === "linux";
  readonly #lent = new Set<string>();
  #hasExplained = false;

  constructor(parent: string) {
    this.folder = mkdtempSync(join(parent, "belay-sandbox-"));
    this.path = join(this.folder, "tmp");
    const [emptyFile, closedFile] = [join(this.folder, "empty"), join(this.folder, "closed")];
    this.masks = { emptyFile, closedFile, closedFolder: join(this.folder, "closed-folder") };
    mkdirSync(this.path);
    mkdirSync(this.masks.closedFolder, { mode: 0 });
    writeFileSync(emptyFile, "");
    writeFileSync(closedFile, "", { mode: 0 });
    // An interrupted run exits without being closed.
    process.on("exit", this.remove);
  }

  /** The host's files and folders in /tmp that commands see. */
  get lent(): string[] {
    return [...this.#lent]
      .map((name) => join(TMP, name))
      .filter((path) => entryAt(path)?.isSymbolicLink() === false);
  }

  /** Lends what this text names in /tmp, unless commands have made their own of that name. */
  lendNamedIn(text: string): void {
    for (const name of namesIn(text)) this.#lend(name);
  }

  lendHolderOf(path: string): void {
    if (isInside(path, TMP)) this.#lend(path.split("/")[2] ?? "");
  }

  /** Where a path that commands made in their /tmp is on the host. Any other path is itself. */
  onHost(path: string): string {
    if (!isInside(path, TMP) || !this.#isOwn(path.split("/")[2] ?? "")) return path;
    const real = realPath(join(this.path, path.slice(TMP.length)));
    // The gate has judged the path as it was given, and knows nothing of such a link.
    if (!isInside(real, this.path))
      throw new Error(`${path} is a link that leads out of the sandbox's /tmp.`);
    return real;
  }

  /** Tells the model, once, that /tmp is not the host's, when a line writes there or looks through it. */
  noteOn(line: string): string[] {
    const looksThrough = this.replacesTmp && /(?<![\w./-])\/tmp(\/?(\s|;|$)|\/[^\s/]*\*)/.test(line);
    if (this.#hasExplained || !(looksThrough || namesIn(line).some((name) => this.#isOwn(name)))) return [];
    this.#hasExplained = true;
    return [
      "Its /tmp is its own, and goes when this run ends. Put what the user should keep in the project. " +
        "A file in the real /tmp appears, read-only, when a command gives its full path.",
    ];
  }

  readonly remove = (): void => {
    process.off("exit", this.remove);
    try {
      chmodSync(this.masks.closedFolder, 0o700);
      rmSync(this.folder, { recursive: true, force: true, maxRetries: 2 });
    } catch {
      // A command may have left a read-only folder. The system clears its temporary files in time.
    }
  };

  #isOwn(name: string): boolean {
    return (
      this.replacesTmp && name !== "" && !this.#lent.has(name) && entryAt(join(this.path, name)) !== undefined
    );
  }

  #lend(name: string): void {
    if (!this.replacesTmp || /^\.{0,2}$/.test(name) || this.#lent.has(name) || this.#isOwn(name)) return;
    const entry = entryAt(join(TMP, name));
    if (!entry) return;
    this.#lent.add(name);
    // Mounting a link would show what it leads to, hidden or not.
    if (!entry.isSymbolicLink()) return;
    symlinkSync(readlinkSync(join(TMP, name)), join(this.path, name));
    this.lendHolderOf(realPath(join(TMP, name)));
  }
}
