import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { openApiProgram } from "../../src/connectors/openapi/program.ts";
import { digest } from "../../src/core/digest.ts";
import { Secrets } from "../../src/core/secrets.ts";
import { testCli } from "../../src/testing.ts";
import { serve } from "../support/scratch.ts";

export const documentOf = (paths, rest = {}) => ({
  openapi: "3.1.0",
  info: { title: "Pets", version: "2.0.0" },
  paths,
  ...rest,
});

/** A document with one operation, named `go`. */
export const single = (route, operation = {}, rest = {}) => {
  const [method, path] = route.split(" ");
  return documentOf({ [path]: { [method.toLowerCase()]: { operationId: "go", ...operation } } }, rest);
};

export const answer =
  (status, body = "", headers = {}) =>
  (_request, response) => {
    const isJson = typeof body !== "string" && !Buffer.isBuffer(body);
    response.writeHead(status, { ...(isJson && { "content-type": "application/json" }), ...headers });
    response.end(isJson ? JSON.stringify(body) : body);
  };

/** Installs a document against a loopback server, in this process. It is far quicker than `belay run`. */
export async function install(document, { config = {}, handle = answer(200, { done: true }) } = {}) {
  const home = mkdtempSync(join(tmpdir(), "belay-test-"));
  onTestFinished(() => rmSync(home, { recursive: true, force: true }));
  const server = await serve(handle);
  const env = { BELAY_HOME: join(home, "belay") };
  const isText = typeof document === "string" || Buffer.isBuffer(document);
  const bytes = Buffer.from(isText ? document : JSON.stringify(document));
  const given = { baseUrl: server.url, ...config };
  const { spec } = await openApiProgram(
    { path: isText ? "pets.yaml" : "pets.json", bytes, hash: digest(bytes) },
    given,
    {
      head: "pets",
      where: "belay.yaml: clis.pets",
      folder: home,
      env,
      secrets: new Secrets(),
      signal: new AbortController().signal,
    },
  );
  const run = (argv, options = {}) => testCli(spec, argv, { config: given, env, cwd: home, ...options });
  return {
    ...server,
    home,
    spec,
    run,
    /** The request that a line sends. */
    async sent(argv, options) {
      const { exitCode, stderr } = await run(argv, options);
      if (exitCode !== 0) throw new Error(stderr);
      return server.requests.at(-1);
    },
  };
}

export const TEXT = { type: "string" };
export const LIST = { type: "array", items: TEXT };
export const OBJECT = { type: "object" };
export const ID = { type: "integer", format: "int64" };

/** Runs a line that must be refused as a usage error before anything is sent. */
export async function refusal(pets, argv, options) {
  const before = pets.requests.length;
  const { exitCode, stderr } = await pets.run(argv, options);
  expect([exitCode, pets.requests.length]).toEqual([2, before]);
  return stderr;
}
