import { cpSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { PassThrough, Readable } from "node:stream";
import { OAuth2Server } from "oauth2-mock-server";
import { onTestFinished } from "vitest";
import { BELAY } from "../../src/commands/belay.ts";
import { runProgram } from "../../src/serve/run-program.ts";
import { ROOT, scratch } from "../support/scratch.ts";

/** A scratch place with no key in its environment, and a browser that does nothing. */
export const signedOut = (options = {}) =>
  scratch({ ...options, env: { ANTHROPIC_API_KEY: undefined, BROWSER: "true", ...options.env } });

export const storedFile = (place, name) => JSON.parse(place.read(join(place.data, name)));

/** Runs Belay in this process, with a person at its terminal. `answer` gets each question. */
export async function atTerminal(place, argv, answer, env = {}) {
  const [stdout, stderr] = [new PassThrough(), new PassThrough()];
  const questions = [];
  const exitCode = await runProgram(BELAY, argv, {
    env: { ...place.env, ...env },
    cwd: place.project,
    signal: new AbortController().signal,
    stdin: Readable.from([]),
    stdout,
    stderr,
    terminal: {
      async ask(question, { secret = false } = {}) {
        questions.push({ question, secret });
        return answer(question);
      },
    },
    readPipedInput: () => "none",
    changeDirectory() {},
  });
  return { exitCode, questions, stdout: String(stdout.read() ?? ""), stderr: String(stderr.read() ?? "") };
}

export const pageIn = (question) => new URL(/^http\S+$/m.exec(question)[0]);

export const typesNothing = () => new Promise(() => {});

/** The address at which a browser would end, without going there. */
export async function landingOf(question) {
  const response = await fetch(pageIn(question), { redirect: "manual" });
  return new URL(response.headers.get("location"));
}

/** A person who opens the printed address, and types nothing. */
export async function opensPage(question) {
  await fetch(pageIn(question));
  return typesNothing();
}

/** Making one takes longer than most tests. */
let signingKey = null;

/**
 * A real OAuth server. Like OpenAI's, it rotates refresh tokens, refuses one that was used, and issues a
 * client to `dynamic_agent_client`. `lifetimes` are the seconds that its next access tokens last.
 */
export async function startIssuer({ lifetimes = [] } = {}) {
  const server = new OAuth2Server();
  signingKey ??= await server.issuer.keys.generate("RS256");
  await server.issuer.keys.add(signingKey);
  await server.start(0, "127.0.0.1");
  server.issuer.url = `http://127.0.0.1:${server.address().port}`;
  const stop = () => server.listening && server.stop();
  onTestFinished(stop);

  const { service } = server;
  const issuer = { url: server.issuer.url, service, stop, pages: [], grants: [], issued: [], revocations: 0 };
  const usable = new Set();
  service.on("beforeAuthorizeRedirect", ({ url }, { query }) => {
    issuer.pages.push({ ...query });
    if (query.client_id === "dynamic_agent_client")
      url.searchParams.set("client_id", `issued-${issuer.pages.length}`);
  });
  service.on("beforeTokenSigning", ({ payload }) => {
    Object.assign(payload, { email: "user@example.com", jti: String(issuer.grants.length) });
  });
  service.on("beforeResponse", (response, { body }) => {
    issuer.grants.push({ ...body });
    if (body.grant_type === "refresh_token" && !usable.delete(body.refresh_token)) {
      Object.assign(response, { statusCode: 400, body: { error: "invalid_grant" } });
      return;
    }
    Object.assign(response.body, { expires_in: lifetimes.shift() ?? 3600, scope: issuer.pages.at(-1).scope });
    usable.add(response.body.refresh_token);
    issuer.issued.push(response.body);
  });
  service.on("beforeRevoke", () => issuer.revocations++);
  return issuer;
}

const KEYRING = `
const fs = require("node:fs");
const path = process.env.FAKE_KEYCHAIN;
fs.writeFileSync(path + ".loaded", "");
const read = () => {
  if (process.env.FAKE_KEYCHAIN_LOCKED) throw new Error("the collection is locked");
  return fs.existsSync(path) ? JSON.parse(fs.readFileSync(path, "utf8")) : {};
};
const write = (changes) => fs.writeFileSync(path, JSON.stringify({ ...read(), ...changes }));
exports.AsyncEntry = class {
  constructor(service, user) { this.id = service + " " + user; }
  async getPassword() { return read()[this.id] ?? null; }
  async setPassword(password) { write({ [this.id]: password }); }
  async deleteCredential() { write({ [this.id]: undefined }); return true; }
};`;

/** Puts a keychain that is one JSON file where code in the project will find it. Returns its variables. */
export function fakeKeychain(place) {
  const folder = place.path("node_modules/@napi-rs/keyring");
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, "index.js"), KEYRING);
  return { BELAY_KEYCHAIN: undefined, FAKE_KEYCHAIN: place.path("keychain.json") };
}

/** A copy of Belay that cannot find the real keyring package. Returns how to run it. */
export function copyOfBelay(place, env) {
  for (const part of ["dist/main.cjs", "dist/cli", "models"])
    cpSync(join(ROOT, part), place.path(part), { recursive: true });
  return (args, options = {}) =>
    place.node([place.path("dist/main.cjs"), ...args], { ...options, env: { ...env, ...options.env } });
}
