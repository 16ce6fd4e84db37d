// Prints changes, in each of the forms that diff, log and show share.

import { hunkRange, markLines, wholeLines } from "../../core/hunks.ts";
import { Attributes } from "./attributes.ts";
import { type GitOptions, notImplemented } from "./call.ts";
import { type Change, contentOf, letterOf, looksBinary, NO_ID, withRenames } from "./changes.ts";
import { type Edit, editsBetween, withoutSpace } from "./edits.ts";
import { quotePath } from "./paths.ts";
import type { Repository } from "./repository.ts";
import { type FileCount, graphLines, numberLines, renamedName, totalLine } from "./stat.ts";

export const DIFF_OPTIONS = `p|u|patch s|no-patch U|unified=? stat numstat shortstat name-only name-status M|find-renames no-renames
  diff-filter= w|ignore-all-space a|text color=? no-color no-ext-diff no-textconv`;

const STATS = ["stat", "numstat", "shortstat"];

/** Each byte is one character, so that text in any encoding comes out as it went in. */
export const linesOf = (content: Buffer): string[] => wholeLines(content.toString("latin1"));

function hunksOf(before: string[], after: string[], edits: Edit[], context: number): string {
  const groups: Edit[][] = [];
  for (const [index, edit] of edits.entries()) {
    if (edit.from - (edits[index - 1]?.to ?? -Infinity) > 2 * context) groups.push([]);
    groups.at(-1)?.push(edit);
  }
  const hunks = groups.map((group) => {
    const [first, last] = [group[0], group.at(-1)] as [Edit, Edit];
    const above = Math.min(context, first.from, first.start);
    const below = Math.min(context, before.length - last.to, after.length - last.end);
    const heading = before.slice(0, first.from - above).findLast((line) => /^[A-Za-z_$]/.test(line));
    const ranges = `@@ -${hunkRange(first.from - above, last.to + below)} +${hunkRange(first.start - above, last.end + below)} @@`;
    const body = group.map(
      ({ from, to, start, end }, index) =>
        markLines(" ", after.slice(group[index - 1]?.end ?? start - above, start)) +
        markLines("-", before.slice(from, to)) +
        markLines("+", after.slice(start, end)),
    );
    const title = heading ? ` ${heading.slice(0, 80).replace(/[ \t\r\n]+$/, "")}` : "";
    return `${ranges}${title}\n${body.join("")}${markLines(" ", after.slice(last.end, last.end + below))}`;
  });
  return hunks.join("");
}

export class ChangePrinter {
  readonly showsNames: boolean;
  readonly showsStats: boolean;
  readonly showsPatch: boolean;
  readonly #attributes: Attributes;

  constructor(
    readonly repository: Repository,
    readonly options: GitOptions,
    isPatchUsual: boolean,
  ) {
    options.choice("color", "never", "auto");
    if (!/^([ADMRT]*|[admrt]*)$/.test(options.get("diff-filter") ?? ""))
      throw notImplemented("that --diff-filter");
    const isSilent = options.has("s");
    this.showsNames = !isSilent && options.has("name-only", "name-status");
    this.showsStats = !isSilent && !this.showsNames && options.has(...STATS);
    this.showsPatch =
      !isSilent && !this.showsNames && (options.has("p", "U") || (isPatchUsual && !this.showsStats));
    this.#attributes = new Attributes(repository);
  }

  get showsAnything(): boolean {
    return this.showsNames || this.showsStats || this.showsPatch;
  }

  /** The changes that the options ask about, with renames found. */
  async select(changes: Change[]): Promise<Change[]> {
    const { repository, options } = this;
    const findsRenames = options.has("M", "no-renames")
      ? options.last("M", "no-renames") === "M"
      : repository.isSet("diff.renames", true);
    const all = findsRenames ? await withRenames(repository, changes) : changes;
    const filter = options.get("diff-filter");
    if (!filter) return all;
    return all.filter(
      (change) => filter.toUpperCase().includes(letterOf(change)) === (filter === filter.toUpperCase()),
    );
  }

  /** A binary file has no `text`. */
  async compare({ path, before, after }: Change) {
    const [old, fresh] = [await contentOf(this.repository, before), await contentOf(this.repository, after)];
    const attribute = (await this.#attributes.of(path)).get("diff");
    const isBinary = typeof attribute === "boolean" ? !attribute : looksBinary(old) || looksBinary(fresh);
    const sizes = { deleted: old.length, added: fresh.length };
    if (isBinary && !this.options.has("a")) return { sizes };
    const [oldLines, freshLines] = [linesOf(old), linesOf(fresh)];
    const edits = editsBetween(oldLines, freshLines, this.options.has("w") ? withoutSpace : undefined);
    return { sizes, text: { oldLines, freshLines, edits } };
  }

  async print(changes: Change[]): Promise<void> {
    const { print } = this.repository.call;
    if (this.showsNames) await print(changes.map((change) => this.#nameLine(change)).join(""));
    if (this.showsStats) await print(await this.#stats(changes));
    if (!this.showsPatch) return;
    for (const change of changes) {
      const { path, before, after } = change;
      if (!(await this.repository.mayShow(...new Set([before?.path ?? path, path])))) continue;
      for (const part of letterOf(change) === "T"
        ? [
            { path, before },
            { path, after },
          ]
        : [change])
        await print(await this.#patch(part));
    }
  }

  #quote(path: string): string {
    return quotePath(this.repository, path);
  }

  #nameLine(change: Change): string {
    const { path, before, similarity } = change;
    if (this.options.has("name-only")) return `${this.#quote(path)}\n`;
    const source =
      before && similarity !== undefined
        ? `${String(similarity).padStart(3, "0")}\t${this.#quote(before.path)}`
        : "";
    return `${letterOf(change)}${source}\t${this.#quote(path)}\n`;
  }

  async #stats(changes: Change[]): Promise<string> {
    const counts: FileCount[] = [];
    for (const change of changes) {
      const { path, before, after, similarity } = change;
      if (after?.read && !(await this.repository.mayShow(path))) continue;
      const name =
        before && similarity !== undefined
          ? renamedName(this.#quote(before.path), this.#quote(path))
          : this.#quote(path);
      const { sizes, text } = await this.compare(change);
      const count = {
        name,
        isBinary: !text,
        ...(text || before?.id === after?.id ? { added: 0, deleted: 0 } : sizes),
      };
      for (const { from, to, start, end } of text?.edits ?? []) {
        count.deleted += to - from;
        count.added += end - start;
      }
      if (text?.edits.length !== 0 || letterOf(change) !== "M" || before?.mode !== after?.mode)
        counts.push(count);
    }
    if (counts.length === 0) return "";
    const { options } = this;
    const parts = [
      options.has("numstat") && numberLines(counts),
      options.has("stat") && graphLines(counts) + totalLine(counts),
      options.has("shortstat") && totalLine(counts),
      this.showsPatch && "\n",
    ];
    return parts.filter(Boolean).join("");
  }

  #notes({ path, before, after, similarity }: Change): string {
    if (!before || !after) return `${after ? "new" : "deleted"} file mode ${(after ?? before)?.mode}\n`;
    const modes = before.mode === after.mode ? "" : `old mode ${before.mode}\nnew mode ${after.mode}\n`;
    if (similarity === undefined) return modes;
    return `${modes}similarity index ${similarity}%\nrename from ${this.#quote(before.path)}\nrename to ${this.#quote(path)}\n`;
  }

  async #patch(change: Change): Promise<string | Buffer> {
    const { path, before, after } = change;
    const [a, b] = [this.#quote(`a/${before?.path ?? path}`), this.#quote(`b/${path}`)];
    const notes = this.#notes(change);
    const opening = `diff --git ${a} ${b}\n${notes}`;
    if (before?.id === after?.id) return opening;
    const ids = await Promise.all([before, after].map((side) => this.repository.shortId(side?.id ?? NO_ID)));
    const header = `${opening}index ${ids.join("..")}${before?.mode === after?.mode ? ` ${after?.mode}` : ""}\n`;
    const [from, to] = [before ? a : "/dev/null", after ? b : "/dev/null"];
    const { text } = await this.compare(change);
    if (!text) return `${header}Binary files ${from} and ${to} differ\n`;
    if (text.edits.length === 0) return notes && header;
    const ended = (name: string) => (name.includes(" ") ? `${name}\t` : name);
    const context = this.options.get("U") ? (this.options.count("U") ?? 3) : 3;
    const hunks = hunksOf(text.oldLines, text.freshLines, text.edits, context);
    return Buffer.concat([
      Buffer.from(`${header}--- ${ended(from)}\n+++ ${ended(to)}\n`),
      Buffer.from(hunks, "latin1"),
    ]);
  }
}
