import { join, resolve } from "node:path";
import { type Action, filesOf } from "../../gate/action.ts";
import { withAliases } from "../../gate/paths.ts";
import type { Agent } from "../agent.ts";

/** The files that an action touches. A command that runs in a folder counts as touching that folder's own instructions. */
function touchedBy(action: Action): string[] {
  if (action.kind !== "shell") return filesOf(action).map(({ path }) => path);
  return action.parts.flatMap(({ reads, writes, folders }) => [
    ...[...reads, ...writes].map((path) => resolve(path)),
    ...folders.map((folder) => join(folder, "AGENTS")),
  ]);
}

/** The instructions for the paths that an action touched, each the first time that it applies. */
export async function instructionsDue(agent: Agent, action: Action): Promise<string[]> {
  const { session, policy, secrets } = agent;
  const files = [...new Set(touchedBy(action))].flatMap((path) => withAliases(path, policy.agent.places));
  const rules = await agent.scopedRules(files);
  const due = rules.filter((rule) => files.some(rule.covers) && !session.instructed.has(rule.path));
  for (const { path } of due) session.append({ type: "instructed", path });
  return due.map(({ text }) => secrets.redactText(text));
}

/** Those that the conversation has had. They arrived in results, which a summary would paraphrase or drop. */
export async function instructionsGiven({ scopedRules, session, secrets }: Agent): Promise<string[]> {
  const rules = await scopedRules([...session.instructed]);
  return rules.filter(({ path }) => session.instructed.has(path)).map(({ text }) => secrets.redactText(text));
}
