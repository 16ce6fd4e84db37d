// Commands about terminals, owners and buffers, which have little to do where there is no terminal and one user.

import { mountOf } from "../../virtual/mounts.ts";
import { CommandError } from "../call.ts";
import { below, defineCommand, inputNames, requireOperands } from "./define.ts";
import { OWNER } from "./files/facts.ts";

/** `less` and `more` copy their input when they do not print to a terminal. */
export const pager = defineCommand({ options: "R r S F X N", operands: "[FILE]..." }, (call, options) =>
  call.each(inputNames(options), async (name) => {
    if (call.name === "more" && options.operands.length > 1)
      await call.print(`${":".repeat(14)}\n${name}\n${":".repeat(14)}\n`);
    await call.writeStream("/dev/stdout", await call.open(name));
  }),
);

export const tty = defineCommand({ options: "s|silent|quiet", operands: "" }, async (call, options) => {
  if (!options.has("s")) await call.print("not a tty\n");
  return 1;
});

/** A write has reached its mount by the time that its command ends. */
export const sync = defineCommand({ options: "", operands: "" }, async () => 0);

export const stdbuf = defineCommand(
  { options: "i|input= o|output= e|error=", operands: "COMMAND...", isOrdered: true, failureStatus: 125 },
  (call, options) => call.run(requireOperands(options), { input: call.input }),
);

export const groups = defineCommand({ options: "", operands: "" }, (call) => call.print(`${OWNER.name}\n`));

/** `chown` and `chgrp`. They can only give a file to the user who has it. */
export const chown = defineCommand(
  { options: "R|recursive h|no-dereference", operands: "OWNER FILE..." },
  (call, options) => {
    const [owner = "", ...names] = requireOperands(options, 2);
    if (!owner.split(":").every((part) => ["", OWNER.name, String(OWNER.id)].includes(part)))
      throw new CommandError(`cannot give files to '${owner}': the only user and group is '${OWNER.name}'`);
    const [user, group] = call.name === "chgrp" ? ["", owner] : owner.split(":");
    async function check(name: string): Promise<void> {
      const info = await call.describe(name, "lstat");
      if ((user && info.otherUser !== undefined) || (group !== undefined && info.otherGroup !== undefined))
        throw new CommandError(`changing ownership of '${name}': Operation not permitted`);
      if (info.kind !== "directory" || !options.has("R")) return;
      const entries = await call.files.list(await call.locate(name));
      await checkAll(entries.map((entry) => below(name, entry.name)));
    }
    const checkAll = (some: string[]) => call.each(some, check, (name) => `cannot access '${name}'`);
    return checkAll(names);
  },
);

/** No mount says how much room it has, so each size is `-`, as GNU's shows one that is unknown. */
export const df = defineCommand(
  { options: "h|human-readable k P|portability T|print-type", operands: "[FILE]..." },
  async (call, options) => {
    const { mounts } = call.line.core;
    const chosen = options.operands.length ? [] : [...mounts];
    await call.each(options.operands, async (name) => {
      await call.describe(name);
      const mount = mountOf(mounts, await call.files.realPath(await call.locate(name)));
      if (!mount) throw new CommandError(`${name}: it is on no mount`);
      chosen.push(mount);
    });
    const sizes = options.has("h") ? ["Size", "Used", "Avail"] : ["1K-blocks", "Used", "Available"];
    const headings = [...sizes, "Use%"];
    const row = (name: string, type: string, cells: string[], path: string) =>
      `${[name.padEnd(14), ...(options.has("T") ? [type.padEnd(9)] : []), ...cells, path].join(" ")}\n`;
    const unknown = headings.map(({ length }) => "-".padStart(length));
    const rows = chosen.map(({ resource, path }) => row(resource.kind, "workspace", unknown, path));
    if (rows.length) await call.print(row("Filesystem", "Type", headings, "Mounted on") + rows.join(""));
    await call.warn("the size of a mount is unknown. Use du for what a folder takes.");
  },
);
