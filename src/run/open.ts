import { existsSync } from "node:fs";
import type { Agent } from "../agent/agent.ts";
import { combine, hooksOf } from "../agent/hooks/replies.ts";
import { Jobs } from "../agent/jobs/jobs.ts";
import { ProjectOverview } from "../agent/overview/describe.ts";
import { systemPrompt } from "../agent/prompt.ts";
import { Roster } from "../agent/subagent/roster.ts";
import { handlers } from "../agent/tools/builtin.ts";
import { DEFAULT_TIER, strictestTier } from "../consent/tier.ts";
import type { Context } from "../core/context.ts";
import { own } from "../core/formats/json.ts";
import { createQueue } from "../core/queue.ts";
import { looksSecret, Secrets } from "../core/secrets.ts";
import { ServerPool } from "../language/pool.ts";
import { memoryFolders } from "../memory/scopes.ts";
import { hideClusterSecrets } from "../operations/variables.ts";
import { withAllowedRules } from "../project/allowed.ts";
import { definitionFolders } from "../project/definitions.ts";
import { hideProviderKeys } from "../project/models/credentials.ts";
import { providerTableOf } from "../project/models/providers.ts";
import { noteOtherAgents } from "../project/other-agents.ts";
import { policyOf } from "../project/policy.ts";
import type { Project } from "../project/project.ts";
import { openProject, warnIfUntrusted } from "../project/project.ts";
import { isRestricted, protectedVariables } from "../project/settings/restrictions.ts";
import type { AgentRunOptions } from "../project/settings/run-options.ts";
import type { Session } from "../sessions/session.ts";
import { checkpointerFor } from "./checkpointer.ts";
import type { SkillHooks } from "./hooks.ts";
import { instructionsOf } from "./instructions.ts";
import { limitsOf } from "./limits.ts";
import { openModels } from "./models.ts";
import { openSession, withSessionMode } from "./open-session.ts";
import type { Face, Run, RunRequest } from "./run.ts";
import { type AgentShell, openHostShell } from "./shell.ts";
import { sweepIfDue } from "./storage/upkeep.ts";
import { openToolbox } from "./tools/open.ts";

/** The code that runs hooks, which a run without any does not load. */
const hooks = () => import("./hooks.ts");

const definitions = () => import("./definitions.ts");

/** Memory is read once, as a session begins, and journalled: a prompt that changed would spoil the provider's cache. */
async function memoryFor(session: Session, project: Project): Promise<string> {
  // An imported session has messages, but no provider has yet seen Belay's prompt for it.
  if (session.memory !== undefined || session.origin) return session.memory ?? "";
  if (isRestricted(project.settings, (file) => file.autoMemoryEnabled === false)) return "";
  if (!memoryFolders(project).some(existsSync)) return "";
  const text = (await import("../memory/recall.ts")).recall(project);
  if (text) session.appendLater({ type: "memory", text });
  return text;
}

/** Tells the model of the project's skills and subagents. */
async function introductionsOf(
  project: Project,
  options: AgentRunOptions,
  agent: Pick<Agent, "tools" | "policy">,
) {
  if (!definitionFolders(project).some(({ path }) => existsSync(path))) return [];
  return (await definitions()).introductions(project, options, agent);
}

/** A variable stays hidden for the rest of its session, even if the file that named it is moved or changed. */
function keepPrivate(names: string[], session: Session, { env, secrets }: Project): void {
  const variables = names.filter((name) => !session.privateVariables.has(name));
  if (variables.length) session.append({ type: "private", variables });
  for (const name of session.privateVariables) if (looksSecret(name)) secrets.add(own(env, name));
}

async function openShell(
  project: Project,
  options: AgentRunOptions,
  session: Session,
  policy: Agent["policy"],
  hidden: string[],
): Promise<AgentShell> {
  if (options.workspace === "virtual")
    return (await import("./virtual-shell.ts")).openVirtualShell(project, session.id);
  return openHostShell(project, options, policy, hidden);
}

/** Subagents run together, but a person is asked one thing at a time. */
function askingInTurn(face: Face): Face {
  const inTurn = createQueue();
  const { ask, askUser, terminal } = face;
  return {
    ...face,
    ask: (question, withdrawn) => inTurn(() => ask(question, withdrawn), withdrawn),
    terminal: terminal && {
      ask: (text, options) => inTurn(() => terminal.ask(text, options), options?.signal),
    },
    askUser:
      askUser && ((question, options, signal) => inTurn(() => askUser(question, options, signal), signal)),
  };
}

const refuse: Agent["ask"] = async () => ({
  allow: false,
  reason: "the settings deny whatever would be a question",
});

async function assemble(project: Project, session: Session, request: RunRequest, face: Face): Promise<Run> {
  const { cwd, env, secrets } = project;
  const { options, keys } = request;
  const table = providerTableOf(project);
  const keyVariables = hideProviderKeys(table, project);
  for (const key of Object.values(keys)) secrets.add(key?.trim());
  hideClusterSecrets(env, secrets);

  const policy = policyOf(project, withSessionMode(options, session, project), request.isPersonOnly);
  const { model, sideModel, namedModel, switchModel } = await openModels(request, session, table, project);
  const limits = limitsOf(options, project, session, model);
  const { always, scoped } = await instructionsOf(project, options);
  const toolbox = await openToolbox(project, policy.agent.rules, request, face);
  const hidden = [
    ...keyVariables,
    ...toolbox.privateVariables,
    ...session.privateVariables,
    ...protectedVariables(project.settings),
  ];
  const shell = await openShell(project, options, session, policy, hidden).catch(async (error) => {
    await toolbox.close();
    throw error;
  });
  keepPrivate([...toolbox.privateVariables, ...shell.privateVariables], session, project);
  const introductions = await introductionsOf(project, options, { tools: toolbox.tools, policy });
  warnIfUntrusted(project);
  noteOtherAgents(project);
  project.leftOut.say();

  const { systemPrompt: replacement, appendSystemPrompt: addition, brief } = options;
  const prompt = {
    replacement,
    addition,
    brief,
    cwd: shell.workspace.cwd,
    additional: options.workspace === "virtual" ? [] : policy.agent.places.additional,
    workspace: shell.description,
    date: session.createdAt.slice(0, 10),
    programs: shell.programs.heads,
    instructions: always,
    introductions: [...introductions, toolbox.servers?.instructions ?? ""],
    memory: await memoryFor(session, project),
  };
  const overview = replacement === undefined ? new ProjectOverview(project.root, () => agent) : undefined;
  let skills: ReturnType<Agent["skills"]> | undefined;
  const agent: Agent = {
    ...face,
    ...(isRestricted(project.settings, (file) => file.permissions?.denyInsteadOfPrompting) && {
      ask: refuse,
    }),
    model,
    sideModel,
    namedModel,
    agentTypes: async () => (await definitions()).agentTypes(project, options),
    skills: () => (skills ??= definitions().then(({ skillsFor }) => skillsFor(project, options, shell))),
    background: new Roster(session, async (...given) => (await handlers()).resumeSubagent(...given)),
    jobs: new Jobs(session),
    session,
    cwd,
    workspace: shell.workspace,
    programs: shell.programs,
    languageServers: new ServerPool(project.settings.languageServers),
    checkpoints: project.settings.checkpoints === false ? undefined : checkpointerFor(project, session),
    system: secrets.redactText(systemPrompt(prompt)),
    guidedSystem: secrets.redactText(systemPrompt(prompt, true)),
    overview,
    until: options.until,
    scopedRules: scoped,
    tools: toolbox.tools,
    servers: toolbox.servers,
    policy: shell.govern(policy),
    limits,
    env,
    secrets: session.secrets,
  };
  const pinned = {
    model: model.name,
    provider: model.provider.id,
    permissionMode: policy.agent.mode,
    tier: policy.tier,
    sandbox:
      options.workspace === "virtual" ? undefined : (options.sandbox ?? project.settings.sandbox?.mode),
    trust: project.trust.used,
  };
  async function close() {
    await Promise.all([agent.background.stopAll(), agent.jobs.stopAll()]);
    agent.languageServers.close();
    session.close();
    await Promise.all([toolbox.close(), shell.close(), overview?.close()]);
    await sweepIfDue(env);
  }
  return { agent, project, options: { ...options, ...pinned }, switchModel, close };
}

async function withMainType(run: Run, { model, provider }: AgentRunOptions): Promise<Run> {
  const name = run.project.settings.agent;
  if (!name) return run;
  const isModelNamed = (model ?? provider ?? run.agent.session.origin) !== undefined;
  return (await definitions()).asAgentType(run, name, isModelNamed).catch(async (error) => {
    await run.close();
    throw error;
  });
}

/** A skill may bring hooks at any time. Their code loads only if one does. */
function withSkillHooks(run: Run): Run {
  const { agent } = run;
  let opened: Promise<SkillHooks> | undefined;
  const fire: Agent["fire"] = async (...given) => {
    const reply = await hooksOf(agent)(...given);
    if (reply.block !== undefined || agent.session.skillRules.size === 0) return reply;
    opened ??= hooks().then(({ skillHooks }) => skillHooks(run));
    return combine(reply, await (await opened).fire(...given));
  };
  async function close() {
    await (await opened)?.close();
    await run.close();
  }
  const openHooks: Agent["openHooks"] = async (rules) => (await hooks()).skillHooks(run, rules);
  return { ...run, agent: { ...agent, fire, openHooks }, close };
}

/** Turns options, settings and trust into an agent that is ready for its loop. */
export async function openRun(context: Context, request: RunRequest, face: Face): Promise<Run> {
  const opened = await withAllowedRules(await openProject(context, request.options.trust ?? false));
  const tier = strictestTier(opened.settings.tier ?? DEFAULT_TIER, request.options.tier);
  const project = { ...opened, settings: { ...opened.settings, tier } };
  // What the agent learns is kept apart from the credentials of programs, whose output may be data for a file.
  const session = openSession(project, request.session, new Secrets(project.secrets));
  try {
    const run = await withMainType(
      await assemble(project, session, request, askingInTurn(face)),
      request.options,
    );
    const hasHooks = request.isLive || Object.keys(project.settings.hooks ?? {}).length > 0;
    return withSkillHooks(hasHooks ? await (await hooks()).withHooks(run, request.session) : run);
  } catch (error) {
    session.close();
    throw error;
  }
}
