// Installed programs as commands, and `man` and `which`, which know them.

import { toCLIError } from "../../../core/errors.ts";
import { didYouMean } from "../../../core/text.ts";
import { renderHelp } from "../../../program/help.ts";
import { findChild } from "../../../program/node.ts";
import { callProgram, openIn } from "../../virtual/programs.ts";
import { type Call, type Command, CommandError } from "../call.ts";
import { printOutput } from "../perform.ts";
import type { VariableWatch } from "../variables.ts";
import { defineCommand } from "./define.ts";

export const programCommand = (watch: VariableWatch): Command => ({
  async run(call) {
    const { name: head, args: argv, cwd, env, signal, launch, files, bounds } = call;
    const stdin = call.input.isGiven ? await call.readAllInput() : null;
    // Nothing says whether a handler used it, and one that is run for each line of a loop must leave the rest.
    if (stdin) call.input.unread(stdin);
    const variables = watch.viewOf({ ...env, ...launch.variables }, launch.changes);
    const write = (chunk: string | Uint8Array) =>
      call.print(chunk).then(
        () => true,
        () => false,
      );
    return printOutput(
      launch,
      await callProgram(call.line, { head, argv, cwd, env, signal, stdin, variables, files, bounds, write }),
    );
  },
});

async function listPrograms({ line: { core }, files }: Call): Promise<string> {
  const heads = [...core.installs.keys()];
  if (heads.length === 0) return "No program is installed.\n";
  const width = Math.max(...heads.map((head) => head.length));
  const rows = heads.map(async (head) => {
    const summary = await openIn(core, head, files).then(
      ({ spec }) => spec.description ?? "",
      (error) => `(cannot be opened: ${toCLIError(error).message})`,
    );
    return `${`${head.padEnd(width)}  ${summary.split("\n")[0]}`.trimEnd()}\n`;
  });
  return (await Promise.all(rows)).join("");
}

export const man: Command = {
  async run(call) {
    const [head, ...verbs] = call.args;
    const { core } = call.line;
    if (head === undefined) return call.print(await listPrograms(call));
    if (!core.installs.has(head)) {
      const advice = call.runner.names.has(head)
        ? ` Try '${head} --help'.`
        : didYouMean(head, core.installs.keys());
      throw new CommandError(`no entry for ${head}.${advice}`);
    }
    const program = await openIn(core, head, call.files);
    const path = [program.spec];
    for (const verb of verbs) {
      const children = path.at(-1)?.subcommands ?? [];
      const child = findChild(children, verb);
      const names = children.map(({ name }) => name);
      if (!child)
        throw new CommandError(`no entry for ${[head, ...verbs].join(" ")}.${didYouMean(verb, names)}`);
      path.push(child);
    }
    return call.print(renderHelp(program, path));
  },
};

/** A program has no file, so its name is all that there is to print. */
export const which = defineCommand({ options: "a", operands: "NAME..." }, async (call, { operands }) => {
  const known = operands.filter((name) => call.runner.names.has(name));
  await call.print(
    known.map((name) => (call.line.core.installs.has(name) ? `${name}\n` : `/usr/bin/${name}\n`)).join(""),
  );
  return Number(known.length < Math.max(1, operands.length));
});
