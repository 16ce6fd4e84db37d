import type { Tool } from "../../agent/agent.ts";
import { planProgramCall } from "../../agent/program-call.ts";
import { builtinTools } from "../../agent/tools/builtin.ts";
import { addCredentials, credentialVariables, variablesOf } from "../../connectors/tool-json/credentials.ts";
import type { ToolDefinition } from "../../connectors/tool-json/definition.ts";
import { type OpenedTool, openInstalled } from "../../connectors/tool-json/installed.ts";
import { toolProgram } from "../../connectors/tool-json/program.ts";
import { type InstalledTool, ToolStore } from "../../connectors/tool-json/store.ts";
import { DEFAULT_TIER } from "../../consent/tier.ts";
import { AGENT_VARIABLE } from "../../consent/variables.ts";
import { CLIError, configError, messageOf } from "../../core/errors.ts";
import type { Env } from "../../core/host.ts";
import type { Program } from "../../program/program.ts";
import { hideProviderKeys } from "../../project/models/credentials.ts";
import { providerTableOf } from "../../project/models/providers.ts";
import type { Project } from "../../project/project.ts";
import { reachOf } from "./reach.ts";
import type { Toolbox, ToolFilter } from "./types.ts";

/** The agent's own tools that only some runs have, or that a later Belay will. */
const RESERVED_NAMES =
  /^(Agent|Skill|ToolSearch|CallTool|ListMcpResources|ReadMcpResource|AskUserQuestion|Memory(Share|Save|List|Read|Forget))$/;

/** Rules know a tool by its name, so one that took another's name would take its permissions too. */
export function checkToolName(name: string, where: string): void {
  if (name.startsWith("mcp__"))
    throw configError(where, `"name": mcp__ marks the tools of MCP servers. Choose another name.`);
  if (RESERVED_NAMES.test(name) || builtinTools({}).some((builtin) => builtin.name === name))
    throw configError(where, `"name": '${name}' is a built-in tool. Choose another name.`);
}

/** The environment without Belay's own keys and the `hidden` variables, other than those that the tool names. */
export function toolEnvironment(definition: ToolDefinition, project: Project, hidden: string[] = []): Env {
  const named = variablesOf(definition);
  const keys = hideProviderKeys(providerTableOf(project), project);
  const isVisible = (name: string) => named.includes(name) || !(keys.includes(name) || hidden.includes(name));
  return Object.fromEntries(Object.entries(project.env).filter(([name]) => isVisible(name)));
}

/** Trouble with the installed tools is no reason to stop a run that may never call one. */
export function entriesOrNone(store: ToolStore, { warn }: Project): InstalledTool[] {
  try {
    return store.entries();
  } catch (error) {
    warn(`No installed tool is loaded: ${messageOf(error)}`);
    return [];
  }
}

async function openEnabled(entry: InstalledTool, store: ToolStore): Promise<OpenedTool> {
  const { name, disabled } = entry;
  if (disabled)
    throw new CLIError(
      "DISABLED",
      `The tool '${name}' is disabled. A person can run 'belay tool enable ${name}'.`,
    );
  return openInstalled(entry, store);
}

function agentTool(definition: ToolDefinition, store: ToolStore, project: Project, hidden: string[]): Tool {
  const { name, description, input_schema } = definition;
  return {
    name,
    description,
    schema: input_schema,
    async plan(input, context) {
      // Opened again, so that the gate judges what would run now, and disabling it holds in mid-run.
      const tool = await openEnabled(store.entry(name), store);
      // As in the agent's shell: if the tool starts a toolkit program, a consent flag is not a person's.
      const marker = { [AGENT_VARIABLE]: project.settings.tier ?? DEFAULT_TIER };
      const env = { ...toolEnvironment(tool.definition, project, hidden), ...marker };
      const { program, toArgv } = toolProgram(tool, env);
      const plan = await planProgramCall(name, program, toArgv(input), context);
      if (tool.definition.type !== "cli") return plan;
      const place = { cwd: context.caller.agent.cwd, home: context.workspace.home };
      const reach = reachOf(tool.definition, input, place);
      return { ...plan, action: { ...plan.action, ...reach } };
    },
  };
}

async function loadAll(store: ToolStore, project: Project) {
  const loaded: { definition: ToolDefinition; disabled: boolean }[] = [];
  for (const entry of entriesOrNone(store, project)) {
    const { name, disabled } = entry;
    try {
      checkToolName(name, `tool ${name}`);
      loaded.push({ definition: (await openInstalled(entry, store)).definition, disabled });
    } catch (error) {
      if (!disabled) project.warn(messageOf(error));
    }
  }
  return loaded;
}

/** The enabled tools, for the agent. One that runs a binary is offered only if the agent is `onHost`. */
export async function installedTools(project: Project, offer: ToolFilter, onHost: boolean): Promise<Toolbox> {
  const store = new ToolStore(project.env);
  const loaded = await loadAll(store, project);
  // A tool that is disabled or withheld keeps its credentials too, or the shell could do its work.
  for (const { definition } of loaded) addCredentials(definition, project.env, project.secrets);
  const privateVariables = loaded.flatMap(({ definition }) => credentialVariables(definition));
  const tools = loaded
    .filter(({ definition, disabled }) => !disabled && offer(definition.name))
    .filter(({ definition }) => onHost || definition.type !== "cli")
    .map(({ definition }) => agentTool(definition, store, project, privateVariables));
  return { tools, privateVariables };
}

export async function toolAsProgram(
  entry: InstalledTool,
  store: ToolStore,
  project: Project,
): Promise<Program> {
  const tool = await openEnabled(entry, store);
  return toolProgram(tool, toolEnvironment(tool.definition, project)).program;
}

/** An installed tool, for `belay run`. Undefined if there is none of that name. */
export async function installedToolProgram(name: string, project: Project): Promise<Program | undefined> {
  const store = new ToolStore(project.env);
  const entry = entriesOrNone(store, project).find((each) => each.name === name);
  return entry && toolAsProgram(entry, store, project);
}
