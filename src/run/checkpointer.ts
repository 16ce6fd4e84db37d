import { isAbsolute } from "node:path";
import type { Agent, Checkpointer } from "../agent/agent.ts";
import type { ChangeIntent, Recorder } from "../checkpoints/recorder.ts";
import { untilAborted } from "../core/abort.ts";
import { realPath } from "../core/files.ts";
import { finishBeforeExit } from "../core/process/last-work.ts";
import { type Action, filesOf } from "../gate/action.ts";
import type { Project } from "../project/project.ts";
import type { Session } from "../sessions/session.ts";

/** How long an interrupted process waits for its turn to stop and be recorded. */
const GRACE_MS = 3000;

function intentOf(action: Action, { policy, workspace }: Agent): ChangeIntent {
  const { resolve, aliases } = policy.agent.places;
  const virtual = workspace.isMounted !== undefined;
  const touches = filesOf(action).map(({ path }) => resolve(path));
  if (virtual) {
    // A virtual path's aliases are the places on the host that it may stand for.
    const onHost = touches.flatMap((path) => aliases?.(path) ?? []).filter(isAbsolute);
    return { virtual, touches: onHost.map((path) => realPath(path)), names: [] };
  }
  const written = action.kind === "shell" ? action.parts.flatMap(({ writes }) => writes) : [];
  const names = written.filter((path) => !path.startsWith("/dev/")).map((path) => resolve(path));
  return { virtual, touches, names };
}

/** Serves a session and all of its subagents. The code that takes checkpoints loads at the first change. */
export function checkpointerFor(project: Project, session: Session): Checkpointer {
  let recording: Promise<Recorder> | undefined;
  let loops = 0;
  return {
    async beforeChange(action, agent) {
      recording ??= import("../checkpoints/recorder.ts").then(
        ({ Recorder }) => new Recorder(project, session, project.warn),
      );
      await (await recording).beforeChange(intentOf(action, agent));
    },
    holds: async (path) => (await recording)?.holds(path) ?? false,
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
