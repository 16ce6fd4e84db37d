// Each cloud's front door. It holds a request to the cloud's own rules, and hands what is left to the stand-in of
// the model's maker, which holds it to the maker's. A comment names each rule's source, as in vendors/rules.ts.

import { createHash, createHmac } from "node:crypto";
import { crc32 } from "node:zlib";
import { expect } from "vitest";
import { scratch, serve } from "../support/scratch.ts";
import { Refusal, refuse } from "./vendors/rules.ts";
import { ANSWER, KEY, standIn } from "./vendors/stand-in.ts";

export const CLOUD_KEY = "dummy-cloud-key";
export const AWS_KEYS = { id: "AKIADUMMYDUMMYDUMMY0", secret: "dummy/secret+access/key", token: undefined };

/** No chain may ask a machine's metadata service, whatever a test leaves out. */
const NO_METADATA = {
  AWS_EC2_METADATA_DISABLED: "true",
  METADATA_SERVER_DETECTION: "none",
  AZURE_TOKEN_CREDENTIALS: "EnvironmentCredential",
};

export const cloudScratch = ({ env = {}, ...options } = {}) =>
  scratch({ ...options, env: { ANTHROPIC_API_KEY: undefined, ...NO_METADATA, ...env } });

const uint32 = (number) => Buffer.from(number.toString(16).padStart(8, "0"), "hex");
const withChecksum = (bytes) => Buffer.concat([bytes, uint32(crc32(bytes))]);

/** AWS's event stream: two lengths, a checksum, string headers, the payload, and a checksum of it all. */
export function frame(headers, payload) {
  const header = ([name, value]) =>
    Buffer.from([name.length, ...Buffer.from(name), 7, 0, value.length, ...Buffer.from(value)]);
  const head = Buffer.concat(Object.entries(headers).map(header));
  const body = Buffer.from(JSON.stringify(payload));
  const prelude = withChecksum(Buffer.concat([uint32(16 + head.length + body.length), uint32(head.length)]));
  return withChecksum(Buffer.concat([prelude, head, body]));
}

export const chunkFrame = (json) =>
  frame(
    { ":message-type": "event", ":event-type": "chunk" },
    { bytes: Buffer.from(json).toString("base64") },
  );

export const FRAMED = { "content-type": "application/vnd.amazon.eventstream" };

const sha256 = (text) => createHash("sha256").update(text).digest("hex");
const hmac = (key, text) => createHmac("sha256", key).update(text).digest();

/** Signature Version 4, worked out here so that the library which signs is not also the one that checks. */
function checkSignature({ method, url, headers, body }, { region, keys }) {
  const [, id, names, signature] =
    /^AWS4-HMAC-SHA256 Credential=(\w+)\/\S+, ?SignedHeaders=(\S+), ?Signature=(\w+)$/.exec(
      headers.authorization,
    ) ?? [];
  const key = keys.find((each) => each.id === id);
  if (!key || key.token !== headers["x-amz-security-token"])
    refuse("The security token included in the request is invalid.", 403);
  const signed = names.split(";");
  const needed = ["host", ...Object.keys(headers).filter((name) => name.startsWith("x-amz-"))];
  // Outside S3, a path is encoded a second time.
  const path = url.split("/").map(encodeURIComponent).join("/");
  const lines = signed.map((name) => `${name}:${headers[name]}\n`).join("");
  const canonical = [method, path, "", lines, names, sha256(body)].join("\n");
  const scope = [headers["x-amz-date"].slice(0, 8), region, "bedrock", "aws4_request"];
  const text = ["AWS4-HMAC-SHA256", headers["x-amz-date"], scope.join("/"), sha256(canonical)].join("\n");
  const expected = hmac(scope.reduce(hmac, `AWS4${key.secret}`), text).toString("hex");
  if (signature !== expected || needed.some((name) => !signed.includes(name)))
    refuse("The request signature we calculated does not match the signature you provided.", 403);
}

const isBearer = ({ authorization }, { tokens }) =>
  tokens.some((token) => authorization === `Bearer ${token}`);

/** Anthropic's Bedrock and Vertex SDKs: the model and the version leave their usual places. */
function claudeRequest({ headers }, { anthropic_version, ...body }, version, model) {
  if (anthropic_version !== version) refuse("anthropic_version: Field required");
  if ("model" in body) refuse("model: Extra inputs are not permitted");
  if (headers["x-api-key"] || headers["anthropic-version"]) refuse("A header is Anthropic's own.");
  return { maker: "anthropic", path: "/messages", body: { ...body, model } };
}

// @ai-sdk/azure and `openai`: the path, and a key in `api-key` or a token as a bearer. The words are assumed.
const azure = {
  envelope: ({ message, status }) => ({ error: { code: String(status), message } }),
  admit({ url, headers }, body, account) {
    if (headers["api-key"] !== CLOUD_KEY && !isBearer(headers, account))
      refuse("Access denied due to invalid subscription key or wrong API endpoint.", 401);
    if (url !== "/openai/v1/responses") refuse("Resource not found", 404);
    const model = account.deployments?.[body.model] ?? body.model;
    if (!model.startsWith("gpt-")) refuse("The API deployment for this resource does not exist.", 404);
    return { maker: "openai", path: "/responses", body: { ...body, model } };
  },
};

// @anthropic-ai/bedrock-sdk and @ai-sdk/amazon-bedrock: the path, body, signature and frames. Reports: the words.
const bedrock = {
  envelope: ({ message, status }) => (status === 403 ? { Message: message } : { message }),
  admit(request, body, account) {
    const { authorization = "" } = request.headers;
    if (authorization.startsWith("AWS4-")) checkSignature(request, account);
    else if (authorization !== `Bearer ${CLOUD_KEY}`)
      refuse("Authentication failed: Please make sure your API Key is valid.", 403);
    const [, name] = /^\/model\/([^/]+)\/invoke-with-response-stream$/.exec(request.url) ?? refuse("", 404);
    const [, model] =
      /global\.anthropic\.(claude-.*?)(-v1:0)?$/.exec(decodeURIComponent(name)) ??
      refuse("The provided model identifier is invalid.");
    if ("stream" in body) refuse("stream: Extra inputs are not permitted");
    return claudeRequest(request, { ...body, stream: true }, "bedrock-2023-05-31", model);
  },
  send(events, response) {
    const frames = Buffer.concat([...events.matchAll(/^data: (.*)$/gm)].map(([, json]) => chunkFrame(json)));
    response.writeHead(200, FRAMED);
    // A network cuts frames anywhere, even inside a length.
    for (let at = 0; at < frames.length; at += 101) response.write(frames.subarray(at, at + 101));
    response.end();
  },
};

// @anthropic-ai/vertex-sdk and @ai-sdk/google-vertex: the paths and headers. Reports: a key on Chat, and `google/`.
const vertex = {
  envelope: ({ message, status }) => [{ error: { code: status, message } }],
  admit(request, body, account) {
    const { url, headers } = request;
    const { project = "my-project", location = "global" } = account;
    const root = `/v1/projects/${project}/locations/${location}/`;
    if (!url.startsWith(root)) refuse(`Permission denied on resource ${url}.`, 403);
    const path = url.slice(root.length);
    const [, claude] = /^publishers\/anthropic\/models\/([\w@-]+):streamRawPredict$/.exec(path) ?? [];
    if (!isBearer(headers, account) && (claude || headers["x-goog-api-key"] !== CLOUD_KEY))
      refuse("Request had invalid authentication credentials. Expected OAuth 2 access token.", 401);
    if (claude) return claudeRequest(request, body, "vertex-2023-10-16", claude.replace("@", "-"));
    if (path !== "endpoints/openapi/chat/completions") refuse("Not found.", 404);
    const [, model] = /^google\/(.+)/.exec(body.model) ?? refuse("Expected '<publisher>/<model>'.");
    return { maker: "google", path: "/chat/completions", body: { ...body, model } };
  },
  // Reports: here a streamed thought is flagged, and has no tags.
  send: (events, response) => sendEvents(events.replace(/<\/?thought>/g, ""), response),
};

function sendEvents(events, response) {
  response.writeHead(200, { "content-type": "text/event-stream" }).end(events);
}

const CLOUDS = { azure, bedrock, vertex };

/**
 * Serves one cloud for the length of a test. `account` is what it accepts: `tokens`, AWS's `keys` and `region`,
 * Vertex's `project` and `location`, and Azure's `deployments`. `command` is what its model runs.
 */
export async function cloudStandIn(id, { command, ...given } = {}) {
  const account = { tokens: [], keys: [AWS_KEYS], region: "eu-west-1", ...given };
  const { admit, envelope, send = sendEvents } = CLOUDS[id];
  const makers = {};
  for (const name of ["anthropic", "openai", "google"]) makers[name] = await standIn(name, command);
  const refusals = [];

  async function answer(request, response) {
    const { maker, path, body } = admit(request, JSON.parse(request.body), account);
    const headers = { authorization: `Bearer ${KEY}`, "anthropic-version": "2023-06-01" };
    const reply = await fetch(makers[maker].url + path, {
      method: "POST",
      headers,
      body: JSON.stringify(body),
    });
    if (!reply.ok) refuse(makers[maker].refusals.at(-1).message, reply.status);
    send(await reply.text(), response);
  }

  const { url, requests } = await serve((request, response) =>
    answer(request, response).catch((error) => {
      const refusal = error instanceof Refusal ? error : new Refusal(String(error), 400, {});
      refusals.push(refusal.message);
      response.writeHead(refusal.status, { "content-type": "application/json" });
      response.end(JSON.stringify(envelope(refusal)));
    }),
  );

  /** Runs a prompt that needs one call, holds it to every rule and to its bill, and gives the maker's turns. */
  async function complete(place, flags = [], env = {}) {
    const run = await place.belay(["-p", "Run it.", "--json", "-y", ...flags], {
      env: { [`${id.toUpperCase()}_API_URL`]: url, ...env },
    });
    expect(refusals).toEqual([]);
    expect(run.json).toMatchObject({ message: ANSWER, stop_reason: "end_turn" });
    const maker = Object.values(makers).find(({ turns }) => turns.length);
    expect([run.exitCode, maker.lapses, maker.turns.length]).toEqual([0, [], 2]);
    expect(run.json.usage).toMatchObject(maker.billed());
    return maker.turns;
  }
  return { url, requests, complete };
}
