// The sed command: where its script comes from, and which files it reads and replaces.

import { basename, dirname, resolve } from "node:path";
import { PassThrough } from "node:stream";
import { piecesOf } from "../../../resources/pieces.ts";
import { MAX_FILE_BYTES } from "../../../resources/resource.ts";
import { toBytes } from "../../bytes.ts";
import { type Call, CommandError, isStream, type Print } from "../../call.ts";
import type { Options } from "../../options.ts";
import { defineCommand, inputNames } from "../define.ts";
import { Editor } from "./editor.ts";
import { Lines, MISSING_INPUT } from "./lines.ts";
import { parseScript } from "./script.ts";

const OPTIONS = `n|quiet|silent e|expression= f|file= E|r|regexp-extended i|in-place=? s|separate z|null-data
  u|unbuffered l|line-length= follow-symlinks`;

/** The file keeps its old content unless all of the new has been made. A link becomes a file, as with GNU's. */
async function editInPlace(editor: Editor, name: string): Promise<void> {
  const { call, options, separator } = editor;
  const { files } = call;
  const given = await call.locate(name);
  const path = options.has("follow-symlinks") ? await files.realPath(given) : given;
  if (!(await files.stat(path)))
    throw new CommandError(`can't read ${name}: No such file or directory`, MISSING_INPUT);
  const info = await call.describe(path);
  if (info.kind !== "file") {
    editor.quitStatus = 4;
    throw new CommandError(`couldn't edit ${name}: not a regular file`);
  }
  const { target } = await call.describe(path, "lstat");
  const suffix = options.get("i") ?? "";
  const backup = resolve(
    dirname(path),
    suffix.includes("*") ? suffix.replaceAll("*", basename(path)) : basename(path) + suffix,
  );
  if (backup !== path) await (target === undefined ? files.copy(path, backup) : files.link(backup, target));
  const edited = new PassThrough();
  const print: Print = (data) =>
    new Promise((done, fail) => edited.write(toBytes(data), (error) => (error ? fail(error) : done())));
  const lines = new Lines(call, [isStream(name) ? path : name], separator, true);
  editor.edit(lines, print).then(
    () => edited.end(),
    (error) => edited.destroy(error),
  );
  // The reader of `edited` hears of a failure.
  edited.on("error", () => {});
  try {
    if (target === undefined && (info.size ?? 0) > MAX_FILE_BYTES)
      return await files.writeStream(path, edited);
    // Only a write that starts after the read notices that someone else has changed the file.
    const content = Buffer.concat(await edited.toArray());
    if (target === undefined) return await files.writeStream(path, piecesOf(content));
    await files.remove(path);
    await files.write(path, content);
    await files.setInfo(path, { mode: info.mode });
  } finally {
    edited.destroy();
  }
}

async function scriptOf(call: Call, options: Options): Promise<string> {
  if (!options.has("e", "f") && options.operands.length === 0)
    throw new CommandError("give a script. Try --help.");
  if (!options.has("e", "f")) return call.decode(options.operands.shift() ?? "");
  const parts = options.given.filter(([key]) => key === "e" || key === "f");
  const texts = await Promise.all(
    parts.map(async ([key, value]) => call.decode(key === "e" ? value : await call.read(value))),
  );
  return texts.join("\n");
}

export const sed = defineCommand(
  { options: OPTIONS, operands: "SCRIPT [FILE]..." },
  async (call, options) => {
    const script = await scriptOf(call, options);
    if (script.startsWith("#n\n")) options.given.push(["n", ""]);
    const editor = new Editor(call, options, parseScript(script, options.has("E") ? "extended" : "basic"));
    if (options.has("i") && options.operands.length === 0) throw new CommandError("no input files");
    await editor.openFiles();
    const names = inputNames(options);
    for (const group of options.has("i", "s") ? names.map((name) => [name]) : [names]) {
      if (editor.quitStatus !== undefined) break;
      if (options.has("i")) await call.each(group, (name) => editInPlace(editor, name));
      else await editor.edit(new Lines(call, group, editor.separator), call.print);
    }
    return editor.quitStatus || call.status;
  },
);
