// `dirname`, `pwd`, `realpath` and `readlink`, which say where a path is or leads.

import { dirname, relative, resolve } from "node:path";
import { FileError, isMissingFile } from "../../../resources/resource.ts";
import type { Call } from "../../call.ts";
import { below, defineCommand, requireOperands, withoutSlash } from "../define.ts";

/** `needs` is what must exist: `e` all of the path, `m` none of it, and otherwise its folder. */
async function canonical(call: Call, name: string, needs: string | undefined): Promise<string> {
  const located =
    needs === "m" && name ? call.locate(name).catch(() => resolve(call.cwd, name)) : call.locate(name);
  const path = await call.files.realPath(await located);
  if (needs !== "m") await call.describe(needs === "e" ? path : below(dirname(path), "."));
  return path;
}

export const dirnames = defineCommand({ options: "z|zero", operands: "NAME..." }, (call, options) => {
  const folders = requireOperands(options).map((name) => withoutSlash(dirname(name)));
  return call.print(folders.map((folder) => folder + (options.has("z") ? "\0" : "\n")).join(""));
});

export const pwd = defineCommand({ options: "L P", operands: "" }, async (call, options) =>
  call.print(`${options.last("L", "P") === "P" ? await call.files.realPath(call.cwd) : call.cwd}\n`),
);

export const realpath = defineCommand(
  {
    options:
      "e|canonicalize-existing m|canonicalize-missing s|strip|no-symlinks z|zero P|physical relative-to=",
    operands: "FILE...",
  },
  (call, options) => {
    const resolved = async (name: string) =>
      options.has("s") ? resolve(call.cwd, name) : canonical(call, name, options.last("e", "m"));
    return call.each(requireOperands(options), async (name) => {
      const [path, base] = [await resolved(name), options.get("relative-to")];
      await call.print(
        (base === undefined ? path : relative(await resolved(base), path) || ".") +
          (options.has("z") ? "\0" : "\n"),
      );
    });
  },
);

export const readlink = defineCommand(
  {
    options:
      "f|canonicalize e|canonicalize-existing m|canonicalize-missing n|no-newline z|zero q|quiet s|silent v|verbose",
    operands: "FILE...",
  },
  (call, options) =>
    call.each(requireOperands(options), async (name) => {
      const needs = options.last("f", "e", "m");
      const reading = needs
        ? canonical(call, name, needs)
        : call.describe(name, "lstat").then(({ target }) => target);
      const path = await reading.catch((thrown) =>
        isMissingFile(thrown) ? undefined : Promise.reject(thrown),
      );
      if (path === undefined && options.has("v")) throw new FileError(needs ? "ENOENT" : "EINVAL", name);
      if (path === undefined) call.status ||= 1;
      else await call.print(path + (options.has("n") ? "" : options.has("z") ? "\0" : "\n"));
    }),
);
