import { lstatSync, readdirSync, readFileSync, readlinkSync } from "node:fs";
import { join } from "node:path";
import { runCalls } from "../support/calls.ts";

export const bash = (command) => ["Bash", { command }];
export const read = (file_path) => ["Read", { file_path }];
export const write = (file_path, content) => ["Write", { file_path, content }];

/** One prompt in the session `s`. */
export const turn = (place, steps, flags = []) =>
  runCalls(place, steps, ["-y", "--session-id", "s", ...flags]);

export const preview = async (place, ...args) =>
  (await place.belay(["sessions", "rewind", "s", ...args, "--dry-run", "--json"])).json;

export const rewind = async (place, ...args) =>
  (await place.belay(["sessions", "rewind", "s", ...args, "--approve", "--json"])).json;

export const checkpoints = async (place) =>
  (await place.belay(["sessions", "checkpoints", "s", "--json"])).json.items;

/** Everything below a folder, with modes and link targets, and with `times` all that shows a write or a rename. */
export function stateOf(folder, { times = false } = {}) {
  const describe = (path) => {
    const stats = lstatSync(path);
    if (stats.isSymbolicLink()) return { link: readlinkSync(path) };
    const content = stats.isDirectory() ? stateOf(path, { times }) : readFileSync(path, "latin1");
    return { mode: stats.mode, content, ...(times && { changed: stats.ctimeMs, inode: stats.ino }) };
  };
  return Object.fromEntries(readdirSync(folder).map((name) => [name, describe(join(folder, name))]));
}
