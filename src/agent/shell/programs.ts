import type { RelayReply, RelayRequest } from "../../consent/relay.ts";
import type { Env } from "../../core/host.ts";
import type { Write } from "../../program/caller.ts";
import type { Program } from "../../program/program.ts";

export type RelayHandler = (request: RelayRequest, hungUp: AbortSignal, write: Write) => Promise<RelayReply>;

/** The installed programs of a run, and the way by which programs in its shell call back. */
export interface ShellPrograms {
  readonly heads: readonly string[];
  /** Each is opened once, when it is first needed, and lasts for the run. */
  open(head: string): Promise<Program>;
  /** What an installed program sees of Belay's environment. */
  readonly env: Env;
  /** On the host, answers the calls of one line, and of the jobs that it leaves. Resolves to the variables that mark it. */
  listen?(handler: RelayHandler): Promise<Env>;
  /** On the host, stores text until the run ends, where the shell can read it. Resolves to its path. */
  keep?(text: string): Promise<string>;
}
