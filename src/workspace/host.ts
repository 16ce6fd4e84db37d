import {
  closeSync,
  lstatSync,
  openSync,
  readSync,
  rmdirSync,
  type Stats,
  statSync,
  unlinkSync,
} from "node:fs";
import { ifExists, readableNames } from "../core/files.ts";
import { homeFolder } from "../core/folders.ts";
import type { Env } from "../core/host.ts";
import { runProcess } from "../core/process/run.ts";
import { writeWhole } from "../core/write-file.ts";
import { serverProcess } from "./server-process.ts";
import type { AgentWorkspace } from "./workspace.ts";

const CHUNK_BYTES = 65_536;

/** Nobody is at this shell, so whatever would wait for a person must end at once. */
const UNATTENDED: Env = {
  EDITOR: "true",
  VISUAL: "true",
  GIT_EDITOR: "true",
  GIT_SEQUENCE_EDITOR: "true",
  PAGER: "cat",
  GIT_PAGER: "cat",
  MANPAGER: "cat",
  GIT_TERMINAL_PROMPT: "0",
  DEBIAN_FRONTEND: "noninteractive",
  TERM: "dumb",
  // With it, `cd` could go somewhere other than where the gate saw it go.
  CDPATH: undefined,
};

/** Each read is copied out of this at once, so that a small file does not cost a whole chunk of memory. */
let readBuffer: Buffer | undefined;

async function* readChunks(path: string, start = 0): AsyncGenerator<Buffer> {
  const descriptor = openSync(path, "r");
  try {
    for (let position = start; ; ) {
      readBuffer ??= Buffer.allocUnsafe(CHUNK_BYTES);
      const length = readSync(descriptor, readBuffer, 0, CHUNK_BYTES, start ? position : null);
      if (length === 0) return;
      position += length;
      yield Buffer.from(readBuffer.subarray(0, length));
    }
  } finally {
    closeSync(descriptor);
  }
}

/**
 * Frees a pipe's chunk now. Node 24 collects so rarely that a flood of output would hold 90 MB of them.
 * Node 20 has no `transfer`, and does not need it. A chunk that shares its memory is left alone.
 */
export function release(chunk: Buffer): void {
  const memory: ArrayBufferLike & { transfer?(length: number): unknown } = chunk.buffer;
  if (chunk.length === memory.byteLength) memory.transfer?.(0);
}

const COMMAND_VARIABLE = "BELAY_COMMAND";

/** Holds the PATH on which to find Bash itself, once a line has changed PATH for the lines after it. */
export const BASH_PATH_VARIABLE = "BELAY_BASH_PATH";

const LINE_PATH_VARIABLE = "BELAY_LINE_PATH";

/**
 * How to start a line. It travels in a variable, so that `pgrep -f` and `pkill -f` do not find the shell by the name that
 * they look for. Bash would read ~/.bashrc when its input is a socket, as Node's pipes are.
 */
export function bashCommand(line: string, env: Env): { argv: string[]; env: Env } {
  const { [BASH_PATH_VARIABLE]: bashPath, ...rest } = env;
  const paths = bashPath && env.PATH !== undefined && { PATH: bashPath, [LINE_PATH_VARIABLE]: env.PATH };
  const setPath = paths ? `PATH=$${LINE_PATH_VARIABLE}; unset ${LINE_PATH_VARIABLE}; ` : "";
  const script = `exec 2>&1; ${setPath}export -n ${COMMAND_VARIABLE}; eval -- "$${COMMAND_VARIABLE}"`;
  return { argv: ["bash", "--norc", "-c", script], env: { ...rest, ...paths, [COMMAND_VARIABLE]: line } };
}

async function searcher() {
  const ripgrep = await import("./ripgrep.ts");
  return (await ripgrep.isInstalled()) ? ripgrep : import("./without-ripgrep.ts");
}

/** This machine's own files and Bash. `env` is all that a command will see. */
export function hostWorkspace(cwd: string, env: Env): AgentWorkspace {
  const shellEnv = { ...env, ...UNATTENDED, PWD: cwd };
  return {
    cwd,
    home: homeFolder(env),
    env: shellEnv,
    async stat(path) {
      const stats = ifExists(() => statSync(path));
      if (!stats) return undefined;
      return { kind: kindOf(stats), size: stats.size, modifiedMs: stats.mtimeMs, mode: stats.mode & 0o777 };
    },
    read: readChunks,
    // Whatever stops this listing stops the shell's too.
    namesIn: readableNames,
    write: async (path, content, mode) => writeWhole(path, content, mode),
    remove: async (path) => (lstatSync(path).isDirectory() ? rmdirSync(path) : unlinkSync(path)),
    listFiles: async (folder, visit, signal, ignored) =>
      (await searcher()).listFiles(folder, visit, { cwd, signal }, ignored),
    search: async (query, visit, signal) => (await searcher()).search(query, visit, { cwd, signal }),
    async shell(line, { env: added, onOutput, keyboard, ...options }) {
      const take = (chunk: Buffer) => {
        onOutput(chunk);
        release(chunk);
      };
      const streams = { onStdout: take, onStderr: take };
      const command = bashCommand(line, { ...shellEnv, ...added });
      return runProcess(command.argv, {
        ...options,
        ...streams,
        input: keyboard ?? options.input,
        cwd,
        env: command.env,
      });
    },
    startServer: (argv, folder) =>
      serverProcess((streams) =>
        runProcess(argv, { ...streams, cwd: folder, env: { ...shellEnv, PWD: folder } }),
      ),
    movedTo: (folder, added) => hostWorkspace(folder, { ...env, ...added }),
  };
}

function kindOf(stats: Stats) {
  if (stats.isFile()) return "file";
  return stats.isDirectory() ? "directory" : "other";
}
