import { RELAY_VERSION, type RelayRequest } from "../../consent/relay.ts";
import { isInside } from "../../core/folders.ts";
import type { CommandAction, FileAction, ShellAction } from "../../gate/action.ts";
import { decide } from "../../gate/decide.ts";
import { allow, type Decision, deny } from "../../gate/policy.ts";
import type { Preview } from "../../program/caller.ts";
import type { LineGate, ProgramCall } from "../../workspace/virtual/gate.ts";
import type { ToolContext } from "../agent.ts";
import { wasApproved } from "./grants.ts";

/** How a running line puts its questions to a person. */
export interface Questions {
  command(action: CommandAction, request: RelayRequest, preview?: Preview): Promise<Decision>;
  file(action: FileAction): Promise<Decision>;
}

function toRequest({ head, argv, cwd, env, stdin }: ProgramCall): RelayRequest {
  const input = stdin ? { bytes: Buffer.from(stdin).toString("base64") } : undefined;
  return { version: RELAY_VERSION, line: "", launcher: [head], argv, cwd, env, stdin: input };
}

/** Whether a person saw this path, or a folder above it, in the line that they approved. */
function wasNamed({ parts, commands = [] }: ShellAction, { effect, path }: FileAction): boolean {
  const given = commands.flatMap(({ paths = [] }) => paths);
  const written = parts.flatMap(({ writes }) => writes);
  if (effect === "write") return [...given, ...written].some((named) => isInside(path, named));
  return [...given, ...written, ...parts.flatMap(({ reads }) => reads)].includes(path);
}

/** In a virtual workspace the gate sees each file that a line really touches, whatever its text showed. */
export function virtualGate(line: ShellAction, questions: Questions, context: ToolContext): LineGate {
  const { agent } = context.caller;
  const isApproved = wasApproved(line, agent) !== undefined;
  // A line that passed as read-only has no leave to edit, as a script in it might.
  const mayEdit = line.parts.length === 0 || line.parts.some(({ effect }) => effect !== "read");
  return {
    command: (action, call) => questions.command(action, toRequest(call), call.preview),
    file(given) {
      const isEdit = given.effect === "write" && !mayEdit;
      const action = isEdit ? { ...given, tool: "Edit", inLine: false } : given;
      const decision = decide(action, agent.policy);
      if (decision.verdict !== "ask") return decision;
      if (isApproved && wasNamed(line, action)) return allow("a person approved the line");
      // A search would otherwise stop at every key file that it passes.
      if (action.effect === "read") return deny(`${decision.reason}. Name it to ask the user`);
      return questions.file(action);
    },
  };
}
