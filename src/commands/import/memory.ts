import { join } from "node:path";
import { readConfigText } from "../../core/formats/config-file.ts";
import { parseFrontmatter } from "../../core/formats/frontmatter.ts";
import { withLock } from "../../core/lock.ts";
import { oneLine } from "../../core/text.ts";
import { writeWhole } from "../../core/write-file.ts";
import { type ImportJob, type ImportOutcome, imported, KEPT, namesIn, PRESENT, readable } from "./job.ts";

const INDEX = "MEMORY.md";

const linesOf = (text: string) => text.split(/\r?\n/).filter((line) => line.trim());

/** The entry that a line of an index stands for. */
const fileOf = (line: string) => /^\s*[-*] \[.*?\]\((?:\.\/)?([^/]+?\.md)\)/.exec(line)?.[1];

/** cloclo's lines that Belay's index lacks: those of the `entries` that Belay now has, and notes written by hand. */
function missingLines(theirs: string, ours: string, entries: Map<string, string>): string[] {
  const known = new Set(linesOf(ours).map((line) => fileOf(line) ?? line));
  const listed = new Set(linesOf(theirs).map(fileOf));
  const unlisted = [...entries]
    .filter(([file]) => !listed.has(file))
    .map(
      ([file, text]) =>
        `- [${file}](${file}) — ${oneLine(parseFrontmatter(text).text("description") ?? file)}`,
    );
  return [...linesOf(theirs), ...unlisted].filter((line) => {
    const file = fileOf(line);
    if (file) return entries.has(file) && !known.has(file);
    return !known.has(line) && !line.startsWith("#");
  });
}

/** Copies one scope's entries, and adds their lines to its index. */
export async function importMemory(
  job: ImportJob,
  from: string,
  to: string,
  project?: string,
): Promise<void> {
  const theirs = (name: string) =>
    job.site.secrets.redactText(readConfigText(readable(join(from, name))) ?? "");
  const ours = (name: string) => readConfigText(join(to, name));
  const write = (name: string, text: string) =>
    job.change(join(to, name), () => writeWhole(join(to, name), text, 0o600));
  const entries = new Map<string, string>();

  function copyEntry(name: string): ImportOutcome {
    const [text, rival] = [theirs(name), ours(name)];
    if (rival !== undefined && rival !== text) return KEPT;
    if (rival === undefined) write(name, text);
    entries.set(name, text);
    return rival === undefined ? imported() : PRESENT;
  }

  function mergeIndex(): ImportOutcome {
    const index = ours(INDEX) ?? "";
    const lines = missingLines(theirs(INDEX), index, entries);
    if (lines.length === 0) return PRESENT;
    const start = index === "" || index.endsWith("\n") ? index : `${index}\n`;
    write(INDEX, `${start}${lines.join("\n")}\n`);
    return imported();
  }

  /** Under the lock that saving a memory takes. A dry run takes none, since that would make the folder. */
  const attempt = (name: string, step: () => ImportOutcome) =>
    job.attempt(
      { kind: "memory", name, project },
      () => job.change(to, () => withLock(join(to, ".lock"), job.site.signal, step)) ?? step(),
    );

  const names = namesIn(from).filter((name) => name.endsWith(".md"));
  for (const name of names.filter((each) => each !== INDEX)) await attempt(name, () => copyEntry(name));
  if (names.length) await attempt(INDEX, mergeIndex);
}
