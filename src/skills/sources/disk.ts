import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { basename, join } from "node:path";
import { CLIError, configError, messageOf } from "../../core/errors.ts";
import { ifExists, realPath } from "../../core/files.ts";
import { isInside } from "../../core/folders.ts";
import { overLimit } from "../../core/limits.ts";
import { readBundle } from "../bundle.ts";
import { MAX_DOCUMENT_BYTES } from "../registry/protocol.ts";
import { readSkill, SKILL_FILE } from "../skill.ts";
import { fileBundle } from "./file.ts";
import { FORMAT_FILES, FORMATS, type Reading } from "./formats.ts";
import { type OfferedSkill, offerOf } from "./offer.ts";

const MAX_FOLDERS = 20_000;
const NOT_SEARCHED = [".git", "node_modules"];

/** A link in a repository could lead to any of the user's files, so nothing outside `root` is read. */
const holds = (root: string, path: string) => existsSync(path) && isInside(realPath(path), root);

/** The nearest first. A skill's own folders are not searched, and a link is followed only to a skill. */
function skillFolders(top: string, root: string): string[] {
  const found: string[] = [];
  const queue = [{ folder: top, isLink: false }];
  for (const { folder, isLink } of queue) {
    if (queue.length > MAX_FOLDERS)
      throw configError(top, `holds over ${MAX_FOLDERS} folders. Name the one that has the skills.`);
    if (existsSync(join(folder, SKILL_FILE))) found.push(folder);
    else if (!isLink)
      for (const entry of readdirSync(folder, { withFileTypes: true })) {
        if (NOT_SEARCHED.includes(entry.name) || !(entry.isDirectory() || entry.isSymbolicLink())) continue;
        queue.push({ folder: join(folder, entry.name), isLink: entry.isSymbolicLink() });
      }
  }
  return found.filter((folder) => holds(root, folder));
}

/** One malformed skill must not hide the others. */
function folderOffer(folder: string): OfferedSkill {
  const open = async () => readBundle(folder);
  try {
    const { id, description } = readSkill(folder);
    return { id, description, open };
  } catch (error) {
    return {
      id: basename(folder),
      description: `Cannot be installed. ${messageOf(error).replace(`${folder}/`, "")}`,
      open,
    };
  }
}

function fileOffer(path: string, reading: Reading): OfferedSkill {
  const stats = statSync(path);
  if (!stats.isFile()) throw configError(path, "is not a plain file.");
  if (stats.size > MAX_DOCUMENT_BYTES) throw configError(path, `${overLimit(MAX_DOCUMENT_BYTES)}.`);
  return offerOf(fileBundle({ content: readFileSync(path), where: path, path }, reading));
}

/** A file's skill, the skills in and below a folder or, failing those, its rules file. `root` must be a real path. */
export function offersOnDisk(path: string, reading: Reading, root = "/"): OfferedSkill[] {
  if (!holds(root, path)) throw new CLIError("NOT_FOUND", `There is no file or folder ${path}.`);
  if (!ifExists(() => statSync(path).isDirectory())) return [fileOffer(path, reading)];
  const { format } = reading;
  const folders = format === undefined || format === "skill" ? skillFolders(path, root) : [];
  if (folders.length) return folders.map(folderOffer);
  const names = (format ? [format] : FORMATS).map((each) => FORMAT_FILES[each]);
  const rules = names.map((name) => join(path, name)).find((file) => holds(root, file));
  if (!rules) throw configError(path, `holds no skill: it has no ${names.join(", no ")}.`);
  return [fileOffer(rules, reading)];
}
