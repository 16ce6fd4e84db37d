// CPython, built with Emscripten. It can reach only what its imports give it.

import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { brotliDecompressSync } from "node:zlib";
import type { GuestJob } from "../../protocol.ts";
import { LAUNCHER_VARIABLES, launcherArguments, launcherInput } from "../../python-launcher.ts";
import { STDERR, writeAll } from "../channel.ts";
import { startGuest, stopForMemory } from "../start.ts";
import { type CreatePython, ERRNO, type Imports, type Python } from "./emscripten.ts";
import { mountWorkspace } from "./filesystem.ts";
import { openStandardStreams } from "./streams.ts";

/** Below `/dev`, the one folder that is not the workspace's. */
const HOME = "/dev/python";

const asset = (name: string) => join(import.meta.dirname, name);

function confine({ env }: Imports, memoryBytes: number): void {
  const grow = env.emscripten_resize_heap;
  env.emscripten_resize_heap = (bytes) => (bytes >>> 0 > memoryBytes ? stopForMemory() : grow?.(bytes));
  // Every other network call needs a socket, and Emscripten makes up its answers to name lookups.
  env.__syscall_socket = () => -ERRNO.EACCES;
}

function setVariables({ ENV }: Python): void {
  for (const madeUp of ["USER", "LOGNAME", "PATH", "PWD", "HOME", "_"]) ENV[madeUp] = undefined;
  Object.assign(ENV, LAUNCHER_VARIABLES, { LANG: "C.UTF-8", PYTHONHOME: HOME });
}

async function run(job: GuestJob): Promise<number> {
  const createPython: CreatePython = createRequire(import.meta.dirname)(asset("python.cjs"));
  const module = new WebAssembly.Module(brotliDecompressSync(readFileSync(asset("python.wasm.br"))));
  const python = await createPython({
    // Without a folder here, Python would take its start-up files, such as `pyvenv.cfg`, from the workspace.
    thisProgram: `${HOME}/bin/python3`,
    noInitialRun: true,
    noFSInit: true,
    preRun: setVariables,
    printErr: (line) => writeAll(STDERR, `${line}\n`),
    instantiateWasm(imports, done) {
      confine(imports, job.memoryBytes);
      done(new WebAssembly.Instance(module, imports));
    },
  });
  const { FS } = python;
  openStandardStreams(FS, job.stdin);
  FS.mkdirTree(`${HOME}/lib`);
  FS.writeFile(`${HOME}/lib/python313.zip`, readFileSync(asset("python313.zip")));
  FS.writeFile(`${HOME}/job`, launcherInput(job));
  mountWorkspace(FS);
  // Unlike `chdir`, this asks nothing of the workspace, so a script runs even where it may not look.
  FS.currentPath = job.cwd;
  return python.callMain(launcherArguments(`${HOME}/job`));
}

startGuest(run);
