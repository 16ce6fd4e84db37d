import { basename, dirname } from "node:path";
import { applyPatch, parsePatch, reversePatch, type StructuredPatch } from "diff";
import { messageOf } from "../../../../core/errors.ts";
import { toText } from "../../bytes.ts";
import { type Call, CommandError } from "../../call.ts";
import type { Options } from "../../options.ts";
import { defineCommand } from "../define.ts";

const OPTIONS = `p|strip= i|input= d|directory= R|reverse s|silent|quiet b|backup dry-run u|unified N|forward f|force t|batch
  no-backup-if-mismatch`;

const isAbsent = (name: string | undefined) => !name || name === "/dev/null";

/** A header's name without its first folders. With no `-p`, that is all of them. */
function stripped(name: string, options: Options): string {
  const count = options.count("p");
  const path = count === undefined ? basename(name) : name.split(/\/+/).slice(count).join("/");
  if (!path || /^\/|(^|\/)\.\.(\/|$)/.test(path))
    throw new CommandError(`cannot patch '${name}'. Is -p right?`, 1);
  return path;
}

function parse(text: string): StructuredPatch[] {
  if (/^(rename from|copy from|GIT binary patch|Binary files|old mode)/m.test(text))
    throw new CommandError("renames, copies, modes and binary files are not supported");
  try {
    const patches = parsePatch(text).filter(({ hunks }) => hunks.length);
    if (patches.length || text.trim() === "") return patches;
  } catch (error) {
    throw new CommandError(`malformed patch: ${messageOf(error)}`);
  }
  throw new CommandError("the input holds no unified diff, which is the only kind supported");
}

async function fileFor(
  call: Call,
  options: Options,
  patch: StructuredPatch,
  within: (name: string) => string,
): Promise<string> {
  const [given] = options.operands;
  const names = given
    ? [given]
    : [patch.oldFileName, patch.newFileName]
        .filter((name) => !isAbsent(name))
        .map((name) => stripped(name ?? "", options));
  for (const name of names) if (await call.files.stat(await call.locate(within(name)))) return name;
  if (patch.hunks.every(({ oldLines }) => oldLines === 0) && names.length) return names.at(-1) ?? "";
  throw new CommandError(`can't find file to patch: ${names.join(" or ")}. Is -p right?`, 1);
}

/** Unlike GNU's, it changes no file unless every hunk fits exactly, and so leaves no `.rej` or `.orig`. */
export const patch = defineCommand(
  { options: OPTIONS, operands: "[FILE [PATCH]]", failureStatus: 2 },
  async (call, options) => {
    const folder = options.get("d");
    const within = (name: string) =>
      folder === undefined || /^(\/|-$)/.test(name) ? name : `${folder}/${name}`;
    const text = toText(await call.read(within(options.get("i") ?? options.operands[1] ?? "-")));
    /** By name, each file's new text. Undefined removes it. */
    const results = new Map<string, string | undefined>();
    for (const given of parse(text)) {
      const each = options.has("R") ? reversePatch(given) : given;
      const name = await fileFor(call, options, each, within);
      const exists = await call.files.stat(await call.locate(within(name)));
      const old = results.get(name) ?? (exists ? toText(await call.read(within(name))) : "");
      const changed = isAbsent(each.oldFileName) && each.oldFileName && old ? false : applyPatch(old, each);
      if (changed === false) throw new CommandError(`a hunk does not fit ${name}, so no file was changed`, 1);
      results.set(name, changed === "" && each.newFileName === "/dev/null" ? undefined : changed);
    }
    for (const [name, content] of results) {
      if (!options.has("s"))
        await call.print(`${options.has("dry-run") ? "checking" : "patching"} file ${name}\n`);
      if (options.has("dry-run")) continue;
      const path = await call.locate(within(name));
      if (options.has("b") && (await call.files.stat(path))) await call.files.copy(path, `${path}.orig`);
      await call.files.mkdir(dirname(path), { recursive: true });
      await (content === undefined ? call.files.remove(path) : call.write(path, content));
    }
  },
);
