import { lstatSync } from "node:fs";
import { basename } from "node:path";
import { configError, UsageError } from "../core/errors.ts";
import { readConfigText } from "../core/formats/config-file.ts";
import { parseFrontmatter } from "../core/formats/frontmatter.ts";
import { checkVersion } from "../core/formats/records.ts";
import { ellipsize, oneLine, printable } from "../core/text.ts";
import { MEMORY_TYPES, type MemoryScope, type MemoryType } from "./scopes.ts";

const MEMORY_VERSION = 1;

const MAX_NAME_LENGTH = 200;
const MAX_DESCRIPTION_LENGTH = 200;
const MAX_CONTENT_BYTES = 64 * 1024;
const MAX_FILE_BYTES = 2 ** 20;

export interface MemoryEntry {
  scope: MemoryScope;
  type: MemoryType;
  name: string;
  /** One line, which is all that a session sees until it reads the entry. */
  description: string;
  content: string;
}

export interface StoredMemory extends MemoryEntry {
  path: string;
  savedAt: string;
}

/** Without a description, the content's opening stands in. */
const descriptionOf = (description: string | undefined, content: string) =>
  ellipsize(printable(oneLine(description || content)), MAX_DESCRIPTION_LENGTH);

/** The entry as it would be stored, or an error that says why it cannot be. */
export function checkEntry(entry: MemoryEntry, scrub: (text: string) => string): MemoryEntry {
  const { scope, type } = entry;
  if (Buffer.byteLength(entry.content + entry.description) > MAX_CONTENT_BYTES)
    throw new UsageError("A memory holds at most 64 KiB. Keep the fact, and point to a file for the rest.");
  if (entry.name.length > MAX_NAME_LENGTH)
    throw new UsageError(`A memory's name has at most ${MAX_NAME_LENGTH} characters.`);
  const name = printable(oneLine(scrub(entry.name))).normalize();
  const content = scrub(entry.content).replace(/\r\n?/g, "\n").trim();
  if (!name) throw new UsageError("A memory needs a name.");
  if (!content) throw new UsageError("The memory's content is empty.");
  if (content.includes("\0")) throw new UsageError("The memory's content is not UTF-8 text.");
  return { scope, type, name, description: descriptionOf(scrub(entry.description).trim(), content), content };
}

/** Quoted only where YAML would misread it, since people edit these files. */
const scalar = (text: string) =>
  /^\p{L}[^:#]*$/u.test(text) && !/^(true|false|null)$/i.test(text) ? text : JSON.stringify(text);

export function formatEntry({ name, description, scope, type, savedAt, content }: StoredMemory): string {
  const fields = [
    `name: ${scalar(name)}`,
    `description: ${scalar(description)}`,
    `scope: ${scope}`,
    `type: ${type}`,
    `saved_at: ${savedAt}`,
    `version: ${MEMORY_VERSION}`,
  ];
  return `---\n${fields.join("\n")}\n---\n\n${content}\n`;
}

/** Any Markdown file is an entry: what its header lacks follows from its name and folder. */
export function readEntry(path: string, scope: MemoryScope): StoredMemory | undefined {
  const stats = lstatSync(path, { throwIfNoEntry: false });
  if (!stats) return undefined;
  // A link could bring any file to the model without passing the gate.
  if (!stats.isFile()) throw configError(path, "is a link or a folder, not a plain file.");
  if (stats.size > MAX_FILE_BYTES) throw configError(path, "is over the limit of 1 MiB.");
  const header = parseFrontmatter(readConfigText(path) ?? "");
  checkVersion(path, Number(header.text("version") ?? 1), MEMORY_VERSION);

  const stem = basename(path, ".md");
  const prefix = MEMORY_TYPES.find((type) => stem.startsWith(`${type}_`));
  const content = header.body.trim();
  return {
    scope,
    type: MEMORY_TYPES.find((type) => type === header.text("type")) ?? prefix ?? scope,
    name: oneLine(header.text("name") ?? stem.slice(prefix ? prefix.length + 1 : 0)).normalize(),
    description: descriptionOf(header.text("description"), content),
    content,
    path,
    savedAt: header.text("saved_at") ?? stats.mtime.toISOString(),
  };
}
