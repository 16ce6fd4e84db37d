import type { Checkpoint } from "./checkpoint.ts";
import { readHistory, saveHistory } from "./history.ts";
import type { CheckpointStore } from "./store.ts";

/** Where a checkpoint comes among the user's messages: at its own, or after the last before it. */
export const messageAt = ({ message, after }: Checkpoint): number => message ?? after ?? 0;

/**
 * Gives a session that has only another's first `kept` messages all of that one's checkpoints. The later ones lose
 * their messages, but stay, since what they changed may still be in the files.
 */
export async function copyHistory(
  store: CheckpointStore,
  from: string,
  to: string,
  kept: number,
): Promise<void> {
  const history = await readHistory(store, from);
  const checkpoints = history.checkpoints.map((checkpoint): Checkpoint => {
    const spans = checkpoint.spans.map((span) => ({ ...span, isCopy: true as const }));
    const place = messageAt(checkpoint) > kept && { message: undefined, after: kept };
    return { ...checkpoint, ...place, spans };
  });
  if (checkpoints.length) saveHistory(store, { ...history, sessionId: to, checkpoints });
}
