import { existsSync } from "node:fs";
import { join } from "node:path";
import { languageTools } from "../../agent/language/tool.ts";
import { type Audience, builtinTools } from "../../agent/tools/builtin.ts";
import { deferTools } from "../../agent/tools/deferred.ts";
import { memoryTools } from "../../agent/tools/memory.ts";
import { belayFolders } from "../../core/folders.ts";
import { isOffered, namesTool, type Rules } from "../../gate/rules.ts";
import type { DeclaredServer } from "../../project/programs/mcp-servers.ts";
import type { Project } from "../../project/project.ts";
import type { AgentRunOptions } from "../../project/settings/run-options.ts";
import type { Face } from "../run.ts";
import type { Toolbox, ToolFilter } from "./types.ts";

/** A tool that could never be used is not worth its tokens. */
function offerOf({ deny }: Rules, { allowedTools = [] }: AgentRunOptions): ToolFilter {
  const isDenied = (name: string) => deny.some((rule) => rule.pattern === undefined && namesTool(rule, name));
  const isListed = (name: string) => isOffered(allowedTools, name);
  return function offer(name: string, standsFor?: readonly string[]): boolean {
    if ([name, ...(standsFor ?? [])].some(isDenied)) return false;
    if (name === "Job") return offer("Bash");
    return isListed(name) || (standsFor?.every(isListed) ?? false);
  };
}

function builtins({ root, env, settings }: Project, offer: ToolFilter, audience: Audience): Toolbox {
  const search = {
    searxngUrl: env.SEARXNG_URL || settings.webSearch?.searxngUrl,
    braveUrl: env.BRAVE_API_URL || settings.webSearch?.braveUrl,
    braveKey: env.BRAVE_API_KEY?.trim(),
  };
  const tools = builtinTools(search, audience).filter(({ name, standsFor }) => offer(name, standsFor));
  return { tools, deferred: [memoryTools(root, offer)], privateVariables: [] };
}

/** Every tool of a run. A source that is not in use is not loaded. */
export async function openToolbox(
  project: Project,
  rules: Rules,
  { options, servers = [] }: { options: AgentRunOptions; servers?: DeclaredServer[] },
  face: Partial<Face> = {},
): Promise<Omit<Toolbox, "deferred" | "close"> & { close(): Promise<void> }> {
  const offer = offerOf(rules, options);
  const boxes = [builtins(project, offer, face)];
  if (existsSync(join(belayFolders(project.env).data, "tools"))) {
    boxes.push(
      await (await import("./installed.ts")).installedTools(project, offer, options.workspace !== "virtual"),
    );
  }
  if (servers.length || options.mcpConfig?.length || Object.keys(project.settings.mcpServers ?? {}).length) {
    const hasToolSearch = deferTools(boxes.flatMap((box) => box.deferred ?? [])).length > 0;
    const choice = {
      configFiles: options.mcpConfig ?? [],
      given: servers,
      offer,
      deny: rules.deny,
      // A type of agent picks its tools once, as the run opens.
      takesLaterTools: hasToolSearch && !project.settings.agent,
    };
    boxes.push(await (await import("./mcp.ts")).mcpTools(project, choice, face));
  }
  const hasServers = options.workspace !== "virtual" && project.settings.languageServers !== false;
  const deferred = [
    ...boxes.flatMap((box) => box.deferred ?? []),
    ...(hasServers ? [languageTools(offer)] : []),
  ];
  return {
    tools: [...boxes.flatMap(({ tools }) => tools), ...deferTools(deferred)],
    privateVariables: boxes.flatMap(({ privateVariables }) => privateVariables),
    servers: boxes.find((box) => box.servers)?.servers,
    async close() {
      await Promise.all(boxes.map((box) => box.close?.()));
    },
  };
}
