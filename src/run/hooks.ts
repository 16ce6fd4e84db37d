import { join } from "node:path";
import type { Agent } from "../agent/agent.ts";
import type { FireHooks, HookEvent, HookReply } from "../agent/hooks/events.ts";
import type { HookSettings } from "../agent/hooks/hook.ts";
import { combine, startOf } from "../agent/hooks/replies.ts";
import { HookRunner } from "../agent/hooks/runner.ts";
import type { Question } from "../agent/outcome.ts";
import { AGENT_VARIABLE } from "../consent/variables.ts";
import { own } from "../core/formats/json.ts";
import type { Env } from "../core/host.ts";
import { finishBeforeExit } from "../core/process/last-work.ts";
import { looksSecret } from "../core/secrets.ts";
import { variablesIn } from "../core/variables.ts";
import { totalCost } from "../models/prices.ts";
import { secretVariables } from "../project/models/credentials.ts";
import { providerTableOf } from "../project/models/providers.ts";
import { skillDataFolder } from "../project/policy.ts";
import { permittedHooks } from "../project/settings/restrictions.ts";
import type { SessionOptions } from "../project/settings/run-options.ts";
import type { SkillRules } from "../sessions/entry.ts";
import { EnvironmentFile } from "./hook-environment.ts";
import type { Run } from "./run.ts";

/** How long the end of a run waits for webhooks, and how long an interrupted one waits for anything. */
export const GRACE_MS = 1500;

export function commandEnvironment({ project, agent }: Run): Env {
  const hidden = secretVariables(providerTableOf(project));
  const visible = Object.entries(project.env).filter(([name]) => !hidden.includes(name));
  return {
    ...Object.fromEntries(visible),
    CLAUDE_PROJECT_DIR: project.root,
    BELAY_PROJECT_DIR: project.root,
    // A hook is not a person: `belay approvals` and consent flags do no more here than in the agent's shell.
    [AGENT_VARIABLE]: agent.policy.tier,
  };
}

/** A webhook's URL and headers are where its credentials are. */
export function hideWebhookSecrets(settings: HookSettings, { project }: Run): void {
  const hooks = Object.values(settings).flatMap((groups) => groups.flatMap((group) => group.hooks));
  const sent = hooks.flatMap((hook) => (hook.type === "webhook" ? [hook.url, hook.headers] : []));
  const listed = hooks.flatMap((hook) => (hook.type === "http" && hook.allowedEnvVars) || []);
  for (const name of [...variablesIn(sent), ...listed.filter(looksSecret)])
    project.secrets.add(own(project.env, name)?.trim());
}

/** Every question passes through `ask`, whichever agent or program raised it. */
function announcingQuestions({ agent, project }: Run, { fire }: HookRunner): Agent["ask"] {
  async function announce({ action, reason }: Question) {
    const message = `The agent needs a person, because ${reason}: ${action}`;
    await fire(
      "Notification",
      { level: "info", message, notification_type: "permission_prompt" },
      project.signal,
    );
  }
  let announcedCallId = agent.session.parkedOn && agent.session.lastParked?.callId;
  return async (question, withdrawn) => {
    // A parked question comes up again to collect its answer. It is news only if that answer no longer holds.
    const isKnown = question.call.id === announcedCallId;
    if (isKnown) announcedCallId = undefined;
    if (!isKnown) await announce(question);
    const answer = await agent.ask(question, withdrawn);
    if (isKnown && !answer) await announce(question);
    return answer;
  };
}

function announcingWarnings({ agent }: Run, runner: HookRunner): Agent["emit"] {
  const announced = new Set<string>();
  return (event) => {
    agent.emit(event);
    if (event.type !== "warning" || announced.has(event.message)) return;
    const { message } = event;
    announced.add(message);
    const fields = { level: "warn", message, notification_type: "warning" } as const;
    runner.inBackground((closed) => runner.fire("Notification", fields, closed));
  };
}

async function endSession({ agent, project }: Run, runner: HookRunner): Promise<void> {
  const fireEnd = async (signal: AbortSignal) => {
    if (!runner.settings.SessionEnd) return;
    const { messages, spending } = agent.session;
    const totals = { message_count: messages.length, total_cost: totalCost(spending) ?? null };
    await runner.fire(
      "SessionEnd",
      { ...totals, reason: agent.isWatched ? "prompt_input_exit" : "other" },
      signal,
    );
  };
  if (project.signal.aborted) runner.inBackground(fireEnd);
  // An interruption now cuts the hook short, but the run is already over and its result stands.
  else await fireEnd(project.signal).catch(() => {});
  await runner.close(GRACE_MS);
}

/** The same run with the user's hooks in it. SessionStart has fired, and closing it fires SessionEnd. */
export async function withHooks(run: Run, { clears }: SessionOptions): Promise<Run> {
  const { agent, project } = run;
  const settings = permittedHooks(project);
  hideWebhookSecrets(settings, run);
  const exports = new EnvironmentFile(project);
  const commandEnv = (event: HookEvent) => ({
    ...commandEnvironment(run),
    ...(event === "SessionStart" && { CLAUDE_ENV_FILE: exports.path() }),
  });
  const runner = new HookRunner(settings, { agent, commandEnv, warn: project.warn });

  let ending: Promise<void> | undefined;
  const end = () => (ending ??= endSession(run, runner));
  const endInterrupted = () => finishBeforeExit(end());
  project.signal.addEventListener("abort", endInterrupted);
  async function close() {
    await agent.background.stopAll();
    await end();
    exports.remove();
    project.signal.removeEventListener("abort", endInterrupted);
    await run.close();
  }

  async function start(): Promise<Agent["workspace"]> {
    const fresh = clears ? "clear" : "startup";
    const source = agent.session.messages.length ? "resume" : fresh;
    runner.keep(await runner.fire("SessionStart", startOf(agent, source), project.signal));
    return exports.applyTo(agent.workspace);
  }
  const workspace = await start().catch(async (error) => {
    await close();
    throw error;
  });
  const face = { ask: announcingQuestions(run, runner), emit: announcingWarnings(run, runner) };
  return { ...run, agent: { ...agent, ...face, workspace, fire: runner.fire }, hooks: settings, close };
}

export interface SkillHooks {
  fire: FireHooks;
  close(): Promise<unknown>;
}

/**
 * Runs the hooks of the skills that the present turn has started. They come from the journal, so a resume has them.
 * `fixed` replaces those, for a subagent whose type has hooks.
 */
export function skillHooks(run: Run, fixed?: SkillRules): SkillHooks {
  const { agent, project } = run;
  const runners = new Map<SkillRules, HookRunner>();
  const dataOf = ({ id }: SkillRules) => join(skillDataFolder(project.env), id);

  function runnerFor(rules: SkillRules): HookRunner {
    const settings = rules.hooks as HookSettings;
    hideWebhookSecrets(settings, run);
    const commandEnv = () => ({
      ...commandEnvironment(run),
      SKILL_DATA: dataOf(rules),
      CLAUDE_SKILL_DIR: rules.folder,
      CLAUDE_PLUGIN_ROOT: rules.plugin,
    });
    const runner = new HookRunner(settings, { agent, commandEnv, warn: project.warn });
    runners.set(rules, runner);
    return runner;
  }
  return {
    async fire(event, fields, ...rest) {
      let reply: HookReply = {};
      for (const rules of fixed ? [fixed] : agent.session.skillRules.values()) {
        if (!rules.hooks || project.settings.disableAllHooks || reply.block !== undefined) continue;
        const skill = { skill_name: rules.id, skill_root: rules.folder, skill_data: dataOf(rules) };
        const runner = runners.get(rules) ?? runnerFor(rules);
        reply = combine(reply, await runner.fire(event, { ...fields, ...skill }, ...rest));
      }
      return reply;
    },
    close: () => Promise.all([...runners.values()].map((runner) => runner.close(GRACE_MS))),
  };
}
