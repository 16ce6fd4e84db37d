import { describe, expect, test } from "vitest";
import { webhookBody } from "../../../src/agent/hooks/webhook-body.ts";
import { say } from "../../../src/testing.ts";
import { scratch, serve } from "../../support/scratch.ts";
import { bash, on } from "./support.ts";

const webhook = (url, fields = {}) => ({ type: "webhook", url, ...fields });

test("the payload of even the last event is delivered, with headers from the environment", async () => {
  const server = await serve((_request, response) => response.end());
  const headers = { Authorization: `Bearer \${HOOK_TOKEN}` };
  const place = await scratch({
    env: { HOOK_TOKEN: "dummy-hook-token" },
    settings: on("SessionEnd", webhook(`${server.url}/end`, { method: "put", headers })),
    script: [bash("echo $HOOK_TOKEN"), say("ok")],
  });
  expect(await place.belay(["-p", "go", "-y"])).toMatchObject({ exitCode: 0, stderr: "" });
  const [request] = server.requests;
  expect([request.method, request.url]).toEqual(["PUT", "/end"]);
  expect(request.headers).toMatchObject({
    authorization: "Bearer dummy-hook-token",
    "content-type": "application/json",
  });
  expect(JSON.parse(request.body)).toMatchObject({ hook_event_name: "SessionEnd", message_count: 4 });
  expect(place.results()).toEqual(["<REDACTED>"]);
});

test("a server that refuses, or never answers, holds up neither the call nor the exit", async () => {
  const server = await serve(
    (request, response) => request.url === "/T0KEN/refuse" && response.writeHead(403).end(),
  );
  const hooks = ["refuse", "hang"].map((path) => webhook(`${server.url}/T0KEN/${path}`, { timeout: 600 }));
  const place = await scratch({
    settings: on("PreToolUse", ...hooks),
    script: [bash("touch made"), say("ok")],
  });
  const run = await place.belay(["-p", "go", "-y"]);
  expect([run.exitCode, place.exists("made"), server.requests.length]).toEqual([0, true, 2]);
  expect(run.stderr).toMatch(/HTTP 403.*\n.*the run ended before it did/);
  expect(run.stderr).not.toContain("T0KEN");
});

describe("the body", () => {
  const prompt = 'a "quote", \\ $& {{cwd}} <!channel> @everyone\n&b=1';
  const payload = { session_id: "s1", cwd: "/p", hook_event_name: "Stop", prompt, tool_input: { n: 1 } };
  const bodyFor = (url, template, type) => webhookBody(new URL(url), template, payload, type);
  const jsonFor = (url, template) => JSON.parse(bodyFor(url, template).text);
  const PLAIN = "https://example.test/hook";
  const SLACK = "https://hooks.slack.com/services/T/B/x";
  const DISCORD = "https://discord.com/api/webhooks/1/x";

  test("of a JSON template keeps each value inside its own string", () => {
    const template =
      '{"text": "\\"{{ prompt }}\\"", "input": {{tool_input}}, "n": {{tool_input.n}}, "no": "{{constructor}}"}';
    expect(jsonFor(PLAIN, template)).toEqual({ text: `"${prompt}"`, input: { n: 1 }, n: 1, no: "" });
    expect(jsonFor(PLAIN, { list: ["{{prompt}}", "{{tool_input}}"] })).toEqual({ list: [prompt, '{"n":1}'] });
  });

  test("of a text template is text, and of a form is encoded", () => {
    expect(bodyFor(PLAIN, "{{prompt}}")).toEqual({ type: "text/plain; charset=utf-8", text: prompt });
    const form = bodyFor(PLAIN, "message={{prompt}}", "application/x-www-form-urlencoded");
    expect([...new URLSearchParams(form.text)]).toEqual([["message", prompt]]);
  });

  test("for Slack is a message in which no value is a mention", () => {
    const escaped = 'a "quote", \\ $&amp; {{cwd}} &lt;!channel&gt; @everyone\n&amp;b=1';
    expect(jsonFor(SLACK)).toEqual({
      text: `Belay Stop in /p (session s1)\nprompt: ${escaped}\ntool_input: {"n":1}`,
    });
    expect(jsonFor(SLACK, "<@U1> {{prompt}}")).toEqual({ text: `<@U1> ${escaped}` });
    expect(jsonFor(SLACK, { text: "{{prompt}}" })).toEqual({ text: escaped });
  });

  test("for Discord fits its limit, and mentions nobody", () => {
    expect(jsonFor(DISCORD, "{{prompt}}")).toEqual({ content: prompt, allowed_mentions: { parse: [] } });
    expect(jsonFor(DISCORD, "{{prompt}}".repeat(100)).content).toHaveLength(2000);
  });

  test("for a URL that only mentions one of them is the payload", () => {
    expect(jsonFor("https://example.test/hooks.slack.com/discord.com/api/webhooks/1")).toEqual(payload);
  });
});
