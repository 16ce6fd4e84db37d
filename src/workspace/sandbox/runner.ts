import type { Socket } from "node:net";
import { packageFile } from "../../core/package.ts";
import type { ProcessEnd } from "../../core/process/run.ts";
import { oneLine } from "../../core/text.ts";
import { release } from "../host.ts";
import type { ShellOptions } from "../workspace.ts";
import type { RunnerStreams } from "./confinement.ts";
import { FRAME, frame, frameReader, type LineRequest } from "./frames.ts";

/** A runner that takes longer than this to end a line has itself been stopped, by one of its lines. */
const PATIENCE_MS = 10_000;

/** What a runner says besides output is short. It is within reach of the lines, so nothing it says is relied on. */
const MAX_MESSAGE_LENGTH = 10_000;

const KILLED: ProcessEnd = { exitCode: null, signal: "SIGKILL", timedOut: false };

/** For the sandbox's own processes. A variable such as NODE_OPTIONS could have them load a file of the project's. */
export const OWN_ENV = { PATH: "/usr/bin:/bin" };

export const runnerCommand = (): string[] => [
  process.execPath,
  packageFile("dist/runtimes/sandbox-runner.cjs"),
];

interface RunningLine {
  onOutput(chunk: Buffer): void;
  onComplaint?(chunk: Buffer): void;
  resolve(end: ProcessEnd): void;
  reject(error: Error): void;
}

function parseEnd(text: string): ProcessEnd {
  try {
    const { exitCode, signal, timedOut } = JSON.parse(text);
    return { exitCode, signal, timedOut };
  } catch {
    return KILLED;
  }
}

/** Belay's end of a runner. It keeps this process alive only while a line runs. */
export class Runner {
  isAlive = true;
  readonly #lines = new Map<number, RunningLine>();
  #count = 0;
  #message = "";
  #onReady = () => {};

  private constructor(readonly streams: RunnerStreams) {
    const read = frameReader((...given) => this.#hear(...given));
    streams.input.on("error", () => {});
    streams.output.on("error", () => {}).once("close", () => this.#lose());
    streams.output.on("data", (chunk: Buffer) => {
      read(chunk);
      release(chunk);
    });
  }

  /** Rejects, with the system's reason, unless the runner really starts. */
  static async connect(streams: RunnerStreams): Promise<Runner> {
    const runner = new Runner(streams);
    await new Promise<void>((resolve, reject) => {
      runner.#onReady = resolve;
      streams.complaint.then((text) => reject(new Error(oneLine(text) || "it ended at once")));
    });
    runner.#holdProcess();
    return runner;
  }

  async run(
    request: LineRequest,
    { signal, stop, kill, input, keyboard, onOutput }: ShellOptions,
    onComplaint?: RunningLine["onComplaint"],
  ): Promise<ProcessEnd> {
    signal.throwIfAborted();
    if (!this.isAlive || stop?.aborted || kill?.aborted) return KILLED;
    const line = ++this.#count;
    const ended = new Promise<ProcessEnd>((resolve, reject) =>
      this.#lines.set(line, { onOutput, onComplaint, resolve, reject }),
    );
    this.#holdProcess();
    if (input) this.#send(FRAME.input, line, input);
    this.#send(FRAME.run, line, JSON.stringify({ ...request, hasKeyboard: keyboard !== undefined }));
    keyboard?.on("data", (keys: Buffer) => this.#send(FRAME.typed, line, keys));
    keyboard?.on("end", () => this.#send(FRAME.typed, line));

    let patience: NodeJS.Timeout | undefined;
    const ending = (kind: number) => () => {
      this.#send(kind, line);
      patience ??= setTimeout(() => this.#lose(), PATIENCE_MS);
    };
    const [onStop, onKill] = [ending(FRAME.stop), ending(FRAME.kill)];
    signal.addEventListener("abort", onStop);
    stop?.addEventListener("abort", onStop);
    kill?.addEventListener("abort", onKill);
    const end = await ended.finally(() => {
      signal.removeEventListener("abort", onStop);
      stop?.removeEventListener("abort", onStop);
      kill?.removeEventListener("abort", onKill);
      clearTimeout(patience);
      this.#lines.delete(line);
      this.#holdProcess();
    });
    signal.throwIfAborted();
    return end;
  }

  /** Its lines and jobs go on, and it ends when they have. */
  retire(): void {
    this.#send(FRAME.retire, 0);
  }

  /** It ignores SIGTERM, so without this the sandbox would have to wait out its grace. */
  dismiss(): void {
    this.#send(FRAME.dismiss, 0);
  }

  #send(kind: number, line: number, body?: string | Uint8Array): void {
    this.streams.input.write(frame(kind, line, body));
  }

  #hear(kind: number, line: number, piece: Buffer, isLast: boolean): void {
    const running = this.#lines.get(line);
    if (kind === FRAME.output) return running?.onOutput(piece);
    if (kind === FRAME.complaint) return running?.onComplaint?.(piece);
    const message = (this.#message + piece).slice(0, MAX_MESSAGE_LENGTH);
    this.#message = isLast ? "" : message;
    if (!isLast) return;
    if (kind === FRAME.ready) this.#onReady();
    if (kind === FRAME.end) running?.resolve(parseEnd(message));
    if (kind === FRAME.failure) running?.reject(new Error(message));
  }

  #holdProcess(): void {
    const { input, output } = this.streams;
    (input as Socket).unref();
    (output as Socket)[this.#lines.size ? "ref" : "unref"]();
  }

  #lose(): void {
    this.isAlive = false;
    this.streams.input.destroy();
    this.streams.output.destroy();
    for (const { resolve } of this.#lines.values()) resolve(KILLED);
  }
}
