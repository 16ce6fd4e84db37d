// Shows a handler's rows, or its raw chunks, as they come. The next is asked for only once the last has been taken.

import { untilAborted } from "../../core/abort.ts";
import { amend, CLIError, EXIT } from "../../core/errors.ts";
import { MIB, tooLarge } from "../../core/limits.ts";
import { spansOf } from "../../core/secrets.ts";
import { ellipsize, plural } from "../../core/text.ts";
import type { Write } from "../caller.ts";
import { IOResult } from "../invocation.ts";
import { overLimit } from "../limits.ts";
import { jsonLine, type Output } from "../output.ts";
import { GrowingTable } from "../table.ts";
import { explain, markExplained } from "./failure.ts";
import { badResult, bytesOf, isError, toJson } from "./plain.ts";
import { type Presentation, present } from "./present.ts";
import type { Stream } from "./returned.ts";

/** For a stream that has to be kept until it ends. */
const MAX_HELD_BYTES = 64 * MIB;

/** Rows that come this close together are laid out together, so that their columns line up. */
const BATCH_MS = 40;
const MAX_BATCH_ROWS = 500;

/** A handler that never waits for anything would otherwise keep Ctrl-C and its time limit from being noticed. */
const MAX_TURN_MS = 20;

/** How long a stopped generator has for its `finally` blocks. */
const CLEANUP_MS = 1000;

const PROGRESS_MS = 100;
const MAX_PROGRESS_LENGTH = 500;

/** The failure of a stream, with what it had given that is still to be printed. */
export class BrokenStream extends CLIError {
  constructor(
    error: CLIError,
    readonly stdout: string | Uint8Array,
  ) {
    super(error.code, error.message, { ...error, cause: error.cause });
    markExplained(this);
  }
}

/** Where the pieces of a stream go. */
interface Sink {
  /** Resolves to false once no more are wanted. */
  add(piece: unknown): Promise<boolean>;
  /** Shows what it was holding back, since the next piece is slow to come. */
  flush?(): Promise<boolean>;
  end(): Promise<Output>;
  /** What is left to print beside an error, and the rows that belong inside it. */
  abandon(): Promise<{ stdout?: string | Uint8Array; items?: unknown[] }>;
}

/** Keeps every piece, and shows them at the end as one result. */
function holding(format: Presentation, isRaw: boolean): Sink {
  const { limit, reporter, secrets, json, isForModel } = format;
  const pieces: unknown[] = [];
  let bytes = 0;
  let reportedAt = 0;
  const whole = () => (isRaw ? new IOResult({ stdout: Buffer.concat(pieces as Uint8Array[]) }) : pieces);
  function report(row: unknown) {
    if (!isForModel || Date.now() - reportedAt < PROGRESS_MS) return;
    reportedAt = Date.now();
    const shown = ellipsize(JSON.stringify(secrets.redact(row)), MAX_PROGRESS_LENGTH);
    reporter.progress({ message: `${plural(pieces.length, "row")}: ${shown}` });
  }
  return {
    async add(piece) {
      pieces.push(piece);
      bytes += isRaw ? (piece as Uint8Array).length : Buffer.byteLength(JSON.stringify(piece));
      if (bytes > MAX_HELD_BYTES) {
        pieces.splice(json && !format.jsonl ? 0 : -1);
        throw tooLarge("A stream that is kept until it ends", MAX_HELD_BYTES);
      }
      if (!isRaw) report(piece);
      return isRaw || pieces.length <= (limit?.maxLines ?? Infinity);
    },
    end: async () => present(whole(), format),
    async abandon() {
      if (pieces.length === 0) return {};
      const { stdout } = present(whole(), { ...format, isRead: false });
      if (!json || format.jsonl) return { stdout };
      return isRaw ? {} : { items: JSON.parse(String(stdout)).items };
    },
  };
}

/** Prints each row: as a line of JSON, or in a table. */
function liveRows(format: Presentation, write: Write): Sink {
  const { jsonl, fields, limit = {}, secrets, reporter, columns } = format;
  const table = jsonl ? undefined : new GrowingTable(columns);
  const batch: unknown[] = [];
  let rows = 0;
  let bytes = 0;
  async function flush(): Promise<boolean> {
    const taken = batch.splice(0);
    return taken.length === 0 || write(table ? table.add(taken) : taken.map(jsonLine).join(""));
  }
  return {
    async add(piece) {
      const row = secrets.redact(fields ? fields.ofRow(piece) : piece);
      bytes += limit.maxBytes ? Buffer.byteLength(jsonLine(row)) : 0;
      if (++rows > (limit.maxLines ?? Infinity) || bytes > (limit.maxBytes ?? Infinity)) {
        await flush();
        reporter.warn(overLimit(limit));
        return false;
      }
      batch.push(row);
      return table && batch.length < MAX_BATCH_ROWS ? true : flush();
    },
    flush: table && flush,
    async end() {
      await flush();
      if (fields?.complaint) reporter.warn(fields.complaint);
      const stdout = rows ? (table?.footer() ?? "") : present([], format).stdout;
      return { stdout, stderr: "", exitCode: fields?.metNone && format.isRead ? EXIT.usage : EXIT.done };
    },
    abandon: () => flush().then(() => ({})),
  };
}

/** Prints each chunk, holding back an end that may be the start of a secret. */
function liveChunks({ secrets }: Presentation, write: Write): Sink {
  let held = Buffer.alloc(0);
  function safeLength(): number {
    const spellings = secrets.spellings().map((value) => Buffer.from(value).toString("latin1"));
    const text = held.toString("latin1");
    let length = Math.max(0, text.length - Math.max(0, ...spellings.map((each) => each.length - 1)));
    while (length < text.length && !spellings.some((each) => each.startsWith(text.slice(length)))) length++;
    const latestFirst = spansOf(spellings, text).sort(([left], [right]) => right - left);
    for (const [start, end] of latestFirst) if (start < length && length < end) length = start;
    return length;
  }
  return {
    add(piece) {
      held = Buffer.concat([held, piece as Uint8Array]);
      const ready = held.subarray(0, safeLength());
      held = held.subarray(ready.length);
      return write(secrets.redactBytes(ready));
    },
    end: async () => ({ stdout: secrets.redactBytes(held), stderr: "", exitCode: EXIT.done }),
    abandon: async () => ({ stdout: secrets.redactBytes(held) }),
  };
}

function sinkFor(format: Presentation, isRaw: boolean, write: Write | undefined): Sink {
  const { json, jsonl, fields, limit } = format;
  if (!write) return holding(format, isRaw);
  if (!isRaw) return json && !jsonl ? holding(format, isRaw) : liveRows(format, write);
  const needsWhole = json || fields || limit?.maxBytes || limit?.maxLines;
  return needsWhole ? holding(format, isRaw) : liveChunks(format, write);
}

/** Settles like `work`, or resolves to undefined after `delayMs`. */
async function within<T>(delayMs: number, work: Promise<T>): Promise<T | undefined> {
  let timer: NodeJS.Timeout | undefined;
  const late = new Promise<undefined>((resolve) => {
    timer = setTimeout(resolve, delayMs, undefined);
  });
  return Promise.race([work, late]).finally(() => clearTimeout(timer));
}

/** One stream on its way to a caller. */
class Drain {
  readonly #pieces: AsyncIterator<unknown> | Iterator<unknown>;
  #sink: Sink | undefined;
  #isRaw = false;
  #turnStart = Date.now();

  constructor(
    readonly stream: Stream,
    readonly format: Presentation,
    readonly signal: AbortSignal,
    readonly write: Write | undefined,
  ) {
    const { pieces } = stream;
    this.#pieces =
      Symbol.asyncIterator in pieces ? pieces[Symbol.asyncIterator]() : pieces[Symbol.iterator]();
  }

  async run(): Promise<Output> {
    try {
      while (await untilAborted(this.#step(), this.signal));
      const sink = this.#sink ?? holding(this.format, this.stream.isText);
      return await untilAborted(sink.end(), this.signal);
    } catch (thrown) {
      const error = await explain(thrown);
      const { stdout = "", items } = (this.#sink && (await within(CLEANUP_MS, this.#sink.abandon()))) ?? {};
      throw new BrokenStream(items ? amend(error, { details: { items } }) : error, stdout);
    } finally {
      // A generator that is waiting for something cannot be returned from until that settles.
      await within(CLEANUP_MS, this.#stop());
    }
  }

  async #stop(): Promise<void> {
    try {
      await this.#pieces.return?.();
    } catch (thrown) {
      this.format.reporter.warn(this.format.secrets.redactText((await explain(thrown)).message));
    }
  }

  /** Takes one piece. Resolves to whether to go on. */
  async #step(): Promise<boolean> {
    this.signal.throwIfAborted();
    const coming = Promise.resolve(this.#pieces.next());
    const flush = this.#sink?.flush;
    const isSlow = flush && !(await within(BATCH_MS, coming));
    if (isSlow && !(await flush())) return false;
    const { done, value } = await coming;
    this.signal.throwIfAborted();
    if (done) return this.#finish(value);
    if (!(await this.#add(await value))) return false;
    if (Date.now() - this.#turnStart < MAX_TURN_MS) return true;
    await new Promise((resolve) => setImmediate(resolve));
    this.#turnStart = Date.now();
    return (await flush?.()) ?? true;
  }

  #finish(returned: unknown): false {
    if (returned === undefined || returned === null) return false;
    if (isError(returned)) throw returned;
    throw badResult(
      "its generator returned a value, which has no place among rows. Yield it, or throw an error.",
    );
  }

  #add(piece: unknown): Promise<boolean> {
    if (isError(piece)) throw piece;
    const chunk = this.stream.isText && typeof piece === "string" ? Buffer.from(piece) : bytesOf(piece);
    if (this.#sink && this.#isRaw !== (chunk !== undefined))
      throw badResult("it yielded both rows and bytes.");
    this.#isRaw = chunk !== undefined;
    this.#sink ??= sinkFor(this.format, this.#isRaw, this.write);
    // The handler may fill the same buffer again.
    return this.#sink.add(chunk ? Buffer.from(chunk) : toJson(piece));
  }
}

/** Resolves to what is left to print once a stream has ended, or throws a `BrokenStream`. */
export function drain(
  stream: Stream,
  format: Presentation,
  signal: AbortSignal,
  write?: Write,
): Promise<Output> {
  return new Drain(stream, format, signal, write).run();
}
