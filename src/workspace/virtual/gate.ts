import type { Env } from "../../core/host.ts";
import type { CommandAction, FileAction, Need } from "../../gate/action.ts";
import { decide } from "../../gate/decide.ts";
import type { Decision } from "../../gate/policy.ts";
import type { Preview } from "../../program/caller.ts";
import type { Ask, Core } from "./core.ts";
import { isShared } from "./mounts.ts";

/** One call of an installed program, with all that running it again would take. */
export interface ProgramCall {
  head: string;
  argv: readonly string[];
  cwd: string;
  env: Env;
  stdin: Uint8Array | null;
  /** The consent flag among its words. Only the gate knows whether a person typed it. */
  consentFlag?: Need;
  preview?: Preview;
}

/** The gate, under the policy of whoever runs a line. */
export interface LineGate {
  command(action: CommandAction, call: ProgramCall): Decision | Promise<Decision>;
  file(action: FileAction): Decision | Promise<Decision>;
  ask?: Ask;
  /** The line started without the input that was piped to it, so a write that wants input must not run. */
  isInputLate?: boolean;
  /** Turns a line for this shell into the `retry` of an error. Without it, there is none. */
  retry?(line: string, flags: string[]): string;
}

/** For a line that a host program passes on. It may be an agent's, so a consent flag in it grants nothing. */
export function hostGate({ tier, mounts }: Core, ask: Ask | undefined): LineGate {
  const policy = { tier, isShared: (path: string) => isShared(mounts, path) };
  const judge = (action: CommandAction | FileAction) => decide(action, policy);
  return { command: judge, file: judge, ask };
}
