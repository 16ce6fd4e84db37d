// The engine's thread. The module has no file, variable or network: it gets a clock, random bytes and messages.

import { randomFillSync } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { type MessagePort, parentPort, receiveMessageOnPort, workerData } from "node:worker_threads";
import { brotliDecompressSync } from "node:zlib";
import { type Packet, SLOT, VERDICT } from "./protocol.ts";

const NOT_SUPPORTED = 58;
const BAD_DESCRIPTOR = 8;

const port = parentPort as MessagePort;
const shared: Int32Array = workerData;
let memory: WebAssembly.Memory;
let next: { json: Buffer; bytes: Uint8Array } | undefined;
let taken = 0;
/** What a panic has said. */
let lastWords = "";

const bytesAt = (address: number, length: number) => Buffer.from(memory.buffer, address >>> 0, length);
const view = (address: number) => new DataView(memory.buffer, address >>> 0);

const belay = {
  post(json: number, jsonLength: number, address: number, length: number) {
    const bytes = new Uint8Array(bytesAt(address, length));
    shared[SLOT.memoryMiB] = memory.buffer.byteLength / 2 ** 20;
    port.postMessage({ json: bytesAt(json, jsonLength).toString(), bytes }, length ? [bytes.buffer] : []);
  },
  peek(lengths: number) {
    const packet: Packet | undefined = receiveMessageOnPort(port)?.message;
    if (!packet) return false;
    taken = (taken + 1) | 0;
    next = { json: Buffer.from(packet.json), bytes: packet.bytes };
    view(lengths).setUint32(0, next.json.length, true);
    view(lengths).setUint32(4, next.bytes.length, true);
    return true;
  },
  take(json: number, bytes: number) {
    if (!next) return;
    bytesAt(json, next.json.length).set(next.json);
    bytesAt(bytes, next.bytes.length).set(next.bytes);
    next = undefined;
  },
  await_verdict() {
    while (Atomics.load(shared, SLOT.verdict) === VERDICT.pending)
      Atomics.wait(shared, SLOT.verdict, VERDICT.pending);
    return Atomics.exchange(shared, SLOT.verdict, VERDICT.pending) === VERDICT.yes;
  },
};

/** Each gives an error's number, or nothing for success. */
const system: Record<string, (...args: never[]) => number | undefined> = {
  clock_time_get(clock: number, _precision: bigint, result: number) {
    const now = clock === 0 ? BigInt(Date.now()) * 1_000_000n : process.hrtime.bigint();
    return void view(result).setBigUint64(0, now, true);
  },
  random_get: (address: number, length: number) => void randomFillSync(bytesAt(address, length)),
  environ_sizes_get(count: number, size: number) {
    for (const address of [count, size]) bytesAt(address, 4).fill(0);
    return undefined;
  },
  environ_get: () => undefined,
  sched_yield: () => undefined,
  fd_prestat_get: () => BAD_DESCRIPTOR,
  /** Only ever a sleep, which a message ends early. */
  poll_oneoff(subscription: number, event: number, _count: number, events: number) {
    Atomics.wait(shared, SLOT.sent, taken, Number(view(subscription).getBigUint64(24, true)) / 1e6);
    bytesAt(event, 32).fill(0).set(bytesAt(subscription, 8));
    return void view(events).setUint32(0, 1, true);
  },
  fd_write(_descriptor: number, vector: number, _count: number, written: number) {
    const length = view(vector).getUint32(4, true);
    lastWords += bytesAt(view(vector).getUint32(0, true), length);
    return void view(written).setUint32(0, length, true);
  },
};

const module = new WebAssembly.Module(
  brotliDecompressSync(readFileSync(join(import.meta.dirname, "shell.wasm.br")), { chunkSize: 2 ** 20 }),
);
const wasi = new Proxy(system, { get: (calls, name: string) => calls[name] ?? (() => NOT_SUPPORTED) });
const { exports } = new WebAssembly.Instance(module, { belay, wasi_snapshot_preview1: wasi });
memory = exports.memory as WebAssembly.Memory;
try {
  (exports.serve as () => void)();
} catch (error) {
  throw new Error(lastWords.split("\nnote:")[0]?.trim() || String(error));
}
