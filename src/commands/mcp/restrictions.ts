// What the project's rules and guarded paths say to an MCP client, which gets no more than Belay's own agent does.
// A client has modes of its own, so none of Belay's applies.

import type { Action, CommandAction } from "../../gate/action.ts";
import { checkAgent } from "../../gate/agent-checks.ts";
import { type AgentPolicy, type Decision, strictest } from "../../gate/policy.ts";
import { policyOf } from "../../project/policy.ts";
import type { Project } from "../../project/project.ts";

export const clientPolicy = (project: Project): AgentPolicy =>
  policyOf(project, { permissionMode: "bypassPermissions" }).agent;

/** The agent meets a program's command both as a tool and as a line in its shell, so the rules for either hold. */
export function restrictCommand(action: CommandAction, policy: AgentPolicy): Decision {
  const inShell: Action = { kind: "shell", tool: "Bash", line: action.line, parts: [], commands: [action] };
  return strictest(checkAgent(action, policy), checkAgent(inShell, policy));
}
