import type { AgentServers, Tool } from "../../agent/agent.ts";
import { fitsBudget } from "../../agent/tools/tool-search.ts";
import { isDisabled } from "../../connectors/mcp/config.ts";
import { credentialsOf } from "../../connectors/mcp/credentials.ts";
import { type FillForm, fillAtTerminal, fillByAsking } from "../../connectors/mcp/form.ts";
import { CLIError } from "../../core/errors.ts";
import { createQueue } from "../../core/queue.ts";
import type { Rule } from "../../gate/rules.ts";
import type { Program } from "../../program/program.ts";
import { connectedProgram } from "../../project/programs/mcp-connect.ts";
import {
  credentialVariables,
  type DeclaredServer,
  declaredServers,
  filledEntry,
  sourceOf,
  usableConfig,
} from "../../project/programs/mcp-servers.ts";
import { forAgent, type Project } from "../../project/project.ts";
import type { Face } from "../run.ts";
import { allowedTools, isDenied, resourceTools } from "./mcp-calls.ts";
import { RunServer } from "./mcp-server.ts";
import type { Toolbox, ToolFilter } from "./types.ts";

/** No rule can spell this name, so only one that covers a whole server matches it. */
const EVERY_TOOL = " ";

/** How a server's form reaches this face's person, if it has one. One form is finished before the next begins. */
function formFillerOf({ fillForm, askUser, terminal }: Partial<Face>): FillForm | undefined {
  const fill = fillForm ?? (askUser && fillByAsking(askUser)) ?? (terminal && fillAtTerminal(terminal));
  const inTurn = createQueue();
  return fill && ((form, signal) => inTurn(() => fill(form, signal), signal));
}

function toolsOf(servers: RunServer[], offer: ToolFilter): Pick<Toolbox, "tools" | "deferred"> {
  const withResources = () => servers.filter(({ hasResources }) => hasResources);
  function resources(): Tool[] {
    const names = withResources().map(({ name }) => name);
    const connected = () => withResources().flatMap(({ connection }) => connection ?? []);
    return names.length ? resourceTools(names, connected).filter(({ name }) => offer(name)) : [];
  }
  const sentResources = resources();
  const areFew = fitsBudget(servers.flatMap(({ tools }) => tools));
  const unsent = servers.map((server) => ({
    source: server.name,
    mayGrow: server.mayGrow,
    get tools() {
      return server.unsentTools;
    },
  }));
  const laterResources = {
    source: "resources",
    get tools() {
      return sentResources.length ? [] : resources();
    },
  };
  return {
    tools: [...(areFew ? servers.flatMap((server) => server.sendTools()) : []), ...sentResources],
    deferred: [...unsent, laterResources],
  };
}

function together(servers: RunServer[]): AgentServers {
  return {
    instructions: servers.flatMap((server) => server.introduce() || []).join("\n\n"),
    starting: () => servers.filter(({ isStarting }) => isStarting).map(({ name }) => name),
    async ready(signal) {
      await Promise.all(servers.map((server) => server.ready(signal)));
    },
    wereMisremembered: () => servers.some(({ isMisremembered }) => isMisremembered),
    async refresh(signal) {
      await Promise.all(servers.map((server) => server.refresh(signal)));
    },
    takeNews: () => servers.flatMap((server) => server.takeNews()).join("\n"),
    prompts: async (signal = new AbortController().signal) =>
      (await Promise.all(servers.map((server) => server.prompts(signal)))).flat(),
  };
}

interface ServerChoice {
  configFiles: string[];
  /** Servers that an editor brings. */
  given: DeclaredServer[];
  offer: ToolFilter;
  deny: readonly Rule[];
  /** Whether the agent can reach a tool that its first request left out. If not, that waits for every server. */
  takesLaterTools: boolean;
}

/** Starts every server at once. One that fails costs only its own tools. */
export async function mcpTools(
  project: Project,
  choice: ServerChoice,
  face: Partial<Face>,
): Promise<Toolbox> {
  const { offer, deny } = choice;
  const declared = (await declaredServers(project, choice.configFiles, choice.given))
    .filter(({ entry }) => !isDisabled(entry))
    .map((server) => ({ server, config: usableConfig(server, project) }));
  const privateVariables = declared.flatMap(({ server, config }) =>
    credentialVariables(server, config, project),
  );
  const shared = { fillForm: formFillerOf(face), warn: project.warn };
  const servers = declared.flatMap(({ server, config }) => {
    if (!config || isDenied(deny, server.name, EVERY_TOOL)) return [];
    const source = { ...sourceOf(server, forAgent(project), privateVariables), ...shared };
    for (const credential of credentialsOf(config, source.env)) source.secrets.add(credential);
    return new RunServer(config, source, (listed) => allowedTools(listed, offer, deny));
  });
  await Promise.all(servers.map((server) => server.start(choice.takesLaterTools)));
  async function close() {
    await Promise.all(servers.map((server) => server.close()));
  }
  if (project.signal.aborted) await close();
  project.signal.throwIfAborted();
  return { ...toolsOf(servers, offer), servers: together(servers), privateVariables, close };
}

export async function settingsServerProgram(name: string, project: Project): Promise<Program> {
  const server = (await declaredServers(project, [])).find((each) => each.name === name);
  if (!server) throw new CLIError("NOT_FOUND", `Settings have no MCP server '${name}'.`);
  return connectedProgram(filledEntry(server, project), sourceOf(server, project));
}
