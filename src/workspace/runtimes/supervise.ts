import type { Duplex } from "node:stream";
import { EXIT } from "../../core/errors.ts";
import type { Env } from "../../core/host.ts";
import { MIB } from "../../core/limits.ts";
import { killGroup } from "../../core/process/groups.ts";
import { ended, startProcess } from "../../core/process/run.ts";
import { plural } from "../../core/text.ts";
import { Clock } from "./clock.ts";
import { CHANNEL_FD, OUT_OF_MEMORY } from "./protocol.ts";
import type { ScriptJob, ScriptResult } from "./runtime.ts";

export interface Interpreter {
  argv: readonly string[];
  cwd: string;
  env: Env;
  stdin?: Uint8Array;
  /** Gives the process its script, and answers what it asks. */
  talk(channel: Duplex, clock: Clock): void;
}

interface Stop {
  exitCode: number;
  reason: string;
}

const size = (bytes: number) => (bytes % MIB === 0 ? `${bytes / MIB} MiB` : plural(bytes, "byte"));

const atLimit = (name: string, amount: string, exitCode: number = EXIT.failed): Stop => ({
  exitCode,
  reason: `stopped at its ${name} limit of ${amount}`,
});

function stopBy(signal: NodeJS.Signals | null, { limits }: ScriptJob): Stop | undefined {
  if (signal === OUT_OF_MEMORY) return atLimit("memory", size(limits.memoryBytes));
  return signal ? { exitCode: EXIT.failed, reason: `its interpreter was ended by ${signal}` } : undefined;
}

function withNotice(stderr: Buffer, notice: string): Buffer {
  const isMidLine = stderr.length > 0 && stderr.at(-1) !== "\n".charCodeAt(0);
  return Buffer.concat([stderr, Buffer.from(`${isMidLine ? "\n" : ""}${notice}\n`)]);
}

/**
 * Runs a script's interpreter within the job's time and output limits. It gets a process, since a thread cannot be
 * stopped inside native code, and would take Belay with it if it crashed.
 */
export async function supervise(job: ScriptJob, interpreter: Interpreter): Promise<ScriptResult> {
  const { limits, signal } = job;
  const { argv, cwd, env, stdin } = interpreter;
  signal.throwIfAborted();
  const child = await startProcess(argv, { cwd, env, stdio: ["pipe", "pipe", "pipe", "pipe"] });
  const kill = () => killGroup(child.pid);
  let stop: Stop | undefined;
  function stopAt(limit: Stop): void {
    stop ??= limit;
    kill();
  }

  let room = limits.outputBytes;
  const printed = { stdout: [] as Buffer[], stderr: [] as Buffer[] };
  for (const name of ["stdout", "stderr"] as const) {
    child[name]?.on("data", (chunk: Buffer) => {
      if (room > 0) printed[name].push(chunk.subarray(0, room));
      room -= chunk.length;
      if (room < 0) stopAt(atLimit("output", size(limits.outputBytes)));
    });
  }

  const timeUp = atLimit("time", plural(limits.timeoutMs / 1000, "second"), EXIT.timedOut);
  const clock = new Clock(limits.timeoutMs, () => stopAt(timeUp));
  child.once("exit", () => clock.end());
  signal.addEventListener("abort", kill);
  if (signal.aborted) kill();

  // The process may end at any point, with input unread. Its status says what happened.
  const channel = child.stdio[CHANNEL_FD] as Duplex;
  child.stdin?.on("error", () => {}).end(stdin);
  channel.on("error", () => {});
  interpreter.talk(channel, clock);

  await ended(child);
  channel.destroy();
  signal.removeEventListener("abort", kill);
  signal.throwIfAborted();
  stop ??= stopBy(child.signalCode, job);
  const stderr = Buffer.concat(printed.stderr);
  return {
    stdout: Buffer.concat(printed.stdout),
    stderr: stop ? withNotice(stderr, `${job.head}: ${stop.reason}`) : stderr,
    exitCode: stop?.exitCode ?? child.exitCode ?? EXIT.failed,
  };
}
