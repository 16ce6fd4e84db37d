import { once } from "node:events";
import { createServer, type IncomingHttpHeaders, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { messageOf } from "../core/errors.ts";
import { isObject, type JsonObject, parseJson } from "../core/formats/json.ts";
import type { WireName } from "../models/facts.ts";
import { PROVIDERS } from "../models/providers.ts";
import { faultIn, historyOf } from "./history.ts";
import { eventsOf, type ScriptedReply, toStream } from "./replies.ts";

export interface ScriptedRequest {
  wire: WireName;
  path: string;
  headers: IncomingHttpHeaders;
  /** The body as it was sent, and parsed. */
  raw: string;
  body: JsonObject;
  /** The text of every tool result in the conversation, oldest first. */
  toolResults: string[];
}

/** A reply; a failure; or a provider's own events, sent as they are. */
type Answer =
  | ScriptedReply
  | { status: number; body: unknown; headers?: Record<string, string> }
  | { events: JsonObject[] };

/** A function may also write to `response` itself, and return nothing. */
export type Step =
  | Answer
  | ((
      request: ScriptedRequest,
      response: ServerResponse,
    ) => Answer | undefined | Promise<Answer | undefined>);

export interface ScriptedModel {
  url: string;
  /** Every model request so far, with those that were rejected. */
  requests: ScriptedRequest[];
  /** What is still to be played. Push to extend the script. */
  steps: Step[];
  /** Variables that point every provider here, with a dummy key for Anthropic. */
  env: Record<string, string>;
  close(): Promise<void>;
}

const WIRE_PATHS: [string, WireName][] = [
  ["/messages", "messages"],
  ["/chat/completions", "chat"],
  ["/responses", "responses"],
  ["/api/chat", "ollama"],
];

const refusal = (message: string): Answer => ({
  status: 400,
  body: { error: { type: "invalid_request_error", message } },
});

function send(answer: Answer, wire: WireName, turn: number, response: ServerResponse): void {
  if ("status" in answer) {
    const body = typeof answer.body === "string" ? answer.body : JSON.stringify(answer.body);
    response.writeHead(answer.status, { "content-type": "application/json", ...answer.headers }).end(body);
    return;
  }
  const events = "events" in answer ? answer.events : eventsOf(answer, wire, turn);
  response.writeHead(200, { "content-type": "text/event-stream" }).end(toStream(events, wire));
}

/** A loopback server that plays one step for each request, on every wire. It rejects what real ones do. */
export async function startScriptedModel(script: Step[] = []): Promise<ScriptedModel> {
  const steps = [...script];
  const requests: ScriptedRequest[] = [];

  async function handle(incoming: IncomingMessage, response: ServerResponse): Promise<void> {
    const raw = Buffer.concat(await incoming.toArray()).toString();
    const body = parseJson(raw);
    const path = incoming.url ?? "";
    const wire = WIRE_PATHS.find(([ending]) => path.split("?")[0]?.endsWith(ending))?.[1];
    if (!wire || !isObject(body))
      return send({ status: 404, body: { error: "not found" } }, "chat", 0, response);

    const history = historyOf(body);
    const toolResults = history.filter(({ kind }) => kind === "result").map(({ text }) => text);
    const request = { wire, path, headers: incoming.headers, raw, body, toolResults };
    const turn = requests.push(request);
    const fault = faultIn(raw, history, wire);
    const step = fault ? refusal(fault) : (steps.shift() ?? refusal("the script has ended"));
    const answer = typeof step === "function" ? await step(request, response) : step;
    if (answer) send(answer, wire, turn, response);
  }

  // A connection that it closed for idling could be the one that a slow client is just reusing.
  const server = createServer({ keepAliveTimeout: 0 }, (incoming, response) => {
    handle(incoming, response).catch((error) =>
      response.writeHead(400).end(`the script threw: ${messageOf(error)}`),
    );
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const urls = PROVIDERS.map(({ id }) => [`${id.replace("-responses", "").toUpperCase()}_API_URL`, url]);
  return {
    url,
    requests,
    steps,
    env: { ...Object.fromEntries(urls), ANTHROPIC_API_KEY: "dummy-anthropic-key" },
    async close() {
      server.closeAllConnections();
      await once(server.close(), "close");
    },
  };
}
