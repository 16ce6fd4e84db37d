import { resolve } from "node:path";
import { own } from "../../../../core/formats/json.ts";
import type { GuestJob } from "../../protocol.ts";
import { request, STDERR, STDOUT, writeAll } from "../channel.ts";

export type HostFunction = (...args: unknown[]) => unknown;

function text(value: unknown): string {
  if (typeof value !== "string") throw new TypeError("expected a str");
  return value;
}

function content(value: unknown): string | Uint8Array {
  if (typeof value !== "string" && !(value instanceof Uint8Array))
    throw new TypeError("expected a str or bytes");
  return value;
}

/** As `sys.exit` does. */
export function exit(status: unknown = null): never {
  if (status === null) process.exit(0);
  if (Number.isInteger(status)) process.exit(Number(status) & 0xff);
  writeAll(STDERR, `${status}\n`);
  process.exit(1);
}

/** Monty's `open`, `pathlib` and `os` can serve only the host's own folders, so a script gets these in their place. */
export function functionsFor({ env, cwd }: GuestJob): Record<string, HostFunction> {
  const absolute = (path: unknown) => resolve(cwd, text(path));
  const read = (path: unknown) => Buffer.from(request("read", absolute(path)));
  const getenv: HostFunction = (name, fallback) => own(env, text(name)) ?? fallback;
  return {
    exit,
    getenv,
    os_getenv: getenv,
    write_stdout: (data) => writeAll(STDOUT, content(data)),
    write_stderr: (data) => writeAll(STDERR, content(data)),
    read_bytes: read,
    read_text: (path) => String(read(path)),
    write_file: (path, data) => request("write", absolute(path), content(data)),
    append_file: (path, data) => request("append", absolute(path), content(data)),
    listdir: (path = ".") => request("list", absolute(path)).map(({ name }) => name),
    exists: (path) => request("stat", absolute(path)) !== undefined,
    isdir: (path) => request("stat", absolute(path))?.kind === "directory",
    makedirs: (path) => request("mkdir", absolute(path), { recursive: true }),
    remove: (path) => request("remove", absolute(path)),
    rename: (from, to) => request("rename", absolute(from), absolute(to)),
  };
}
