import { expect, test } from "vitest";
import { say } from "../../src/testing.ts";
import { atTerminal, landingOf, opensPage, signedOut, startIssuer } from "./support.ts";

const RESOURCE = "https://api.openai.com/v1";

async function withChatGpt({ script = [], lifetimes = [], settings = {} } = {}) {
  const issuer = await startIssuer({ lifetimes });
  const place = await signedOut({ script, settings: { ...settings, chatgpt: { issuer: issuer.url } } });
  return { issuer, place, signIn: (argv = ["--openai-login"]) => atTerminal(place, argv, opensPage) };
}

test("the first sign-in registers a client, which later ones and refreshes use", async () => {
  const { issuer, place, signIn } = await withChatGpt({ lifetimes: [30], script: [say("Hello.")] });
  await signIn();
  await place.belay(["-p", "hi"]);
  await place.belay(["--openai-logout"]);
  await signIn();
  await signIn(["login", "--chatgpt", "--account", "second"]);

  const [first] = issuer.pages;
  expect(first).toMatchObject({
    scope: "openid profile email offline_access resource.invoke chatgpt.tokens.use.direct",
    resource: RESOURCE,
    ext_agent_host_id: expect.stringMatching(/^urn:uuid:[\da-f-]{36}$/),
  });
  expect(issuer.pages.map((page) => [page.client_id, page.agent_name_hint, page.ext_agent_host_id])).toEqual([
    ["dynamic_agent_client", "Belay", first.ext_agent_host_id],
    ["issued-1", undefined, first.ext_agent_host_id],
    ["dynamic_agent_client", "Belay", first.ext_agent_host_id],
  ]);
  expect(issuer.grants.map((grant) => [grant.grant_type, grant.client_id, grant.resource])).toEqual([
    ["authorization_code", "issued-1", RESOURCE],
    ["refresh_token", "issued-1", RESOURCE],
    ["authorization_code", "issued-1", RESOURCE],
    ["authorization_code", "issued-3", RESOURCE],
  ]);
});

test("its token goes on the Responses wire, unstored and with no output limit", async () => {
  const { issuer, place, signIn } = await withChatGpt({ script: [say("1"), say("2"), say("3")] });
  await signIn();
  for (const flags of [[], ["--resume"], ["-m", "codex"]]) await place.belay(["-p", "hi", ...flags]);
  const sent = place.model.requests.map(({ wire, headers, body }) => [
    wire,
    headers.authorization,
    body.store,
    body.stream,
    body.max_output_tokens,
  ]);
  expect(sent).toEqual(
    Array(3).fill(["responses", `Bearer ${issuer.issued[0].access_token}`, false, true, undefined]),
  );
});

test("--openai forces the sign-in over a key and over the model in settings", async () => {
  const { issuer, place, signIn } = await withChatGpt({
    script: [say("Hello.")],
    settings: { model: "opus" },
  });
  const env = { OPENAI_API_KEY: "dummy-openai-key" };
  const before = await place.belay(["-p", "hi", "--openai", "--json"], { env });
  expect([before.exitCode, before.json.error.retry]).toEqual([4, "belay --openai-login"]);

  await place.belay(["login", "openai"], { stdin: "dummy-stored-key" });
  expect((await signIn()).stdout).toContain("Next: belay accounts select openai chatgpt");
  await place.belay(["-p", "hi", "--openai"], { env });
  expect(place.model.requests[0].headers.authorization).toBe(`Bearer ${issuer.issued[0].access_token}`);
  expect((await place.belay(["-p", "hi", "--openai", "-m", "opus"])).exitCode).toBe(2);

  await place.belay(["--openai-logout"]);
  expect((await place.belay(["accounts", "list", "--json"])).json.items).toMatchObject([{ kind: "key" }]);
});

test("a sign-in that withholds the plan exits 4", async () => {
  const { issuer, place, signIn } = await withChatGpt();
  issuer.service.on("beforeResponse", ({ body }) => Object.assign(body, { scope: "openid email" }));
  expect(await signIn()).toMatchObject({ exitCode: 4, stderr: expect.stringContaining("your plan") });
  expect((await place.belay(["accounts", "list", "--json"])).json.count).toBe(0);
});

test("a first sign-in needs the whole address, a terminal and the right provider", async () => {
  const { issuer, place } = await withChatGpt();
  const pastesCode = async (question) => (await landingOf(question)).searchParams.get("code");
  expect((await atTerminal(place, ["--openai-login"], pastesCode)).stderr).toMatch(/whole address/);
  const { exitCode, json } = await place.belay(["--openai-login", "--json"]);
  expect([exitCode, json.error.retry, issuer.grants]).toEqual([4, "belay login openai --chatgpt", []]);
  expect((await place.belay(["login", "groq", "--chatgpt"])).stderr).toMatch(/not to groq/);
});
