import { execFileSync } from "node:child_process";
import { Readable } from "node:stream";
import { describe, expect, test } from "vitest";
import { CLIError, CLISpec, IOResult } from "../../src/index.ts";
import { renderTable } from "../../src/program/table.ts";
import { testCli } from "../../src/testing.ts";
import { serve } from "../support/scratch.ts";

const run = (fn, line = "", fields = {}, options = {}) =>
  testCli(new CLISpec({ name: "p", fn, ...fields }), line.split(" ").filter(Boolean), options);
const failing = (message, fields) => Object.assign(new Error(message), fields);
const linesOf = (text) => text.split("\n").filter(Boolean).map(JSON.parse);

describe("what a handler returns", () => {
  const list = (...items) => ({ count: items.length, items });
  test.each([
    ["a JSON Response", () => Response.json([{ id: 1 }]), list({ id: 1 })],
    [
      "a 64-bit id",
      () => new Response('{"id":9007199254740993}', { headers: { "content-type": "application/json" } }),
      { id: "9007199254740993" },
    ],
    ["a text Response", () => new Response("plain"), { stdout: "plain" }],
    ["an empty Response", () => new Response(null, { status: 204 }), { ok: true }],
    ["a buffer", () => Buffer.from("text"), { stdout: "text" }],
    ["binary", () => new Uint8Array([255, 0]).buffer, { stdoutBase64: "/wA=" }],
    ["a Blob", () => new Blob(["a", "b"]), { stdout: "ab" }],
    ["a byte stream", () => Readable.from([Buffer.from("a"), Buffer.from("b")]), { stdout: "ab" }],
    ["an object stream", () => Readable.from([{ a: 1 }]), list({ a: 1 })],
    ["an iterator", () => new Map([["k", { a: 1 }]]).values(), list({ a: 1 })],
    ["a pair", () => [Buffer.from("out"), new IOResult()], { stdout: "out" }],
    ["a streamed IOResult", () => new IOResult({ stdout: Readable.from(["a", "b"]) }), { stdout: "ab" }],
    [
      "settled promises",
      () => Promise.allSettled([Promise.reject(failing("gone", { code: "E1", config: { token: "t" } }))]),
      list({ status: "rejected", reason: { message: "gone", code: "E1" } }),
    ],
    [
      "values that JSON would lose",
      () => ({ b: Buffer.from("a"), h: new Headers({ a: "1" }), n: 0 / 0, r: /x/, f: new Float32Array([1]) }),
      { b: { bytes: 1, base64: "YQ==" }, h: { a: "1" }, n: "NaN", r: "/x/", f: [1] },
    ],
  ])("is understood: %s", async (_name, fn, json) => {
    expect(await run(fn, "--json")).toEqual({ exitCode: 0, json, stdout: expect.any(String), stderr: "" });
  });

  function circle() {
    const self = {};
    return Object.assign(self, { self });
  }
  test.each([
    [() => new Error("returned"), 1, "returned"],
    [() => [null, new IOResult({ exitCode: 7, stderr: "no row" })], 7, "no row"],
    [() => Response.json({ message: "expired" }, { status: 401 }), 4, "expired"],
    [() => () => 1, 1, "returned a function"],
    [() => [1].map(async (id) => id), 1, "is a promise"],
    [() => ({ page: new Response("x") }), 1, "'page' in its result is a Response"],
    [() => new AbortController(), 1, "has no fields to print"],
    [() => new IOResult({ stdout: { a: 1 } }), 1, "neither text nor bytes"],
    [() => new IOResult({ exitCode: 256 }), 1, "exitCode is 256"],
    [circle, 1, "contains itself"],
  ])("is no success: %#", async (fn, exitCode, reason) => {
    expect(await run(fn)).toMatchObject({ exitCode, stderr: expect.stringContaining(reason) });
    expect(await run(fn, "--json")).toMatchObject({ exitCode, stdout: expect.stringContaining(reason) });
  });
});

describe("an error", () => {
  test.each([
    [
      failing("API error", { status: 400, body: { message: "bad id" } }),
      1,
      'API error (HTTP 400)\n{"message":"bad id"}',
      { status: 400, body: { message: "bad id" } },
    ],
    [
      failing("no", { response: { statusCode: 401, body: "expired" } }),
      4,
      "no (HTTP 401)\nexpired",
      { status: 401, body: "expired" },
    ],
    [
      failing("duplicate", { code: "23505", detail: "Key (id)=(1)" }),
      1,
      "duplicate (23505)\nKey (id)=(1)",
      { code: "23505", detail: "Key (id)=(1)" },
    ],
    [
      new Error("sync", { cause: failing("denied", { status: 401 }) }),
      4,
      "sync: denied (HTTP 401)",
      { status: 401, cause: "denied" },
    ],
    [
      new CLIError("DOWN", "no db", { cause: failing("reset", { code: "E2" }) }),
      1,
      "no db: reset (E2)",
      { code: "E2", cause: "reset" },
    ],
  ])("keeps its reason: %#", async (error, exitCode, text, details) => {
    const fn = () => Promise.reject(error);
    expect(await run(fn)).toMatchObject({ exitCode, stderr: `p: ${text}\n` });
    expect((await run(fn, "--json")).json.error.details).toEqual(details);
  });

  test("of fetch names the refused connection, and a child's exit code is no HTTP status", async () => {
    const { url, server } = await serve(() => {});
    server.close();
    expect((await run(() => fetch(url))).stderr).toMatch(/^p: fetch failed: connect ECONNREFUSED/);
    expect((await run(() => execFileSync("false"), "--json")).json.error.code).toBe("FAILED");
  });

  test("has its stack under BELAY_DEBUG", async () => {
    function brokenHandler() {
      throw new Error("boom");
    }
    expect((await run(brokenHandler)).stderr).toBe("p: boom\n");
    const debug = [{}, { env: { BELAY_DEBUG: "1" } }];
    expect((await run(brokenHandler, "", ...debug)).stderr).toMatch(/at .*brokenHandler/);
    expect((await run(brokenHandler, "--json", ...debug)).json.error.details.stack).toMatch(/brokenHandler/);
  });
});

describe("a generator", () => {
  async function* rows() {
    yield { id: 1, owner: { name: "Ada" } };
    yield { id: 200, owner: null };
  }
  async function* broken() {
    yield { id: 1 };
    throw failing("lost", { status: 502 });
  }

  test("is a table, lines of JSON or one document", async () => {
    expect((await run(rows, "--fields id,owner.name")).stdout).toBe("ID   OWNER NAME\n1    Ada\n200\n");
    expect((await run(rows, "--jsonl --fields id")).stdout).toBe('{"id":1}\n{"id":200}\n');
    expect((await run(rows, "--json")).json).toMatchObject({ count: 2, items: [{ id: 1 }, { id: 200 }] });
    const empty = await Promise.all(["", "--jsonl"].map((line) => run(async function* () {}, line)));
    expect(empty.map(({ stdout }) => stdout)).toEqual(["No results.\n", ""]);
  });

  test("that fails keeps its rows, and fails", async () => {
    expect(await run(broken)).toMatchObject({
      exitCode: 1,
      stdout: "ID\n1\n",
      stderr: "p: lost (HTTP 502)\n",
    });
    const error = { code: "UPSTREAM_ERROR", message: "lost", details: { status: 502 } };
    expect(linesOf((await run(broken, "--jsonl")).stdout)).toEqual([{ id: 1 }, { error }]);
    expect((await run(broken, "--json")).json.error.details).toEqual({ status: 502, items: [{ id: 1 }] });
  });

  test("that never ends is stopped, and cleans up, at its limit", async () => {
    let cleanups = 0;
    async function* endless() {
      try {
        for (let id = 0; ; id++) yield { id };
      } finally {
        cleanups++;
      }
    }
    const limited = { limit: { maxLines: 2 } };
    expect(await run(endless, "--jsonl", limited)).toMatchObject({
      exitCode: 0,
      stdout: '{"id":0}\n{"id":1}\n',
    });
    expect((await run(endless, "--json", limited)).json).toMatchObject({ truncated: true, items: [{}, {}] });
    expect((await run(endless, "--jsonl", { limit: { timeoutSeconds: 0.05 } })).exitCode).toBe(5);
    expect(cleanups).toBe(3);
  });

  test("cannot leak a secret that is split over its chunks", async () => {
    function* chunks({ secrets }) {
      secrets.add("token-0123456789");
      yield* ["a token-01", "23456789", " b tok"].map((text) => Buffer.from(text));
    }
    expect((await run(chunks)).stdout).toBe("a <REDACTED> b tok");
  });
});

describe("--fields", () => {
  const issues = () => ({ items: [{ id: 1, title: "t", labels: [{ name: "bug", id: 2 }] }], next: "p more" });

  test("goes through objects and lists, and keeps what stands beside a list", async () => {
    const items = [{ title: "t", labels: [{ name: "bug" }] }];
    expect((await run(issues, "--json --fields title,labels.name")).json).toEqual({ items, next: "p more" });
    expect(await run(issues, "--jsonl --fields=id")).toMatchObject({
      stdout: '{"id":1}\n',
      stderr: '{"type":"summary","next":"p more"}\n',
    });
    const raw = () => new IOResult({ stdout: '{"id":9007199254740993,"x":1}' });
    expect((await run(raw, "--json --fields id")).stdout).toBe('{"id":9007199254740993}\n');
  });

  test("reports a mistyped name, and never loses a write's result for one", async () => {
    const advice = expect.stringContaining("no field 'titel'. Did you mean 'title'?");
    expect(await run(issues, "--fields titel")).toMatchObject({ exitCode: 2, stderr: advice });
    expect(await run(issues, "--fields id,titel")).toMatchObject({ exitCode: 0, stderr: advice });
    expect(await run(issues, "--json --fields titel", { write: true })).toMatchObject({
      json: issues(),
      stderr: advice,
    });
  });

  test("gives way to a program's own option, even an abbreviated one", async () => {
    const options = [{ long: "--fields-file", type: "str" }, { long: "--jsonl" }];
    const { json } = await run(({ flags }) => flags, "--fields a --jsonl --json", { options });
    expect(json).toEqual({ fieldsFile: "a", jsonl: true });
  });
});

describe("a paged leaf", () => {
  const pages = ({ cursor = "1" }) => ({
    items: [{ page: cursor }],
    nextCursor: cursor < 3 ? +cursor + 1 : null,
  });
  const paged = { paged: true };

  test("gives one page with the next one's command, or all of them", async () => {
    const second = { count: 1, items: [{ page: "2" }], nextCursor: "3", next: "p --json --cursor=3" };
    expect((await run(pages, "--cursor 2 --json", paged)).json).toEqual(second);
    expect((await run(pages, "", paged)).stdout).toBe("PAGE\n1\nNext: p --cursor=2\n");
    expect((await run(pages, "--all", paged)).stdout).toBe("PAGE\n1\n2\n3\n");
    expect((await run(pages, "--all")).exitCode).toBe(2);
  });

  test("fails when its pages repeat", async () => {
    const { exitCode, stderr } = await run(() => ({ items: [], nextCursor: "x" }), "--all", paged);
    expect([exitCode, stderr]).toEqual([1, expect.stringContaining("'x' came twice")]);
  });
});

test("a table fits its terminal, and names the columns that it leaves out", () => {
  const row = {
    id: 1,
    user: { login: "ada", bio: "x".repeat(50) },
    title: "日本語".repeat(20),
    state: "open",
  };
  expect(renderTable({ items: [row] }, 40).split("\n")).toEqual([
    "ID  TITLE                          STATE",
    `1   ${"日本語".repeat(5).slice(0, 14)}…  open`,
    "Not shown: user. Use --fields or --json.",
    "",
  ]);
  expect(renderTable({ items: [row] })).toContain(row.title);
});
