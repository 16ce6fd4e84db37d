import { messageOf } from "../../../core/errors.ts";
import { FileError } from "../../resources/resource.ts";
import { fromEngineJson, toEngineJson } from "../bytes.ts";
import { CommandLink } from "./link.ts";
import {
  type CommandRequest,
  type CommandWords,
  type EngineMessage,
  type FileRequest,
  type Packet,
  type ShellOutcome,
  type ShellStart,
  SLOT,
  type Stream,
  VERDICT,
} from "./protocol.ts";
import { IdleThreads, startThread } from "./threads.ts";

/** How long a stopped shell has to notice, before its thread is ended. */
const GRACE_MS = 500;

/** WebAssembly never gives memory back, so a thread that has grown past this is not used again. */
const MAX_KEPT_MIB = 128;

const NO_BYTES = new Uint8Array();

/** What one shell needs of this process. */
export interface ShellHost {
  /** Resolves to bytes, or to a value that JSON can hold. */
  file(request: FileRequest, bytes: Uint8Array): Promise<unknown>;
  run(request: CommandRequest, link: CommandLink): Promise<void>;
  /** Whether a builtin may run. The engine does nothing else until it knows. */
  mayRun(words: CommandWords): Promise<boolean>;
  print(stream: Stream, bytes: Uint8Array): Promise<void>;
}

interface OpenShell {
  host: ShellHost;
  finish(outcome: ShellOutcome): void;
  fail(error: unknown): void;
}

const IDLE = new IdleThreads<Engine>();

/** The interpreter, in a thread of its own. It runs one line, with every shell that the line starts. */
export class Engine {
  readonly #shared = new Int32Array(new SharedArrayBuffer(12));
  readonly worker = startThread("shell", { workerData: this.#shared, resourceLimits: { stackSizeMb: 64 } });
  readonly #shells = new Map<number, OpenShell>();
  readonly #links = new Map<number, CommandLink>();
  #lastShell = -1;
  #ending: ShellOutcome | undefined;

  static take(): Engine {
    return IDLE.take() ?? new Engine();
  }

  /** Starts a thread for the line that is about to come. */
  static prepare(): void {
    IDLE.keep(Engine.take());
  }

  private constructor() {
    this.worker.on("message", ({ json, bytes }: Packet) => this.#receive(fromEngineJson(json), bytes));
    this.worker.on("error", (error) =>
      this.#end({ status: 1, problem: `the interpreter failed: ${messageOf(error)}` }),
    );
  }

  get isNew(): boolean {
    return this.#lastShell < 0;
  }

  release(): void {
    const isFit =
      !this.#ending && this.#shells.size === 0 && Number(this.#shared[SLOT.memoryMiB]) < MAX_KEPT_MIB;
    if (isFit) IDLE.keep(this);
    else this.#end({ status: 130 });
  }

  /** Runs a script until it ends or `signal` stops it. Rejects with anything unexpected that `host` throws. */
  async run(start: ShellStart, input: Uint8Array | undefined, host: ShellHost, signal: AbortSignal) {
    if (this.#ending || signal.aborted) return this.#ending ?? { status: 130 };
    this.#lastShell += 2;
    const id = this.#lastShell;
    let timer: NodeJS.Timeout | undefined;
    const stop = () => this.#send({ type: "stop", id });
    const insist = () => {
      stop();
      // To end the thread would end the whole line, so only its outermost shell insists.
      if (this.#shells.keys().next().value === id)
        timer = setTimeout(() => this.#end({ status: 130 }), GRACE_MS);
    };
    signal.addEventListener("abort", insist);
    try {
      return await new Promise<ShellOutcome>((finish, reject) => {
        const fail = (error: unknown) => {
          stop();
          reject(error);
        };
        this.#shells.set(id, { host, finish, fail });
        this.#send({ ...start, type: "start", id }, input);
      });
    } finally {
      clearTimeout(timer);
      signal.removeEventListener("abort", insist);
    }
  }

  #send(fields: object, bytes: Uint8Array = NO_BYTES): void {
    // A view would take its whole buffer along.
    const copy = new Uint8Array(bytes);
    this.worker.postMessage({ json: toEngineJson(fields), bytes: copy }, copy.length ? [copy.buffer] : []);
    Atomics.add(this.#shared, SLOT.sent, 1);
    Atomics.notify(this.#shared, SLOT.sent);
  }

  #end(outcome: ShellOutcome): void {
    this.#ending ??= outcome;
    void this.worker.terminate();
    for (const link of this.#links.values()) link.receive("over", NO_BYTES);
    for (const shell of this.#shells.values()) shell.finish(outcome);
  }

  #receive(message: EngineMessage, bytes: Uint8Array): void {
    if (!("shell" in message)) {
      this.#links.get(message.id)?.receive(message.type, bytes);
      if (message.type === "over") this.#links.delete(message.id);
      return;
    }
    const shell = this.#shells.get(message.shell);
    if (!shell) return;
    if (message.type === "end") {
      this.#shells.delete(message.shell);
      shell.finish(message);
    } else if (message.type === "builtin") void this.#judge(shell.host, message);
    else this.#serve(shell.host, message, bytes).catch(shell.fail);
  }

  async #judge(host: ShellHost, words: CommandWords): Promise<void> {
    const mayRun = await host.mayRun(words).catch(() => false);
    Atomics.store(this.#shared, SLOT.verdict, mayRun ? VERDICT.yes : VERDICT.no);
    Atomics.notify(this.#shared, SLOT.verdict);
  }

  async #serve(host: ShellHost, message: EngineMessage, bytes: Uint8Array): Promise<void> {
    if (message.type === "print") {
      await host.print(message.stream, bytes);
      if (message.id) this.#send({ id: message.id });
    } else if (message.type === "run") {
      const link = new CommandLink((fields, sent) => this.#send({ ...fields, id: message.id }, sent));
      this.#links.set(message.id, link);
      await host.run(message, link);
    } else if (message.type === "file") await this.#answer(message.id, host.file(message, bytes));
  }

  async #answer(id: number, work: Promise<unknown>): Promise<void> {
    try {
      const value = await work;
      if (value instanceof Uint8Array) this.#send({ id }, value);
      else this.#send({ id, value });
    } catch (error) {
      const { code, problem } =
        error instanceof FileError ? error : { code: "EIO", problem: messageOf(error) };
      this.#send({ id, code, problem });
    }
  }
}
