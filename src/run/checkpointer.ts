import { existsSync } from "node:fs";
import { isAbsolute } from "node:path";
import type { Agent, Checkpointer } from "../agent/agent.ts";
import type { ChangeCaller, Recorder } from "../checkpoints/record/recorder.ts";
import { untilAborted } from "../core/abort.ts";
import { realPath } from "../core/files.ts";
import { isInside } from "../core/folders.ts";
import { finishBeforeExit } from "../core/process/last-work.ts";
import { type Action, filesOf, type ShellAction } from "../gate/action.ts";
import type { Project } from "../project/project.ts";
import type { Session } from "../sessions/session.ts";

/** How long an interrupted process waits for its turn to stop and be recorded. */
const GRACE_MS = 3000;

const isVirtual = ({ workspace }: Agent) => workspace.isMounted !== undefined;

/** Where on the host a file of the agent's is, with links followed. */
function hostPathsOf(path: string, agent: Agent): string[] {
  const { resolve, aliases } = agent.policy.agent.places;
  if (!isVirtual(agent)) return [resolve(path)];
  // A virtual path's aliases are the places on the host that it may stand for.
  return (aliases?.(resolve(path)) ?? []).filter(isAbsolute).map((alias) => realPath(alias));
}

function callerOf(agent: Agent, signal: AbortSignal, jobs: Set<ShellAction>): ChangeCaller {
  const show = (message: string) => agent.emit({ type: "progress", message });
  return {
    virtual: isVirtual(agent),
    jobParts: [...jobs].flatMap(({ parts }) => parts),
    signal,
    report: (progress) => show(`Taking a checkpoint: ${progress}`),
    reportEnd: () => show("Working"),
  };
}

/** What a line discards that the mode let it, in the belief that a checkpoint would hold a copy. */
function discardedUnasked(action: Action, { policy }: Agent): string[] {
  if (action.kind !== "shell" || policy.agent.mode === "bypassPermissions") return [];
  const paths = action.parts.flatMap(({ routine, loses, replaces }) => (routine && !loses ? replaces : []));
  return paths.filter((path) => existsSync(path)).map((path) => realPath(path));
}

/** Only a run's first checkpoint shows what is too large to copy, and by then the gate has spoken. */
async function checkCovered(paths: string[], recorder: Recorder, caller: ChangeCaller): Promise<void> {
  if (paths.length === 0) return;
  await recorder.mark(caller);
  const overlaps = (folder: string) => paths.some((path) => isInside(path, folder) || isInside(folder, path));
  const folder = recorder.oversized?.find(overlaps);
  if (folder)
    throw new Error(
      `Nothing ran: no checkpoint holds ${folder}. Run it again, for the gate to judge it knowing that.`,
    );
}

/** Serves a session and all of its subagents. The code that takes checkpoints loads at the first change. */
export function checkpointerFor(project: Project, session: Session): Checkpointer {
  let recording: Promise<Recorder> | undefined;
  let opened: Recorder | undefined;
  let loops = 0;
  const jobs = new Set<ShellAction>();
  return {
    noteJob(action, ended) {
      if (action.parts.every(({ effect }) => effect === "read")) return;
      jobs.add(action);
      void ended?.then(() => jobs.delete(action));
    },
    leavesOut: (path) => opened?.oversized?.some((folder) => isInside(path, folder)) ?? false,
    async aroundChange(action, agent, signal, work) {
      recording ??= import("../checkpoints/record/recorder.ts").then(
        ({ Recorder }) => new Recorder(project, session, project.warn),
      );
      const recorder = await recording;
      opened = recorder;
      const caller = callerOf(agent, signal, jobs);
      if (!recorder.oversized && !caller.virtual)
        await checkCovered(discardedUnasked(action, agent), recorder, caller);
      if (action.kind === "file" || action.kind === "files") {
        const paths = filesOf(action).flatMap(({ path }) => hostPathsOf(path, agent));
        return recorder.edit([...new Set(paths)], caller, work);
      }
      if (action.kind === "lookup") return recorder.mark(caller).then(work);
      return recorder.command(
        action.kind === "shell" && !caller.virtual ? action.parts : undefined,
        caller,
        work,
      );
    },
    async aroundHook(agent, signal, work) {
      const recorder = await recording;
      return recorder?.isRecording
        ? recorder.command(undefined, callerOf(agent, signal, jobs), work)
        : work();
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
