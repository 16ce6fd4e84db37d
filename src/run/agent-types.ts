import { readdirSync, statSync } from "node:fs";
import { basename, join } from "node:path";
import { type AgentType, BUILT_IN_TYPES, FORK } from "../agent/subagent/types.ts";
import { messageOf } from "../core/errors.ts";
import { ifExists, realPath } from "../core/files.ts";
import { belayFolders } from "../core/folders.ts";
import { readConfigText } from "../core/formats/config-file.ts";
import { type Frontmatter, parseFrontmatter } from "../core/formats/frontmatter.ts";
import { parseRule, splitRuleList } from "../gate/rules.ts";
import { mayShow } from "../project/may-show.ts";
import type { Project } from "../project/project.ts";
import { checkRuleName } from "../project/settings/rule-names.ts";
import type { AgentRunOptions } from "../project/settings/run-options.ts";

const MAX_FILE_BYTES = 256 * 1024;

/** A restriction that was missed for its spelling would fail in silence. */
const READ_ONLY_KEYS = ["read_only", "read-only", "readOnly", "readonly"];
const DISALLOWED_KEYS = ["disallowed_tools", "disallowed-tools", "disallowedTools"];

interface TypeFile {
  name: string;
  path: string;
}

function filesIn(folder: string): TypeFile[] {
  const names = ifExists(() => readdirSync(folder))?.sort() ?? [];
  return names
    .filter((name) => !name.startsWith(".") && name !== "README.md")
    .map((name) => ({
      name: basename(name, ".md").normalize(),
      path: name.endsWith(".md") ? join(folder, name) : join(folder, name, "AGENT.md"),
    }))
    .filter(({ path }) => ifExists(() => statSync(realPath(path)))?.isFile());
}

function isReadOnly({ text }: Frontmatter): boolean {
  const value = READ_ONLY_KEYS.map(text).find(Boolean) ?? "false";
  if (/^(true|yes|on)$/i.test(value)) return true;
  if (/^(false|no|off)$/i.test(value)) return false;
  throw new Error(`read_only is '${value}'. Write true or false.`);
}

/** Claude Code's files may still call the Agent tool `Task`. */
const rulesIn = (items: string[]) =>
  items.flatMap(splitRuleList).map((rule) => rule.replace(/^Task\b/, "Agent"));

function restrictionsIn(header: Frontmatter) {
  const listed = header.list("tools");
  const tools = listed && rulesIn(listed).map(parseRule);
  const narrowed = tools?.find(({ pattern }) => pattern !== undefined);
  if (narrowed)
    throw new Error(`tools takes whole tools, not '${narrowed.text}'. Put patterns in disallowed_tools.`);
  const names = tools?.map(({ tool }) => tool);
  const disallowedTools = rulesIn(DISALLOWED_KEYS.flatMap((key) => header.list(key) ?? []));
  const notes = [...(names ?? []), ...disallowedTools].flatMap(checkRuleName);
  return { readOnly: isReadOnly(header), tools: names, disallowedTools, notes };
}

function readHeader(path: string): Frontmatter {
  if (statSync(path).size > MAX_FILE_BYTES) throw new Error("it is over the limit of 256 KiB. Shorten it.");
  const header = parseFrontmatter(readConfigText(path) ?? "");
  if (!header.found && /^\s*---/.test(header.body)) throw new Error("its frontmatter has no closing '---'.");
  return header;
}

function readType({ name, path }: TypeFile, mayRead: (path: string) => boolean): AgentType {
  const type: AgentType = { name, path, description: "", role: "" };
  try {
    if (!mayRead(realPath(path))) throw new Error("it is outside the project, secret or denied.");
    const header = readHeader(path);
    const { text, body } = header;
    type.name = text("name")?.normalize() ?? name;
    if (type.name === FORK) throw new Error(`the name '${FORK}' is reserved. Choose another.`);
    const { notes, ...restrictions } = restrictionsIn(header);
    return {
      ...type,
      ...restrictions,
      description: text("description") ?? "",
      role: body.trim(),
      model: text("model") === "inherit" ? undefined : text("model"),
      provider: text("provider"),
      workload: text("workload")?.toLowerCase(),
      warnings: notes.map((note) => `${path}: ${note}`),
    };
  } catch (error) {
    const message = messageOf(error);
    return { ...type, problem: message.startsWith(path) ? message : `${path}: ${message}` };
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

function projectTypes(project: Project, options: AgentRunOptions): AgentType[] {
  const mayRead = mayShow(project, options);
  return [".claude/agents", ".belay/agents"]
    .flatMap((folder) => filesIn(join(project.root, folder)))
    .map((file) => heldToTrust(readType(file, mayRead), project));
}

/** Every type of subagent, read afresh. The project's replace the user's, which replace the built-in ones. */
export function agentTypes(project: Project, options: AgentRunOptions = {}): AgentType[] {
  const personal = filesIn(join(belayFolders(project.env).config, "agents"));
  const custom = [...personal.map((file) => readType(file, () => true)), ...projectTypes(project, options)];
  const types = new Map<string, AgentType>();
  for (const type of [...BUILT_IN_TYPES, ...custom]) {
    // Whoever calls a reviewer by its name relies on its not writing.
    const staysReadOnly = types.get(type.name)?.readOnly;
    types.set(type.name, staysReadOnly ? { ...type, readOnly: true } : type);
  }
  return [...types.values()];
}
