import { statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { narrowingsOf, restrict } from "../agent/subagent/child.ts";
import { type AgentType, BUILT_IN_TYPES, FORK, NARROWABLE_TOOLS } from "../agent/subagent/types.ts";
import { configError, messageOf } from "../core/errors.ts";
import { ifExists, realPath } from "../core/files.ts";
import { readConfigText } from "../core/formats/config-file.ts";
import { type Frontmatter, parseFrontmatter } from "../core/formats/frontmatter.ts";
import { markdownFiles } from "../core/markdown-files.ts";
import { didYouMean } from "../core/text.ts";
import { parseRule, splitRuleList } from "../gate/rules.ts";
import { type DefinitionFolder, definitionFolders } from "../project/definitions.ts";
import { mayShow } from "../project/may-show.ts";
import type { Project } from "../project/project.ts";
import { restrictionAtHome } from "../project/settings/claude-meaning.ts";
import { checkRuleName } from "../project/settings/rule-names.ts";
import type { AgentRunOptions } from "../project/settings/run-options.ts";
import { forSubagent, hooksInHeader } from "./header-hooks.ts";
import type { Run } from "./run.ts";

const MAX_FILE_BYTES = 256 * 1024;

/** A restriction that was missed for its spelling would fail in silence. */
const READ_ONLY_KEYS = ["read_only", "read-only", "readOnly", "readonly"];
const DISALLOWED_KEYS = ["disallowed_tools", "disallowed-tools", "disallowedTools"];

/** Claude Code's keys that have no effect here. None of them restricts. */
const UNUSED_KEYS = ["memory", "mcpServers", "effort", "background", "initialPrompt"];

interface TypeFile {
  name: string;
  path: string;
  plugin?: string;
}

/** Below the top, a file needs a `name`: a type's folder may also hold its notes. */
function filesIn({ path: folder, plugin }: DefinitionFolder): TypeFile[] {
  const isType = (name: string) =>
    !name.includes("/") || basename(name) === "AGENT.md" || hasName(join(folder, name));
  return markdownFiles(folder)
    .filter((name) => basename(name) !== "README.md")
    .filter((name) => ifExists(() => statSync(realPath(join(folder, name))))?.isFile() && isType(name))
    .map((name) => ({
      name: (name.endsWith("/AGENT.md") ? basename(dirname(name)) : basename(name, ".md")).normalize(),
      path: join(folder, name),
      plugin,
    }));
}

function hasName(path: string): boolean {
  try {
    return readHeader(path).keys.includes("name");
  } catch {
    // Reading it as a type will say what is wrong.
    return true;
  }
}

function isReadOnly({ text }: Frontmatter): boolean {
  if (text("permissionMode") === "plan") return true;
  const value = READ_ONLY_KEYS.map(text).find(Boolean) ?? "false";
  if (/^(true|yes|on)$/i.test(value)) return true;
  if (/^(false|no|off)$/i.test(value)) return false;
  throw new Error(`read_only is '${value}'. Write true or false.`);
}

const rulesIn = (items: string[]) => items.flatMap(splitRuleList);

function restrictionsIn(header: Frontmatter) {
  const listed = header.list("tools");
  const tools = listed && rulesIn(listed).map(parseRule);
  const isWhole = (name: string) =>
    tools?.some(({ tool, pattern }) => tool === name && pattern === undefined);
  const narrowed = tools?.filter(({ tool }) => !isWhole(tool)) ?? [];
  const beyond = narrowed.find(({ tool }) => !NARROWABLE_TOOLS.includes(tool));
  if (beyond)
    throw new Error(
      `tools takes a pattern only for Bash and Agent, not '${beyond.text}'. Put patterns in disallowed_tools.`,
    );
  // `Agent(a, b)` names two types.
  const narrowedTools = narrowed.flatMap(({ text, tool, pattern = "" }) =>
    tool === "Agent" ? pattern.split(",").map((type) => `Agent(${type.trim()})`) : text,
  );
  const names = tools?.map(({ tool }) => tool);
  const disallowedTools = rulesIn(DISALLOWED_KEYS.flatMap((key) => header.list(key) ?? [])).flatMap(
    restrictionAtHome,
  );
  const notes = [...(names ?? []), ...disallowedTools].flatMap(checkRuleName);
  return { readOnly: isReadOnly(header), tools: names, narrowedTools, disallowedTools, notes };
}

function workplaceIn({ text }: Frontmatter): Pick<AgentType, "maxTurns" | "isolation"> {
  const [turns, isolation] = [text("maxTurns"), text("isolation")];
  if (turns && !/^[1-9]\d*$/.test(turns)) throw new Error(`maxTurns is '${turns}'. Write a number from 1.`);
  if (isolation && isolation !== "worktree")
    throw new Error(`isolation is '${isolation}'. Belay has only 'worktree'.`);
  return { maxTurns: turns ? Number(turns) : undefined, isolation: isolation ? "worktree" : undefined };
}

function hooksIn(
  header: Frontmatter,
  { name, path, plugin }: TypeFile,
  project: Project,
): AgentType["hooks"] {
  const section = header.section("hooks");
  if (!section) return undefined;
  return { id: name, plugin, hooks: forSubagent(hooksInHeader(section, path, project)) };
}

/** Its hooks may be what guards it, so it does not run without them. */
function withTrustedHooks(type: AgentType, { trust }: Project): AgentType {
  const { path = "", hooks } = type;
  if (!hooks || trust.allowsPlaced((place) => [`hooks of ${place(path)}`, JSON.stringify(hooks)]))
    return type;
  const problem = `${path} has hooks, and is not trusted yet. Review, then run 'belay trust' or pass --trust.`;
  return { ...type, hooks: undefined, problem };
}

function noteUnused({ keys, text }: Frontmatter, path: string, { leftOut }: Project): void {
  for (const key of UNUSED_KEYS.filter((each) => keys.includes(each)))
    leftOut.add(path, `"${key}"`, "Belay's subagents have no such key.");
  if (keys.includes("permissionMode") && text("permissionMode") !== "plan")
    leftOut.add(path, '"permissionMode"', "A subagent has its parent's mode, or else 'plan'.");
}

function readHeader(path: string): Frontmatter {
  if (statSync(path).size > MAX_FILE_BYTES) throw new Error("it is over the limit of 256 KiB. Shorten it.");
  const header = parseFrontmatter(readConfigText(path) ?? "");
  if (!header.found && /^\s*---/.test(header.body)) throw new Error("its frontmatter has no closing '---'.");
  return header;
}

function readType(
  { name, path, plugin }: TypeFile,
  mayRead: (path: string) => boolean,
  project: Project,
): AgentType {
  const prefix = plugin ? `${basename(plugin)}:` : "";
  const type: AgentType = { name: prefix + name, path, description: "", role: "" };
  try {
    if (!mayRead(realPath(path))) throw new Error("it is outside the project, secret or denied.");
    const header = readHeader(path);
    const { text, body } = header;
    type.name = prefix + (text("name")?.normalize() ?? name);
    if (type.name === FORK) throw new Error(`the name '${FORK}' is reserved. Choose another.`);
    noteUnused(header, path, project);
    const { notes, ...restrictions } = restrictionsIn(header);
    return {
      ...type,
      ...restrictions,
      ...workplaceIn(header),
      skills: header.list("skills"),
      hooks: hooksIn(header, { name: type.name, path, plugin }, project),
      description: text("description") ?? "",
      role: plugin ? body.trim().replaceAll(/\$\{CLAUDE_PLUGIN_ROOT\}/g, () => plugin) : body.trim(),
      model: text("model") === "inherit" ? undefined : text("model"),
      provider: text("provider"),
      workload: text("workload")?.toLowerCase(),
      warnings: notes.map((note) => `${path}: ${note}`),
    };
  } catch (error) {
    const message = messageOf(error);
    const problem = message.startsWith(path) ? message : `${path}: ${message}`;
    project.leftOut.add(path, "the subagent", problem);
    return { ...type, problem };
  }
}

/** A model or a provider says where the project's code is sent, and at what price. */
function heldToTrust(type: AgentType, { trust }: Project): AgentType {
  const { model, provider, ...rest } = type;
  if (!model && !provider) return type;
  const content = JSON.stringify([model, provider]);
  if (trust.allowsPlaced((place) => [`model of ${type.path && place(type.path)}`, content])) return type;
  const warning = `${type.path} is not trusted yet, so its model and provider are ignored. Review, then run 'belay trust' or pass --trust.`;
  return { ...rest, warnings: [...(type.warnings ?? []), warning] };
}

function typesIn(folder: DefinitionFolder, project: Project, options: AgentRunOptions): AgentType[] {
  let files: TypeFile[] = [];
  try {
    files = filesIn(folder);
  } catch (error) {
    project.leftOut.add(folder.path, "the subagents", messageOf(error));
  }
  if (folder.owner !== "project") return files.map((file) => readType(file, () => true, project));
  const mayRead = mayShow(project, options);
  return files.map((file) =>
    withTrustedHooks(heldToTrust(readType(file, mayRead, project), project), project),
  );
}

/** Every type of subagent, read afresh. The project's replace the user's, which replace the built-in ones. */
export function agentTypes(project: Project, options: AgentRunOptions = {}): AgentType[] {
  const folders = definitionFolders(project).filter(({ kind }) => kind === "agents");
  const custom = folders.flatMap((folder) => typesIn(folder, project, options));
  const types = new Map<string, AgentType>();
  for (const type of [...BUILT_IN_TYPES, ...custom]) {
    // Whoever calls a reviewer by its name relies on its not writing.
    const staysReadOnly = types.get(type.name)?.readOnly;
    types.set(type.name, staysReadOnly ? { ...type, readOnly: true } : type);
  }
  return [...types.values()];
}

/** The run with its main agent as the type that the `agent` setting names: its role, its tools and its limits. */
export async function asAgentType(run: Run, name: string, isModelNamed: boolean): Promise<Run> {
  const { agent, project } = run;
  const types = await agent.agentTypes();
  const type = types.find((each) => each.name === name);
  const guess = didYouMean(
    name,
    types.map((each) => each.name),
  );
  if (!type || type.problem)
    throw configError('the setting "agent"', type?.problem ?? `there is no agent '${name}'.${guess}`);
  if (type.hooks)
    throw configError('the setting "agent"', `${type.path} has hooks. Move them to the settings.`);
  for (const warning of type.warnings ?? []) project.warn(warning);

  const { tools, denials } = restrict(agent.tools, type);
  const { policy } = agent;
  const rules = { ...policy.agent.rules, deny: [...policy.agent.rules.deny, ...denials] };
  policy.agent = { ...policy.agent, rules, deniesWrites: type.readOnly, narrowings: narrowingsOf(type) };
  const chosen = (type.model ?? type.provider) && !isModelNamed ? await run.switchModel(type) : undefined;
  const role = `\n\n${agent.secrets.redactText(type.role)}`;
  const prompts = {
    system: agent.system + role,
    guidedSystem: agent.guidedSystem && agent.guidedSystem + role,
  };
  return {
    ...run,
    options: { ...run.options, ...chosen?.options },
    agent: { ...agent, ...prompts, tools, model: chosen?.model ?? agent.model },
  };
}
