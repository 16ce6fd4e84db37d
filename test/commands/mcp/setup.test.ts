import { createHash } from "node:crypto";
import { chmodSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { say } from "../../../src/testing.ts";
import { serveRemote, text } from "../../connectors/mcp-fixtures/remote.ts";
import { calls } from "../../connectors/mcp-fixtures/servers.ts";
import { openBridge } from "../../faces/support.ts";
import { KEY, startInterface } from "../../faces/tui/terminal.ts";
import { freePort } from "../../support/ports.ts";
import { scratch } from "../../support/scratch.ts";

test("add takes the lines of Claude Code and of Codex, and remove gives the file back", async () => {
  const before = '{\r\n  // Mine.\r\n  "mcpServers": {}\r\n}\r\n';
  const place = await scratch({ settings: before });
  const file = join(place.data, "settings.json");
  const added = await Promise.all(
    [
      "files -e A=1 B=x=y -- npx -y server --json",
      `--transport sse docs 'https://docs.example/\${TEAM}' -H 'X-Key: a: b'`,
      "codex --url https://codex.example/mcp --bearer-token-env-var CODEX_TOKEN",
    ].map((line) => place.shell(`belay mcp add ${line}`)),
  );
  expect(added.map(({ stderr }) => stderr)).toEqual(["", "", ""]);
  expect(JSON.parse(place.read(file).replace("// Mine.", "")).mcpServers).toEqual({
    files: { type: "stdio", command: "npx", args: ["-y", "server", "--json"], env: { A: "1", B: "x=y" } },
    docs: { type: "sse", url: `https://docs.example/\${TEAM}`, headers: { "X-Key": "a: b" } },
    codex: {
      type: "http",
      url: "https://codex.example/mcp",
      headers: { Authorization: `Bearer \${CODEX_TOKEN}` },
    },
  });
  for (const [line, problem] of [
    ["add other npx -y server", "Put -- before"],
    ["add files -- other", "already has a server 'files'"],
    ["add other -e hunter2 -- x", "--env takes NAME=VALUE.\n"],
    ["remove flies", "Did you mean 'files'?"],
  ])
    expect((await place.shell(`belay mcp ${line}`)).stderr).toContain(problem);
  await Promise.all(["files", "docs", "codex"].map((name) => place.belay(["mcp", "remove", name])));
  expect(place.read(file)).toBe(before);
});

test("a project's server keeps the trust that there was, and gains none", async () => {
  const place = await scratch({ files: { ".mcp.json": { mcpServers: { theirs: { command: "x" } } } } });
  const add = async (...words) => (await place.belay(["mcp", "--json", ...words])).json.next;
  expect(await add("add", "-s", "project", "a", "x")).toBe("belay trust");
  await place.belay(["trust"]);
  expect(await add("add-json", "-s", "local", "b", '{"command": "x"}')).toBe("belay mcp tools b");
  expect((await place.belay(["trust", "--check"])).exitCode).toBe(0);
  expect(place.read(".belay/.gitignore")).toBe("settings.local.json\n");
  expect(statSync(place.path(".belay/settings.local.json")).mode & 0o777).toBe(0o600);
});

/** A server that is its own issuer. It rotates refresh tokens, and honours only the newest access token. */
async function serveGuarded() {
  const issuer = { serial: 0, accepted: "", grants: [], challenge: "", isRevoked: false, claims: undefined };
  const json = (response, status, body) =>
    response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
  function grant(form, { headers }, response) {
    issuer.grants.push({ ...form, client: atob(headers.authorization.slice("Basic ".length)) });
    const proof = createHash("sha256").update(`${form.code_verifier}`).digest("base64url");
    const isRenewal = !issuer.isRevoked && form.refresh_token === `refresh-token-${issuer.serial}`;
    if (proof !== issuer.challenge && !isRenewal) return json(response, 400, { error: "invalid_grant" });
    issuer.accepted = `access-token-${++issuer.serial}`;
    return json(response, 200, {
      access_token: issuer.accepted,
      refresh_token: `refresh-token-${issuer.serial}`,
      token_type: "Bearer",
    });
  }
  function guard(request, response) {
    const { origin } = remote;
    const { pathname, searchParams } = new URL(request.url, origin);
    if (pathname.includes("protected-resource"))
      return json(response, 200, { resource: remote.url, authorization_servers: [origin] });
    const endpoints = { authorization_endpoint: `${origin}/authorize`, token_endpoint: `${origin}/token` };
    if (pathname.includes("authorization-server"))
      return json(response, 200, {
        issuer: issuer.claims ?? origin,
        ...endpoints,
        response_types_supported: ["code"],
      });
    if (pathname === "/token")
      return grant(Object.fromEntries(new URLSearchParams(request.body)), request, response);
    if (pathname === "/authorize") {
      issuer.challenge = searchParams.get("code_challenge");
      const location = `${searchParams.get("redirect_uri")}?code=c&state=${searchParams.get("state")}`;
      return response.writeHead(302, { location }).end();
    }
    return request.headers.authorization !== `Bearer ${issuer.accepted}` && response.writeHead(401).end();
  }
  const remote = await serveRemote({ guard, tools: { whoami: () => text(`You are ${issuer.accepted}.`) } });
  return { issuer, remote };
}

test("a sign-in reaches a running agent, is renewed, stays with its URL and is never shown", async () => {
  const { issuer, remote } = await serveGuarded();
  const place = await scratch({
    files: { browser: `#!/bin/sh\nexec node -e 'fetch(process.argv[1])' "$1"\n` },
  });
  chmodSync(place.path("browser"), 0o755);
  const outputs = [];
  async function belay(line, env = {}) {
    outputs.push(await place.shell(`belay ${line} --json`, { env }));
    return outputs.at(-1).json;
  }
  await belay(`mcp add it ${remote.url} --client-id me --client-secret`, {
    MCP_CLIENT_SECRET: "client-secret-1",
  });
  const bridge = await openBridge(place, ["-y"]);
  expect((await belay("mcp login it")).error.code).toBe("TTY_REQUIRED");
  expect(await belay("mcp login it", { BROWSER: place.path("browser") })).toMatchObject({ tools: 1 });

  issuer.accepted = "expired";
  await bridge.turn([calls(["mcp__it__whoami"]), say("Done.")]);
  outputs.push(await bridge.end());
  expect(outputs.at(-1).stderr).toContain("a person runs: belay mcp login it");
  expect(place.results()).toEqual(["You are <REDACTED>."]);
  const bound = { resource: remote.url, client: "me:client-secret-1" };
  expect(issuer.grants).toMatchObject([
    { grant_type: "authorization_code", ...bound },
    { grant_type: "refresh_token", ...bound },
  ]);

  const elsewhere = remote.requests.length;
  place.write("moved.json", { mcpServers: { it: { url: `${remote.origin}/other` } } });
  await belay("mcp list --mcp-config moved.json");
  expect(remote.requests.slice(elsewhere).map(({ headers }) => headers.authorization)).toEqual([undefined]);

  Object.assign(issuer, { accepted: "expired", isRevoked: true });
  expect((await belay("run it whoami -y")).error).toMatchObject({
    code: "UNAUTHENTICATED",
    retry: "belay mcp login it",
  });

  const secrets = /access-token-\d|refresh-token-\d|client-secret-1/;
  const holders = () =>
    Object.entries(place.stored()).flatMap(([path, content]) => (secrets.test(content) ? path : []));
  expect(holders()).toEqual([join(place.data, "credentials.json")]);
  expect(outputs.map(({ stdout, stderr }) => stdout + stderr).join()).not.toMatch(secrets);
  await belay("mcp remove it");
  expect(holders()).toEqual([]);
});

test("the interface signs in with a pasted address, and no issuer passes for another", async () => {
  const { issuer, remote } = await serveGuarded();
  const oauth = {
    clientId: "me",
    clientSecret: "client-secret-1",
    callbackPort: await freePort(),
    scopes: "read",
  };
  const authServerMetadataUrl = `${remote.origin}/.well-known/oauth-authorization-server`;
  const mcpServers = {
    it: { url: remote.url, oauth: { ...oauth, authServerMetadataUrl } },
    found: { url: remote.url, oauth },
  };
  const place = await scratch({ settings: { mcpServers } });
  const terminal = await startInterface(place, [], { cols: 500 });
  await terminal.send("/mcp login it --no-browser");
  await terminal.sees("paste that page's address");
  const page = new URL(/http\S+\/authorize\S+/.exec(terminal.all())[0]);
  const redirect = `http://localhost:${oauth.callbackPort}/callback`;
  expect(Object.fromEntries(page.searchParams)).toMatchObject({ redirect_uri: redirect, scope: "read" });
  await terminal.reply((await fetch(page, { redirect: "manual" })).headers.get("location"), KEY.enter);
  await terminal.sees("Signed in to 'it'.");

  issuer.claims = "https://127.0.0.1:1";
  expect((await place.belay(["mcp", "login", "found"])).stderr).toContain(
    "says that it is https://127.0.0.1:1",
  );
  expect(issuer.grants).toHaveLength(1);
});
