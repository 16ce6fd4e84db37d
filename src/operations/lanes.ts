import { nameOf, type OperationEntry, withSteps } from "./entry.ts";
import type { Ledger } from "./ledger.ts";
import { isDone } from "./operation.ts";

// Every job that has lanes stands in one line, and may run when nobody ahead of it shares one. With a single order,
// jobs that hold several lanes cannot wait for each other.

type Place = Pick<OperationEntry, "id" | "lanes">;

const COLLECTION = "lanes";
const KEY = "line";

const share = (left: Place, right: Place) => left.lanes.some((lane) => right.lanes.includes(lane));

function placesAhead(line: Place[], place: Place): Place[] {
  const index = line.findIndex(({ id }) => id === place.id);
  return line.slice(0, Math.max(index, 0)).filter((other) => share(other, place));
}

/** Resolves to the line. A job that is in it already keeps its place. */
export async function joinLanes({ records }: Ledger, { id, lanes }: Place): Promise<Place[]> {
  if (lanes.length === 0) return [];
  return records.update<Place[]>(COLLECTION, KEY, (line = []) =>
    line.some((place) => place.id === id) ? line : [...line, { id, lanes }],
  );
}

export async function leaveLanes({ records, runner }: Ledger, leaving: Place): Promise<void> {
  if (leaving.lanes.length === 0) return;
  const line = await records.update<Place[]>(COLLECTION, KEY, (before = []) =>
    before.filter(({ id }) => id !== leaving.id),
  );
  const freed = line.filter((place) => share(place, leaving) && placesAhead(line, place).length === 0);
  await Promise.all(freed.map(({ id }) => runner.nudge(id)));
}

/** The nearest unfinished operation that must end before this one begins. */
export async function operationAhead(ledger: Ledger, place: Place): Promise<OperationEntry | undefined> {
  for (const other of placesAhead(await joinLanes(ledger, place), place).reverse()) {
    const entry = await ledger.read(other.id);
    if (entry && !isDone(entry.status)) return entry;
    // On one machine, a place is given up by whoever finds that its operation is over.
    await leaveLanes(ledger, other);
  }
  return undefined;
}

/** Tells those who wait for `entry` what it is behind, unless that is the last thing that they were told. */
export function noteWaiting(
  ledger: Ledger,
  { id }: OperationEntry,
  ahead: OperationEntry,
): Promise<OperationEntry> {
  const notes = `Waiting for ${nameOf(ahead)} (${ahead.title})`;
  return ledger.change(id, (now) =>
    now.steps.at(-1)?.notes === notes ? now : withSteps(now, [{ state: "queued", notes }]),
  );
}
