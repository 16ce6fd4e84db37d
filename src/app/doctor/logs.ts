import { listSessions } from "../../sessions/session.ts";
import { sessionsFolder } from "../open-run.ts";
import { placeOf } from "../place.ts";
import type { Site } from "../project.ts";
import { readTranscript } from "../sessions.ts";

const RECENT_COUNT = 3;

export interface Log {
  source: string;
  at: string;
  text: string;
}

/** The last failed call of each of this project's latest sessions. */
export function sessionLogs(site: Site): Log[] {
  const place = placeOf(site);
  const latest = listSessions(sessionsFolder(place)).slice(0, RECENT_COUNT);
  return latest.flatMap(({ id }) => {
    const { messages, updatedAt } = readTranscript(place, id);
    const failure = messages.flatMap(({ results = [] }) => results).findLast(({ isError }) => isError);
    return failure
      ? { source: `The last failed call of session ${id}`, at: updatedAt, text: failure.text }
      : [];
  });
}
