// Monty, a Python interpreter in native code. It can reach only what `functions.ts` gives it.

import { messageOf } from "../../../../core/errors.ts";
import { own } from "../../../../core/formats/json.ts";
import type { GuestJob } from "../../protocol.ts";
import { FileFailure, STDERR, STDOUT, writeAll } from "../channel.ts";
import { startGuest, stopForMemory } from "../start.ts";
import { withEnvironmentNames } from "./environment.ts";
import { exit, functionsFor, type HostFunction } from "./functions.ts";
import type { MontyCall, MontyError, MontyLibrary, MontyOutcome, MontyProgress } from "./library.ts";

const EXCEPTIONS: Record<string, string> = {
  EACCES: "PermissionError",
  EEXIST: "FileExistsError",
  EISDIR: "IsADirectoryError",
  ENOENT: "FileNotFoundError",
  ENOTDIR: "NotADirectoryError",
};

const raise = (type: string, message: string): MontyOutcome => ({ exception: { type, message } });

function outcomeOf(
  { functionName, args, kwargs }: MontyCall,
  called: HostFunction | undefined,
): MontyOutcome {
  if (!called) return raise("NameError", `name '${functionName}' is not defined`);
  if (Object.keys(kwargs).length > 0)
    return raise("TypeError", `${functionName}() takes no keyword arguments`);
  try {
    return { returnValue: called(...args) ?? null };
  } catch (error) {
    if (error instanceof FileFailure) return raise(EXCEPTIONS[error.code] ?? "OSError", error.message);
    return raise("TypeError", `${functionName}(): ${messageOf(error)}`);
  }
}

function runToEnd(first: MontyProgress, functions: Record<string, HostFunction>): void {
  let progress = first;
  while ("resume" in progress) {
    if ("variableName" in progress) {
      const value = own(functions, progress.variableName);
      progress = progress.resume(value && { value });
    } else {
      progress = progress.resume(outcomeOf(progress, own(functions, progress.functionName)));
    }
  }
}

function report(error: MontyError): number {
  const { typeName, message } = error.exception;
  if (typeName === "SystemExit") exit(message || null);
  if (typeName === "MemoryError" && message.startsWith("memory limit exceeded")) stopForMemory();
  writeAll(STDERR, `${error.display("traceback")}\n`);
  return 1;
}

async function run(job: GuestJob): Promise<number> {
  const { Monty, MontyError }: MontyLibrary = await import(String(job.addon));
  const inputs = { argv: [job.head, ...job.args], stdin: Buffer.from(job.stdin), os_environ: { ...job.env } };
  try {
    const script = new Monty(withEnvironmentNames(job.source), {
      scriptName: `<${job.head}>`,
      inputs: Object.keys(inputs),
    });
    const first = script.start({
      inputs,
      limits: { maxMemory: job.memoryBytes },
      printCallback: (_stream, text) => writeAll(STDOUT, text),
    });
    runToEnd(first, functionsFor(job));
    return 0;
  } catch (error) {
    if (!(error instanceof MontyError)) throw error;
    return report(error);
  }
}

startGuest(run);
