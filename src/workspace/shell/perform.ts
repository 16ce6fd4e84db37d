import { toCLIError } from "../../core/errors.ts";
import { applyLimit } from "../../program/limits.ts";
import { type Output, renderError } from "../../program/output.ts";
import { Bounds } from "../virtual/bounds.ts";
import { toBytes } from "./bytes.ts";
import { Call, type Command, type Launch, type Runner } from "./call.ts";

/** Stops a command that has printed more than its limit keeps. */
class Enough extends Error {}

/** A command's output while a limit holds for it. It is kept until the end, since an excess may be an error. */
class HeldOutput {
  readonly pieces: Buffer[] = [];
  #bytes = 0;
  #lines = 0;

  /** Whether it is now over the limit. */
  add(piece: Buffer, { maxBytes = Infinity, maxLines = Infinity }: NonNullable<Bounds["limit"]>): boolean {
    this.pieces.push(piece);
    this.#bytes += piece.length;
    for (let at = piece.indexOf(10); at >= 0; at = piece.indexOf(10, at + 1)) this.#lines++;
    return this.#bytes > maxBytes || this.#lines > maxLines;
  }
}

export async function printOutput({ print, printError }: Launch, output: Output): Promise<number> {
  await print(output.stdout);
  await printError(output.stderr);
  return output.exitCode;
}

async function runToStatus(command: Command, call: Call, isJudged: boolean): Promise<number> {
  try {
    if (isJudged) await call.line.judgeCommand(call, call.bounds);
    if (command.usage && call.args[0] === "--help")
      await call.print(`usage: ${call.name} ${command.usage}\n`);
    else return (await command.run(call)) ?? call.status;
  } catch (thrown) {
    if (!(thrown instanceof Enough)) await call.report(thrown);
  }
  return call.status;
}

/** Runs one command within its limits, once the policies allow it if `isJudged`. A failure becomes a message and a status. */
export async function perform(command: Command, launch: Launch, runner: Runner, isJudged: boolean) {
  const { installs, secrets } = runner.line.core;
  const json = installs.has(launch.name) && launch.args.includes("--json");
  const bounds = new Bounds(launch.name, [launch.signal, runner.line.signal]);
  const held = new HeldOutput();
  async function print(data: string | Uint8Array): Promise<void> {
    const { limit } = bounds;
    bounds.signal.throwIfAborted();
    if (!limit?.maxBytes && !limit?.maxLines) return launch.print(data);
    // A document is cut to another document, which takes all of it.
    if (held.add(toBytes(data), limit) && !installs.has(launch.name)) throw new Enough();
  }
  try {
    const call = new Call({ ...launch, print }, runner, bounds, command.failureStatus ?? 1);
    const exitCode = await runToStatus(command, call, isJudged);
    if (bounds.timeout) throw bounds.timeout;
    if (!bounds.limit) return exitCode;
    const output = { stdout: Buffer.concat(held.pieces), stderr: "", exitCode };
    return await printOutput(launch, applyLimit(output, bounds.limit, launch.name, json));
  } catch (thrown) {
    if (launch.signal.aborted || runner.line.signal.aborted) throw thrown;
    return printOutput(
      launch,
      renderError(toCLIError(bounds.timeout ?? thrown), launch.name, { json, secrets }),
    );
  } finally {
    bounds.end();
  }
}
