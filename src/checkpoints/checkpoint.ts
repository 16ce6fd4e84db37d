// What a history stores. A change to these is a change of format.

import type { CheckpointItem, PathChange } from "./item.ts";

/** Content that a command took from where no checkpoint reaches. */
export interface LostContent {
  path: string;
  /** It was deleted or cut short, and not just changed. */
  isGone: boolean;
}

/** A time in which the changes were this session's. */
export interface ChangeSpan {
  /** An edit is a Write or an Edit. A command is anything else that may change files. */
  by: "edit" | "command" | "rewind";
  startedMs: number;
  /** Absent if its process was killed, which leaves its changes in doubt. */
  endedMs?: number;
  /** The project before and after a command. */
  start?: CheckpointItem;
  end?: CheckpointItem;
  /** Changes to single files. They say more than the trees do of the same paths. */
  files: PathChange[];
  /** The paths that a command's text says it writes. */
  writes?: string[];
  /** The paths that it names, and may have taken content from. */
  sources?: string[];
  /** It ran a program that may have taken content from anywhere. */
  opaque?: boolean;
  /** The files that it moved in from where no checkpoint reaches. */
  arrived?: string[];
  /** The files that changed while one of its scans was under way, when no command was running. */
  mistimed?: string[];
  /** The paths beyond the checkpoints that it names, before and after, by their stamps. */
  named?: PathChange[];
  /** What it took from within folders that are beyond them. */
  lost?: LostContent[];
  /** It came from the history of the session that this one branched from. */
  isCopy?: true;
}

/** Which files a rewind acts on. */
export interface RewindChoice {
  /** Files and folders. Default: all. */
  files?: string[];
  /** Also take back what is in doubt, and whatever anyone has done to the chosen files. */
  force?: boolean;
}

export interface Checkpoint {
  id: string;
  time: string;
  /** The number of the user's message that opened it, from 1. A rewind's own checkpoint has none. */
  message?: number;
  /** Without a message of its own: how many had been sent before it. Older histories lack it. */
  after?: number;
  prompt: string;
  /** The project at that time. */
  tree: CheckpointItem;
  /** What its turn then did, in order. */
  spans: ChangeSpan[];
  virtual?: boolean;
  /** The rewind that it was taken before. */
  rewind?: RewindChoice & { to: string };
}
