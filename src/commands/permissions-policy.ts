import { modeOfFlags, policyOf } from "../app/policy.ts";
import { openProject, warnIfUntrusted } from "../app/project.ts";
import { splitRuleList } from "../gate/rules.ts";
import type { CLIInvocation } from "../program/invocation.ts";
import type { PolicyFlags } from "./permissions.ts";
import { trustFlag } from "./person.ts";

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
