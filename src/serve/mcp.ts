import { AsyncLocalStorage } from "node:async_hooks";
import type { CallToolResult, ServerContext } from "@modelcontextprotocol/server";
import { inAgentShell, judgeAgent } from "../consent/judge.ts";
import { untilAborted } from "../core/abort.ts";
import { toCLIError, UsageError } from "../core/errors.ts";
import { isObject, type JsonObject, own } from "../core/formats/json.ts";
import { schemaProblems } from "../core/formats/json-schema.ts";
import type { Host } from "../core/host.ts";
import { MAX_MESSAGE_BYTES, tooLarge } from "../core/limits.ts";
import type { Redactor } from "../core/redaction/redactor.ts";
import type { Secrets } from "../core/secrets.ts";
import { strictest } from "../gate/policy.ts";
import type { Caller, Reporter } from "../program/caller.ts";
import { divertPrinting } from "../program/handler/printing.ts";
import { invoke } from "../program/invoke.ts";
import { renderError } from "../program/output.ts";
import type { Program } from "../program/program.ts";
import { HeldCall } from "./mcp-call.ts";
import { offerOf } from "./mcp-offer.ts";
import { redactResult } from "./mcp-redaction.ts";
import {
  CLIENT_CAPABILITIES_META_KEY,
  inputRequired,
  inputResponse,
  ProtocolError,
  ProtocolErrorCode,
  Server,
  StdioServerTransport,
  serveStdio,
} from "./mcp-sdk.ts";
import { type McpOffer, type ServedTool, toToolResult } from "./mcp-tools.ts";
import { progressText } from "./reporter.ts";

const CONFIRMATION = {
  type: "object",
  properties: { confirm: { type: "boolean", title: "Run it", default: false } },
  required: ["confirm"],
} satisfies Parameters<typeof inputRequired.elicit>[0]["requestedSchema"];

/** Leads from a stray error to the call that started it, which might otherwise never answer. */
const currentCall = new AsyncLocalStorage<AbortController>();

export type ServerHost = Pick<Host, "env" | "cwd" | "signal" | "stdin" | "stdout" | "stderr" | "crashes">;

interface Connection {
  host: ServerHost;
  secrets: Secrets;
  redactor?: Redactor;
  server: Server;
  /** Questions that are out, by a key that cannot be guessed. An answer counts once, for that exact call. */
  asked: Map<string, Waiting>;
}

interface Waiting {
  tool: ServedTool;
  argv: string[];
  stdin: string | undefined;
  call: HeldCall;
  /** The latest request for it, which progress goes to. */
  context: ServerContext;
}

function canElicit({ server, host }: Connection, { mcpReq }: ServerContext): boolean {
  // In the agent's shell, the client may be the agent itself.
  if (inAgentShell(host.env)) return false;
  const envelope: JsonObject = { ...mcpReq.envelope };
  const capabilities = envelope[CLIENT_CAPABILITIES_META_KEY] ?? server.getClientCapabilities();
  const elicitation = isObject(capabilities) && capabilities.elicitation;
  return isObject(elicitation) && ("form" in elicitation || !("url" in elicitation));
}

/** The call that this request brings a person's answer for, if there is one. */
function takeAnswer({ asked }: Connection, { tool, argv, stdin, context }: Omit<Waiting, "call">) {
  const { inputResponses } = context.mcpReq;
  for (const key of Object.keys(inputResponses ?? {})) {
    const waiting = asked.get(key);
    if (
      waiting?.tool !== tool ||
      waiting.stdin !== stdin ||
      JSON.stringify(waiting.argv) !== JSON.stringify(argv)
    )
      continue;
    asked.delete(key);
    waiting.context = context;
    const response = inputResponse(inputResponses, key);
    const answer =
      response.kind === "elicit" && response.action === "accept" && response.content?.confirm === true;
    return { waiting, answer };
  }
  return undefined;
}

const shown = (text: string, { redactor }: Connection) => redactor?.redactOutput(text) ?? text;

function reporterFor(connection: Connection, latest: () => ServerContext): Reporter {
  let progress = 0;
  return {
    progress(event) {
      const { mcpReq } = latest();
      const progressToken = mcpReq._meta?.progressToken;
      if (progressToken === undefined) return;
      const params = { progressToken, progress: ++progress, message: shown(progressText(event), connection) };
      // The client may have left, which its call will notice.
      mcpReq.notify({ method: "notifications/progress", params }).catch(() => {});
    },
    warn: (message) => connection.host.stderr.write(`${shown(message, connection)}\n`),
    clear() {},
  };
}

const failure = (error: unknown, secrets: Secrets) =>
  renderError(toCLIError(error), "", { json: true, secrets });

function newCall(connection: Connection, asked: Omit<Waiting, "call">, input: JsonObject): Waiting {
  const { tool, argv, stdin, context } = asked;
  const { host, secrets } = connection;
  const reporter = reporterFor(connection, () => waiting.context);
  function run(call: HeldCall) {
    const caller: Caller = {
      env: host.env,
      cwd: host.cwd,
      overMcp: true,
      signal: AbortSignal.any([call.stopper.signal, host.signal]),
      secrets,
      readPipedInput: () => (stdin ? Buffer.from(stdin) : "none"),
      reporter: () => reporter,
      // Consent is never a tool argument, whatever the line turns out to hold.
      judge: async (action) =>
        strictest(await judgeAgent(action, host.env), await tool.restrict?.(action, input)),
      confirm: canElicit(connection, context) ? (question) => call.ask(question) : undefined,
    };
    const openAndInvoke = async () => invoke(await tool.open(), argv, caller, { json: true });
    return currentCall.run(call.stopper, openAndInvoke).catch((error) => failure(error, secrets));
  }
  const waiting = { ...asked, call: new HeldCall(run) };
  return waiting;
}

async function callTool(
  connection: Connection,
  tool: ServedTool,
  input: JsonObject,
  context: ServerContext,
): Promise<CallToolResult | ReturnType<typeof inputRequired>> {
  const { host, secrets, redactor, asked } = connection;
  const present = tool.present ?? toToolResult;
  let argv: string[];
  try {
    const problems = schemaProblems(tool.schema, input);
    if (problems.length) throw new UsageError(`Invalid arguments: ${problems.join(" ")}`);
    const inner = tool.standsFor?.(input);
    if (inner) return callTool(connection, inner.tool, inner.input, context);
    argv = tool.toArgv(input, host.env);
  } catch (error) {
    return present(failure(error, secrets));
  }
  // The call may print a secret file and then remove it.
  redactor?.files.look();
  const stdin = tool.stdinKey === undefined ? undefined : (own(input, tool.stdinKey) as string | undefined);
  const request = { tool, argv, stdin, context };
  const answered = takeAnswer(connection, request);
  const waiting = answered?.waiting ?? newCall(connection, request, input);
  const stage = await waiting.call.advance(context.mcpReq.signal, answered?.answer);
  if ("output" in stage)
    return present(redactor ? redactResult(stage.output, redactor, host.cwd) : stage.output);
  // Since 2026-07-28 a question ends its request. Before that, the request stays open, and can still be cancelled.
  if (context.mcpReq.envelope) waiting.call.outliveRequest();
  const key = crypto.randomUUID();
  asked.set(key, waiting);
  const question = inputRequired.elicit({
    message: shown(stage.question, connection),
    requestedSchema: CONFIRMATION,
  });
  return inputRequired({ inputRequests: { [key]: question } });
}

/** Makes the servers of one process. Over HTTP, a question and its answer may come to different ones. */
export function serverFactory(offer: McpOffer, host: ServerHost, secrets: Secrets): () => Server {
  const { name, version = "0.0.0", instructions, tools, redactor } = offer;
  const asked = new Map<string, Waiting>();
  return () => {
    const server = new Server({ name, version }, { capabilities: { tools: {} }, instructions });
    server.setRequestHandler("tools/list", () => ({
      tools: [...tools.values()].map((tool) => tool.definition),
    }));
    server.setRequestHandler("tools/call", ({ params }, context) => {
      const tool = tools.get(params.name);
      if (!tool)
        throw new ProtocolError(ProtocolErrorCode.InvalidParams, `There is no tool '${params.name}'.`);
      return callTool({ host, secrets, redactor, server, asked }, tool, params.arguments ?? {}, context);
    });
    return server;
  };
}

/** From here on, a stray error fails only the call that it came from. */
export function outliveCrashes(name: string, host: ServerHost, secrets: Secrets): void {
  host.crashes?.divert((error) => {
    host.stderr.write(renderError(error, name, { json: false, secrets }).stderr);
    currentCall.getStore()?.abort(error);
  });
}

/** Serves on standard input and output, until the client leaves. */
export async function serveOnStdio(offer: McpOffer, host: ServerHost, secrets: Secrets): Promise<void> {
  outliveCrashes(offer.name, host, secrets);
  if (host.crashes) divertPrinting((text) => host.stderr.write(secrets.redactText(text)));
  const transport = new StdioServerTransport(host.stdin, host.stdout, { maxBufferSize: MAX_MESSAGE_BYTES });
  let onerror: ((error: Error) => void) | undefined;
  const left = new Promise((resolve, reject) => {
    host.stdin.once("end", resolve).once("close", resolve);
    // After this error, which has no class or code, the transport stops reading.
    onerror = ({ message }) => {
      if (message.includes("exceeded maximum size")) reject(tooLarge("A message", MAX_MESSAGE_BYTES));
    };
  });
  const served = serveStdio(serverFactory(offer, host, secrets), { transport, onerror });
  await untilAborted(left, host.signal).finally(() => served.close());
}

/** Answers `--mcp`: each of a program's leaves is a tool. */
export function serveProgram(program: Program, host: Host, secrets: Secrets): Promise<void> {
  return serveOnStdio(offerOf(program), host, secrets);
}
