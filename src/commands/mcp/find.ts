import { dirname } from "node:path";
import { CLIError, configError } from "../../core/errors.ts";
import { didYouMean } from "../../core/text.ts";
import type { CLIInvocation } from "../../program/invocation.ts";
import { readManifest } from "../../project/manifest.ts";
import { trustedInstall } from "../../project/programs/installs.ts";
import {
  type DeclaredServer,
  declaredInSettings,
  declaredServers,
} from "../../project/programs/mcp-servers.ts";
import { openProject, type Project } from "../../project/project.ts";
import { serverRefusal } from "../../project/settings/restrictions.ts";
import { trustFlag } from "../person.ts";
import { trustLine } from "../programs/run-handlers.ts";

export type ServerInvocation = CLIInvocation<{ mcpConfig: string[] }>;

export interface Server extends DeclaredServer {
  trusted: boolean;
  /** Why the settings keep it from starting, trusted or not. */
  refusal?: string;
  /** It is a program in `belay.yaml`, so its definitions are never sent to the model. */
  installed?: boolean;
}

async function installedServers(project: Project): Promise<Server[]> {
  const manifest = await readManifest(project.cwd);
  if (!manifest) return [];
  const file = manifest.path;
  const servers = manifest.entries
    .filter(({ kind }) => kind === "mcp")
    .map(async (each) => {
      const trusted = (await trustedInstall(each, manifest, project)) !== undefined;
      const { head: name, fields, where } = each;
      return { name, entry: fields.mcp, file, where, folder: dirname(file), trusted, installed: true };
    });
  return Promise.all(servers);
}

/** Every server that is declared, whether or not it may start. */
export async function findServers(inv: ServerInvocation): Promise<{ project: Project; servers: Server[] }> {
  const project = await openProject(inv, trustFlag(inv));
  const inForce = await declaredServers(project, inv.flags.mcpConfig);
  const heldBack = (await declaredInSettings(project)).flatMap((server) => {
    const { name, entry, file } = server;
    const waits = project.trust.waiting.some((each) => file === `${project.root}/${each}`);
    if (!waits && inForce.some((each) => each.name === name)) return [];
    const unchosen = waits ? undefined : '"disabledMcpjsonServers" or "enabledMcpjsonServers" leaves it out.';
    return { ...server, trusted: false, refusal: serverRefusal(name, entry, project.settings) ?? unchosen };
  });
  const servers = [
    ...inForce.map((server) => ({ ...server, trusted: true })),
    ...(await installedServers(project)),
    ...heldBack,
  ];
  return { project, servers };
}

/** The server of this name. Throws unless there is one that may start. */
export async function trustedServer(name: string, inv: ServerInvocation) {
  const { project, servers } = await findServers(inv);
  const server = servers.find((each) => each.name === name);
  if (!server) {
    const names = servers.map((each) => each.name);
    throw new CLIError("NOT_FOUND", `No MCP server '${name}' is configured.${didYouMean(name, names)}`);
  }
  if (server.refusal) throw configError(server.where, `the settings refuse it: ${server.refusal}`);
  if (server.trusted) return { project, server };
  const message = `'${name}' waits for trust in ${server.file}. Review it first.`;
  throw new CLIError("TRUST_REQUIRED", message, { retry: trustLine(inv.cwd, inv.globals.cwd !== undefined) });
}
