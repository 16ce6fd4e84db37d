import { existsSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import type { Server } from "node:http";
import { delimiter, join } from "node:path";
import type { Agent } from "../agent/agent.ts";
import type { RelayHandler, ShellPrograms } from "../agent/shell/programs.ts";
import { startRelay } from "../agent/shell/relay-server.ts";
import { AGENT_VARIABLE, LINE_VARIABLE, RELAY_VARIABLE } from "../consent/variables.ts";
import { digest } from "../core/digest.ts";
import { realPath } from "../core/files.ts";
import { ancestors, tempFolder } from "../core/folders.ts";
import type { Env } from "../core/host.ts";
import { packageFile } from "../core/package.ts";
import { shellLine } from "../core/text.ts";
import type { Program } from "../program/program.ts";
import type { Install } from "../project/programs/installs.ts";
import { forAgent, type Project } from "../project/project.ts";
import type { AgentRunOptions } from "../project/settings/run-options.ts";
import type { Grants } from "../project/trust.ts";
import { randomId } from "../sessions/session.ts";
import type { AgentWorkspace } from "../workspace/workspace.ts";
import { openShellPlace } from "./shell-place.ts";

/** A socket's whole path may be little longer than 100 bytes. */
const MAX_TEMP_PATH_BYTES = 60;

/** The agent's shell, with the programs that are words in it. */
export interface AgentShell {
  workspace: AgentWorkspace;
  programs: ShellPrograms;
  /** The variables that the programs consume. */
  privateVariables: string[];
  /** What the model is told, where this is not the host's shell. */
  description?: string;
  /** Where a path of the host is mounted, or undefined if it is not. The host's own shell lacks this. */
  mountedAt?(path: string): string | undefined;
  /** The policy, with this shell's places in it. */
  govern(policy: Agent["policy"]): Agent["policy"];
  close(): Promise<void>;
}

const without = (env: Env, names: string[]): Env =>
  Object.fromEntries(Object.entries(env).filter(([name]) => !names.includes(name)));

async function installsOf(
  project: Project,
  closed: AbortSignal,
): Promise<{ installs: Install[]; variables: string[] }> {
  const hasManifest = ancestors(project.cwd).some((folder) => existsSync(join(folder, "belay.yaml")));
  if (!hasManifest) return { installs: [], variables: [] };
  const signal = AbortSignal.any([project.signal, closed]);
  return (await import("../project/programs/installs.ts")).agentInstalls({ ...forAgent(project), signal });
}

function opener(installs: Install[]): ShellPrograms["open"] {
  const opened = new Map<string, Promise<Program>>();
  return async (head) => {
    const program = opened.get(head) ?? installs.find((install) => install.head === head)?.open();
    if (!program) throw new Error(`no program '${head}' is installed`);
    opened.set(head, program);
    return program;
  };
}

/** The socket and the shims, in a folder that only this user can enter. */
function relayIn(folder: string, heads: string[], grants: Grants) {
  const handlers = new Map<string, RelayHandler>();
  const socket = join(folder, "relay");
  const remove = () => rmSync(folder, { recursive: true, force: true });
  let server: Promise<Server> | undefined;
  async function start(): Promise<Server> {
    mkdirSync(folder, { mode: 0o700 });
    // An interrupted run exits without being closed.
    process.on("exit", remove);
    if (heads.length) mkdirSync(join(folder, "bin"));
    for (const head of heads) {
      const shim = shellLine([process.execPath, packageFile("dist/cli/shim.cjs"), head]);
      writeFileSync(join(folder, "bin", head), `#!/bin/sh\nexec ${shim} "$@"\n`, { mode: 0o500 });
    }
    return startRelay(socket, handlers, grants);
  }
  async function listen(handler: RelayHandler): Promise<Env> {
    server ??= start();
    await server;
    const line = String(handlers.size + 1);
    handlers.set(line, handler);
    return { [LINE_VARIABLE]: line };
  }
  async function keep(text: string): Promise<string> {
    server ??= start();
    await server;
    const path = join(folder, digest(text));
    if (!existsSync(path)) writeFileSync(path, text, { mode: 0o400 });
    return path;
  }
  async function close(): Promise<void> {
    if (!server) return;
    (await server).close().closeAllConnections();
    process.off("exit", remove);
    remove();
  }
  return { socket, listen, keep, close };
}

/** `hidden` names the variables that hold Belay's own keys, and its tools'. */
export async function openHostShell(
  project: Project,
  options: AgentRunOptions,
  policy: Agent["policy"],
  hidden: string[],
): Promise<AgentShell> {
  const { env, settings } = project;
  // An installed MCP server stays connected until its signal aborts.
  const closing = new AbortController();
  const { installs, variables } = await installsOf(project, closing.signal);
  const heads = installs.map(({ head }) => head);
  const temp = tempFolder(env);
  const isTooLong = Buffer.byteLength(temp) > MAX_TEMP_PATH_BYTES;
  const folder = join(isTooLong ? realPath("/tmp") : temp, `belay-${randomId(10)}`);
  const relay = relayIn(folder, heads, project.trust.given ? { ...project.trust.used } : {});
  const shellEnv = {
    ...without(env, [...hidden, ...variables]),
    ...(heads.length > 0 && { PATH: [join(folder, "bin"), env.PATH].filter(Boolean).join(delimiter) }),
    [AGENT_VARIABLE]: policy.tier,
    [RELAY_VARIABLE]: relay.socket,
  };
  // A live run changes its mode in the policy that `govern` returns.
  let governed = policy;
  const request = { project, policy: policy.agent, env: shellEnv, relaySocket: relay.socket };
  const named = options.sandbox ?? settings.sandbox?.mode;
  const { workspace, isConfined, close } = await openShellPlace(named, request, () => governed.agent.mode);
  return {
    workspace,
    programs: {
      heads,
      open: opener(installs),
      env: without(env, hidden),
      listen: relay.listen,
      keep: relay.keep,
    },
    privateVariables: variables,
    govern({ agent, ...rest }) {
      const places = { ...agent.places, own: [...agent.places.own, folder] };
      governed = { ...rest, agent: { ...agent, places, isConfined } };
      return governed;
    },
    async close() {
      closing.abort();
      await close();
      await relay.close();
    },
  };
}
