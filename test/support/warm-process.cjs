// Runs the built executable for one command line after another, for warm.ts. Most of a short run's cost is compiling
// code and warming it up, and this process pays that once.
//
// Each run gets its own arguments, environment and folder, and fresh copies of all of Belay's modules. When it exits,
// this does what the system does to a process that ends. If that cannot be done in full, the process really ends.

const { createHook } = require("node:async_hooks");
const { readFileSync } = require("node:fs");
const http = require("node:http");
const https = require("node:https");
const { dirname, join } = require("node:path");
const { brotliDecompressSync } = require("node:zlib");

const EXECUTABLE = process.argv[2];
const DIST = dirname(EXECUTABLE);
const LOADER = join(DIST, "cli/run-pack.cjs");
const UNBUNDLED = join(DIST, "cli/unbundled.cjs");

/** The descriptors that runs leave open, and the bundles that they import, add up. */
const MAX_RUNS = 150;

/** The kinds of resource that hold a connection, a port, a file or a watch. */
const CLOSABLE = /^(TCP|TCPSERVER|PIPE|PIPESERVER|UDP|FSEVENT)WRAP$|^(STATWATCHER|FILEHANDLE)$/;

/** The kinds of active resource that only wait. Any other is a request in flight, such as a write. */
const WAITING = /^(Timeout|Immediate|MessagePort|(Pipe|TCP|TCPSocket|TCPServer|Process|FSEvent)Wrap)$/;

const { forgetModules } = require(LOADER);
const { importUnbundled } = require(UNBUNDLED);
const endProcess = process.exit.bind(process);
const globals = Object.getOwnPropertyDescriptors(globalThis);
const stdin = Object.getOwnPropertyDescriptor(process, "stdin");
const stdout = Object.getOwnPropertyDescriptor(process, "stdout");
const ignore = () => {};

let runs = 0;
let isReusable = true;
let _shellEngine;

/** What the present run has started, and the listeners that the process had before it. */
let run = { resources: [], workers: [], listeners: new Map(), esbuild: undefined };

/** Node keeps for good what it has imported, so only what can be had afresh leaves the process fit for another run. */
async function importForOneRun(name) {
  if (name === "esbuild") {
    if (!run.esbuild) delete require.cache[require.resolve("esbuild")];
    run.esbuild = require("esbuild");
    return run.esbuild;
  }
  const isProgramBundle = /#\d+$/.test(name);
  if (isProgramBundle) return importUnbundled(`${name}-${runs}`);
  // This one is only a path.
  if (name !== "@vscode/ripgrep") isReusable = false;
  return importUnbundled(name);
}

/** V8 shares a WebAssembly module's compiled code among threads, for as long as one of them holds the module. */
function holdShellEngine() {
  const packed = join(DIST, "runtimes/shell.wasm.br");
  _shellEngine ??= new WebAssembly.Module(brotliDecompressSync(readFileSync(packed)));
}

/** Lets a child process or a thread go on, with nobody listening. */
function disown(emitter) {
  emitter?.removeAllListeners().on("error", ignore).unref();
}

const ownerOf = (handle) =>
  handle[Object.getOwnPropertySymbols(handle).find((key) => key.description === "owner_symbol")];

/** Ends a resource without calling back into the run. */
function release({ kind, resource }) {
  if (kind === "Timeout") clearTimeout(resource);
  else if (kind === "Immediate") clearImmediate(resource);
  else if (kind === "PROCESSWRAP") disown(ownerOf(resource));
  // A connection that is used again is listed a second time, with no methods.
  else if (CLOSABLE.test(kind)) resource.close?.()?.catch?.(ignore);
}

const processListeners = () => new Map(process.eventNames().map((name) => [name, process.listeners(name)]));

function undoRun() {
  for (const [name, listeners] of processListeners())
    for (const listener of listeners)
      if (!run.listeners.get(name)?.includes(listener)) process.off(name, listener);
  for (const resource of run.resources) release(resource);
  for (const worker of run.workers) {
    disown(worker);
    worker.terminate();
  }
  run.esbuild?.stop();
  for (const name of Reflect.ownKeys(globalThis)) if (!(name in globals)) delete globalThis[name];
  Object.defineProperty(globalThis, "console", globals.console);
  Object.defineProperty(process, "stdout", stdout);
  for (const stream of [process.stdout, process.stderr]) stream.removeAllListeners("error");
  process.chdir("/");
}

/** Takes the place of `process.exit`. */
function endRun(code = process.exitCode ?? 0) {
  // A real exit cuts short what is in flight, and here it would go on.
  const isMidway = !process.getActiveResourcesInfo().every((kind) => WAITING.test(kind));
  if (isMidway || !isReusable || runs >= MAX_RUNS) endProcess(code);
  process.emit("exit", code);
  undoRun();
  process.channel.ref();
  process.send({ exitCode: code });
}

function startRun({ args, cwd, env }) {
  runs++;
  run = { resources: [], workers: [], listeners: processListeners(), esbuild: undefined };
  // A run that waits for nothing must find that out, as it would alone.
  process.channel.unref();

  for (const name of Object.keys(process.env)) delete process.env[name];
  Object.assign(process.env, env);
  process.chdir(cwd);
  process.argv = [process.execPath, EXECUTABLE, ...args];
  process.exitCode = undefined;
  process.exit = endRun;
  for (const web of [http, https]) web.globalAgent = new web.Agent(web.globalAgent.options);

  for (const file of Object.keys(require.cache))
    if (file.startsWith(DIST) && file !== LOADER && file !== UNBUNDLED) delete require.cache[file];
  forgetModules();
  require(LOADER)("./main.cjs").main();
}

require.cache[UNBUNDLED].exports = { importUnbundled: importForOneRun };

// This stream can be read to its end only once.
Object.defineProperty(process, "stdin", {
  get() {
    isReusable = false;
    return stdin.get.call(process);
  },
});

createHook({
  init(_id, kind, _trigger, resource) {
    if (kind !== "PROMISE" && kind !== "TickObject") run.resources.push({ kind, resource });
  },
}).enable();

process.on("worker", (worker) => {
  run.workers.push(worker);
  holdShellEngine();
});
process.on("message", startRun);
process.on("disconnect", () => endProcess());
