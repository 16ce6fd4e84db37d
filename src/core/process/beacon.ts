// A socket that a process listens on only to show that it lives. The kernel closes it when the process dies, however
// that happens, so it speaks for a process that is in another container, or is paused.

import { closeSync, existsSync, openSync } from "node:fs";
import type { Server } from "node:net";
import { basename, dirname } from "node:path";

const PROBE_TIMEOUT_MS = 10_000;

/** Node cannot connect without waiting for its event loop, and a lock is taken without one. */
const PROBE = `require("node:net").connect(process.argv[1])
  .on("connect", () => process.exit(0))
  .on("error", ({ code }) => process.exit(code === "EAGAIN" ? 0 : code === "ECONNREFUSED" ? 3 : 4))`;

/** `listen` first loads Node's cluster support, which adds a twentieth to a run's start. `_listen2` is its last step. */
function listen(
  server: Server & { _listen2?(path: string, port: -1, family: -1): void },
  path: string,
): void {
  if (server._listen2) server._listen2(path, -1, -1);
  else server.listen({ path, exclusive: true });
}

/** Returns how to put it out. Where the system or the disk has no such sockets, there is no beacon. */
export function lightBeacon(path: string): () => void {
  if (process.platform !== "linux") return () => {};
  const folder = openSync(dirname(path), "r");
  const server = process.getBuiltinModule("node:net").createServer((socket) => socket.destroy());
  // A socket's address is limited to about 100 bytes, which a path through the descriptor keeps within.
  const address = `/proc/self/fd/${folder}/${basename(path)}`;
  server.on("error", () => {});
  listen(server, address);
  server.unref();
  return () => {
    // This removes the socket too, by way of the descriptor.
    server.close();
    closeSync(folder);
  };
}

/** `dark` means that no process under this kernel listens on it. */
export function probeBeacon(path: string): "lit" | "dark" | "unknown" {
  if (!existsSync(path)) return "unknown";
  const { spawnSync } = process.getBuiltinModule("node:child_process");
  const { status } = spawnSync(process.execPath, ["-e", PROBE, basename(path)], {
    cwd: dirname(path),
    env: { LD_LIBRARY_PATH: process.env.LD_LIBRARY_PATH },
    stdio: "ignore",
    timeout: PROBE_TIMEOUT_MS,
  });
  if (status === 0) return "lit";
  return status === 3 ? "dark" : "unknown";
}
