// The clouds' real libraries, against credential services on loopback.

import { execFileSync } from "node:child_process";
import { createVerify, generateKeyPairSync } from "node:crypto";
import { mkdirSync, mkdtempSync, rmSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { TLSSocket } from "node:tls";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { AWS_KEYS, cloudScratch, cloudStandIn } from "../models/cloud-stand-ins.ts";
import { BELAY, serve } from "../support/scratch.ts";

const shared = mkdtempSync(join(tmpdir(), "belay-test-"));
afterAll(() => rmSync(shared, { recursive: true, force: true }));

function install(name) {
  // npm may need this machine's certificates to reach its registry.
  const { PATH, NODE_EXTRA_CA_CERTS } = process.env;
  const env = { PATH, NODE_EXTRA_CA_CERTS, HOME: shared, BELAY_HOME: shared };
  execFileSync(process.execPath, [BELAY, "addons", "install", name], { env, cwd: shared });
}

async function withAddons(options = {}) {
  const place = await cloudScratch(options);
  mkdirSync(place.data, { recursive: true });
  symlinkSync(join(shared, "addons"), join(place.data, "addons"));
  return place;
}

const serveJson = (answer) =>
  serve((request, response) => {
    const { status = 200, ...body } = answer(request);
    response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
  });

async function failure(place, id, env = {}) {
  const { exitCode, json } = await place.belay(["-p", "hi", "--json", "--provider", id], { env });
  return [exitCode, json.error.message];
}

/** Secrets that a source hands out, one for each time that it is asked. */
function issuer() {
  const issued = [];
  return { issued, next: () => issued[issued.push(`dummy-issued-${issued.length}-token`) - 1] };
}

/** The first is issued before any request, so the model's command can print it. */
const PRINT_TOKEN = "echo dummy-issued-$((0))-token";

function expectRefreshedAndHidden([, { results }], { requests }, header = "authorization") {
  expect(requests[1].headers[header]).not.toBe(requests[0].headers[header]);
  expect(results).toEqual([expect.stringContaining("<REDACTED>")]);
}

describe("bedrock", () => {
  beforeAll(() => install("bedrock"));

  test("a profile gives the region, and keys whose signature holds", async () => {
    const place = await withAddons({ env: { AWS_PROFILE: "work" } });
    const keys = `aws_access_key_id = ${AWS_KEYS.id}\naws_secret_access_key = ${AWS_KEYS.secret}\n`;
    place.write(join(place.home, ".aws/credentials"), `[work]\n${keys}`);
    place.write(
      join(place.home, ".aws/config"),
      "[default]\nregion = us-east-1\n[profile work]\nregion = ap-south-1\n",
    );
    await (await cloudStandIn("bedrock", { region: "ap-south-1" })).complete(place, [
      "--provider",
      "bedrock",
    ]);
  });

  test("temporary keys are fetched again as they end, and only once the cloud is named", async () => {
    const [{ next }, keys] = [issuer(), []];
    const container = await serveJson(() => {
      const key = { id: `ASIA${keys.length}`, secret: AWS_KEYS.secret, token: next() };
      keys.push(key);
      const Expiration = new Date(Date.now() + 20_000).toISOString();
      return { AccessKeyId: key.id, SecretAccessKey: key.secret, Token: key.token, Expiration };
    });
    const env = { AWS_REGION: "eu-west-1", AWS_CONTAINER_CREDENTIALS_FULL_URI: container.url };
    const place = await withAddons({ env });
    const { items } = (await place.belay(["models", "--json"])).json;
    expect(items.find(({ id }) => id === "bedrock").status).toMatch(/tried when you name it/);
    expect((await place.belay(["-p", "hi"])).exitCode).toBe(4);
    expect(container.requests).toEqual([]);

    const cloud = await cloudStandIn("bedrock", { keys, command: PRINT_TOKEN });
    const turns = await cloud.complete(place, ["--provider", "bedrock"]);
    expectRefreshedAndHidden(turns, cloud, "x-amz-security-token");
  });

  test("no region exits 2, and an empty chain exits 4", async () => {
    const place = await withAddons();
    expect(await failure(place, "bedrock")).toEqual([2, expect.stringMatching(/AWS_REGION, or a region in/)]);
    expect(await failure(place, "bedrock", { AWS_REGION: "eu-west-1" })).toEqual([
      4,
      expect.stringMatching(/Could not load credentials.*aws sso login/),
    ]);
  });
});

describe("vertex", () => {
  beforeAll(() => install("vertex"));

  /** The library has its token URL built in, so a proxy on loopback answers for that host itself. */
  async function tokenService(place, answer) {
    const [key, cert] = [place.path("../tls.key"), place.path("../tls.pem")];
    const subject = "-subj /CN=test -addext subjectAltName=DNS:oauth2.googleapis.com";
    const options = `req -x509 -nodes -days 1 -newkey ec -pkeyopt ec_paramgen_curve:P-256 ${subject}`;
    execFileSync("openssl", [...options.split(" "), "-keyout", key, "-out", cert], { stdio: "ignore" });
    const { url, server } = await serveJson(({ body }) => answer(new URLSearchParams(body)));
    server.on("connect", (_request, socket) => {
      socket.write("HTTP/1.1 200 OK\r\n\r\n");
      const tls = { isServer: true, key: place.read(key), cert: place.read(cert) };
      server.emit("connection", new TLSSocket(socket, tls));
    });
    return { HTTPS_PROXY: url, NODE_EXTRA_CA_CERTS: cert };
  }

  const USER = { type: "authorized_user", client_id: "id", client_secret: "secret", refresh_token: "dummy" };

  test("a service account gives the project, and tokens that are refreshed", async () => {
    const { privateKey, publicKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
    const account = {
      type: "service_account",
      project_id: "from-the-file",
      client_email: "belay@example.com",
      private_key: privateKey.export({ type: "pkcs8", format: "pem" }),
    };
    const place = await withAddons({ files: { "account.json": account } });
    const { issued, next } = issuer();
    const env = await tokenService(place, (form) => {
      const [head, claims, signature] = form.get("assertion").split(".");
      const isSigned = createVerify("sha256")
        .update(`${head}.${claims}`)
        .verify(publicKey, signature, "base64url");
      const { scope } = JSON.parse(Buffer.from(claims, "base64url"));
      return isSigned && scope.endsWith("/cloud-platform")
        ? { access_token: next(), expires_in: 20 }
        : { status: 400 };
    });
    const cloud = await cloudStandIn("vertex", {
      tokens: issued,
      project: "from-the-file",
      command: PRINT_TOKEN,
    });
    const file = { GOOGLE_APPLICATION_CREDENTIALS: place.path("account.json") };
    expectRefreshedAndHidden(
      await cloud.complete(place, ["--provider", "vertex"], { ...env, ...file }),
      cloud,
    );
  });

  test("gcloud's sign-in reaches Claude with one token, and names its quota project", async () => {
    const place = await withAddons({ env: { GOOGLE_CLOUD_PROJECT: "my-project" } });
    const path = join(place.home, ".config/gcloud/application_default_credentials.json");
    place.write(path, { ...USER, quota_project_id: "who-pays" });
    const { issued, next } = issuer();
    const env = await tokenService(place, () => ({ access_token: next(), expires_in: 3600 }));
    const cloud = await cloudStandIn("vertex", { tokens: issued });
    await cloud.complete(place, ["-m", "vertex/claude-sonnet-5-5"], env);
    expect([issued.length, cloud.requests[0].headers["x-goog-user-project"]]).toEqual([1, "who-pays"]);
  });

  test("an empty chain and a revoked sign-in exit 4", async () => {
    const place = await withAddons({
      files: { "user.json": USER },
      env: { GOOGLE_CLOUD_PROJECT: "my-project" },
    });
    expect(await failure(place, "vertex")).toEqual([
      4,
      expect.stringMatching(/default credentials.*gcloud auth/),
    ]);
    const env = await tokenService(place, () => ({ status: 400, error: "invalid_grant" }));
    const file = { GOOGLE_APPLICATION_CREDENTIALS: place.path("user.json") };
    expect(await failure(place, "vertex", { ...env, ...file })).toEqual([
      4,
      expect.stringMatching(/invalid_grant/),
    ]);
  });
});

describe("azure", () => {
  beforeAll(() => install("azure"));

  test("a managed identity gives tokens that are refreshed", async () => {
    const { issued, next } = issuer();
    // As App Service serves it. With these two variables set, the library asks nothing else.
    const identity = await serveJson(() => ({
      access_token: next(),
      expires_on: Math.floor(Date.now() / 1000) + 20,
    }));
    const env = {
      AZURE_TOKEN_CREDENTIALS: "ManagedIdentityCredential",
      IDENTITY_ENDPOINT: identity.url,
      IDENTITY_HEADER: "dummy-identity-header",
      AZURE_POD_IDENTITY_AUTHORITY_HOST: identity.url,
    };
    const cloud = await cloudStandIn("azure", { tokens: issued, command: PRINT_TOKEN });
    expectRefreshedAndHidden(await cloud.complete(await withAddons({ env }), ["--provider", "azure"]), cloud);
    const asked = new URL(identity.requests[0].url, identity.url);
    expect(asked.searchParams.get("resource")).toBe("https://cognitiveservices.azure.com");
  });

  test("an empty chain exits 4", async () => {
    expect(await failure(await withAddons(), "azure")).toEqual([
      4,
      expect.stringMatching(/EnvironmentCredential is unavailable.*az login/),
    ]);
  });
});
