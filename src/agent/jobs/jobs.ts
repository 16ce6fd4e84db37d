import { ellipsize, oneLine } from "../../core/text.ts";
import type { Session } from "../../sessions/session.ts";
import type { Job } from "./job.ts";

const MAX_NAMED_LENGTH = 80;

export interface JobSummary {
  id: string;
  status: string;
  command: string;
}

/** The commands that one agent has left running. The journal knows which there were; this holds what only a process can. */
export class Jobs {
  readonly #started = new Map<string, Job>();
  /** Lines with `&`, whose processes Belay does not follow. They last as long as this process. */
  readonly #unfollowed = new Set<string>();

  constructor(readonly session: Session) {}

  #record(command: string): string {
    const id = `j${this.session.jobs.size + 1}`;
    this.session.append({
      type: "job",
      id,
      command: ellipsize(oneLine(command), MAX_NAMED_LENGTH),
      isOpen: true,
    });
    return id;
  }

  /** Gives the job's id. */
  add(job: Job): string {
    const id = this.#record(job.action.line);
    this.#started.set(id, job);
    return id;
  }

  addUnfollowed(command: string): void {
    this.#unfollowed.add(this.#record(command));
  }

  get(id: string): Job | undefined {
    return this.#started.get(id);
  }

  list(): JobSummary[] {
    return [...this.#started].map(([id, job]) => ({
      id,
      status: job.ending ?? "running",
      command: this.session.jobs.get(id)?.command ?? "",
    }));
  }

  /** Call once the model has been told that a job is over. */
  close(id: string): void {
    const entry = this.session.jobs.get(id);
    if (entry?.isOpen) this.session.append({ ...entry, isOpen: false });
  }

  #newsOf(id: string, command: string): string | undefined {
    if (this.#unfollowed.has(id)) return undefined;
    const job = this.#started.get(id);
    if (job) return job.ending && `Job ${id} (${command}) ${job.ending}. Job gives its output.`;
    return `What ran in the background as \`${command}\` was stopped when the run paused or ended. Start it again if you need it.`;
  }

  /** Tells the model, once, of each job that has ended or that an earlier process took with it. */
  passOnNews(): void {
    const open = [...this.session.jobs.values()].filter(({ isOpen }) => isOpen);
    const news = open.flatMap(({ id, command }) => {
      const text = this.#newsOf(id, command);
      return text ? [{ id, text }] : [];
    });
    if (news.length === 0) return;
    this.session.append({ type: "notice", text: news.map(({ text }) => `[${text}]`).join("\n") });
    for (const { id } of news) this.close(id);
  }

  async stopAll(): Promise<void> {
    await Promise.all([...this.#started.values()].map((job) => job.stop()));
  }
}
