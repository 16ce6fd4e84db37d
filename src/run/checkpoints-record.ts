import { isAbsolute } from "node:path";
import type { Agent } from "../agent/agent.ts";
import { type Intent, Recorder } from "../checkpoints/recorder.ts";
import { scopeOf } from "../checkpoints/store.ts";
import { realPath } from "../core/files.ts";
import type { Action } from "../gate/action.ts";
import type { Project } from "../project/project.ts";
import type { Session } from "../sessions/session.ts";

export interface Recording {
  beforeChange(action: Action, agent: Agent): Promise<void>;
  endTurn(): Promise<void>;
}

function intentOf(action: Action, { policy, workspace }: Agent): Intent {
  const { resolve, aliases } = policy.agent.places;
  const virtual = workspace.isMounted !== undefined;
  const touches = action.kind === "file" ? [resolve(action.path)] : [];
  if (virtual) {
    // A virtual path's aliases are the places on the host that it may stand for.
    const onHost = touches.flatMap((path) => aliases?.(path) ?? []).filter(isAbsolute);
    return { virtual, touches: onHost.map((path) => realPath(path)), names: [] };
  }
  const written = action.kind === "shell" ? action.parts.flatMap(({ writes }) => writes) : [];
  const names = written.filter((path) => !path.startsWith("/dev/")).map((path) => resolve(path));
  return { virtual, touches, names };
}

export function record(project: Project, session: Session): Recording {
  const recorder = new Recorder(scopeOf(project), session, project.warn);
  return {
    beforeChange: (action, agent) => recorder.beforeChange(intentOf(action, agent)),
    endTurn: () => recorder.endTurn(),
  };
}
