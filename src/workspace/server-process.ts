import { PassThrough, type Readable } from "node:stream";
import { BoundedOutput } from "../core/bounded-output.ts";
import { messageOf } from "../core/errors.ts";
import type { ProcessOptions } from "../core/process/run.ts";
import type { ServerProcess } from "./workspace.ts";

const COMPLAINT_BYTES = 2000;

type ServerStreams = Pick<ProcessOptions, "signal" | "kill" | "onStdout" | "onStderr"> & { input: Readable };

/** The two ends of a program that `run` starts, on the host or in a sandbox. Writing to it never fails. */
export function serverProcess(run: (streams: ServerStreams) => Promise<unknown>): ServerProcess {
  const [input, output] = [new PassThrough(), new PassThrough()];
  const complaint = new BoundedOutput(COMPLAINT_BYTES);
  const killing = new AbortController();
  const running = run({
    input,
    signal: new AbortController().signal,
    kill: killing.signal,
    // A chunk lasts only for the call.
    onStdout: (chunk) => output.write(Buffer.from(chunk)),
    onStderr: complaint.add,
  });
  const ended = running.then(() => complaint.text().trim(), messageOf);
  return { input, output, ended, kill: () => killing.abort() };
}
