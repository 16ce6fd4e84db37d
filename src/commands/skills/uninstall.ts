import { basename, dirname, join } from "node:path";
import { CLIError, UsageError } from "../../core/errors.ts";
import { realPath } from "../../core/files.ts";
import { Installs, isTaken } from "../../skills/installs.ts";
import { isSkillId, SKILL_FILE } from "../../skills/skill.ts";
import { libraryFor } from "./handlers.ts";
import { type Destination, ownShelves } from "./shelves.ts";
import type { Invocation } from "./target.ts";

/** A skill that was written by hand may be in a folder of another name. */
async function folderToRemove(id: string, shelves: string[], inv: Invocation): Promise<string> {
  if (!isSkillId(id)) throw new UsageError(`'${id}' is not a skill's name.`);
  const named = shelves.map((shelf) => join(shelf, id)).find(isTaken);
  if (named) return named;
  const folder = (await libraryFor(inv)).openLocal(id)?.folder;
  const shelf = folder && shelves.find((each) => realPath(each) === dirname(folder));
  if (folder && shelf) return join(shelf, basename(folder));
  const other = folder ? ` The one in ${folder} is not Belay's to remove.` : "";
  throw new CLIError("NOT_FOUND", `There is no skill '${id}' in ${shelves.join(" or ")}.${other}`);
}

export async function uninstall(id: string, flags: Destination, inv: Invocation): Promise<object> {
  const folder = await folderToRemove(id, ownShelves(flags, inv), inv);
  // --folder may name any folder, and what is in it need not be a skill.
  if (flags.folder && !isTaken(join(folder, SKILL_FILE)))
    throw new CLIError("NOT_FOUND", `${folder} is not a skill.`);
  return { id, folder, removed: true, backup: new Installs(inv.env).remove(folder) };
}
