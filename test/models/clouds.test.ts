import { describe, expect, test } from "vitest";
import { openAzure } from "../../src/models/clouds/azure.ts";
import { openBedrock } from "../../src/models/clouds/bedrock.ts";
import { openVertex } from "../../src/models/clouds/vertex.ts";
import { PROVIDERS } from "../../src/models/providers.ts";
import { serve } from "../support/scratch.ts";
import {
  AWS_KEYS,
  CLOUD_KEY,
  chunkFrame,
  cloudScratch,
  cloudStandIn,
  FRAMED,
  frame,
} from "./cloud-stand-ins.ts";

const KEYS = {
  azure: { AZURE_OPENAI_API_KEY: CLOUD_KEY },
  bedrock: { AWS_BEARER_TOKEN_BEDROCK: CLOUD_KEY },
  vertex: { VERTEX_API_KEY: CLOUD_KEY, GOOGLE_CLOUD_PROJECT: "my-project" },
};

const AMBIENT = {
  AWS_ACCESS_KEY_ID: AWS_KEYS.id,
  AWS_SECRET_ACCESS_KEY: AWS_KEYS.secret,
  AWS_REGION: "eu-west-1",
  AZURE_CLIENT_ID: "my-client",
  GOOGLE_CLOUD_PROJECT: "my-project",
};

const listed = async (place, id) =>
  (await place.belay(["models", "--json"])).json.items.find((item) => item.id === id);

async function failure(flags, env) {
  const place = await cloudScratch({ env, settings: { network: { maxAttempts: 1 } } });
  const { exitCode, json } = await place.belay(["-p", "hi", "--json", ...flags]);
  return { exitCode, ...json.error };
}

describe.each(Object.keys(KEYS))("%s", (id) => {
  test("with only its key set, the default model completes a turn with a call, and keeps its reasoning", async () => {
    const [cloud, place] = [await cloudStandIn(id), await cloudScratch({ env: KEYS[id] })];
    const [first, second] = await cloud.complete(place);
    expect(second.results).toEqual([expect.stringContaining("ran-42")]);
    expect(first.reply.thought).not.toBe("");
    expect(place.read(place.journalPath())).toContain(first.reply.thought);
    expect(await listed(place, id)).toMatchObject({
      usable: true,
      models: [expect.stringMatching(`^${id}/.*${first.body.model}$`)],
    });
  });

  test("the side model completes a turn with a call, at the highest effort", async () => {
    const [cloud, place] = [await cloudStandIn(id), await cloudScratch({ env: KEYS[id] })];
    const { sideModel } = await listed(place, id);
    const [{ body }] = await cloud.complete(place, ["-m", `${id}/${sideModel}`, "--effort", "max"]);
    expect(sideModel).toContain(body.model);
  });

  test("a wrong key exits 4 in the cloud's words, and an unknown model is named", async () => {
    const prefix = id.toUpperCase();
    const env = { ...KEYS[id], [`${prefix}_API_URL`]: (await cloudStandIn(id)).url };
    expect(await failure([], { ...env, [`${prefix}_API_KEY`]: "dummy-wrong-key" })).toMatchObject({
      exitCode: 4,
      message: expect.stringMatching(
        `from ${prefix}_API_KEY .*: (Access denied|Authentication failed|Request had invalid)`,
      ),
    });
    expect(await failure(["-m", `${id}/nothing`], env)).toMatchObject({
      code: "NOT_FOUND",
      message: expect.stringMatching(/no model 'nothing'.*(does not exist|is invalid)/),
    });
  });

  test("with no key and no add-on, the error says how to get either", async () => {
    expect(await failure(["--provider", id], {})).toMatchObject({
      exitCode: 4,
      message: expect.stringContaining(`Set ${id.toUpperCase()}_API_KEY`),
      retry: `belay addons install ${id}`,
    });
  });
});

test("an Azure deployment has any name, and takes a token at a target URI pasted from the portal", async () => {
  const account = { tokens: ["dummy-entra-token"], deployments: { coder: "gpt-4.1" } };
  const cloud = await cloudStandIn("azure", account);
  const place = await cloudScratch({
    settings: { providers: { azure: { extraBody: { prompt_cache_key: "k" } } } },
  });
  await cloud.complete(place, ["-m", "azure/coder"], {
    AZURE_API_URL: undefined,
    AZURE_OPENAI_ENDPOINT: `${cloud.url}/openai/deployments/coder/chat/completions?api-version=2025-01-01`,
    AZURE_OPENAI_AD_TOKEN: "dummy-entra-token",
  });
});

test.each([
  ["claude-sonnet-5-5", { VERTEX_AUTH_TOKEN: "ya29.dummy-token" }],
  ["claude-haiku-4-5@20251001", { VERTEX_API_KEY: "ya29.dummy-token" }],
])("Vertex serves %s on Messages, with Anthropic's facts and variables", async (model, token) => {
  const account = { tokens: ["ya29.dummy-token"], project: "for-claude", location: "us-east5" };
  const env = {
    ...AMBIENT,
    ANTHROPIC_VERTEX_PROJECT_ID: "for-claude",
    CLOUD_ML_REGION: "us-east5",
    ...token,
  };
  const cloud = await cloudStandIn("vertex", account);
  const [turn] = await cloud.complete(await cloudScratch({ env }), ["-m", `vertex/${model}`]);
  expect(turn.body.max_tokens).toBe(turn.model.output);
});

test("AWS keys in variables sign a request for an ARN, and the agent's shell keeps all but the model keys", async () => {
  const keys = { ...AWS_KEYS, token: "dummy-session-token" };
  const cloud = await cloudStandIn("bedrock", {
    keys: [keys],
    command: "env | grep -E '^(AWS|AZURE|GOOGLE)_'",
  });
  const env = { ...AMBIENT, ...KEYS.azure, AWS_SESSION_TOKEN: keys.token, GOOGLE_VERTEX_API_KEY: CLOUD_KEY };
  const profile =
    "arn:aws:bedrock:eu-west-1:1:inference-profile/global.anthropic.claude-haiku-4-5-20251001-v1:0";
  const [, { results }] = await cloud.complete(await cloudScratch({ env }), ["-m", `bedrock/${profile}`]);
  for (const name of Object.keys(AMBIENT)) expect(results[0]).toContain(`${name}=`);
  expect(results[0]).not.toMatch(/_API_KEY|dummy/);
});

test("a cloud's own credentials choose no provider, draw no bare name, and make no row usable", async () => {
  const { url, requests } = await cloudStandIn("bedrock");
  const env = { ...AMBIENT, BEDROCK_API_URL: url, OPENAI_API_URL: undefined };
  expect(await failure([], env)).toMatchObject({ exitCode: 4, message: expect.stringMatching(/^No model/) });
  const bare = "global.anthropic.claude-haiku-5-5";
  expect(await failure(["-m", bare], env)).toMatchObject({
    exitCode: 2,
    message: expect.stringContaining(`name it as bedrock/${bare}`),
  });
  expect((await listed(await cloudScratch({ env }), "bedrock")).usable).toBe(false);
  expect(requests).toEqual([]);
});

test.each([
  ["azure", { AZURE_API_URL: undefined }, /needs an endpoint\. Set AZURE_OPENAI_ENDPOINT/],
  [
    "bedrock",
    { ...AMBIENT, AWS_BEARER_TOKEN_BEDROCK: "", AWS_REGION: "" },
    /needs a region\. Set AWS_REGION/,
  ],
  ["vertex", { GOOGLE_CLOUD_PROJECT: " " }, /needs a project\. Set GOOGLE_CLOUD_PROJECT/],
  ["vertex", { GOOGLE_CLOUD_LOCATION: "us central" }, /GOOGLE_CLOUD_LOCATION must be a plain name/],
])("%s with %j exits 2, and says what to set", async (id, env, message) => {
  expect(await failure(["--provider", id], { ...KEYS[id], ...env })).toMatchObject({
    exitCode: 2,
    message: expect.stringMatching(message),
  });
});

describe("a Bedrock stream", () => {
  const start = chunkFrame('{"type":"message_start","message":{"usage":{}}}');
  const exception = (type, message) =>
    frame({ ":message-type": "exception", ":exception-type": type }, { message });
  const fault = frame(
    { ":message-type": "error", ":error-code": "Internal", ":error-message": "It broke" },
    {},
  );

  test.each([
    [
      "a throttle",
      exception("throttlingException", "Too many tokens, please wait."),
      /429\): Too many tokens/,
    ],
    ["an overflow", exception("validationException", "Input is too long."), /no longer fits/],
    ["an error frame", fault, /500\): It broke/],
    ["a wrong checksum", Buffer.concat([start.subarray(0, -4), Buffer.alloc(4)]), /damaged frame/],
    ["a length of nothing", Buffer.alloc(16), /damaged frame/],
    ["an absurd length", Buffer.alloc(16, 255), /32 MiB/],
    ["half a frame", start.subarray(0, 30), /ended before it was finished/],
  ])("that ends in %s shows the cause", async (_what, bytes, message) => {
    const { url } = await serve((_, response) =>
      response.writeHead(200, FRAMED).end(Buffer.concat([start, bytes])),
    );
    expect(await failure([], { ...KEYS.bedrock, BEDROCK_API_URL: url })).toMatchObject({
      exitCode: 1,
      message: expect.stringMatching(message),
    });
  });
});

// These addresses are only worked out. Nothing is sent to them.
test.each([
  ["azure", { AZURE_RESOURCE_NAME: "acme" }, undefined, "https://acme.openai.azure.com/openai/v1"],
  ["azure", {}, "https://a.example/api/projects/p/", "https://a.example/api/projects/p/openai/v1"],
  ["azure", {}, "https://a.example/gateway/v1", "https://a.example/gateway/v1"],
  [
    "bedrock",
    { AWS_DEFAULT_REGION: "us-west-2" },
    undefined,
    "https://bedrock-runtime.us-west-2.amazonaws.com/",
  ],
  [
    "bedrock",
    { AWS_REGION: "cn-north-1" },
    undefined,
    "https://bedrock-runtime.cn-north-1.amazonaws.com.cn/",
  ],
  [
    "vertex",
    { CLOUD_ML_REGION: "us-east5" },
    undefined,
    "https://aiplatform.googleapis.com/v1/projects/p/locations/global",
  ],
  [
    "vertex",
    { GOOGLE_CLOUD_LOCATION: "eu" },
    undefined,
    "https://aiplatform.eu.rep.googleapis.com/v1/projects/p/locations/eu",
  ],
  [
    "vertex",
    { GOOGLE_VERTEX_LOCATION: "asia-east1" },
    undefined,
    "https://asia-east1-aiplatform.googleapis.com/v1/projects/p/locations/asia-east1",
  ],
  [
    "vertex",
    {},
    "https://a.example/v1/projects/q/locations/r/endpoints/openapi",
    "https://a.example/v1/projects/q/locations/r",
  ],
])("%s with %j and the URL %s is at %s", async (id, env, given, expected) => {
  const open = { azure: openAzure, bedrock: openBedrock, vertex: openVertex }[id];
  const { url } = await open({
    provider: PROVIDERS.find((provider) => provider.id === id),
    model: "any",
    url: given && new URL(given),
    openKey: async () => async () => ({ kind: "key", value: CLOUD_KEY, source: "a test" }),
    env: { ...(await cloudScratch()).env, GCLOUD_PROJECT: "p", ...env },
  });
  expect(url.href).toBe(expected);
});
