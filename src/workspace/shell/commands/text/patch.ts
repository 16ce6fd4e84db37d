import { basename, dirname } from "node:path";
import { applyPatch, parsePatch, reversePatch, type StructuredPatch } from "diff";
import { messageOf } from "../../../../core/errors.ts";
import { shellLine } from "../../../../core/text.ts";
import { toText } from "../../bytes.ts";
import { type Call, CommandError } from "../../call.ts";
import { splitLines } from "../../input.ts";
import type { Options } from "../../options.ts";
import { defineCommand } from "../define.ts";

const OPTIONS = `p|strip= i|input= d|directory= R|reverse s|silent|quiet b|backup dry-run u|unified N|forward f|force t|batch
  E|remove-empty-files no-backup-if-mismatch`;

/** How uneven a hunk's context may be in the middle of a file, as with GNU's usual fuzz. */
const CONTEXT_SLACK = 2;

type Hunk = StructuredPatch["hunks"][number];

const isAbsent = (name: string | undefined) => !name || name === "/dev/null";

/** `diff -N` dates a missing file at the start of 1970, in its own time zone. */
const isMissing = (name: string | undefined, date = "") => name === "/dev/null" || Date.parse(date) === 0;

const creates = (patch: StructuredPatch) =>
  (patch.isCreate || isMissing(patch.oldFileName, patch.oldHeader)) &&
  patch.hunks.every(({ oldLines }) => oldLines === 0);

const removes = (patch: StructuredPatch) => patch.isDelete || isMissing(patch.newFileName, patch.newHeader);

/** A header's name without its first folders. With no `-p`, that is all of them. */
function stripped(name: string, options: Options): string {
  const count = options.count("p");
  const path = count === undefined ? basename(name) : name.split(/\/+/).slice(count).join("/");
  if (!path || /^\/|(^|\/)\.\.(\/|$)/.test(path))
    throw new CommandError(`cannot patch '${name}'. Is -p right?`, 1);
  return path;
}

/** The heading of a change in what `diff` prints by default, such as `2,3c2`. */
const NORMAL_HEADING = /^(\d+)(?:,(\d+))?([acd])(\d+)(?:,(\d+))?$/;

/** What `diff` prints by default, as a unified diff with no context. Any other text stays as it is. */
function asUnified(text: string): string {
  const lines = splitLines(text);
  if (!NORMAL_HEADING.test(lines[0] ?? "")) return text;
  const range = (first = "", last = first, isEmpty = false) =>
    `${first},${isEmpty ? 0 : Number(last) - Number(first) + 1}`;
  const converted = lines
    .filter((line) => line !== "---")
    .map((line) => {
      const [, oldFirst, oldLast, letter, newFirst, newLast] = NORMAL_HEADING.exec(line) ?? [];
      if (letter)
        return `@@ -${range(oldFirst, oldLast, letter === "a")} +${range(newFirst, newLast, letter === "d")} @@`;
      if (!/^[<>\\]/.test(line)) throw new CommandError(`malformed patch at '${line}'`);
      return line.replace(/^< ?/, "-").replace(/^> ?/, "+");
    });
  return `${converted.join("\n")}\n`;
}

function parse(text: string): StructuredPatch[] {
  if (
    /^(rename from|copy from|GIT binary patch|Binary files|old mode|(new|deleted) file mode 1[26]0000)/m.test(
      text,
    )
  )
    throw new CommandError("renames, copies, modes, links and binary files are not supported");
  try {
    // git gives no hunk for an empty file that comes or goes.
    const patches = parsePatch(asUnified(text)).filter(
      (each) => each.hunks.length || each.isCreate || each.isDelete,
    );
    if (patches.length || text.trim() === "") return patches;
  } catch (error) {
    throw new CommandError(`malformed patch: ${messageOf(error)}`);
  }
  throw new CommandError("the input holds no unified or normal diff, which are the only kinds supported");
}

/** The file that a patch is for, and its text. `textOf` gives undefined for a file that is missing. */
async function targetOf(
  patch: StructuredPatch,
  options: Options,
  textOf: (name: string) => Promise<string | undefined>,
): Promise<{ name: string; old: string }> {
  const [given] = options.operands;
  const names = given
    ? [given]
    : [patch.oldFileName, patch.newFileName]
        .filter((name) => !isAbsent(name))
        .map((name) => stripped(name ?? "", options));
  for (const name of names) {
    const old = await textOf(name);
    if (old !== undefined) return { name, old };
  }
  if (patch.hunks.every(({ oldLines }) => oldLines === 0) && names.length)
    return { name: names.at(-1) ?? "", old: "" };
  throw new CommandError(`can't find file to patch: ${names.join(" or ")}. Is -p right?`, 1);
}

/** The lines that a hunk expects, and how many lines of context it has on each side. */
function shapeOf(hunk: Hunk): { old: string[]; before: number; after: number } {
  const lines = hunk.lines.filter((line) => !line.startsWith("\\"));
  const isChange = (line: string) => /^[-+]/.test(line);
  return {
    old: lines.filter((line) => !line.startsWith("+")).map((line) => line.slice(1)),
    before: lines.findIndex(isChange),
    after: lines.length - 1 - lines.findLastIndex(isChange),
  };
}

/** A hunk with less context on one side was made at that edge of its file, unless only `slack` lines are lacking. */
function fitsAtEdges(text: string, { hunks }: StructuredPatch, slack = 0): boolean {
  const present = splitLines(text);
  return hunks.every((hunk) => {
    const { old, before, after } = shapeOf(hunk);
    const fitsAt = (start: number) =>
      old.every((line, index) => line.trimEnd() === present[start + index]?.trimEnd());
    if (before + slack < after && hunk.oldStart <= 1) return fitsAt(0);
    return after + slack >= before || fitsAt(present.length - old.length);
  });
}

/** Where a hunk fits, counted from 0: at the edge that it was made at, or else nearest to `guess`. Fuzz is context that it lacks. */
function placeOf(hunk: Hunk, present: string[], guess: number): { start: number; fuzz: number } {
  const { old, before, after } = shapeOf(hunk);
  const bare = (line: string | undefined) => line?.replace(/\r$/, "");
  const fitsAt = (start: number) => old.every((line, index) => bare(line) === bare(present[start + index]));
  const edge =
    before > after ? present.length - old.length : before < after && hunk.oldStart <= 1 ? 0 : undefined;
  if (edge !== undefined && fitsAt(edge)) return { start: edge, fuzz: 0 };
  const fuzz = edge === undefined ? 0 : Math.abs(before - after);
  const from = Math.min(guess, present.length);
  for (let distance = 0; distance <= present.length; distance++) {
    const start = [from + distance, from - distance].find(fitsAt);
    if (start !== undefined) return { start, fuzz };
  }
  return { start: guess, fuzz };
}

/** The patch with each hunk at the line where it fits, and GNU's note for each that did not fit as it was. */
function placed(text: string, patch: StructuredPatch): { moved: StructuredPatch; notes: string } {
  const present = splitLines(text);
  let [offset, growth, notes] = [0, 0, ""];
  const hunks = patch.hunks.map((hunk, index) => {
    const { start, fuzz } = placeOf(hunk, present, Math.max(0, hunk.oldStart - 1 + offset));
    offset = start - Math.max(0, hunk.oldStart - 1);
    const how =
      (fuzz ? ` with fuzz ${fuzz}` : "") +
      (offset ? ` (offset ${offset} line${offset === 1 ? "" : "s"})` : "");
    if (how) notes += `Hunk #${index + 1} succeeded at ${start + 1 + growth}${how}.\n`;
    growth += hunk.newLines - hunk.oldLines;
    return { ...hunk, oldStart: start + 1 };
  });
  return { moved: { ...patch, hunks }, notes };
}

/** Lines that are added at an edge would fit again, beside the first ones. */
function isApplied(text: string, patch: StructuredPatch): boolean {
  const reversed = reversePatch(patch);
  return !fitsAtEdges(text, patch) && fitsAtEdges(text, reversed) && applyPatch(text, reversed) !== false;
}

/** Removes a file, and then each folder in its name that is left empty. */
async function removeWithFolders(call: Call, name: string, within: (name: string) => string): Promise<void> {
  await call.files.remove(await call.locate(within(name)));
  for (let folder = dirname(name); !/(^|\/)\.{0,2}$/.test(folder); folder = dirname(folder)) {
    const path = await call.locate(within(folder));
    if ((await call.files.lstat(path))?.kind !== "directory" || (await call.files.list(path)).length) return;
    await call.files.remove(path);
  }
}

/** Unlike GNU's, it changes no file unless every hunk fits exactly, and so leaves no `.rej`. */
export const patch = defineCommand(
  { options: OPTIONS, operands: "[FILE [PATCH]]", failureStatus: 2 },
  async (call, options) => {
    const folder = options.get("d");
    const within = (name: string) =>
      folder === undefined || /^(\/|-$)/.test(name) ? name : `${folder}/${name}`;
    const text = toText(await call.read(within(options.get("i") ?? options.operands[1] ?? "-")));
    /** By name, each file's new text. Undefined removes it. */
    const results = new Map<string, string | undefined>();
    const executables = new Set<string>();
    /** By name, the notes on hunks that had to move. */
    const notesOn = new Map<string, string>();

    /** A series of patches may make or remove a file, and then come back to it. */
    async function textOf(name: string): Promise<string | undefined> {
      if (results.has(name)) return results.get(name);
      const exists = await call.files.stat(await call.locate(within(name)));
      return exists && toText(await call.read(within(name)));
    }

    for (const given of parse(text)) {
      const each = options.has("R") ? reversePatch(given) : given;
      const { name, old } = await targetOf(each, options, textOf);
      if (isApplied(old, each))
        throw new CommandError(`${name} has this patch already, so no file was changed`, 1);
      const mayFit = !(creates(each) && old) && fitsAtEdges(old, each, CONTEXT_SLACK);
      const { moved, notes } = placed(old, each);
      const changed = mayFit && applyPatch(old, moved);
      notesOn.set(name, (notesOn.get(name) ?? "") + notes);
      if (changed === false) throw new CommandError(`a hunk does not fit ${name}, so no file was changed`, 1);
      if (removes(each) && changed && each.hunks.every(({ newLines }) => newLines === 0))
        throw new CommandError(`${name} holds more than the patch removes, so no file was changed`, 1);
      results.set(name, changed === "" && (removes(each) || options.has("E")) ? undefined : changed);
      if (results.get(name) === undefined) executables.delete(name);
      else if (each.isCreate && each.newMode === "100755") executables.add(name);
    }
    for (const [name, content] of results) {
      if (!options.has("s"))
        await call.print(
          `${options.has("dry-run") ? "checking" : "patching"} file ${shellLine([name])}\n${notesOn.get(name)}`,
        );
      if (options.has("dry-run")) continue;
      const path = await call.locate(within(name));
      const exists = await call.files.stat(path);
      if (!exists && content === undefined) continue;
      const keepsCopy = options.has("b") || (notesOn.get(name) && !options.has("no-backup-if-mismatch"));
      if (exists && keepsCopy) await call.files.copy(path, `${path}.orig`);
      await call.files.mkdir(dirname(path), { recursive: true });
      await (content === undefined ? removeWithFolders(call, name, within) : call.write(path, content));
      if (executables.has(name)) await call.files.setInfo(path, { mode: 0o755 });
    }
  },
);
