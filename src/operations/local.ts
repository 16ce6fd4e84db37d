import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import type { Context } from "../core/context.ts";
import { belayFolders } from "../core/folders.ts";
import { packageFile } from "../core/package.ts";
import { formatMark, markOf } from "../core/process/mark.ts";
import { isPending, removeApproval } from "../sessions/approvals.ts";
import { DiskStore } from "./disk-store.ts";
import { Keys } from "./keys.ts";
import { isWorkerAlive } from "./local-liveness.ts";
import type { Runner } from "./runner.ts";

/** Tells a process that it was started to work on the operation with this id. */
export const OPERATION_VARIABLE = "BELAY_OPERATION";

export interface LocalOptions extends Pick<Context, "cwd" | "env"> {
  /** Node's arguments for a worker. Default: Belay's own worker. */
  workerArgs?: readonly string[];
}

/** Gives each job a detached process of its own. */
export function localRunner({ env, cwd, workerArgs }: LocalOptions): Runner {
  const { data } = belayFolders(env);
  const store = new DiskStore(join(data, "operations"));
  return {
    store,
    blobs: store,
    keys: new Keys(store, env, false),
    takesOver: false,
    // The OS sandbox sets it. Belay's folder is an empty stand-in there, and what is stored in it does not last.
    endsWithCaller: Boolean(env.SANDBOX_RUNTIME),
    logsUri: (id) => pathToFileURL(store.logPath(id)).href,
    approvals: { isPending: (id) => isPending(id, env), withdraw: (id) => removeApproval(id, env) },
    async dispatch(entry, save, handoff = {}) {
      // Its `logsUri` leads to a file even if it never logs.
      await store.appendLog(entry.id, "");
      // In a session of its own, with none of the caller's streams, it outlives the caller and its terminal.
      const child = spawn(process.execPath, workerArgs ?? [packageFile("dist", "cli", "worker.cjs")], {
        cwd,
        // A relative home must mean the same folder to both.
        env: { ...env, BELAY_HOME: env.BELAY_HOME && data, [OPERATION_VARIABLE]: entry.id },
        detached: true,
        stdio: ["pipe", "ignore", "ignore"],
      });
      await once(child, "spawn");
      child.unref();
      // A worker that is gone already is reported by whoever next looks at the operation.
      child.stdin.on("error", () => {});
      try {
        await save({ ...entry, worker: formatMark(markOf(child.pid ?? 0)) });
        // Keys, prompts and config go through the pipe, so that they are never stored or seen in a list of processes.
        await new Promise((resolve) => child.stdin.write(JSON.stringify(handoff), resolve));
      } finally {
        // The worker reads to the end before it looks for its entry.
        child.stdin.destroy();
      }
    },
    isAlive: async (worker) => isWorkerAlive(worker, env),
    // Each worker watches the operation that is ahead of it.
    async nudge() {},
    async close() {},
  };
}
