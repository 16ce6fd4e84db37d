import type { BackgroundTask } from "../../sessions/entry.ts";
import type { Session } from "../../sessions/session.ts";
import type { Question } from "../outcome.ts";
import type { SubagentEnding } from "./ending.ts";

export type BackgroundSummary = Pick<
  BackgroundTask,
  "id" | "callId" | "type" | "description" | "status" | "startedAt"
>;

/** The background subagents of one run. The journal holds their state; this holds what only a process can. */
export class Roster<Parent> {
  readonly running = new Map<string, { controller: AbortController; ended: Promise<void> }>();
  /** What those that parked in this process are waiting for. */
  readonly questions = new Map<string, Question>();

  /** `resume` is passed in because it runs the loop, which itself calls it. */
  constructor(
    readonly session: Session,
    readonly resume: (task: BackgroundTask, parent: Parent, signal: AbortSignal) => Promise<SubagentEnding>,
  ) {}

  /** The whole session's, oldest first. One that an earlier process left running is `lost`. */
  list(): BackgroundSummary[] {
    return [...this.session.background.values()].map(({ input: _input, report: _report, ...task }) =>
      task.status === "running" && !this.running.has(task.id) ? { ...task, status: "lost" } : task,
    );
  }

  /** Whether one has ended that the model has not heard of. If so, `runLoop` can go on without a prompt. */
  hasNews(): boolean {
    return [...this.session.background.values()].some(({ report }) => report !== undefined);
  }

  /** Resolves once it has ended. False if it was not running. */
  async stop(id: string): Promise<boolean> {
    const running = this.running.get(id);
    running?.controller.abort(new Error("The subagent was stopped."));
    await running?.ended;
    return running !== undefined;
  }

  async stopAll(): Promise<void> {
    await Promise.all([...this.running.keys()].map((id) => this.stop(id)));
  }
}
