import { StringDecoder } from "node:string_decoder";
import type { Redactor } from "../core/redaction/redactor.ts";
import { cut, ellipsize, oneLine } from "../core/text.ts";
import type { JobProgress } from "./entry.ts";

const MAX_LOG_LENGTH = 50_000_000;
const MAX_NOTES_LENGTH = 200;

/** A line longer than this is logged in parts, less a tail in which a secret may have only begun. */
const MAX_LINE_LENGTH = 65_536;
const HELD_BACK_LENGTH = 8192;

interface Destination {
  log(text: string): Promise<void>;
  steps(steps: JobProgress[]): Promise<unknown>;
}

/** A job's log and progress, masked. What comes while one write is under way goes into the next, all together. */
export class JobOutput {
  #text = "";
  #steps: JobProgress[] = [];
  #length = 0;
  #writing: Promise<void> | undefined;
  #streamEnds: (() => void)[] = [];

  constructor(
    private readonly redactor: Redactor,
    private readonly destination: Destination,
  ) {}

  log(text: string): void {
    this.#add(this.redactor.redactOutput(text.endsWith("\n") ? text : `${text}\n`));
  }

  step(notes: string, share?: Pick<JobProgress, "done" | "total">): void {
    const brief = ellipsize(oneLine(this.redactor.redactOutput(notes)), MAX_NOTES_LENGTH);
    this.#steps.push({ state: "running", notes: brief, ...share });
    this.log(notes);
  }

  /** Holds back the last, unfinished line, since a secret may be split between two chunks. */
  stream(): (chunk: Uint8Array | string) => void {
    const decoder = new StringDecoder();
    const redactLines = this.redactor.forStream();
    let held = "";
    this.#streamEnds.push(() => held && this.log(held));
    return (chunk) => {
      held += typeof chunk === "string" ? chunk : decoder.write(chunk);
      let ready = held.lastIndexOf("\n") + 1;
      if (held.length - ready > MAX_LINE_LENGTH) {
        held = this.redactor.secrets.redactText(held);
        ready = cut(held, Math.max(held.length - HELD_BACK_LENGTH, 0)).length;
      }
      if (ready > 0) this.#add(redactLines(held.slice(0, ready)));
      held = held.slice(ready);
    };
  }

  /** Ends the streams, and resolves when all is written. */
  async close(): Promise<void> {
    for (const end of this.#streamEnds.splice(0)) end();
    await this.#writing;
  }

  #add(text: string): void {
    if (this.#length <= MAX_LOG_LENGTH) {
      this.#text += text;
      this.#length += text.length;
      if (this.#length > MAX_LOG_LENGTH) this.#text += "\n[The log has reached its limit of 50 MB.]\n";
    }
    this.#writing ??= this.#write();
  }

  async #write(): Promise<void> {
    // The rest of this turn's output joins the first write.
    await Promise.resolve();
    while (this.#text || this.#steps.length) {
      const [text, steps] = [this.#text, this.#steps.splice(0)];
      this.#text = "";
      // A store that is away for a moment costs some lines of the log, which is no reason to break off a deploy.
      if (text) await this.destination.log(text).catch(() => {});
      if (steps.length) await this.destination.steps(steps).catch(() => {});
    }
    this.#writing = undefined;
  }
}
