import type { Writable } from "node:stream";
import type { ShellAction } from "../../gate/action.ts";
import type { AgentWorkspace } from "../../workspace/workspace.ts";

/** What a line has printed, as the model is to see it. */
export interface Display {
  /** The chunk lasts only for the call. */
  add(chunk: Buffer): void;
  /** What is new since the last call. */
  take(): Promise<string>;
  /** The same, left in place. */
  peek(): Promise<string>;
  /** Call when the line has ended. */
  close(): void;
  /** Hears each piece of text as it comes, since a flood may pass through between two looks. */
  onText?: (text: string) => void;
}

/** A line that goes on after its call has been answered. */
export interface Job {
  /** Its line, as the gate saw it. */
  readonly action: ShellAction;
  /** Where it runs. */
  readonly workspace: AgentWorkspace;
  readonly display: Display;
  /** Absent if it was started with no input. */
  readonly keyboard?: Writable;
  readonly hasTerminal: boolean;
  /** What has been typed since the last Enter. */
  unfinishedInput: string;
  /** How it ended, once it has, as in "exited with code 1". */
  ending?: string;
  /** What the sandbox has said of it, which the model has not heard. */
  notes: string[];
  /** Never rejects. */
  readonly ended: Promise<void>;
  stop(): Promise<void>;
}
