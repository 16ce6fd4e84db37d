import { basename } from "node:path";
import type { RelayRequest } from "../../consent/relay.ts";
import type { CommandAction, Need, ShellAction, ShellPart } from "../../gate/action.ts";
import { decide } from "../../gate/decide.ts";
import type { Agent } from "../agent.ts";

/** A person's yes to one invocation that they saw in the line. It is used once. */
export interface Grant {
  needs: Need;
  fits(action: CommandAction, request: RelayRequest): boolean;
}

const isSame = (seen: CommandAction, action: CommandAction) =>
  JSON.stringify([seen.line, seen.cwd, seen.paths, seen.change]) ===
  JSON.stringify([action.line, action.cwd, action.paths, action.change]);

/** Whether a program of its own, calling back, is the one that this part starts. */
function isStartedBy(
  part: ShellPart,
  action: CommandAction,
  { launcher, argv, cwd }: RelayRequest,
  { policy }: Agent,
): boolean {
  const [program = "", ...args] = part.words.slice(-argv.length - 1);
  return (
    JSON.stringify(args) === JSON.stringify(argv) &&
    [action.tool, basename(launcher.at(-1) ?? "")].includes(basename(program)) &&
    part.folders.some((folder) => policy.agent.places.resolve(folder) === cwd)
  );
}

/** Call when the action is about to run. If the gate asked a person about it, they have seen it and agreed. */
export function wasApproved(action: ShellAction, { policy }: Agent): Need | undefined {
  const decision = decide(action, policy);
  return decision.verdict === "ask" && !decision.classifiable ? decision.needs : undefined;
}

export function grantsFor(action: ShellAction, agent: Agent): Grant[] {
  const granted = wasApproved(action, agent);
  if (!granted) return [];
  const upTo = (isProduction: boolean) => (isProduction ? granted : "approval");
  const { commands = [], parts } = action;
  const standalone = parts.filter(
    (part) => part.claims && !agent.programs.heads.includes(part.words[0] ?? ""),
  );
  return [
    ...commands.map((seen): Grant => ({ needs: upTo(seen.production), fits: (met) => isSame(seen, met) })),
    ...standalone.map(
      (part): Grant => ({
        needs: upTo(part.claims === "production"),
        fits: (met, request) => !(met.production && met.openEnded) && isStartedBy(part, met, request, agent),
      }),
    ),
  ];
}
