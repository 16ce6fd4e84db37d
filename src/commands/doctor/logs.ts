import type { Context } from "../../core/context.ts";
import { checkoutOf } from "../../core/folders.ts";
import { withOperations } from "../../operations/open.ts";
import { AGENT_KIND } from "../../operations/options.ts";
import { CLUSTER_VARIABLE } from "../../operations/variables.ts";
import { placeOf } from "../../project/place.ts";
import { readTranscript } from "../../run/sessions.ts";
import { listSessions, otherCheckoutOf } from "../../sessions/places.ts";

const RECENT_COUNT = 3;

export interface Log {
  source: string;
  at: string;
  text: string;
}

/** The last failed call of each of this checkout's latest sessions. */
function sessionLogs(context: Context): Log[] {
  const place = placeOf(context);
  const latest = listSessions(place)
    .filter(({ path }) => !otherCheckoutOf(path, checkoutOf(place)))
    .slice(0, RECENT_COUNT);
  return latest.flatMap(({ id }) => {
    const { messages, updatedAt } = readTranscript(place, id);
    const failure = messages.flatMap(({ results = [] }) => results).findLast(({ isError }) => isError);
    return failure
      ? { source: `The last failed call of session ${id}`, at: updatedAt, text: failure.text }
      : [];
  });
}

/** Those of this machine, since a cluster would have to be contacted. An agent run's log is a conversation. */
function operationLogs({ cwd, env, secrets }: Context): Promise<Log[]> {
  const local = { cwd, secrets, env: { ...env, [CLUSTER_VARIABLE]: undefined }, hiddenKinds: [AGENT_KIND] };
  return withOperations(local, async (operations) => {
    const failures = (await operations.list())
      .filter(({ status }) => status === "failed")
      .slice(0, RECENT_COUNT);
    const logs = failures.map(async ({ name, title, createdAt, error }) => {
      return {
        source: `${title} (${name})`,
        at: createdAt,
        text: (await operations.logs(name)) || `${error?.message}`,
      };
    });
    return Promise.all(logs);
  });
}

export const recentLogs = async (context: Context): Promise<Log[]> => [
  ...(await operationLogs(context)),
  ...sessionLogs(context),
];
