import { dirname } from "node:path";
import { plural } from "../../../../core/text.ts";
import { FileError, isMissingFile } from "../../../resources/resource.ts";
import { asBuffer } from "../../bytes.ts";
import { type Call, CommandError } from "../../call.ts";
import type { Options } from "../../options.ts";
import { below, defineCommand, requireOperands, withoutSlash } from "../define.ts";

/** Asks on standard error, and takes a line of standard input for the answer. No input is a no. */
export async function confirm(call: Call, question: string): Promise<boolean> {
  await call.launch.printError(`${call.name}: ${question}? `);
  for await (const piece of call.input) {
    call.input.unread(piece.subarray(asBuffer(piece).indexOf(10) + 1 || piece.length));
    return /y/i.test(String.fromCharCode(piece[0] ?? 0));
  }
  return false;
}

async function remove(call: Call, options: Options, name: string): Promise<void> {
  if (/(^|\/)\.\.?\/*$/.test(name))
    throw new CommandError(`refusing to remove '.' or '..' directory: skipping '${name}'`);
  const info = await call.describe(name, "lstat");
  const isFolder = info.kind === "directory";
  if (isFolder && !options.has("r", "d")) throw new FileError("EISDIR", name);
  const path = await call.locate(name);
  if (path === "/") throw new CommandError("it is dangerous to operate recursively on '/'");
  // With a slash, a link stands for its folder. GNU's empties that, and can remove neither.
  const isThroughLink =
    name.endsWith("/") && (await call.describe(name.replace(/\/+$/, ""), "lstat")).kind === "link";
  if (isThroughLink)
    throw new CommandError(
      `cannot remove '${name}': it is a link. Leave out the slash, or name what is in it.`,
    );
  const asks = options.last("f", "i") === "i";
  const goesOneByOne = asks || options.has("v");
  if (isFolder && goesOneByOne && options.has("r")) {
    const names = (await call.files.list(path)).map((entry) => below(name, entry.name));
    if (asks && names.length && !(await confirm(call, `descend into directory '${name}'`))) return;
    await removeEach(call, options, names);
  }
  if (asks && !(await confirm(call, `remove '${name}'`))) return;
  await call.files.remove(path, { recursive: options.has("r") && !goesOneByOne });
  if (options.has("v")) await call.print(`removed ${isFolder ? "directory " : ""}'${name}'\n`);
}

function removeEach(call: Call, options: Options, names: string[]): Promise<void> {
  const isExcused = (thrown: unknown) => options.last("f", "i") === "f" && isMissingFile(thrown);
  const work = (name: string) =>
    remove(call, options, name).catch((thrown) => isExcused(thrown) || Promise.reject(thrown));
  return call.each(names, work, (name) => `cannot remove '${name}'`);
}

export const rm = defineCommand(
  { options: "f|force i I r|R|recursive d|dir v|verbose preserve-root", operands: "FILE..." },
  async (call, options) => {
    const names = requireOperands(options, options.has("f") ? 0 : 1);
    const asksOnce = options.last("f", "i", "I") === "I" && (names.length > 3 || options.has("r"));
    if (!asksOnce || (await confirm(call, `remove ${plural(names.length, "argument")}`)))
      await removeEach(call, options, names);
  },
);

export const unlink = defineCommand({ options: "", operands: "FILE" }, (call, options) => {
  if (options.operands.length > 1) throw new CommandError(`extra operand '${options.operands[1]}'`);
  return removeEach(call, options, requireOperands(options));
});

export const rmdir = defineCommand(
  { options: "p|parents v|verbose ignore-fail-on-non-empty", operands: "FOLDER..." },
  (call, options) => {
    async function removeFolder(name: string): Promise<void> {
      if (/(^|\/)\.\/*$/.test(name)) throw new FileError("EINVAL", name);
      const path = await call.locate(withoutSlash(name));
      if ((await call.describe(path, "lstat")).kind !== "directory") throw new FileError("ENOTDIR", name);
      if (options.has("ignore-fail-on-non-empty") && (await call.files.list(path)).length) return;
      if (options.has("v")) await call.print(`rmdir: removing directory, '${name}'\n`);
      await call.files.remove(path);
      if (options.has("p") && /[^/]\/+[^/]/.test(name)) await removeEachFolder([dirname(name)]);
    }
    const removeEachFolder = (names: string[]) =>
      call.each(names, removeFolder, (name) => `failed to remove '${name}'`);
    return removeEachFolder(requireOperands(options));
  },
);
