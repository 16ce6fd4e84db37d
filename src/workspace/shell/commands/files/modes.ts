// A file's mode: how it is shown, how a typed one is read, and `chmod`.

import type { FileInfo } from "../../../../program/doors.ts";
import { isMissingFile } from "../../../resources/resource.ts";
import { type Command, CommandError } from "../../call.ts";
import { modeOf } from "../../engine-files.ts";
import { parseOptions } from "../../options.ts";
import { below, requireOperands } from "../define.ts";
import { TYPE_LETTERS } from "./facts.ts";

/** The bits of a mode that say what kind of file it is. */
export const TYPE_BITS = { file: 0o100000, directory: 0o40000, link: 0o120000 };

/** As `ls -l` shows them, such as `drwxr-xr-x`. */
export function permissionsOf(info: FileInfo): string {
  const letters = Array.from("rwxrwxrwx", (letter, index): string =>
    modeOf(info) & (0o400 >> index) ? letter : "-",
  );
  for (const [index, special] of [..."sst"].entries()) {
    const place = 3 * index + 2;
    if (modeOf(info) & (0o4000 >> index))
      letters[place] = letters[place] === "x" ? special : special.toUpperCase();
  }
  return TYPE_LETTERS[info.kind].replace("f", "-") + letters.join("");
}

/** The bits that a mode such as `644` or `u+x,go-w` gives. `mask` limits a change that names nobody. */
export function applyMode(typed: string, bits: number, isFolder = false, mask = 0o022): number {
  if (/^[0-7]{1,5}$/.test(typed)) return Number.parseInt(typed, 8);
  let mode = bits;
  for (const clause of typed.split(",")) {
    const [, who, changes] = /^([ugoa]*)((?:[-+=](?:[ugo]|[rwxXst]*))+)$/.exec(clause) ?? [];
    if (who === undefined || !changes) throw new CommandError(`invalid mode: '${typed}'`);
    const sum = (letters: string, table: Record<string, number>) =>
      [...letters].reduce((all, each) => all | (table[each] ?? 0), 0);
    const people = sum(who || "a", { u: 0o4700, g: 0o2070, o: 0o1007, a: 0o7777 });
    for (const [, operator, letters = ""] of changes.matchAll(/([-+=])(\w*)/g)) {
      const copied = { u: ((mode >> 6) & 7) * 0o111, g: ((mode >> 3) & 7) * 0o111, o: (mode & 7) * 0o111 };
      const X = isFolder || mode & 0o111 ? 0o111 : 0;
      const named =
        sum(letters, { r: 0o444, w: 0o222, x: 0o111, X, s: 0o6000, t: 0o1000, ...copied }) &
        people &
        ~(who ? 0 : mask);
      mode = operator === "-" ? mode & ~named : (operator === "=" ? mode & ~people : mode) | named;
    }
  }
  return mode;
}

/** As `applyMode`, for a mode that is to be set. No mount keeps the bits above the permissions. */
export function modeToSet(...given: Parameters<typeof applyMode>): number {
  const mode = applyMode(...given);
  if (mode > 0o777) throw new CommandError(`set-ID and sticky bits are not supported: '${given[0]}'`);
  return mode;
}

const describeMode = (mode: number) =>
  `${mode.toString(8).padStart(4, "0")} (${permissionsOf({ kind: "file", mode }).slice(1)})`;

export const chmod: Command = {
  usage: "[-R] [-v | -c] [-f] {MODE | --reference=FILE} FILE...",
  async run(call) {
    // A mode such as `-x` looks like an option.
    const dashed = call.args.find((word) => /^-[rwxXst]+(,.*)?$/.test(word));
    const options = parseOptions(
      call.args.filter((word) => word !== dashed),
      "R|recursive v|verbose c|changes f|silent|quiet reference=",
    );
    const reference = options.get("reference");
    const copied = reference && modeOf(await call.describe(reference)).toString(8);
    const typed = copied ?? dashed ?? options.operands.shift() ?? "";
    const names = requireOperands(options);
    modeToSet(typed, 0);
    async function change(name: string): Promise<void> {
      const [path, info] = [await call.locate(name), await call.describe(name)];
      const mode = applyMode(typed, modeOf(info), info.kind === "directory");
      await call.files.setInfo(path, { mode });
      if (mode !== modeOf(info) && options.has("v", "c"))
        await call.print(
          `mode of '${name}' changed from ${describeMode(modeOf(info))} to ${describeMode(mode)}\n`,
        );
      else if (options.has("v")) await call.print(`mode of '${name}' retained as ${describeMode(mode)}\n`);
      if (info.kind !== "directory" || !options.has("R")) return;
      const entries = (await call.files.list(path)).filter(({ kind }) => kind !== "link");
      await changeEach(entries.map((entry) => below(name, entry.name)));
    }
    const changeEach = (each: string[]) =>
      call.each(
        each,
        change,
        (name, failure) =>
          `${isMissingFile(failure) ? "cannot access" : "changing permissions of"} '${name}'`,
      );
    await changeEach(names);
  },
};
