// Whether an agent may have a language server for a file, and how what a server says is shown.

import { existsSync } from "node:fs";
import { basename, dirname, relative } from "node:path";
import { isInside } from "../../core/folders.ts";
import { cut, oneLine, plural } from "../../core/text.ts";
import { LanguageServer } from "../../language/server.ts";
import { findServer, languagesOf, serves } from "../../language/servers.ts";
import type { AgentWorkspace } from "../../workspace/workspace.ts";
import { type Agent, topmostOf } from "../agent.ts";
import { mayRead } from "../context.ts";

const MAX_LINE_LENGTH = 300;

/** A server may name any file, so one in the sandbox must not be handed what the sandbox hides from it. */
function filesForServers(agent: Agent): AgentWorkspace {
  const { workspace } = agent;
  const { project, resolve } = agent.policy.agent.places;
  const isOpen = (path: string) => isInside(resolve(path), project) && mayRead(path, topmostOf(agent).policy);
  return { ...workspace, stat: async (path) => (isOpen(path) ? workspace.stat(path) : undefined) };
}

/** The server for a file, or why there is none. `path` has its links resolved. */
export async function serverFor(
  path: string,
  agent: Agent,
  signal: AbortSignal,
): Promise<LanguageServer | string> {
  const { languageServers: pool, workspace, policy } = agent;
  const { project, anchor = project } = policy.agent.places;
  if (!workspace.startServer) return "A virtual workspace has no language servers.";
  if (!isInside(path, project)) return `${path} is outside the project.`;
  const languages = languagesOf(pool.declarations).filter((language) => serves(language, path));
  if (languages.length === 0) return `No language server is set up for ${basename(path)}.`;
  const site = { project, anchor, env: workspace.env };
  const [launch] = languages.flatMap((language) => findServer(language, dirname(path), site) ?? []);
  if (!launch) return `No ${languages[0]?.name} language server is installed.`;

  // A server runs the project's code: its plugins, its build scripts, and often the program itself.
  await workspace.prepare?.(signal);
  const { isUntrusted, mode, isConfined } = policy.agent;
  if (isUntrusted && mode !== "bypassPermissions" && !isConfined?.())
    return "A language server starts only in a trusted project or in the sandbox. The user can run 'belay trust'.";

  // A subagent's worktree goes when it is done.
  pool.close((server) => !existsSync(server.launch.root));
  const key = JSON.stringify([launch.argv, launch.root, launch.settings, isConfined?.()]);
  const known = pool.servers.get(key);
  const server = known instanceof LanguageServer ? known : new LanguageServer(launch, filesForServers(agent));
  pool.servers.set(key, server);
  return server;
}

/** A path as the model would type it. */
export function shownPath(path: string, { workspace }: Agent): string {
  return isInside(path, workspace.cwd) ? relative(workspace.cwd, path) : path;
}

/** One line of bounded length. The note at its cut is one that redaction knows. */
export function shownLine(text: string): string {
  const line = oneLine(text);
  const kept = cut(line, MAX_LINE_LENGTH);
  return kept === line ? line : `${kept} [line cut: ${plural(line.length - kept.length, "more character")}]`;
}

/** The first lines of a list, and how many more there are. */
export function firstOf(lines: string[], most: number): string[] {
  return lines.length > most ? [...lines.slice(0, most), `… and ${lines.length - most} more`] : lines;
}
