import { expect, test } from "vitest";
import { KEY, standIn } from "../models/vendors/stand-in.ts";
import { VENDORS } from "../models/vendors/vendors.ts";
import { freePort } from "../support/ports.ts";
import { serve } from "../support/scratch.ts";
import { signedOut } from "./support.ts";

const answering = (status, body) =>
  serve((_, response) =>
    response.writeHead(status).end(typeof body === "string" ? body : JSON.stringify(body)),
  );

async function logIn(id, env, key = KEY) {
  const place = await signedOut({ env });
  const run = await place.belay(["login", id, "--json"], { stdin: key });
  expect(run.stdout + run.stderr).not.toContain(key);
  return { exitCode: run.exitCode, ...run.json, isStored: JSON.stringify(place.stored()).includes(key) };
}

const SIGNED_IN = {
  exitCode: 0,
  isStored: true,
  checked: true,
  message: expect.stringMatching(/^Signed in/),
};

function expectUnchecked(result, why) {
  expect(result).toMatchObject({ exitCode: 0, isStored: true, checked: false });
  expect(result.message).toMatch(/is stored in .*, but could not be checked\./);
  expect(result.message).toMatch(why);
  expect(result.message).not.toMatch(/signed in/i);
}

test.each(Object.keys(VENDORS))("%s is asked about a key before it is stored", async (id) => {
  const server = await standIn(id);
  expect(await logIn(id, { [`${id.toUpperCase()}_API_URL`]: server.url })).toMatchObject(SIGNED_IN);
  expect([server.refusals, server.turns]).toEqual([[], []]);
});

test.each([
  ["a 401 that repeats it", 401, { error: { message: `Unknown: ${KEY}` } }, "Unknown: <REDACTED>"],
  ["Gemini's 400", 400, [{ error: { message: "Please pass a valid API key" } }], "pass a valid API key"],
  ["xAI's 400", 400, { code: "invalid-argument", error: "Incorrect API key provided." }, "Incorrect API key"],
  ["a 403 about the key", 403, { error: { message: "Your API key was reported as leaked." } }, "leaked"],
])("a key that meets %s is not stored, and exits 4", async (_what, status, body, words) => {
  expect(await logIn("xai", { XAI_API_URL: (await answering(status, body)).url })).toMatchObject({
    exitCode: 4,
    isStored: false,
    error: { message: expect.stringContaining(words), retry: "belay login xai" },
  });
});

test("it is the new key that is tried, and its refusal keeps the stored one", async () => {
  const place = await signedOut({ env: { GROQ_API_URL: (await standIn("groq")).url } });
  await place.belay(["login", "groq"], { stdin: KEY });
  const before = place.stored();
  const run = await place.belay(["login", "groq"], { stdin: "dummy-wrong-key", env: { GROQ_API_KEY: KEY } });
  expect([run.exitCode, place.stored()]).toEqual([4, before]);
});

test.each([
  [401, "You have insufficient permissions for this operation. Missing scopes: api.model.read."],
  [403, "Your newly created team doesn't have any credits yet."],
  [402, "Insufficient Balance"],
  [429, "You exceeded your current quota, please check your plan and billing details."],
])("a key that meets %i, '%s', is valid", async (status, message) => {
  const { url } = await answering(status, { error: { message } });
  expect(await logIn("openai", { OPENAI_API_URL: url })).toMatchObject(SIGNED_IN);
});

test.each([
  [404, { error: "not found" }],
  [503, { error: "overloaded" }],
  [403, { error: "Country, region, or territory not supported" }],
  [302, ""],
  [200, "<html>Join the guest network</html>"],
])("a key that meets %i, %j, is stored unchecked", async (status, body) => {
  expectUnchecked(
    await logIn("openai", { OPENAI_API_URL: (await answering(status, body)).url }),
    `HTTP ${status}`,
  );
});

test("a key is stored unchecked where no server can vouch for it", async () => {
  const closed = `http://127.0.0.1:${await freePort()}`;
  expectUnchecked(await logIn("groq", { GROQ_API_URL: closed }), "refused");
  const open = await answering(200, { data: [] });
  expectUnchecked(await logIn("llamacpp", { LLAMACPP_API_URL: open.url }), "with no key too");
  expectUnchecked(await logIn("bedrock", {}), "no free request");
  expectUnchecked(await logIn("azure", { AZURE_API_URL: undefined }), "needs an endpoint");
  // The proxy is here so that a fault could send the key nowhere else.
  const noUrl = { OPENAI_API_URL: undefined, HTTPS_PROXY: closed };
  expectUnchecked(await logIn("openai-compatible", noUrl), "does not name its server");
});

test("an Azure key is tried at the resource, in Azure's header", async () => {
  const { url, requests } = await answering(200, { data: [] });
  expect(await logIn("azure", { AZURE_API_URL: url })).toMatchObject(SIGNED_IN);
  expect(requests).toMatchObject([{ method: "GET", url: "/openai/v1/models", headers: { "api-key": KEY } }]);
});
