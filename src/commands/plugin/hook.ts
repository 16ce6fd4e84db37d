import { amend, CLIError, EXIT, toCLIError } from "../../core/errors.ts";
import { decodeText } from "../../core/files.ts";
import { isObject, parseJson } from "../../core/formats/json.ts";
import { checkNesting } from "../../core/limits.ts";
import { type CLIInvocation, IOResult } from "../../program/invocation.ts";
import { jsonLine } from "../../program/output.ts";
import type { Program } from "../../program/program.ts";
import { checkAgentName } from "./agents.ts";
import { answerHook, skills } from "./claude-hook.ts";

type Invocation = CLIInvocation<{ refresh: boolean }, unknown, [string, ...string[]]>;

async function answer(belay: Program, inv: Invocation): Promise<object | undefined> {
  const event = checkNesting(parseJson(decodeText(inv.stdin ?? new Uint8Array())), "The hook event");
  if (!isObject(event) || typeof event.hook_event_name !== "string")
    throw new CLIError(
      "FAILED",
      "Standard input must hold one hook event: a JSON object with hook_event_name.",
    );
  const { env, secrets, signal } = inv;
  const site = { cwd: typeof event.cwd === "string" ? event.cwd : inv.cwd, env, secrets, signal, warn() {} };
  if (inv.flags.refresh) return (await skills()).refreshSkills(site);
  return answerHook(event, belay, site);
}

export async function hook(belay: Program, inv: Invocation): Promise<IOResult> {
  checkAgentName(inv.texts[0]);
  // An installed program may print as it loads, which would spoil the answer.
  inv.takeStdio();
  const data = await answer(belay, inv).catch((error) => {
    // Claude Code takes exit 2 as an order to drop the prompt, or to block the tool.
    throw amend(toCLIError(error), { exitCode: EXIT.failed });
  });
  return new IOResult({ stdout: data && jsonLine(data), data });
}
