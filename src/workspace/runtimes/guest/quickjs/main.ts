// QuickJS, in WebAssembly. It can reach only the functions in `calls.ts`.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import variant from "@jitl/quickjs-wasmfile-release-sync";
import {
  newQuickJSWASMModuleFromVariant,
  newVariant,
  type QuickJSContext,
  type QuickJSHandle,
  type QuickJSSyncVariant,
} from "quickjs-emscripten-core";
import { isObject } from "../../../../core/formats/json.ts";
import type { GuestJob } from "../../protocol.ts";
import { STDERR, writeAll } from "../channel.ts";
import { startGuest, stopForMemory } from "../start.ts";
import { type Calls, callsFor } from "./calls.ts";

const PAGE_BYTES = 65_536;

/** The least and the most that this build of QuickJS accepts. */
const [MIN_PAGES, MAX_PAGES] = [256, 32_768];

/** Low enough that QuickJS throws before Node's own stack runs out. */
const STACK_BYTES = 2 ** 20;

const MAX_FRAMES = 20;

const PRELUDE = "<belay>";

const asset = (name: string) => readFileSync(join(import.meta.dirname, name));

/** QuickJS's own limit misses large arrays. Pages cost nothing until they are used, so it gets all of them at once. */
function cappedMemory(bytes: number): WebAssembly.Memory {
  const pages = Math.min(Math.max(Math.ceil(bytes / PAGE_BYTES), MIN_PAGES), MAX_PAGES);
  return Object.assign(new WebAssembly.Memory({ initial: pages, maximum: pages }), { grow: stopForMemory });
}

function installGlobals(context: QuickJSContext, calls: Calls): void {
  const bridge = context.newFunction("bridge", (name, json, bytes?: QuickJSHandle) => {
    const args: unknown[] = JSON.parse(context.getString(json));
    if (bytes) args.push(context.getArrayBuffer(bytes).consume(({ value }) => value.slice().buffer));
    const reply: unknown = Reflect.apply(calls[context.getString(name) as keyof Calls], calls, args);
    if (reply instanceof ArrayBuffer) return context.newArrayBuffer(reply);
    return context.newString(JSON.stringify(reply ?? null));
  });
  context.setProp(context.global, "bridge", bridge);
  context.unwrapResult(context.evalCode(String(asset("quickjs-prelude.js")), PRELUDE));
}

/** Lets a script import the globals `std` and `os`. No other code can be loaded, from the workspace or elsewhere. */
function installModules(context: QuickJSContext): void {
  const sources = new Map<string, string>();
  for (const name of ["std", "os"]) {
    const keys: string[] = context.dump(context.unwrapResult(context.evalCode(`Object.keys(${name})`)));
    const exports = keys.map((key) => `const _${key} = ${name}.${key}; export { _${key} as ${key} };`);
    sources.set(name, exports.join("\n"));
  }
  context.runtime.setModuleLoader((name) => {
    const source = sources.get(name.replace(/^qjs:/, ""));
    return (
      source ?? { error: new ReferenceError(`Cannot import '${name}': a script has only "std" and "os".`) }
    );
  });
}

function describe(thrown: unknown): string {
  if (!isObject(thrown) || typeof thrown.message !== "string") return `Uncaught ${JSON.stringify(thrown)}`;
  const frames = String(thrown.stack ?? "").split("\n");
  const own = frames.filter((frame) => frame && !frame.includes(PRELUDE));
  return [`${thrown.name ?? "Error"}: ${thrown.message}`, ...own.slice(0, MAX_FRAMES)].join("\n");
}

/**
 * This QuickJS reports no unhandled rejection, so an async `main()` could fail in silence. A plain script's last
 * value is checked for that. A module has none, and so it waits for a call that stands alone on its last line.
 */
function awaitingLastCall(source: string): string {
  const start = source.trimEnd().lastIndexOf("\n") + 1;
  const lastLine = source.slice(start);
  return /^[\w$]+\([\w$.]*\);?\s*$/.test(lastLine) ? `${source.slice(0, start)}await ${lastLine}` : source;
}

/** What went wrong, if anything did. */
function evaluate(context: QuickJSContext, { source, head }: GuestJob): string | undefined {
  // Only the parser can tell: `import`, `export` or `await` may come anywhere in a module.
  const type = context.evalCode(source, head, { type: "global", compileOnly: true }).error
    ? "module"
    : "global";
  const result = context.evalCode(type === "module" ? awaitingLastCall(source) : source, head, { type });
  if (result.error) return describe(context.dump(result.error));
  const jobs = context.runtime.executePendingJobs();
  if (jobs.error) return describe(context.dump(jobs.error));
  const state = context.getPromiseState(result.value);
  if (state.type === "rejected") return describe(context.dump(state.error));
  return state.type === "pending" ? `${head}: it waits for a promise that nothing will settle` : undefined;
}

async function run(job: GuestJob): Promise<number> {
  const engine = newVariant(variant as unknown as QuickJSSyncVariant, {
    wasmModule: new WebAssembly.Module(asset("quickjs.wasm")),
    wasmMemory: cappedMemory(job.memoryBytes),
  });
  const context = (await newQuickJSWASMModuleFromVariant(engine)).newContext();
  context.runtime.setMaxStackSize(STACK_BYTES);
  const calls = callsFor(job);
  installGlobals(context, calls);
  installModules(context);
  const failure = evaluate(context, job);
  if (failure) writeAll(STDERR, `${failure}\n`);
  calls.flushAll();
  return failure ? 1 : 0;
}

startGuest(run);
