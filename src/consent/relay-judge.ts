import type { Host } from "../core/host.ts";
import type { CommandAction } from "../gate/action.ts";
import type { Decision } from "../gate/policy.ts";
import { judgeAgent } from "./judge.ts";
import { callRelay } from "./relay.ts";
import { ownsInput } from "./relay-input.ts";

type Process = Pick<Host, "env" | "readPipedInput"> & { argv: readonly string[]; cwd: string };

/** The answer of the Belay whose agent started this process. Undefined if it cannot be reached. */
export async function askBelay(
  action: CommandAction,
  self: Process,
  preview?: () => Promise<string>,
): Promise<Decision | undefined> {
  // Belay cannot call back for the preview, so it goes along wherever the tier makes a question likely.
  const isAsked = preview && (await judgeAgent(action, self.env)).verdict === "ask";
  const shown = isAsked ? await preview() : undefined;
  try {
    // If the question is parked, this invocation is run later by itself, and needs its input then.
    const input =
      self.argv.includes("--stdin") || ownsInput(self.env) ? self.readPipedInput(Infinity) : undefined;
    const bytes = input instanceof Uint8Array ? { bytes: Buffer.from(input).toString("base64") } : undefined;
    const launcher = [process.execPath, ...process.execArgv, ...process.argv.slice(1, 2)];
    const call = {
      launcher,
      argv: self.argv,
      cwd: self.cwd,
      stdin: input ? bytes : "inherited",
      action,
      preview: shown,
    } as const;
    const reply = await callRelay(call, self.env);
    return reply.status === "done" ? undefined : { verdict: reply.status, reason: reply.reason };
  } catch {
    return undefined;
  }
}
