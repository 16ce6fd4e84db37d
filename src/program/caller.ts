import type { Context } from "../core/context.ts";
import type { Crashes } from "../core/crashes.ts";
import type { CLIError } from "../core/errors.ts";
import type { JsonObject } from "../core/formats/json.ts";
import type { PipedInput, Stdio, Terminal } from "../core/host.ts";
import type { CommandAction, Need } from "../gate/action.ts";
import type { Decision } from "../gate/policy.ts";
import type { Doors } from "./doors.ts";
import type { Globals } from "./invocation.ts";
import { jsonLine } from "./output.ts";
import type { Program } from "./program.ts";

export interface Reporter {
  progress(event: JsonObject): void;
  warn(message: string): void;
  /** Takes a status line off the screen, before anything else is written there. */
  clear(): void;
}

/** What a handler's invocation is made from. */
export interface CallContext extends Omit<Context, "warn"> {
  readonly terminal?: Terminal;
  readonly doors?: Doors;
  readonly overMcp?: boolean;
  readPipedInput(patienceMs: number): PipedInput;
  takeStdio?(): Stdio;
  reporter(globals: Globals): Reporter;
  /** Asks a person a yes-or-no question. Undefined when none can be asked. */
  confirm?(question: string, globals: Globals): Promise<boolean | undefined>;
}

/** A route into a program: a terminal, a script, an MCP client. */
export interface Caller extends CallContext {
  /** Puts an action to the gate under this caller's policy. `consentFlag` is what the flags on its line would grant. */
  judge(action: CommandAction, consentFlag: Need | undefined): Promise<Decision>;
  /** Hears that a question had nobody to answer it, and may reword the error that says so. */
  unanswered?(error: CLIError): CLIError;
  readonly crashes?: Crashes;
  /** The folder that `--cwd` names, where files are not the host's. It throws if there is none. */
  folderAt?(typed: string): Promise<string>;
  /** Called for `--cwd`, with an absolute folder that exists. */
  changeDirectory?(path: string): void;
  /** Answers `--mcp`, until the client leaves. */
  serveMcp?(program: Program): Promise<void>;
}

export const SILENT: Reporter = { progress() {}, warn() {}, clear() {} };

/** For a route whose output arrives all at once: progress is dropped, and warnings are kept for its stderr. */
export function collectWarnings(head: string): Pick<CallContext, "reporter"> & { text(): string } {
  let text = "";
  return {
    text: () => text,
    reporter: ({ json }) => ({
      ...SILENT,
      warn(message) {
        text += json ? jsonLine({ type: "warning", message }) : `${head}: ${message}\n`;
      },
    }),
  };
}
