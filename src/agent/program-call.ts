import type { Allowed } from "../gate/policy.ts";
import type { CallContext } from "../program/caller.ts";
import { asText } from "../program/output.ts";
import { prepare } from "../program/prepare.ts";
import type { Program } from "../program/program.ts";
import { scan } from "../program/scan.ts";
import type { Plan, ToolContext, ToolOutput } from "./agent.ts";

/** Plans one call of a program that the agent knows as the tool `tool`. Consent flags in `argv` grant nothing. */
export async function planProgramCall(
  tool: string,
  program: Program,
  argv: string[],
  context: ToolContext,
): Promise<Omit<Plan, "run"> & { run(decision: Allowed): Promise<ToolOutput> }> {
  const { env, secrets, signal, warn, caller } = context;
  const reporter = { progress() {}, clear() {}, warn };
  const where: CallContext = {
    env,
    secrets: secrets.base ?? secrets,
    signal,
    cwd: caller.agent.cwd,
    readPipedInput: () => "none",
    reporter: () => reporter,
  };
  const { action, run } = await prepare(program, scan(program, argv), where);
  return {
    action: { ...action, tool },
    fingerprint: program.fingerprint,
    async run(decision) {
      const { stdout, stderr, exitCode } = await run(decision);
      const text = [stdout, stderr]
        .map((output) => asText(output).trimEnd())
        .filter(Boolean)
        .join("\n");
      return { text, isError: exitCode !== 0 };
    },
  };
}
