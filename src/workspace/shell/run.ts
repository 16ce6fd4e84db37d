import { EXIT } from "../../core/errors.ts";
import type { VirtualLine } from "../virtual/line.ts";
import type { ShellState } from "../virtual/sessions.ts";
import { Engine } from "./engine/engine.ts";
import { LineRunner, type ShellEnd } from "./runner.ts";

const MAX_LINE_BYTES = 16 * 2 ** 20;

/** Runs a line from a saved state, and gives the state that it leaves. One that is cut short leaves the old one. */
export async function runShell(line: VirtualLine, saved: ShellState, stdin?: Uint8Array): Promise<ShellEnd> {
  if (Buffer.byteLength(line.text) > MAX_LINE_BYTES)
    return {
      stdout: Buffer.of(),
      stderr: Buffer.from(`bash: the line is over the limit of ${MAX_LINE_BYTES / 2 ** 20} MiB\n`),
      exitCode: EXIT.failed,
      state: saved,
    };
  const engine = Engine.take();
  try {
    return await new LineRunner(line, saved, engine).run(stdin);
  } finally {
    engine.release();
  }
}
