// The process that starts each line inside the sandbox, exactly as Belay starts one on the host.

import { writeSync } from "node:fs";
import { PassThrough } from "node:stream";
import { messageOf } from "../../core/errors.ts";
import { hasLiveGroups, stopAllGroups } from "../../core/process/groups.ts";
import { runProcess } from "../../core/process/run.ts";
import { startServer } from "../host.ts";
import { FRAME, frame, frameReader, type LineRequest } from "./frames.ts";

const RETIREMENT_POLL_MS = 1000;

const running = new Map<number, { stop: AbortController; kill: AbortController }>();
const inputs = new Map<number, Buffer>();
const servers = new Map<number, { input: PassThrough; started: Promise<{ kill(): void }> }>();

/** The write blocks, which holds back a line that prints faster than Belay reads. */
function send(kind: number, line: number, body?: string | Buffer): void {
  const bytes = frame(kind, line, body);
  try {
    for (let sent = 0; sent < bytes.length; ) sent += writeSync(1, bytes, sent);
  } catch {
    // Belay has gone, and the end of standard input is about to say so.
  }
}

async function run(line: number, { argv, cwd, env }: LineRequest): Promise<void> {
  const [stop, kill] = [new AbortController(), new AbortController()];
  const onOutput = (chunk: Buffer) => send(FRAME.output, line, chunk);
  const stops = { signal: new AbortController().signal, stop: stop.signal, kill: kill.signal };
  const streams = { input: inputs.get(line), onStdout: onOutput, onStderr: onOutput };
  running.set(line, { stop, kill });
  inputs.delete(line);
  try {
    send(FRAME.end, line, JSON.stringify(await runProcess(argv, { cwd, env, ...stops, ...streams })));
  } catch (error) {
    send(FRAME.failure, line, messageOf(error));
  }
  running.delete(line);
}

async function serve(line: number, { argv, cwd, env }: LineRequest): Promise<void> {
  const [input, started] = [new PassThrough(), startServer(argv, cwd, env)];
  servers.set(line, { input, started });
  const ended = started.then((server) => {
    input.pipe(server.input);
    server.output.on("data", (chunk: Buffer) => send(FRAME.output, line, chunk));
    return server.ended;
  });
  send(FRAME.failure, line, await ended.catch(messageOf));
  servers.delete(line);
}

function retire(): void {
  setInterval(() => running.size === 0 && !hasLiveGroups() && process.exit(), RETIREMENT_POLL_MS);
}

function obey(kind: number, line: number, body: Buffer): void {
  if (kind === FRAME.input) inputs.set(line, body);
  if (kind === FRAME.run) void run(line, JSON.parse(body.toString()));
  if (kind === FRAME.serve) void serve(line, JSON.parse(body.toString()));
  if (kind === FRAME.feed) servers.get(line)?.input.write(body);
  if (kind === FRAME.kill)
    servers.get(line)?.started.then(
      ({ kill }) => kill(),
      () => {},
    );
  if (kind === FRAME.retire) retire();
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
