import type { Context } from "../core/context.ts";
import type { Crashes } from "../core/crashes.ts";
import type { CLIError } from "../core/errors.ts";
import type { JsonObject } from "../core/formats/json.ts";
import type { Env, PipedInput, Stdio, Terminal } from "../core/host.ts";
import type { CommandAction, Need } from "../gate/action.ts";
import type { Decision } from "../gate/policy.ts";
import type { Doors } from "./doors.ts";
import { truthOf } from "./from-env.ts";
import type { Print } from "./handler/printing.ts";
import type { Globals } from "./invocation.ts";
import { jsonLine } from "./output.ts";
import type { Program } from "./program.ts";

export interface Reporter {
  progress(event: JsonObject): void;
  warn(message: string): void;
  /** Takes a status line off the screen, before anything else is written there. */
  clear(): void;
}

/** Prints part of a result at once. Resolves when the reader has room for more, to whether it is still there. */
export type Write = (chunk: string | Uint8Array) => Promise<boolean>;

/** Resolves to what a leaf says that it would do. It runs the leaf's code, so call it only to ask a person. */
export type Preview = () => Promise<string>;

/** What a handler's invocation is made from. */
export interface CallContext extends Omit<Context, "warn"> {
  readonly terminal?: Terminal;
  readonly doors?: Doors;
  /** Without `doors`: what `inv.files` leads to, where that is not the host. */
  readonly files?: Pick<Doors, "dispatch">;
  readonly overMcp?: boolean;
  /** The width of the terminal that shows the result, if one does. */
  readonly columns?: number;
  /** Without it, a stream is kept until it ends. */
  readonly write?: Write;
  /** Where a handler's `console` leads, in a process that it shares with other work. */
  printer?(globals: Globals): Print;
  /** Throws for a path argument that the handler must not be given. */
  checkPath?(path: string): void;
  readPipedInput(patienceMs: number): PipedInput;
  /** Whether input that has been silent is likely to come yet. */
  hasPipe?(): boolean;
  takeStdio?(): Stdio;
  reporter(globals: Globals): Reporter;
  /** Asks a person a yes-or-no question. Undefined when none can be asked. */
  confirm?(question: string, globals: Globals): Promise<boolean | undefined>;
}

/** A route into a program: a terminal, a script, an MCP client. */
export interface Caller extends CallContext {
  /** Puts an action to the gate under this caller's policy. `consentFlag` is what the flags on its line would grant. */
  judge(action: CommandAction, consentFlag: Need | undefined, preview?: Preview): Promise<Decision>;
  /** Hears that a question had nobody to answer it, and may reword the error that says so. */
  unanswered?(error: CLIError): CLIError;
  readonly crashes?: Crashes;
  /** Keeps what handlers print off the result's stream, where the process is this call's own. */
  divertPrinting?(): void;
  /** Errors come with their stacks, even if `env` has no `BELAY_DEBUG`. */
  readonly isDebugging?: boolean;
  /** The folder that `--cwd` names, where files are not the host's. It throws if there is none. */
  folderAt?(typed: string): Promise<string>;
  /** Called for `--cwd`, with an absolute folder that exists. */
  changeDirectory?(path: string): void;
  /** Answers `--mcp`, until the client leaves. */
  serveMcp?(program: Program): Promise<void>;
}

export const SILENT: Reporter = { progress() {}, warn() {}, clear() {} };

export const isDebugging = (env: Env): boolean => truthOf(env.BELAY_DEBUG ?? "") === true;

/** What a handler printed, as it stands on stderr under `--json`. */
export const logLine = (text: string): string => jsonLine({ type: "log", message: text.trimEnd() });

/** For a route whose stderr arrives all at once: progress is dropped, and warnings and printing are kept for it. */
export function collectWarnings(
  head: string,
): Pick<CallContext, "reporter" | "printer"> & { text(): string } {
  let text = "";
  return {
    text: () => text,
    printer:
      ({ json }) =>
      (printed) => {
        text += json ? logLine(printed) : printed;
      },
    reporter: ({ json }) => ({
      ...SILENT,
      warn(message) {
        text += json ? jsonLine({ type: "warning", message }) : `${head}: ${message}\n`;
      },
    }),
  };
}
