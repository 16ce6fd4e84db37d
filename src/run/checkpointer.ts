import type { Checkpointer } from "../agent/agent.ts";
import { untilAborted } from "../core/abort.ts";
import { finishBeforeExit } from "../core/process/last-work.ts";
import type { Project } from "../project/project.ts";
import type { Session } from "../sessions/session.ts";
import type { Recording } from "./checkpoints-record.ts";

/** How long an interrupted process waits for its turn to stop and be recorded. */
const GRACE_MS = 3000;

/** Serves a session and all of its subagents. The code that takes checkpoints loads at the first change. */
export function checkpointerFor(project: Project, session: Session): Checkpointer {
  let recording: Promise<Recording> | undefined;
  let loops = 0;
  return {
    async beforeChange(action, agent) {
      recording ??= import("./checkpoints-record.ts").then(({ record }) => record(project, session));
      await (await recording).beforeChange(action, agent);
    },
    async during(work, signal) {
      loops++;
      const done = work().finally(async () => {
        if (--loops === 0) await (await recording)?.endTurn();
      });
      const holdExit = () => recording && finishBeforeExit(untilAborted(done, AbortSignal.timeout(GRACE_MS)));
      signal.addEventListener("abort", holdExit);
      return done.finally(() => signal.removeEventListener("abort", holdExit));
    },
  };
}
