// The commands that are the engine's own. Each runs in a shell by itself, so that the gate and limits meet it as any other.

import { type Call, type Command, isStandardInput, isSubstitution } from "../call.ts";

/** Runs the engine's utility `name`. It holds its input and files whole. */
async function runUtility(call: Call, name: string, args: readonly string[], input?: Uint8Array) {
  // Another shell cannot see what `<(…)` stands for.
  const extraFiles = new Map<string, Uint8Array>();
  const standIn = (word: string) => word.replace("/dev/fd/", "/dev/pipe/");
  for (const word of args.filter(isSubstitution)) extraFiles.set(standIn(word), await call.read(word));
  const words = args.map((word) => (isSubstitution(word) ? standIn(word) : word));
  return call.runner.delegate(call, { script: `${name} "$@"`, words, utility: name, input, extraFiles });
}

/** Whether some word is a file, in which case most utilities leave standard input alone. */
async function namesFile(call: Call): Promise<boolean> {
  for (const word of call.args.filter((each) => /^[^-\n][^\n]{0,1000}$/.test(each))) {
    const info = await call.describe(word).catch(() => undefined);
    if (info) return true;
  }
  return false;
}

/**
 * A utility that may read standard input. It must be given that beforehand, and nothing says whether it will use it.
 * So it always gets it, and where it has files to read, the next command gets it too.
 */
export const filter = (name: string, leading: readonly string[] = [], failureStatus?: number): Command => ({
  failureStatus,
  async run(call) {
    const input = call.input.isGiven ? await call.readAllInput() : undefined;
    if (input?.length && !call.args.some(isStandardInput) && (await namesFile(call)))
      call.input.unread(input);
    return runUtility(call, name, [...leading, ...call.args], input);
  },
});

/** A utility that never reads standard input. */
export const utility = (name: string): Command => ({ run: (call) => runUtility(call, name, call.args) });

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
