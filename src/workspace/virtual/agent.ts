import { dirname, join, relative, resolve } from "node:path";
import { ancestors } from "../../core/folders.ts";
import type { AgentWorkspace } from "../workspace.ts";
import type { Core } from "./core.ts";
import { execute } from "./execute.ts";
import { MountedFiles } from "./files.ts";
import { filesBelow, search } from "./search.ts";
import { newShellState } from "./sessions.ts";

export interface VirtualWorkspace extends AgentWorkspace {
  /** Where a path leads, as far as `followLinks` has found out since the last line. */
  resolve(path: string): string;
}

/** A virtual workspace, as the agent's tools see it. They pass the gate before they come here. */
export function virtualWorkspace(core: Core, closed: AbortSignal): VirtualWorkspace {
  const { cwd } = core;
  let files = new MountedFiles(core.mounts, () => closed);
  const followed = new Map<string, string>();
  return {
    cwd,
    home: cwd,
    env: { PATH: "/usr/bin:/bin", ...newShellState(cwd, core.env).variables },
    async followLinks(path) {
      followed.set(path, await files.realPath(path));
    },
    resolve(given) {
      const path = resolve(given);
      const known = ancestors(path).find((each) => followed.has(each)) ?? path;
      return join(followed.get(known) ?? known, relative(known, path));
    },
    async stat(path) {
      const info = await files.stat(path);
      if (!info) return undefined;
      const { kind, size = 0, modifiedMs = 0, mode } = info;
      return { kind: kind === "directory" ? kind : "file", size, modifiedMs, mode };
    },
    async *read(path, start) {
      for await (const piece of await files.readStream(path, { start })) yield Buffer.from(piece);
    },
    async write(path, content, mode) {
      await files.mkdir(dirname(path), { recursive: true });
      await files.write(path, content);
      if (mode !== undefined && (await files.stat(path))?.mode !== mode) await files.setInfo(path, { mode });
    },
    remove: (path) => files.remove(path),
    async listFiles(folder, visit, signal, ignored) {
      for await (const path of filesBelow(files, folder, signal, ignored)) if (!visit(path)) return;
    },
    search: async (query, visit, signal) => search(files, query, visit, signal),
    async shell(line, { signal, stop, kill, input, gate, onOutput }) {
      const ending = AbortSignal.any([signal, stop, kill].filter((each) => each !== undefined));
      const options = { session: null, stdin: input, signal: ending, timeoutSeconds: 0 };
      const { stdout, stderr, exitCode, stopped } = await execute(core, line, options, gate);
      followed.clear();
      // What the tools read before the line is no longer what they would expect.
      files = new MountedFiles(core.mounts, () => closed);
      signal.throwIfAborted();
      // Whoever stopped the line knows why, and says so.
      onOutput(Buffer.from(stdout + (stopped ? stderr.replace(`bash: ${stopped.message}\n`, "") : stderr)));
      return { exitCode, signal: null, timedOut: false };
    },
  };
}
