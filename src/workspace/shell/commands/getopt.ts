// util-linux's `getopt`, which puts a script's arguments in a regular form.

import { CommandError } from "../call.ts";
import { parseOptions } from "../options.ts";
import { defineCommand } from "./define.ts";

const OPTIONS = "o|options= l|longoptions|long= n|name= u|unquoted T|test";

const quoted = (word: string) => `'${word.replaceAll("'", "'\\''")}'`;

export const getopt = defineCommand(
  { options: OPTIONS, operands: "[LETTERS] ARGUMENT...", isOrdered: true, failureStatus: 2 },
  async (call, options) => {
    if (options.has("T")) return 4;
    const letters = options.get("o") ?? options.operands.shift();
    if (letters === undefined) throw new CommandError("missing optstring argument");
    const declared = [
      ...(letters.match(/\w:{0,2}/g) ?? []),
      ...options.all("l").flatMap((list) => list.split(/[,\s]+/)),
    ];
    const spec = declared.map((word) => word.replace(/::$/, "=?").replace(/:$/, "=")).join(" ");
    const withValues = declared.filter((word) => word.endsWith(":")).map((word) => word.replace(/:+$/, ""));
    const show = options.has("u") || !call.args[0]?.startsWith("-") ? String : quoted;
    try {
      const { given, operands } = parseOptions(options.operands, spec, letters.startsWith("+"));
      const words = given.flatMap(([key, value]) => [
        `${key.length > 1 ? "--" : "-"}${key}`,
        ...(withValues.includes(key) ? [show(value)] : []),
      ]);
      await call.print(` ${[...words, "--", ...operands.map((word) => show(word))].join(" ")}\n`);
      return 0;
    } catch (error) {
      throw error instanceof CommandError ? new CommandError(error.message, 1) : error;
    }
  },
);
