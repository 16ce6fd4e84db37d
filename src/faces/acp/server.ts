import { Readable, Writable } from "node:stream";
import * as acp from "@agentclientprotocol/sdk";
import { messageOf, toCLIError, UsageError } from "../../core/errors.ts";
import { own } from "../../core/formats/json.ts";
import { VERSION } from "../../core/package.ts";
import { finishBeforeExit } from "../../core/process/last-work.ts";
import type { Secrets } from "../../core/secrets.ts";
import { modeNamed } from "../../gate/modes.ts";
import type { CLIInvocation } from "../../program/invocation.ts";
import { placeOf } from "../../project/place.ts";
import type { RunRequest } from "../../run/run.ts";
import { readTranscript, sessionSummaries } from "../../run/sessions.ts";
import { randomId } from "../../sessions/session.ts";
import { announceCommands, runCommand, type TrustSurvey } from "./commands.ts";
import { promptOf } from "./prompt.ts";
import { replay } from "./replay.ts";
import { modelNamed, settingsOf } from "./settings.ts";
import { parseSteering, STEERING_METHOD, type SteeringRequest } from "./steering.ts";
import type { Thread } from "./thread.ts";
import { Threads } from "./threads.ts";

const CAPABILITIES: acp.AgentCapabilities = {
  loadSession: true,
  promptCapabilities: { image: true, embeddedContext: true },
  mcpCapabilities: { http: true, sse: true },
  sessionCapabilities: { list: {}, resume: {}, close: {}, additionalDirectories: {} },
};

/** The editor runs its own command for Belay again, in a terminal and with these added. */
const SIGN_IN: acp.AuthMethod = {
  type: "terminal",
  id: "login",
  name: "Sign in to a provider",
  args: ["--login"],
};

/** An editor acts on the code, and shows the message. */
function toRequestError(thrown: unknown, secrets: Secrets): acp.RequestError {
  if (thrown instanceof acp.RequestError) return thrown;
  const { code, message, retry } = toCLIError(thrown);
  const { authRequired, invalidParams, internalError } = acp.RequestError;
  const kind = own({ UNAUTHENTICATED: authRequired, USAGE: invalidParams }, code) ?? internalError;
  return new acp.RequestError(kind().code, secrets.redactText(message), secrets.redact({ code, retry }));
}

function initialize(
  { clientCapabilities = {} }: acp.InitializeRequest,
  threads: Threads,
): acp.InitializeResponse {
  threads.capabilities = clientCapabilities;
  return {
    protocolVersion: acp.PROTOCOL_VERSION,
    agentInfo: { name: "belay", title: "Belay", version: VERSION },
    agentCapabilities: CAPABILITIES,
    authMethods: clientCapabilities.auth?.terminal ? [SIGN_IN] : [],
    _meta: { steering: { supported: true } },
  };
}

/** What answers a request that opens a session. The commands follow it, once the editor knows the session. */
async function introduce(thread: Thread) {
  const { live } = await thread.open();
  const settings = await settingsOf(live);
  setImmediate(async () => {
    try {
      await announceCommands(live.agent, thread.editor);
    } catch (error) {
      live.project.warn(messageOf(error));
    }
  });
  return settings;
}

function listSessions(cwd: string, threads: Threads): acp.SessionInfo[] {
  return sessionSummaries(placeOf(threads.siteAt(cwd))).map(({ id, title, updatedAt }) => {
    return { sessionId: id, cwd, title, updatedAt: updatedAt.toISOString() };
  });
}

async function reopen(request: acp.ResumeSessionRequest, client: acp.AgentContext, threads: Threads) {
  const { sessionId, cwd } = request;
  const isStored = listSessions(cwd, threads).some((each) => each.sessionId === sessionId);
  if (!isStored && !threads.has(sessionId)) throw acp.RequestError.sessionNotFound(sessionId);
  return { thread: await threads.open(request, client), isStored };
}

async function load(request: acp.LoadSessionRequest, client: acp.AgentContext, threads: Threads) {
  const { thread, isStored } = await reopen(request, client, threads);
  const run = (await thread.open()).live;
  const { agent } = run;
  const updates = isStored ? replay(readTranscript(run.project, request.sessionId), agent.workspace.cwd) : [];
  for (const update of updates) thread.editor.update(update);
  if (agent.session.checklist.length) thread.view.showChecklist(agent);
  return introduce(thread);
}

async function configure(thread: Thread, id: string, value: string) {
  const { live } = await thread.open();
  if (id === "mode") live.setMode(modeNamed(value));
  else if (id === "model") await live.setModel(modelNamed(value));
  else throw new UsageError(`There is no option '${id}'. Use mode or model.`);
  return { configOptions: (await settingsOf(live)).configOptions };
}

async function answer(
  thread: Thread,
  blocks: acp.ContentBlock[],
  surveyTrust: TrustSurvey,
  withdrawn: AbortSignal,
) {
  const prompt = promptOf(blocks);
  const stopReason = await thread.takeTurn(async (signal) => {
    const wasCommand = await runCommand(prompt.text, { thread, signal, surveyTrust });
    return wasCommand ? "end_turn" : thread.send(prompt, signal);
  }, withdrawn);
  return { stopReason };
}

/** A message that comes too late for its turn starts one, unless the editor would rather send it itself. */
async function steer(thread: Thread, { prompt, _meta }: SteeringRequest, surveyTrust: TrustSurvey) {
  const fate = await thread.steer(promptOf(prompt));
  if (fate !== "late") return { outcome: fate === "joined" ? "injected" : "failed" };
  if (_meta?.steering?.idleBehavior === "promptRequired")
    return { outcome: "promptRequired", reason: "noRunningTurn" };
  const { secrets, signal } = thread.site;
  answer(thread, prompt, surveyTrust, signal).catch((error) =>
    thread.view.warn(secrets.redactText(messageOf(error))),
  );
  return { outcome: "startedNewTurn" };
}

function createApp(threads: Threads, surveyTrust: TrustSurvey): acp.AgentApp {
  const { session } = acp.methods.agent;
  const explained =
    <Context, Response>(handler: (context: Context) => Promise<Response>) =>
    (context: Context) =>
      handler(context).catch((error) => Promise.reject(toRequestError(error, threads.site.secrets)));
  return acp
    .agent({ name: "belay" })
    .onRequest(acp.methods.agent.initialize, ({ params }) => initialize(params, threads))
    .onRequest(
      session.new,
      explained(async ({ params, client }) => {
        const sessionId = randomId(16);
        return { sessionId, ...(await introduce(await threads.open({ ...params, sessionId }, client))) };
      }),
    )
    .onRequest(
      session.load,
      explained(({ params, client }) => load(params, client, threads)),
    )
    .onRequest(
      session.resume,
      explained(async ({ params, client }) => introduce((await reopen(params, client, threads)).thread)),
    )
    .onRequest(
      session.list,
      explained(async ({ params }) => ({ sessions: listSessions(params.cwd ?? threads.site.cwd, threads) })),
    )
    .onRequest(
      session.close,
      explained(({ params }) => threads.close(params.sessionId)),
    )
    .onRequest(
      session.setMode,
      explained(async ({ params }) => {
        await configure(threads.named(params.sessionId), "mode", params.modeId);
      }),
    )
    .onRequest(
      session.setConfigOption,
      explained(async ({ params }) =>
        configure(threads.named(params.sessionId), params.configId, `${params.value}`),
      ),
    )
    .onRequest(
      session.prompt,
      explained(async ({ params, signal }) =>
        answer(threads.named(params.sessionId), params.prompt, surveyTrust, signal),
      ),
    )
    .onRequest(
      STEERING_METHOD,
      parseSteering,
      explained(async ({ params }) => steer(threads.named(params.sessionId), params, surveyTrust)),
    )
    .onNotification(session.cancel, ({ params: { sessionId } }) => {
      if (threads.has(sessionId)) threads.named(sessionId).cancel();
    });
}

/** Speaks the Agent Client Protocol on standard input and output, until the editor leaves. */
export async function serveEditor(
  inv: Omit<CLIInvocation, "flags">,
  request: RunRequest,
  surveyTrust: TrustSurvey,
): Promise<void> {
  const { cwd, env, secrets, signal, warn } = inv;
  const { input, output } = inv.takeStdio();
  const threads = new Threads({ cwd, env, secrets, signal, warn }, request);
  const stream = acp.ndJsonStream(Writable.toWeb(output), Readable.toWeb(input));
  const connection = createApp(threads, surveyTrust).connect(stream);
  signal.addEventListener("abort", () => finishBeforeExit(threads.closeAll()));
  await connection.closed;
  await threads.closeAll();
  const { reason } = connection.signal;
  if (reason instanceof acp.MessageTooLargeError) throw new UsageError(`${reason.message}.`);
}
