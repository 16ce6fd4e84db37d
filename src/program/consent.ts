import { CLIError } from "../core/errors.ts";
import { printable, shellLine } from "../core/text.ts";
import type { CommandAction, Need } from "../gate/action.ts";
import type { Caller } from "./caller.ts";
import type { Globals } from "./invocation.ts";
import type { Program } from "./program.ts";
import { type Line, withFlag } from "./scan.ts";

const CONSENT = {
  approval: { code: "APPROVAL_REQUIRED", flag: "--approve" },
  production: { code: "PRODUCTION_CONFIRMATION_REQUIRED", flag: "--confirm-production" },
} satisfies Record<Need, object>;

/** The error that stands for a question nobody was there to answer. */
export function consentError(needs: Need, message: string, retry: string, details: object): CLIError {
  const agent = "Nothing ran. Show this to the person, and run `retry` only once they agree.";
  return new CLIError(CONSENT[needs].code, message, { retry, agent, details: { ...details } });
}

function claimOf({ approve, yes, confirmProduction }: Globals): Need | undefined {
  if (confirmProduction) return "production";
  return approve || yes ? "approval" : undefined;
}

/** Returns if the gate, or the person that it asks, lets the action run. Throws otherwise. */
export async function passGate(
  action: CommandAction,
  program: Program,
  line: Line,
  caller: Caller,
): Promise<void> {
  const decision = await caller.judge(action, claimOf(line.globals));
  if (decision.verdict === "allow") return;
  const { reason } = decision;
  if (decision.verdict !== "ask")
    throw new CLIError("PERMISSION_DENIED", `Permission denied: ${reason}`, { details: { reason } });

  const summary = line.path.at(-1)?.description?.split("\n")[0];
  const change = `\`${action.line}\`${summary ? ` (${summary})` : ""}`;
  const answer = await caller.confirm(
    printable(`Run ${change}? It needs you because ${reason}.`),
    line.globals,
  );
  if (answer) return;
  if (answer === false) throw new CLIError("DECLINED", "Declined. Nothing ran.");
  const retry = shellLine([
    ...(program.launcher?.() ?? [program.head]),
    ...withFlag(line, CONSENT[decision.needs].flag),
  ]);
  const details = { command: action.line, effect: action.effect, production: action.production };
  throw consentError(decision.needs, `${change} needs a person, because ${reason}.`, retry, details);
}
