// The process that holds a Linux sandbox's network and process table for the whole run. It can write whatever the user
// can, so it runs no line itself: each runner is in a further sandbox, from which this process cannot be entered.

import { type SendHandle, spawn } from "node:child_process";
import { readdirSync } from "node:fs";
import { connect, createServer, type Socket } from "node:net";
import type { Writable } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { BoundedOutput } from "../../core/bounded-output.ts";
import { joinSockets, type KeeperReply, type KeeperRequest } from "./keeper-messages.ts";

const GRACE_MS = 1000;
const POLL_MS = 10;

/** Bubblewrap's own first process, and this one. */
const OWN_PROCESSES = 2;

function reply(message: KeeperReply, handle?: SendHandle, onSent = () => {}): void {
  process.send?.(message, handle, {}, onSent);
}

function listen(id: number, port: number): void {
  const server = createServer().on("error", ({ message }) => reply({ type: "server", id, text: message }));
  server.listen(port, "127.0.0.1", () => reply({ type: "server", id }, server, () => server.close()));
}

/** What lets each new runner go on, by its id. */
const waiting = new Map<number, () => void>();

function startRunner(id: number, [program = "", ...args]: string[], files: string[]): void {
  const stdio = ["pipe", "pipe", "pipe", ...files].map(() => "pipe" as const);
  const child = spawn(program, args, { stdio, detached: true });
  const errors = new BoundedOutput(1000);
  const ended = (text: string) => reply({ type: "ended", id, text });
  child.on("error", ({ message }) => ended(message));
  child.stderr?.on("data", errors.add).on("close", () => ended(errors.text()));
  // A runner says nothing until it has these. Node reads and discards its output here until Belay has taken that socket.
  waiting.set(id, () => {
    waiting.delete(id);
    child.stdout?.destroy();
    for (const [index, file] of files.entries())
      (child.stdio[3 + index] as Writable).on("error", () => {}).end(Buffer.from(file, "base64"));
  });
  reply({ type: "input", id }, child.stdin as Socket);
  reply({ type: "output", id }, child.stdout as Socket);
}

/** In this process table, -1 is all that the sandbox has started and nothing else. */
function signalAll(signal: NodeJS.Signals): void {
  try {
    process.kill(-1, signal);
  } catch {
    // Nothing is left.
  }
}

async function shutDown(): Promise<void> {
  const hasOthers = () => readdirSync("/proc").filter((name) => /^\d+$/.test(name)).length > OWN_PROCESSES;
  const deadline = Date.now() + GRACE_MS;
  signalAll("SIGTERM");
  while (hasOthers() && Date.now() < deadline) await sleep(POLL_MS);
  signalAll("SIGKILL");
  process.exit();
}

if (process.pid !== OWN_PROCESSES) throw new Error("This runs only in a process table of its own.");
process.title = "belay-sandbox";
// Node would answer this signal by opening its debugger, on a loopback that the lines share.
process.on("SIGUSR1", () => {});
process.once("SIGTERM", shutDown).on("SIGTERM", () => {});
process.on("disconnect", shutDown);
process.on("message", (request: KeeperRequest, socket) => {
  if (request.type === "listen") listen(request.id, request.port);
  if (request.type === "runner") startRunner(request.id, request.argv, request.files);
  if (request.type === "taken") waiting.get(request.id)?.();
  if (request.type === "connect" && socket)
    joinSockets(socket as Socket, connect(request.port, request.host));
});
reply({ type: "ready", id: 0 });
