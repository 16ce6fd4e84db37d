import { createHash } from "node:crypto";
import { chmodSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { callTool, say } from "../../src/testing.ts";
import { serve } from "../support/scratch.ts";
import {
  atTerminal,
  landingOf,
  opensPage,
  pageIn,
  signedOut,
  startIssuer,
  storedFile,
  typesNothing,
} from "./support.ts";

const gateway = (issuer, more = {}) => ({
  providers: { anthropic: { oauth: { issuer, clientId: "our-client", ...more } } },
});

async function withGateway({ script = [], lifetimes = [] } = {}) {
  const issuer = await startIssuer({ lifetimes });
  return { issuer, place: await signedOut({ script, settings: gateway(issuer.url) }) };
}

async function signedIn(options = {}) {
  const { issuer, place } = await withGateway(options);
  expect((await atTerminal(place, ["--login"], opensPage)).exitCode).toBe(0);
  return { issuer, place };
}

const bearersSent = (place) => place.model.requests.map(({ headers }) => headers.authorization);
const bearerOf = ({ access_token }) => `Bearer ${access_token}`;

test("a browser signs in with PKCE, the token is sent as a bearer, and logout revokes it", async () => {
  const { issuer, place } = await withGateway({ script: [say("Hello.")] });
  place.write("browser", `#!${process.execPath}\nfetch(process.argv[2]).catch(() => {});\n`);
  chmodSync(place.path("browser"), 0o755);
  const login = await atTerminal(place, ["--login"], typesNothing, { BROWSER: place.path("browser") });
  expect([login.exitCode, login.stderr]).toEqual([0, ""]);
  expect(issuer.pages).toEqual([
    {
      client_id: "our-client",
      response_type: "code",
      scope: "openid email offline_access",
      redirect_uri: expect.stringMatching(/^http:\/\/127\.0\.0\.1:\d+\/auth\/callback$/),
      state: expect.stringMatching(/^.{43}$/),
      nonce: expect.stringMatching(/^.{43}$/),
      code_challenge: createHash("sha256").update(issuer.grants[0].code_verifier).digest("base64url"),
      code_challenge_method: "S256",
    },
  ]);

  await place.belay(["-p", "hi"]);
  expect(bearersSent(place)).toEqual([bearerOf(issuer.issued[0])]);
  expect(place.model.requests[0].headers["x-api-key"]).toBeUndefined();
  expect((await place.belay(["whoami", "--json"])).json.items).toMatchObject([
    { provider: "anthropic", kind: "oauth", identity: "user@example.com" },
  ]);
  await place.belay(["logout"]);
  expect([issuer.revocations, storedFile(place, "credentials.json").accounts]).toEqual([1, []]);
});

test.each([
  ["the address", (url) => ` ${url} `],
  ["the code", (url) => url.searchParams.get("code")],
  ["code#state", ({ searchParams }) => `${searchParams.get("code")}#${searchParams.get("state")}`],
])("pasting %s signs in", async (_what, paste) => {
  const { issuer, place } = await withGateway();
  const run = await atTerminal(place, ["login", "anthropic"], async (text) => paste(await landingOf(text)));
  expect(run.exitCode).toBe(0);
  expect(storedFile(place, "credentials.json").accounts[0].secret.accessToken).toBe(
    issuer.issued[0].access_token,
  );
});

test("a request with the wrong state is turned away, and the wait goes on", async () => {
  const { issuer, place } = await withGateway();
  const stray = [];
  const run = await atTerminal(place, ["--login"], async (question) => {
    const callback = pageIn(question).searchParams.get("redirect_uri");
    for (const query of ["?code=stale&state=stale", "?code=stale"])
      stray.push((await fetch(callback + query)).status);
    return opensPage(question);
  });
  expect([stray, run.exitCode, issuer.grants.length]).toEqual([[400, 400], 0, 1]);
});

test.each([
  ["another sign-in's address", (url) => url.href.replace(/state=.*/, "state=stale"), /state does not match/],
  ["a refusal", (url) => url.href.replace(/code=[^&]*/, "error=access_denied"), /access_denied/],
  ["a wrong code", () => "not-the-code", /was refused.*HTTP 400/],
  ["an empty line", () => "", /cancelled/],
])("pasting %s exits 4, and stores nothing", async (_what, paste, message) => {
  const { place } = await withGateway();
  const run = await atTerminal(place, ["--login"], async (question) => paste(await landingOf(question)));
  expect([run.exitCode, run.stderr]).toEqual([4, expect.stringMatching(message)]);
  expect(place.exists(join(place.data, "credentials.json"))).toBe(false);
});

test("an ID token for another sign-in is not accepted", async () => {
  const { issuer, place } = await withGateway();
  issuer.service.on("beforeTokenSigning", ({ payload }) => Object.assign(payload, { nonce: "stale" }));
  const run = await atTerminal(place, ["--login"], opensPage);
  expect([run.exitCode, run.stderr]).toEqual([1, expect.stringContaining("nonce")]);
});

test("headless, nothing is opened or sent, but a piped key is still taken", async () => {
  const issuer = await serve((_request, response) => response.end());
  const place = await signedOut({ settings: gateway(issuer.url) });
  const { exitCode, json } = await place.belay(["--login", "--json"]);
  expect([exitCode, json.error.retry]).toEqual([4, "belay login anthropic"]);
  expect((await place.belay(["--login", "--json"], { stdin: "dummy-key" })).json.kind).toBe("key");
  expect(issuer.requests).toEqual([]);
});

test("an untrusted project's issuer is not used", async () => {
  const issuer = await startIssuer();
  const place = await signedOut({ files: { ".belay/settings.json": gateway(issuer.url) } });
  const untrusted = await atTerminal(place, ["--login"], () => "");
  expect([untrusted.stderr, untrusted.questions[0].secret]).toEqual([
    expect.stringContaining("Not trusted"),
    true,
  ]);
  expect((await atTerminal(place, ["--login", "--trust"], opensPage)).exitCode).toBe(0);
});

test("an issuer without TLS, a missing client id and a busy port are each named", async () => {
  const busy = await serve((_request, response) => response.end());
  const problemWith = async (settings) =>
    (await atTerminal(await signedOut({ settings }), ["--login"], typesNothing)).stderr;
  // This machine, spelled so that Belay takes it for another.
  const elsewhere = busy.url.replace("127.0.0.1", "[::ffff:127.0.0.1]");
  expect(await problemWith(gateway(elsewhere))).toMatch(/oauth.issuer" must start with https/);
  expect(await problemWith(gateway(busy.url, { clientId: undefined }))).toMatch(/oauth.clientId.*missing/);
  expect(await problemWith(gateway(busy.url, { port: busy.server.address().port }))).toMatch(/EADDRINUSE/);
});

test("requests to the issuer follow HTTPS_PROXY", async () => {
  const proxy = await serve((_request, response) => response.end());
  const tunnels = [];
  proxy.server.on("connect", ({ url }, socket) => {
    tunnels.push(url);
    socket.destroy();
  });
  const target = `127.0.0.1:${proxy.server.address().port}`;
  const place = await signedOut({ settings: gateway(`https://${target}`) });
  const run = await atTerminal(place, ["--login"], typesNothing, { HTTPS_PROXY: proxy.url });
  expect([run.exitCode, tunnels]).toEqual([1, [target]]);
});

test("a key comes first unless --oauth is given, which a parked run remembers", async () => {
  const script = [say("1"), callTool("Write", { file_path: "a.txt", content: "a" }), say("2")];
  const { issuer, place } = await signedIn({ script });
  const env = { ANTHROPIC_API_KEY: "dummy-variable-key" };
  await place.belay(["-p", "hi"], { env });
  const parked = await place.belay(["-p", "hi", "--oauth", "--permission-mode", "default", "--json"], {
    env,
  });
  await place.shell(parked.json.error.retry, { env });
  const bearer = bearerOf(issuer.issued[0]);
  expect(bearersSent(place)).toEqual([undefined, bearer, bearer]);
});

test("a token goes only to the server that it was signed in for", async () => {
  const { place } = await signedIn();
  const other = await serve((_request, response) => response.end());
  const run = await place.belay(["-p", "hi", "--api-url", other.url]);
  expect([run.exitCode, other.requests]).toEqual([4, []]);
});

describe("a token that is about to expire", () => {
  test("is refreshed once, however many processes want it", async () => {
    const { issuer, place } = await signedIn({ lifetimes: [30], script: [say("1"), say("2"), say("3")] });
    // The test holds the lock while they start, so that each has read the old token before any may go on.
    await place.shell(`ln -s ${process.pid} "$BELAY_HOME/credentials.lock"`);
    const runs = [1, 2, 3].map(() => place.belay(["-p", "hi"]));
    const journals = () => Object.keys(place.stored()).filter((path) => path.endsWith(".jsonl"));
    await expect.poll(journals, { timeout: 30_000 }).toHaveLength(3);
    await place.shell('rm "$BELAY_HOME/credentials.lock"');

    expect((await Promise.all(runs)).map(({ exitCode }) => exitCode)).toEqual([0, 0, 0]);
    expect(issuer.grants.map(({ grant_type }) => grant_type)).toEqual([
      "authorization_code",
      "refresh_token",
    ]);
    expect(bearersSent(place)).toEqual(Array(3).fill(bearerOf(issuer.issued[1])));
  });

  test("is refreshed in mid-run with the rotated token, and no token reaches the model", async () => {
    const script = [callTool("Bash", { command: 'cat "$BELAY_HOME/credentials.json"' }), say("Done.")];
    const { issuer, place } = await signedIn({ lifetimes: [30, 30], script });
    await place.belay(["-p", "hi", "-y"]);
    expect(bearersSent(place)).toEqual(issuer.issued.slice(1).map(bearerOf));
    expect(JSON.parse(place.results()[0]).accounts[0].secret).toMatchObject({
      accessToken: "<REDACTED>",
      refreshToken: "<REDACTED>",
    });
  });

  test.each([
    [400, { error: "invalid_grant" }, "invalid_grant"],
    [401, { error: { code: "refresh_token_reused", message: "Sign in again." } }, "refresh_token_reused"],
  ])("exits 4 when the issuer refuses with %i", async (statusCode, body, reason) => {
    const { issuer, place } = await signedIn({ lifetimes: [30] });
    issuer.service.on("beforeResponse", (response) => Object.assign(response, { statusCode, body }));
    const { exitCode, json } = await place.belay(["-p", "hi", "--json"]);
    expect([exitCode, json.error.retry, place.model.requests]).toEqual([4, "belay login anthropic", []]);
    expect(json.error.message).toContain(reason);
  });

  test("is still used while the issuer is down, and can still be signed out of", async () => {
    const { issuer, place } = await signedIn({ lifetimes: [100], script: [say("Hello.")] });
    await issuer.stop();
    expect((await place.belay(["-p", "hi"])).stdout).toBe("Hello.\n");
    const logout = await place.belay(["logout"]);
    expect([logout.exitCode, logout.stderr]).toEqual([0, expect.stringContaining("not revoked")]);
    expect(storedFile(place, "accounts.json").accounts).toEqual([]);
  });
});
