import { UsageError } from "../../core/errors.ts";

export const CLAUDE_CODE = "claude-code";

export function checkAgentName(name: string): void {
  if (name === CLAUDE_CODE) return;
  const advice = "For any other agent, add what 'belay plugin primer' prints to its AGENTS.md.";
  throw new UsageError(`There is a plugin for ${CLAUDE_CODE}, but none for '${name}'. ${advice}`);
}
