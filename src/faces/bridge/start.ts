import type { AgentEvent } from "../../agent/agent.ts";
import { untilAborted } from "../../core/abort.ts";
import { CLIError, EXIT } from "../../core/errors.ts";
import { escapeSeparators } from "../../core/formats/json.ts";
import { VERSION } from "../../core/package.ts";
import { finishBeforeExit } from "../../core/process/last-work.ts";
import type { CLIInvocation } from "../../program/invocation.ts";
import { HostedRun } from "../../run/hosted.ts";
import type { RunRequest } from "../../run/run.ts";
import { warnTo } from "../report.ts";
import { Bridge } from "./bridge.ts";
import { readLines } from "./lines.ts";
import { type BridgeOutput, errorOutput, eventOutput } from "./outputs.ts";

type Invocation = Omit<CLIInvocation, "flags">;

/** The kinds of request that the caller has said that it answers. Any other would wait for ever. */
interface Callbacks {
  permissionCallbacks: boolean;
  elicitationCallbacks: boolean;
}

async function openBridge(
  inv: Invocation,
  request: RunRequest,
  callbacks: Callbacks,
  write: (output: BridgeOutput) => void,
): Promise<Bridge> {
  const report = warnTo(inv, request.options.verbose);
  let bridge: Bridge | undefined;
  function emit(event: AgentEvent): void {
    report(event);
    const output = bridge && eventOutput(event, bridge.hosted);
    if (output) write(output);
  }
  const hosted = await HostedRun.open(inv, request, {
    emit,
    ask: async (question, withdrawn) =>
      callbacks.permissionCallbacks ? bridge?.ask(question, withdrawn) : undefined,
    fillForm: async (form, withdrawn) =>
      callbacks.elicitationCallbacks ? bridge?.fillForm(form, withdrawn) : undefined,
  });
  bridge = new Bridge(hosted, write);
  return bridge;
}

async function converse(bridge: Bridge, input: AsyncIterable<Buffer>): Promise<number> {
  const { sessionId, live } = bridge.hosted;
  const { session } = live.agent;
  const parkedBefore = session.parkedOn;
  bridge.write({ type: "ready", version: VERSION, mode: "native", session_id: sessionId });
  for await (const line of readLines(input)) {
    // Reading goes on while a turn runs, since later lines hold its answers.
    void bridge.take(line);
    if (bridge.hasEnded) break;
  }
  await bridge.finish();
  const hasParked = session.parkedOn !== undefined && session.parkedOn !== parkedBefore;
  return hasParked && !bridge.hasEnded ? EXIT.needsPerson : EXIT.done;
}

/** Serves one conversation on standard input and output, and resolves to the exit code. */
export async function runBridge(inv: Invocation, request: RunRequest, callbacks: Callbacks): Promise<number> {
  const { input, output } = inv.takeStdio();
  const write = (line: BridgeOutput) =>
    void output.write(`${escapeSeparators(JSON.stringify(inv.secrets.redact(line)))}\n`);
  const bridge = await openBridge(inv, request, callbacks, write).catch((error) => {
    write(errorOutput(error));
    throw error;
  });
  const close = () => bridge.hosted.close();
  inv.signal.addEventListener("abort", () => finishBeforeExit(close()));
  // Nothing more is spent for a caller that cannot hear the result.
  const deaf = new AbortController();
  output.once("error", () => deaf.abort(new CLIError("FAILED", "The caller has stopped reading.")));
  return untilAborted(converse(bridge, input), deaf.signal).finally(close);
}
