import { join } from "node:path";
import type { FireHooks } from "../agent/hooks/events.ts";
import type { HookSettings } from "../agent/hooks/hook.ts";
import { HookRunner } from "../agent/hooks/runner.ts";
import { skillDataFolder } from "../project/skill-folders.ts";
import type { SkillRules } from "../sessions/entry.ts";
import { commandEnvironment, GRACE_MS, hideWebhookSecrets } from "./hooks.ts";
import type { Run } from "./open.ts";

export interface SkillHooks {
  fire: FireHooks;
  close(): Promise<unknown>;
}

/** Runs the hooks of the skills that the present turn has started. They come from the journal, so a resume has them. */
export function skillHooks(run: Run): SkillHooks {
  const { agent, project } = run;
  const runners = new Map<SkillRules, HookRunner>();
  const dataOf = ({ id }: SkillRules) => join(skillDataFolder(project.env), id);

  function runnerFor(rules: SkillRules): HookRunner {
    const settings = rules.hooks as HookSettings;
    hideWebhookSecrets(settings, run);
    const commandEnv = {
      ...commandEnvironment(run),
      SKILL_DATA: dataOf(rules),
      CLAUDE_SKILL_DIR: rules.folder,
    };
    const runner = new HookRunner(settings, { agent, commandEnv, warn: project.warn });
    runners.set(rules, runner);
    return runner;
  }
  return {
    async fire(event, fields, signal) {
      for (const rules of agent.session.skillRules.values()) {
        if (!rules.hooks) continue;
        const skill = { skill_name: rules.id, skill_root: rules.folder, skill_data: dataOf(rules) };
        const reason = await (runners.get(rules) ?? runnerFor(rules)).fire(
          event,
          { ...fields, ...skill },
          signal,
        );
        if (reason !== undefined) return reason;
      }
      return undefined;
    },
    close: () => Promise.all([...runners.values()].map((runner) => runner.close(GRACE_MS))),
  };
}
