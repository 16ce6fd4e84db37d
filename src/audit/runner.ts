import { availableParallelism } from "node:os";
import { DEFAULT_TIER } from "../consent/tier.ts";
import { AGENT_VARIABLE } from "../consent/variables.ts";
import { decodeText } from "../core/files.ts";
import { parseJson } from "../core/formats/json.ts";
import type { Env } from "../core/host.ts";
import { isTooDeep, MIB } from "../core/limits.ts";
import { runProcess } from "../core/process/run.ts";
import { looksSecret, type Secrets } from "../core/secrets.ts";
import { shellLine } from "../core/text.ts";

/** A program that prints more is stopped. */
export const MAX_OUTPUT_BYTES = 8 * MIB;

/** More probes than cores would slow each other down, and pass for hangs. */
const MAX_PARALLEL_PROBES = Math.min(8, availableParallelism());

/** These would cause, or hide, colour codes in a pipe. */
const COLOUR_VARIABLES = ["FORCE_COLOR", "CLICOLOR_FORCE", "CLICOLOR", "NO_COLOR"];

/** One start of the audited program. Its text holds no known secret. */
export interface ProgramRun {
  /** The words after the program's own. */
  args: readonly string[];
  line: string;
  end: "exited" | "killed" | "hung" | "flooded";
  /** Present only if it exited. */
  exitCode?: number;
  stdout: string;
  stderr: string;
  bytes: number;
  /** Stdout parsed, if it is one JSON document. */
  json: unknown;
}

export interface RunnerOptions {
  cwd: string;
  env: Env;
  secrets: Secrets;
  signal: AbortSignal;
  timeoutSeconds: number;
  /** Called with the whole command line before each start. It throws to end the audit. */
  beforeRun?(argv: readonly string[]): void | Promise<void>;
}

/** Starts the audited program as an agent would: with no terminal and no input. */
export class ProgramRunner {
  count = 0;
  readonly #env: Env;

  constructor(
    readonly command: readonly string[],
    readonly options: RunnerOptions,
  ) {
    const variables = Object.entries(options.env).filter(([name]) => !COLOUR_VARIABLES.includes(name));
    for (const [name, value] of variables) if (looksSecret(name)) options.secrets.add(value);
    // This tells a toolkit program that no person is calling, so it takes no consent and signs nobody in or out.
    this.#env = { [AGENT_VARIABLE]: DEFAULT_TIER, ...Object.fromEntries(variables) };
  }

  lineOf(args: readonly string[]): string {
    return shellLine([...this.command, ...args].map((word) => this.options.secrets.redactText(word)));
  }

  async run(args: readonly string[]): Promise<ProgramRun> {
    const { cwd, secrets, signal, timeoutSeconds, beforeRun } = this.options;
    const argv = [...this.command, ...args];
    await beforeRun?.(argv);
    this.count++;
    const chunks = { stdout: [] as Buffer[], stderr: [] as Buffer[] };
    const flood = new AbortController();
    let bytes = 0;
    const collect = (stream: Buffer[]) => (chunk: Buffer) => {
      bytes += chunk.length;
      if (bytes > MAX_OUTPUT_BYTES) flood.abort();
      else stream.push(chunk);
    };
    const { exitCode, timedOut } = await runProcess(argv, {
      cwd,
      env: this.#env,
      signal,
      timeoutMs: timeoutSeconds * 1000,
      kill: flood.signal,
      onStdout: collect(chunks.stdout),
      onStderr: collect(chunks.stderr),
    });
    const ownEnd = exitCode === null ? "killed" : "exited";
    const limitedEnd = flood.signal.aborted ? "flooded" : timedOut && "hung";
    const stdout = decodeText(Buffer.concat(chunks.stdout));
    return {
      args,
      line: this.lineOf(args),
      end: limitedEnd || ownEnd,
      exitCode: limitedEnd ? undefined : (exitCode ?? undefined),
      stdout: secrets.redactText(stdout),
      stderr: secrets.redactText(decodeText(Buffer.concat(chunks.stderr))),
      bytes,
      json: secrets.redact(readableJson(stdout)),
    };
  }
}

export const hadToBeStopped = ({ end }: ProgramRun): boolean => end === "hung" || end === "flooded";

/** Does the work for a few items at a time. After a failure it starts no more, and waits for the rest to end. */
export async function forEachInParallel<Item>(
  items: readonly Item[],
  work: (item: Item) => Promise<void>,
): Promise<void> {
  const waiting = [...items];
  const failures: unknown[] = [];
  async function worker(): Promise<void> {
    while (waiting.length > 0 && failures.length === 0)
      await work(waiting.shift() as Item).catch((error) => failures.push(error));
  }
  await Promise.all(Array.from({ length: MAX_PARALLEL_PROBES }, worker));
  if (failures.length > 0) throw failures[0];
}

/** Output that is too deep to walk counts as no JSON, so that it fails a check and not the audit. */
function readableJson(text: string): unknown {
  const value = parseJson(text);
  return isTooDeep(value) ? undefined : value;
}
