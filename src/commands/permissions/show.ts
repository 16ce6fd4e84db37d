import type { Block } from "../../gate/action.ts";
import { EXCEPTIONS } from "../../gate/blocks/exceptions.ts";
import { BLOCK_RULES } from "../../gate/blocks/rules.ts";
import type { CLIInvocation } from "../../program/invocation.ts";
import type { PolicyFlags } from "./options.ts";
import { policyFor } from "./policy.ts";

const rowsOf = (rules: readonly Block[], source: string) =>
  rules.map(({ name, desc }) => ({ name, source, desc }));

export async function show(inv: CLIInvocation<PolicyFlags>): Promise<object> {
  const { tier, agent } = (await policyFor(inv)).policy;
  const { mode, rules, custom } = agent;
  const texts = (kind: keyof typeof rules) => rules[kind].map(({ text }) => text);
  return {
    mode,
    tier,
    deny: texts("deny"),
    ask: texts("ask"),
    allow: texts("allow"),
    blocks: [...rowsOf(custom?.blocks ?? [], "custom"), ...rowsOf(BLOCK_RULES, "built-in")],
    exceptions: [...rowsOf(custom?.exceptions ?? [], "custom"), ...rowsOf(EXCEPTIONS, "built-in")],
  };
}
