import type { ExecResult } from "just-bash";
import { toText } from "./bytes.ts";
import type { CommandCall, InterpreterState } from "./internals.ts";

/** These builtins put their input into variables as bytes, where all else expects text. A descriptor holds text. */
export function readsBytes(state: InterpreterState, call: CommandCall): boolean {
  const [name, args, , stdin, , , descriptor = -1] = call;
  const inherited = stdin ? -1 : (state.groupStdinSourceFd ?? -1);
  const usesDescriptor =
    Math.max(descriptor, inherited) > 0 || (name === "read" && args.some((word) => /^-[rs]*u/.test(word)));
  return ["read", "mapfile", "readarray"].includes(name) && !usesDescriptor;
}

const decoded = (bytes: string) => toText(Buffer.from(bytes, "latin1"));

/** Any word might name a variable, by itself or after `-a`. Only those that change are decoded. */
const namesIn = (args: string[]) =>
  new Set(["REPLY", "MAPFILE", ...args.map((word) => word.replace(/^-\w*?a/, ""))]);

/** Runs a builtin that `readsBytes`, and makes text of what it stored. */
export async function decodingVariables(
  state: InterpreterState,
  args: string[],
  run: () => Promise<ExecResult>,
): Promise<ExecResult> {
  const before = [...namesIn(args)].map((name) => ({
    name,
    value: state.env.get(name),
    elements: new Map(state.arrays?.get(name)?.elements),
  }));
  const result = await run();
  for (const old of before) {
    const value = state.env.get(old.name);
    if (value && value !== old.value) state.env.set(old.name, decoded(value));
    const elements = state.arrays?.get(old.name)?.elements;
    for (const [key, element] of elements ?? [])
      if (element !== old.elements.get(key)) elements?.set(key, decoded(element));
  }
  return result;
}
