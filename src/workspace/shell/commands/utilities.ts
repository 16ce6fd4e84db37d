// The commands that are the engine's own. Each runs in a shell by itself, so that the gate and limits meet it as any other.

import { resolve } from "node:path";
import { toText } from "../bytes.ts";
import {
  type Call,
  type Command,
  CommandError,
  capturing,
  isStandardInput,
  isSubstitution,
} from "../call.ts";
import { inputUse } from "./input-use.ts";

/** Runs the engine's utility `name`. It holds its input and files whole. */
async function runUtility(call: Call, name: string, args: readonly string[], input?: Uint8Array) {
  // Another shell cannot see what `<(…)` stands for.
  const extraFiles = new Map<string, Uint8Array>();
  const standIn = (word: string) => word.replace("/dev/fd/", "/dev/pipe/");
  for (const word of args.filter(isSubstitution)) extraFiles.set(standIn(word), await call.read(word));
  const words = args.map((word) => (isSubstitution(word) ? standIn(word) : word));
  // Nor can awk read its program from standard input.
  const programAt = name.endsWith("awk") ? words.indexOf("-f") + 1 : 0;
  if (programAt && isStandardInput(words[programAt] ?? "")) {
    words[programAt] = standIn("/dev/fd/0");
    extraFiles.set(standIn("/dev/fd/0"), input ?? new Uint8Array());
  }
  return call.runner.delegate(call, { script: `${name} "$@"`, words, utility: name, input, extraFiles });
}

/** A utility that may read standard input. It must be given that beforehand, so its words tell how much it gets. */
export const filter = (name: string): Command => ({
  async run(call) {
    const use = call.input.isGiven ? await inputUse(call, name) : 0;
    if (use === 0) return runUtility(call, name, call.args);
    const input = await call.readAllInput(use === "unsure" ? Infinity : use);
    if (use === "unsure") call.input.unread(input);
    return runUtility(call, name, call.args, input);
  },
});

/** A utility that never reads standard input. */
export const utility = (name: string): Command => ({ run: (call) => runUtility(call, name, call.args) });

/** A utility that would take these words, and then do as if they were not there. */
const refusing = (command: Command, ignored: RegExp, status = 1): Command => ({
  async run(call) {
    const word = call.args.find((each) => ignored.test(each));
    if (word) throw new CommandError(`unsupported option '${word}'`, status);
    return (await command.run(call)) ?? call.status;
  },
});

export const od = refusing(filter("od"), /^(-S|--strings)/);

const engineSort = refusing(filter("sort"), /^--debug$/, 2);

/** It also takes keys in the old form, `+1 -2`, which counts from 0. */
export const sort: Command = {
  run(call) {
    const args = call.args.flatMap((word, index) => {
      const [, field, letters] = /^\+(\d+)([a-zA-Z]*)$/.exec(word) ?? [];
      const end = /^-(\d+[a-zA-Z]*)$/.exec(call.args[index + 1] ?? "")?.[1];
      if (field) return `-k${Number(field) + 1}${letters}${end ? `,${end}` : ""}`;
      return /^-\d/.test(word) && /^\+\d/.test(call.args[index - 1] ?? "") ? [] : word;
    });
    return engineSort.run(call.withLaunch({ args }));
  },
};

/** The engine's makes what others may read. */
export const mktemp: Command = {
  async run(call) {
    const { status, printed } = await capturing((print) =>
      runUtility(call.withLaunch({ print }), "mktemp", call.args),
    );
    const text = toText(printed);
    const path = resolve(call.cwd, text.replace(/\n$/, ""));
    const made = status === 0 && !text.startsWith("Usage") && (await call.files.lstat(path));
    if (made) await call.files.setInfo(path, { mode: made.kind === "directory" ? 0o700 : 0o600 });
    await call.print(printed);
    return status;
  },
};

/** The engine's takes any mask, and then makes files as before. */
export const umask: Command = {
  async run({ args, print }) {
    if (args.length === 0) return print("0022\n");
    if (args[0] === "-S" && args.length === 1) return print("u=rwx,g=rx,o=rx\n");
    if (!/^0*22$/.test(args.join(" "))) throw new CommandError("the mask is always 022 here. Use chmod.");
  },
};

/** For what `xargs` or `find` runs that is no command here: a builtin, a shell, or a script. */
export const viaShell: Command = {
  async run(call) {
    const mayRead = call.input.isGiven && !/^(echo|printf|test|\[|true|false)$/.test(call.name);
    const input = mayRead ? await call.readAllInput() : undefined;
    // A shell that is run for each file must not use up the input of a loop around it.
    if (input) call.input.unread(input);
    // Always in quotes, so that it cannot be read as a keyword or an assignment.
    const quotedName = `'${call.name.replaceAll("'", "'\\''")}'`;
    return call.runner.delegate(call, { script: `${quotedName} "$@"`, words: call.args, input });
  },
};
