// Going back in a conversation. The session stays as it is, and a fork of its earlier part takes its place.

import { copyHistory } from "../checkpoints/branch.ts";
import { hasStore, scopeOf, withStore } from "../checkpoints/store.ts";
import { ellipsize, oneLine } from "../core/text.ts";
import { typedText } from "../models/message.ts";
import type { JournalEntry } from "../sessions/entry.ts";
import type { Run } from "./run.ts";
import { forkSession } from "./sessions.ts";

const MAX_PROMPT_LENGTH = 200;

const FILES_KEPT =
  "[The user has taken the conversation back to here, but kept the changes that were then made to files. Read a file again before you rely on it.]";

/** For a branch that is taken up again. Its last word on the files may be that they were rewound. */
export const RETURNED: JournalEntry = {
  type: "rewound",
  note: "[The user has come back to this conversation from another branch, and files may have changed either way. Read a file again before you rely on it.]",
};

export interface BranchPoint {
  /** The number of the user's first message to leave out, from 1. */
  message: number;
  /** The last checkpoint from before any files were rewound for this. */
  lastCheckpoint: number;
  /** The changes of the turns that are left out are still in the files. */
  keepsChanges: boolean;
}

/** Lets a fork that has the first `kept` of a session's prompts rewind the files as that session could. */
export async function shareCheckpoints(
  project: Run["project"],
  from: string,
  to: string,
  kept: number,
): Promise<void> {
  const scope = scopeOf(project);
  if (hasStore(scope)) await withStore(scope, (store) => copyHistory(store, from, to, kept));
}

/** Makes the session that ends before one of a run's prompts, with the run's checkpoints. Returns its id. */
export async function branchOff({ project, agent: { session } }: Run, point: BranchPoint): Promise<string> {
  const { message, lastCheckpoint, keepsChanges } = point;
  const last = session.userMessages.at(-1);
  const prompt = ellipsize(oneLine(last ? typedText(last) : ""), MAX_PROMPT_LENGTH);
  const closing: JournalEntry[] = [
    ...(session.title ? [{ type: "title", title: session.title } as const] : []),
    ...session.branches,
    { type: "branch", sessionId: session.id, prompt, lastCheckpoint },
    ...(keepsChanges ? [{ type: "rewound", note: FILES_KEPT } as const] : []),
  ];
  const { id } = forkSession(project, { id: session.id, beforePrompt: message, closing });
  await shareCheckpoints(project, session.id, id, message - 1);
  return id;
}
