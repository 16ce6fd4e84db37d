import { learnAccounts, redactorFor } from "../../auth/surroundings.ts";
import { UsageError } from "../../core/errors.ts";
import { VERSION } from "../../core/package.ts";
import { Secrets } from "../../core/secrets.ts";
import { type CLIInvocation, IOResult } from "../../program/invocation.ts";
import type { Program } from "../../program/program.ts";
import { openProject, type Project, warnIfUntrusted } from "../../project/project.ts";
import { type ServerHost, serveOnStdio } from "../../serve/mcp.ts";
import { serveOnHttp } from "../../serve/mcp-http.ts";
import { offerOf } from "../../serve/mcp-offer.ts";
import type { McpOffer } from "../../serve/mcp-tools.ts";
import { trustFlag } from "../person.ts";
import { endpointOf, type HttpFlags, TOKEN_VARIABLE } from "./endpoint.ts";
import { ownTools } from "./own-tools.ts";
import { programTools } from "./served-programs.ts";

type Invocation = CLIInvocation<HttpFlags & { workspace: boolean; http: boolean }>;

const INSTRUCTIONS =
  "Belay's skills, and this project's installed programs. If you have a shell, prefer the `belay` command. Search the skills before a task that is new to you. APPROVAL_REQUIRED and PRODUCTION_CONFIRMATION_REQUIRED mean that nothing ran: show the person the message and its `retry` line, which is theirs to run.";

async function projectOffer(belay: Program, project: Project, inv: Invocation): Promise<McpOffer> {
  const flags = trustFlag(inv) ? ["--trust"] : [];
  // The client chose the server's folder, so a person's retry has to name it.
  const launcher = ["belay", "--cwd", project.cwd];
  const own = ownTools({ ...belay, launcher: () => launcher }, flags, project);
  const installed = await programTools(project, [...launcher, ...flags, "run"], [...own.keys()]);
  warnIfUntrusted(project);
  const tools = new Map([...own, ...installed]);
  return { name: "belay", version: VERSION, instructions: INSTRUCTIONS, tools };
}

async function openOffer(belay: Program, inv: Invocation): Promise<McpOffer> {
  const project = await openProject(inv, trustFlag(inv));
  const redactor = redactorFor({ env: inv.env, secrets: new Secrets(inv.secrets) }, [project.root]);
  await learnAccounts({ env: inv.env, secrets: redactor.secrets });
  const offer = inv.flags.workspace
    ? offerOf(await (await import("./workspace.ts")).workspaceServer(project, inv, redactor))
    : await projectOffer(belay, project, inv);
  return { ...offer, redactor };
}

/** Call it before any program loads, since one may print as it does. */
function takeProcess(inv: Invocation): ServerHost {
  const { env, cwd, signal } = inv;
  const { input, output, errors, crashes } = inv.takeStdio();
  return { env, cwd, signal, stdin: input, stdout: output, stderr: errors, crashes };
}

async function overStdio(belay: Program, inv: Invocation): Promise<IOResult> {
  const { port, host: address, allowHost } = inv.flags;
  if (port !== undefined || address !== undefined || allowHost.length)
    throw new UsageError("--port, --host and --allow-host need --http.");
  if (inv.globals.json)
    throw new UsageError("--json needs --http: otherwise standard output is the protocol's.");
  if (inv.terminal)
    inv.warn("Waiting for an MCP client on standard input. Ctrl-C stops; --http listens on a port.");
  const host = takeProcess(inv);
  await serveOnStdio(await openOffer(belay, inv), host, inv.secrets);
  return new IOResult();
}

async function overHttp(belay: Program, given: Invocation): Promise<never> {
  const { tokenSource, ...endpoint } = await endpointOf(given);
  // No program that is served gets the key to the server.
  const inv: Invocation = Object.create(given, {
    env: { value: { ...given.env, [TOKEN_VARIABLE]: undefined } },
  });
  const host = takeProcess(inv);
  return serveOnHttp(await openOffer(belay, inv), endpoint, host, inv.secrets, (url) => {
    const message = `Listening on ${url}. The bearer token is in ${tokenSource}.`;
    if (inv.globals.json) inv.progress({ type: "listening", message, url, tokenSource });
    else inv.warn(message);
  });
}

export function serve(belay: Program, inv: Invocation): Promise<IOResult> {
  return inv.flags.http ? overHttp(belay, inv) : overStdio(belay, inv);
}
