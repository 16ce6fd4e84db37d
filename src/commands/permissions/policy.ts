import { splitRuleList } from "../../gate/rules.ts";
import type { CLIInvocation } from "../../program/invocation.ts";
import { modeOfFlags, policyOf } from "../../project/policy.ts";
import { openProject, warnIfUntrusted } from "../../project/project.ts";
import { trustFlag } from "../person.ts";
import type { PolicyFlags } from "./options.ts";

/** The policy that `belay -p` would have here, given the same flags. */
export async function policyFor(inv: CLIInvocation<PolicyFlags>) {
  const { flags, globals } = inv;
  const permissionMode = modeOfFlags(globals.yes, flags.permissionMode);
  const project = await openProject(inv, trustFlag(inv));
  warnIfUntrusted(project);
  const allowedTools = flags.allowedTools.flatMap(splitRuleList);
  const disallowedTools = flags.disallowedTools.flatMap(splitRuleList);
  return {
    project,
    allowedTools,
    policy: policyOf(project, { permissionMode, allowedTools, disallowedTools }),
  };
}
