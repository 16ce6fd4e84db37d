// jq's thread. jq-wasm's own way in has one input, no variables, and trims the output, so the system calls for those
// are answered here, through its `instantiateWasm` option.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { type MessagePort, parentPort } from "node:worker_threads";
import { loadJq } from "jq-wasm";

export interface JqJob {
  args: string[];
  env: string[];
  /** By the name that jq will open. */
  files: Map<string, Uint8Array>;
  maxOutputBytes: number;
}

export interface JqOutcome {
  status: number;
  stdout: Uint8Array;
  stderr: Uint8Array;
  isOverLimit: boolean;
  memoryBytes: number;
}

type SystemCall = (...args: number[]) => number;

const FIRST_DESCRIPTOR = 100;
const NO_SUCH_FILE = -44;
const NOT_A_TERMINAL = -59;
const REGULAR_FILE = 0o100644;

const module = new WebAssembly.Module(readFileSync(join(import.meta.dirname, "jq.wasm")));

/** One run of jq, in an instance of its own. */
async function run({ args, env, files, maxOutputBytes }: JqJob): Promise<JqOutcome> {
  let memory: WebAssembly.Memory;
  const bytesAt = (address: number, length?: number) => Buffer.from(memory.buffer, address >>> 0, length);
  const textAt = (address: number) => bytesAt(address, bytesAt(address).indexOf(0)).toString();
  const vectorsAt = (address: number, count: number) =>
    Array.from({ length: count }, (_, index) => bytesAt(address + 8 * index, 8)).map((vector) =>
      bytesAt(vector.readUInt32LE(0), vector.readUInt32LE(4)),
    );
  const give = (address: number, value: number) => bytesAt(address, 4).writeUInt32LE(value) && 0;
  const variables = env.map((entry) => Buffer.from(`${entry}\0`));
  const unread: Uint8Array[] = [];
  const printed: Buffer[][] = [[], [], []];
  let room = maxOutputBytes;

  const calls: Record<string, SystemCall> = {
    ___syscall_openat(_folder, path = 0) {
      const content = files.get(textAt(path));
      return content ? FIRST_DESCRIPTOR + unread.push(content) - 1 : NO_SUCH_FILE;
    },
    ___syscall_fstat64: (_descriptor, result = 0) =>
      bytesAt(result, 96).fill(0).writeUInt32LE(REGULAR_FILE, 4) && 0,
    ___syscall_fcntl64: () => 0,
    ___syscall_ioctl: () => NOT_A_TERMINAL,
    _fd_close: () => 0,
    _fd_read(descriptor = 0, vectors = 0, count = 0, result = 0) {
      const content = unread[descriptor - FIRST_DESCRIPTOR] ?? new Uint8Array();
      let length = 0;
      for (const vector of vectorsAt(vectors, count)) {
        const part = content.subarray(length, length + vector.length);
        vector.set(part);
        length += part.length;
      }
      unread[descriptor - FIRST_DESCRIPTOR] = content.subarray(length);
      return give(result, length);
    },
    _fd_write(descriptor = 0, vectors = 0, count = 0, result = 0) {
      const bytes = Buffer.concat(vectorsAt(vectors, count));
      room -= bytes.length;
      if (room < 0) throw new Error("over the limit");
      printed[descriptor]?.push(bytes);
      return give(result, bytes.length);
    },
    _environ_sizes_get: (count = 0, size = 0) =>
      give(count, variables.length) + give(size, Buffer.concat(variables).length),
    _environ_get(pointers = 0, text = 0) {
      let address = text;
      for (const [index, variable] of variables.entries()) {
        give(pointers + 4 * index, address);
        address += variable.copy(bytesAt(address, variable.length));
      }
      return 0;
    },
  };

  const jq = await loadJq({
    instantiateWasm(imports, done) {
      const table = Object.values(imports)[0] as Record<string, SystemCall>;
      for (const [name, call] of Object.entries(calls)) {
        const key = Object.keys(table).find((each) => table[each]?.name === name);
        if (!key) throw new Error(`jq-wasm has no ${name}`);
        table[key] = call;
      }
      const instance = new WebAssembly.Instance(module, imports);
      memory = Object.values(instance.exports).find(
        (each) => each instanceof WebAssembly.Memory,
      ) as typeof memory;
      done(instance, module);
    },
  });
  let status = 5;
  try {
    status = jq.raw("", args.at(-1) ?? ".", args.slice(0, -1)).exitCode;
  } catch (error) {
    if (room >= 0)
      printed[2]?.push(Buffer.from(`jq: error: ${error instanceof Error ? error.message : error}\n`));
  }
  const [stdout, stderr] = [Buffer.concat(printed[1] ?? []), Buffer.concat(printed[2] ?? [])];
  return { status, stdout, stderr, isOverLimit: room < 0, memoryBytes: bytesAt(0).length };
}

const port = parentPort as MessagePort;
port.on("message", async (job: JqJob) => port.postMessage(await run(job)));
