import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import {
  parseServer,
  SERVER_KEYS,
  type ServerConfig,
  unknownServerKeys,
} from "../../connectors/mcp/config.ts";
import { credentialsOf, namesCredential } from "../../connectors/mcp/credentials.ts";
import type { ConnectorSource } from "../../connectors/source.ts";
import { configError } from "../../core/errors.ts";
import { userSettingsFile } from "../../core/folders.ts";
import { readJsonFile } from "../../core/formats/config-file.ts";
import { isObject, own } from "../../core/formats/json.ts";
import { didYouMean } from "../../core/text.ts";
import { substitute, variablesIn } from "../../core/variables.ts";
import type { Project } from "../project.ts";
import { PROJECT_FILES } from "../settings/load.ts";
import { serverRefusal } from "../settings/restrictions.ts";

const SHAPE = '{"mcpServers": {"NAME": {"command": "…"}}}';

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
  return declaredIn(content, file, cwd);
}

/** What the settings files declare, trusted or not. Merged settings no longer say which file an entry is from. */
export async function declaredInSettings({ root, env }: Project): Promise<DeclaredServer[]> {
  const files = [userSettingsFile(env), ...PROJECT_FILES.map((name) => join(root, name))];
  const lists = await Promise.all(
    files.map(async (file) => declaredIn(await readJsonFile(file), file, root)),
  );
  return lists.flat();
}

/** The servers that may start. Of two with one name the later wins, and `given` come last. */
export async function declaredServers(
  project: Project,
  configFiles: readonly string[],
  given: DeclaredServer[] = [],
): Promise<DeclaredServer[]> {
  const inForce = ({ name, entry }: DeclaredServer) =>
    isDeepStrictEqual(own(project.settings.mcpServers, name), entry);
  const servers = (await declaredInSettings(project)).filter(inForce);
  for (const file of configFiles) servers.push(...(await readConfigFile(file, project)));
  const latest = new Map([...servers, ...given].map((server) => [server.name, server]));
  return [...latest.values()].filter(({ name, entry, file }) => {
    const refusal = serverRefusal(name, entry, project.settings);
    if (refusal) project.leftOut.add(file, `the server '${name}'`, refusal);
    return !refusal;
  });
}

export function sourceOf(
  { name, where, folder }: DeclaredServer,
  { env, secrets, signal }: Project,
): ConnectorSource {
  return { head: name, where, folder, env, secrets, signal };
}

/** The entry with its variables filled in. Other products share these files, so their keys are let through. */
export function filledEntry({ entry, where, isLiteral }: DeclaredServer, { env, warn }: Project): unknown {
  if (isLiteral || !isObject(entry)) return entry;
  for (const key of unknownServerKeys(entry)) {
    const guess = didYouMean(key, SERVER_KEYS);
    if (guess) warn(`${where}: "${key}" is ignored.${guess}`);
  }
  const known = Object.entries(entry).filter(([key]) => SERVER_KEYS.includes(key));
  return substitute(Object.fromEntries(known), env, where);
}

export const configOf = (server: DeclaredServer, project: Project): ServerConfig =>
  parseServer(filledEntry(server, project), server.where);

/** The variables that bring a server its credentials. Others, such as `HOME`, are the shell's business too. */
export function credentialVariables(
  { entry }: DeclaredServer,
  config: ServerConfig,
  { env }: Project,
): string[] {
  const credentials = credentialsOf(config, env);
  const holdsOne = (value = "") =>
    credentials.some(
      (each) => value.trim() === each || value.endsWith(` ${each}`) || value.includes(`:${each}@`),
    );
  return variablesIn(entry).filter((name) => namesCredential(name) || holdsOne(own(env, name)));
}
