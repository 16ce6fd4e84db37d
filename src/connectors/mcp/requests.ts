import type { ElicitRequest } from "@modelcontextprotocol/client";
import { startTimer, untilAborted } from "../../core/abort.ts";
import { messageOf } from "../../core/errors.ts";
import type { JsonObject } from "../../core/formats/json.ts";
import type { Terminal } from "../../core/host.ts";
import { createQueue } from "../../core/queue.ts";
import { ellipsize, oneLine } from "../../core/text.ts";
import { type FormAnswer, fillAtTerminal, type ServerForm } from "./form.ts";
import type { McpSource } from "./source.ts";

const MAX_QUOTED_LENGTH = 500;

/** What a request takes from the invocation that makes it. */
export interface Asker {
  signal: AbortSignal;
  terminal?: Terminal;
  progress?(event: JsonObject): void;
  warn?(message: string): void;
}

/** A request that has no answer yet. */
export interface OpenRequest {
  asker: Asker;
  /** Aborts when the asker does, or once the server has been silent for too long. */
  signal: AbortSignal;
  /** Starts the wait again. */
  timer: NodeJS.Timeout;
  /** What happened meanwhile, which whoever reads the answer should know. */
  notes: string[];
}

function formOf(server: string, request: ElicitRequest["params"]): ServerForm {
  const { message } = request;
  if (request.mode === "url") return { server, message, mode: "url", url: request.url };
  return { server, message, mode: "form", schema: request.requestedSchema };
}

/** A server's open requests, and the forms that it sends during them. The protocol does not say during which. */
export class OpenRequests {
  readonly #open = new Set<OpenRequest>();
  readonly #forms = new Set<AbortController>();
  readonly #inTurn = createQueue();

  constructor(readonly source: McpSource) {}

  /** Runs a request, which may be silent for `limit.seconds`. The time that a person takes over a form does not count. */
  async during<Result>(
    asker: Asker,
    limit: { seconds: number; reason(): Error },
    work: (request: OpenRequest) => Promise<Result>,
  ): Promise<Result> {
    const silent = new AbortController();
    const timer = startTimer(limit.seconds * 1000, () => {
      if (this.#forms.size === 0) silent.abort(limit.reason());
    });
    const request = { asker, signal: AbortSignal.any([asker.signal, silent.signal]), timer, notes: [] };
    this.#open.add(request);
    try {
      return await work(request);
    } finally {
      clearTimeout(timer);
      this.#open.delete(request);
      if (this.#open.size === 0) for (const form of this.#forms) form.abort();
    }
  }

  async elicit(request: ElicitRequest["params"], withdrawn: AbortSignal): Promise<FormAnswer> {
    const form = this.source.secrets.redact(formOf(this.source.head, request));
    const asker = [...this.#open].at(-1)?.asker;
    const fill = asker && (this.source.fillForm ?? (asker.terminal && fillAtTerminal(asker.terminal)));
    const closing = new AbortController();
    const signal = AbortSignal.any([withdrawn, closing.signal]);
    this.#forms.add(closing);
    try {
      const answer =
        fill &&
        (await untilAborted(
          this.#inTurn(() => fill(form, signal), signal),
          signal,
        ));
      return answer ?? this.#cancel(form, "Nobody was there to answer", asker);
    } catch (error) {
      if (signal.aborted) return { action: "cancel" };
      return this.#cancel(form, `It could not be shown (${messageOf(error)})`, asker);
    } finally {
      this.#forms.delete(closing);
      for (const { timer } of this.#open) timer.refresh();
    }
  }

  #cancel(form: ServerForm, why: string, asker: Asker | undefined): FormAnswer {
    const asked =
      ellipsize(oneLine(form.message), MAX_QUOTED_LENGTH) + (form.mode === "url" ? ` ${form.url}` : "");
    const note = `MCP server '${form.server}' asked the user: "${asked}". ${why}, so the question was cancelled.`;
    for (const { notes } of this.#open) notes.push(note);
    (this.source.warn ?? asker?.warn)?.(note);
    return { action: "cancel" };
  }
}
