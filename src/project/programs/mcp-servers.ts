import { basename, join } from "node:path";
import {
  isDisabled,
  MAX_SECONDS,
  OAUTH_KEYS,
  parseServer,
  SERVER_KEYS,
  type ServerConfig,
  unknownServerKeys,
} from "../../connectors/mcp/config.ts";
import { credentialsOf, namesCredential } from "../../connectors/mcp/credentials.ts";
import type { McpSource } from "../../connectors/mcp/source.ts";
import { configError, messageOf } from "../../core/errors.ts";
import { userSettingsFile } from "../../core/folders.ts";
import { readJsonFile } from "../../core/formats/config-file.ts";
import { asObject, isObject, type JsonObject, own } from "../../core/formats/json.ts";
import type { Env } from "../../core/host.ts";
import { didYouMean } from "../../core/text.ts";
import { substitute, variablesIn } from "../../core/variables.ts";
import { installedPlugins, PLUGIN_SETTINGS } from "../../skills/plugins.ts";
import { hideProviderKeys } from "../models/credentials.ts";
import { providerTableOf } from "../models/providers.ts";
import type { Project } from "../project.ts";
import { projectFiles } from "../settings/load.ts";
import { pluginSettings } from "../settings/plugin-settings.ts";
import { serverRefusal } from "../settings/restrictions.ts";

const SHAPE = '{"mcpServers": {"NAME": {"command": "…"}}}';

/** Keys that only describe an entry to its readers. */
const COMMENT_KEY = /^(name|description|[$_]?comment|\/\/)$/;

/** A server as a file declares it. */
export interface DeclaredServer {
  name: string;
  /** Unchecked, and with its variables still in it. */
  entry: unknown;
  file: string;
  /** Names the entry in errors. */
  where: string;
  /** Where its command starts. */
  folder: string;
  /** A program sent it with its values filled in, so `${NAME}` in them is only text. */
  isLiteral?: boolean;
  /** Its file was named with `--mcp-config`. */
  isFromFlag?: boolean;
}

function declaredIn(content: unknown, file: string, folder: string): DeclaredServer[] {
  const servers = isObject(content) && isObject(content.mcpServers) ? content.mcpServers : {};
  return Object.entries(servers).map(([name, entry]) => {
    return { name, entry, file, folder, where: `${file}: mcpServers.${name}` };
  });
}

async function readConfigFile(file: string, { cwd }: Project): Promise<DeclaredServer[]> {
  const content = await readJsonFile(file);
  if (content === undefined) throw configError(file, `is missing or empty. --mcp-config takes ${SHAPE}.`);
  if (!isObject(content) || !isObject(content.mcpServers))
    throw configError(file, `has no "mcpServers" object. Write ${SHAPE}.`);
  return declaredIn(content, file, cwd).map((server) => ({ ...server, isFromFlag: true }));
}

/** What the settings files declare, trusted or not. Merged settings no longer say which file an entry is from. */
export async function declaredInSettings({ root, cwd, env }: Project): Promise<DeclaredServer[]> {
  const files = [userSettingsFile(env), ...projectFiles(root, cwd).map(([name]) => join(root, name))];
  const lists = await Promise.all(
    files.map(async (file) => declaredIn(await readJsonFile(file), file, root)),
  );
  const ofPlugins = await Promise.all(
    installedPlugins(env).map(async (plugin) =>
      declaredIn(await pluginSettings(plugin, env), join(plugin, PLUGIN_SETTINGS), root),
    ),
  );
  return [...ofPlugins, ...lists].flat();
}

/** The servers that may start. Of two with one name the later wins, and `given` come last. */
export async function declaredServers(
  project: Project,
  configFiles: readonly string[],
  given: DeclaredServer[] = [],
): Promise<DeclaredServer[]> {
  const inForce = ({ name, entry }: DeclaredServer) =>
    JSON.stringify(own(project.settings.mcpServers, name)) === JSON.stringify(entry);
  const servers = (await declaredInSettings(project)).filter(inForce);
  for (const file of configFiles) servers.push(...(await readConfigFile(file, project)));
  const latest = new Map([...servers, ...given].map((server) => [server.name, server]));
  return [...latest.values()].filter(({ name, entry, file }) => {
    const refusal = serverRefusal(name, entry, project.settings);
    if (refusal) project.leftOut.add(file, `the server '${name}'`, refusal);
    return !refusal;
  });
}

/** Whether the entry is Claude Code's, and so means what it means there. */
const isClaudes = ({ file }: DeclaredServer) =>
  basename(file) === ".mcp.json" || file.endsWith(PLUGIN_SETTINGS);

/** Claude Code gives a server its whole environment. The models' keys and other servers' credentials stay out of it. */
function inheritedFrom(project: Project, withheld: readonly string[]): Env {
  const hidden = [...hideProviderKeys(providerTableOf(project), project), ...withheld];
  const kept = Object.entries(project.env).filter(
    ([name]) => !hidden.includes(name) && !name.startsWith("BELAY_"),
  );
  return { ...Object.fromEntries(kept), CLAUDE_PROJECT_DIR: project.root };
}

export function sourceOf(
  server: DeclaredServer,
  project: Project,
  withheld: readonly string[] = [],
): McpSource {
  const { name, where, folder, file, isFromFlag } = server;
  const { env, secrets, signal } = project;
  const inherited = isClaudes(server) ? inheritedFrom(project, withheld) : undefined;
  return {
    head: name,
    where,
    folder,
    env,
    secrets,
    signal,
    inherited,
    configFile: isFromFlag ? file : undefined,
  };
}

/** Claude Code's entry in Belay's keys. It has its limits in milliseconds, and ignores the other transport's keys. */
function fromClaude({ timeout, ...entry }: JsonObject, env: Env): JsonObject {
  const seconds = (milliseconds: unknown) =>
    Number(milliseconds) >= 1000 ? Math.min(Number(milliseconds) / 1000, MAX_SECONDS) : undefined;
  const isCommand = entry.type === undefined ? entry.command !== undefined : entry.type === "stdio";
  return {
    connectTimeoutSeconds: seconds(env.MCP_TIMEOUT),
    callTimeoutSeconds: seconds(timeout) ?? seconds(env.MCP_TOOL_TIMEOUT),
    ...entry,
    ...(isCommand
      ? { url: undefined, headers: undefined }
      : { command: undefined, args: undefined, env: undefined }),
  };
}

/** The keys that Belay takes. Other products share these files, so their keys are let through. */
function knownKeys(server: DeclaredServer, written: JsonObject, { env, warn, leftOut }: Project): JsonObject {
  const entry = isClaudes(server) ? fromClaude(written, env) : written;
  const oauthKeys = Object.keys(asObject(entry.oauth)).filter((key) => !OAUTH_KEYS.includes(key));
  for (const key of [...unknownServerKeys(entry), ...oauthKeys.map((each) => `oauth.${each}`)]) {
    const guess = didYouMean(key, SERVER_KEYS);
    if (guess) warn(`${server.where}: "${key}" is ignored.${guess}`);
    else if (!COMMENT_KEY.test(key))
      leftOut.add(server.file, `mcpServers.${server.name}.${key}`, "Belay has no such key.");
  }
  return Object.fromEntries(
    Object.entries(entry).filter(([key, value]) => SERVER_KEYS.includes(key) && value !== undefined),
  );
}

/** The entry with its variables filled in. Throws if one is not set. */
export function filledEntry(server: DeclaredServer, project: Project): unknown {
  const { entry, where, isLiteral } = server;
  if (isLiteral || !isObject(entry)) return entry;
  // A shell reads the helper's line, and fills in its variables without taking their values for code.
  const { headersHelper, ...known } = knownKeys(server, entry, project);
  const env = { CLAUDE_PROJECT_DIR: project.root, ...project.env };
  return { ...substitute(known, env, where, { emptyIsSet: isClaudes(server) }), headersHelper };
}

export const configOf = (server: DeclaredServer, project: Project): ServerConfig =>
  parseServer(filledEntry(server, project), server.where);

/** A variable that is not set costs only its server. So does a wrong entry of Claude Code's, as it does there. */
export function usableConfig(server: DeclaredServer, project: Project): ServerConfig | undefined {
  let filled: unknown;
  try {
    filled = filledEntry(server, project);
    return parseServer(filled, server.where);
  } catch (error) {
    const isUnset = filled === undefined;
    if (!isUnset && !isClaudes(server)) throw error;
    const problem = messageOf(error).replace(`${server.where}: `, "");
    const what = `the MCP server '${server.name}'`;
    if (!isClaudes(server)) project.warn(`${messageOf(error)} The run goes on without this server.`);
    else if (!isUnset) project.leftOut.add(server.file, what, `Belay cannot use its entry: ${problem}`);
    else project.leftOut.add(server.file, `${what} (${problem.replace(/, not set.*/, "")})`, `It ${problem}`);
    return undefined;
  }
}

/** Notes what is left out of Claude Code's servers, and starts none. */
export async function surveyServers(project: Project): Promise<void> {
  for (const server of await declaredServers(project, []))
    if (isClaudes(server) && !isDisabled(server.entry)) usableConfig(server, project);
}

/** The variables that bring a server its credentials. Others, such as `HOME`, are the shell's business too. */
export function credentialVariables(
  { entry }: DeclaredServer,
  config: ServerConfig | undefined,
  { env }: Project,
): string[] {
  const credentials = config ? credentialsOf(config, env) : [];
  const holdsOne = (value = "") =>
    credentials.some(
      (each) => value.trim() === each || value.endsWith(` ${each}`) || value.includes(`:${each}@`),
    );
  return variablesIn(entry).filter((name) => namesCredential(name) || holdsOne(own(env, name)));
}
