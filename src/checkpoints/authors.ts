import { compare } from "./compare.ts";
import type { ChangeSpan } from "./history.ts";
import type { ItemsByPath, Snapshot } from "./item.ts";
import type { CheckpointStore } from "./store.ts";

/** `others` are the user, or another session. */
export type Author = "agent" | "others" | "both" | "unknown";

/** Tells who changed a path since the first of `spans` began: the agent within them, and others between them. */
export function authorsOf(
  store: CheckpointStore,
  touched: ItemsByPath,
  spans: ChangeSpan[],
  now: Snapshot,
): (path: string) => Author {
  const paths = { agent: new Set<string>(), others: new Set<string>(), unknown: new Set<string>() };
  function note(author: keyof typeof paths, from: Snapshot, to: Snapshot): void {
    for (const { path } of compare(store, touched, from, to)) paths[author].add(path);
  }
  for (const [index, { start, end }] of spans.entries()) {
    const next = spans[index + 1]?.start ?? now;
    note(end ? "agent" : "unknown", start, end ?? next);
    if (end) note("others", end, next);
  }
  return (path) => {
    if (paths.unknown.has(path)) return "unknown";
    if (paths.agent.has(path)) return paths.others.has(path) ? "both" : "agent";
    // A path in none of the sets changed while its folder was being skipped.
    return paths.others.has(path) ? "others" : "unknown";
  };
}
