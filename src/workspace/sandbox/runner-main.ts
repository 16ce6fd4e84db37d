// The process that starts each line inside the sandbox, exactly as Belay starts one on the host.

import { writeSync } from "node:fs";
import { PassThrough } from "node:stream";
import { messageOf } from "../../core/errors.ts";
import { hasLiveGroups, stopAllGroups } from "../../core/process/groups.ts";
import { runProcess } from "../../core/process/run.ts";
import { FRAME, frame, frameReader, type LineRequest } from "./frames.ts";

const RETIREMENT_POLL_MS = 1000;
const DISMISSAL_POLL_MS = 10;

const running = new Map<number, { stop: AbortController; kill: AbortController; keyboard?: PassThrough }>();
const inputs = new Map<number, Buffer>();

/** The write blocks, which holds back a line that prints faster than Belay reads. */
function send(kind: number, line: number, body?: string | Buffer): void {
  const bytes = frame(kind, line, body);
  try {
    for (let sent = 0; sent < bytes.length; ) sent += writeSync(1, bytes, sent);
  } catch {
    // Belay has gone, and the end of standard input is about to say so.
  }
}

async function run(line: number, { argv, cwd, env, hasKeyboard, isServer }: LineRequest): Promise<void> {
  const [stop, kill] = [new AbortController(), new AbortController()];
  const onOutput = (chunk: Buffer) => send(FRAME.output, line, chunk);
  const onStderr = (chunk: Buffer) => send(isServer ? FRAME.complaint : FRAME.output, line, chunk);
  const stops = { signal: new AbortController().signal, stop: stop.signal, kill: kill.signal };
  const keyboard = hasKeyboard ? new PassThrough() : undefined;
  const streams = { input: keyboard ?? inputs.get(line), onStdout: onOutput, onStderr };
  running.set(line, { stop, kill, keyboard });
  inputs.delete(line);
  try {
    send(FRAME.end, line, JSON.stringify(await runProcess(argv, { cwd, env, ...stops, ...streams })));
  } catch (error) {
    send(FRAME.failure, line, messageOf(error));
  }
  running.delete(line);
}

function type(keyboard: PassThrough | undefined, keys: Buffer): void {
  if (keys.length) keyboard?.write(keys);
  else keyboard?.end();
}

function exitOnceIdle(pollMs: number): void {
  const check = () => running.size === 0 && !hasLiveGroups() && process.exit();
  check();
  setInterval(check, pollMs);
}

function obey(kind: number, line: number, body: Buffer): void {
  if (kind === FRAME.input) inputs.set(line, body);
  if (kind === FRAME.run) void run(line, JSON.parse(body.toString()));
  if (kind === FRAME.typed) type(running.get(line)?.keyboard, body);
  if (kind === FRAME.retire) exitOnceIdle(RETIREMENT_POLL_MS);
  if (kind === FRAME.dismiss) exitOnceIdle(DISMISSAL_POLL_MS);
  // The line may have been asked for in this same chunk, and not be listening yet.
  if (kind === FRAME.stop) setImmediate(() => running.get(line)?.stop.abort());
  if (kind === FRAME.kill) setImmediate(() => running.get(line)?.kill.abort());
}

let pieces: Buffer[] = [];
const read = frameReader((kind, line, piece, isLast) => {
  pieces.push(piece);
  if (!isLast) return;
  obey(kind, line, Buffer.concat(pieces));
  pieces = [];
});

// A line that stops every `node` means its own servers.
if (process.platform === "linux") process.title = "belay-sandbox";
process.on("SIGTERM", () => {});
process.stdin.on("data", read).on("close", () => stopAllGroups().then(() => process.exit()));
process.stdin.on("error", () => {});
send(FRAME.ready, 0);
