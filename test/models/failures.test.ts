import { describe, expect, test } from "vitest";
import { say } from "../../src/testing.ts";
import { badRequest, open, readWithId, turn } from "./support.ts";

describe("optional fields", () => {
  const optional = ({ body }) => Object.keys(body).filter((key) => /^(max_|store|stream_options)/.test(key));

  test.each([
    ["gpt-5.4", ["stream_options", "max_completion_tokens"]],
    ["gpt-4o", ["stream_options", "max_completion_tokens"]],
    ["deepseek", ["stream_options", "max_tokens"]],
    ["vllm/x", ["stream_options"]],
    ["mistral", ["max_tokens"]],
  ])("are chosen for %s", async (model, fields) => {
    const place = await open([say("ok")]);
    await turn(place, model);
    expect(optional(place.model.requests[0])).toEqual(fields);
  });

  test.each([
    [
      badRequest("Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead."),
      ["stream_options", "max_completion_tokens"],
    ],
    [
      { status: 422, body: { detail: [{ type: "extra_forbidden", loc: ["body", "stream_options"] }] } },
      ["max_tokens"],
    ],
    [
      badRequest("'max_tokens' is too large: 16384. This model's maximum context length is 8192 tokens"),
      ["stream_options"],
    ],
  ])("are adapted once an error names one, and that is remembered", async (refusal, fields) => {
    const place = await open([refusal, readWithId("c1"), say("ok")]);
    expect((await turn(place, "vllm/x", "--max-tokens", "16384")).json.message).toBe("ok");
    expect(place.model.requests.slice(1).map(optional)).toEqual([fields, fields]);
  });

  test("an output limit that is too high is lowered to the one named", async () => {
    const place = await open([
      badRequest("Invalid max_tokens value, the valid range of max_tokens is [1, 8192]"),
      say("ok"),
    ]);
    await turn(place, "deepseek");
    expect(place.model.requests[1].body.max_tokens).toBe(8192);
  });
});

describe("a reply that breaks off after some text", () => {
  const frame = (event) => `data: ${JSON.stringify(event)}\n\n`;
  const openings = {
    sonnet: frame({ type: "content_block_start", index: 0, content_block: { type: "text", text: "frag" } }),
    codex: frame({ type: "response.output_text.delta", delta: "frag" }),
    "4o": frame({ choices: [{ delta: { content: "frag" } }] }),
  };
  /** Without an ending the stream closes. With one, the socket is left open. */
  const broken = (model, ending) => (_request, response) => {
    response.writeHead(200).write(openings[model] + (ending ?? ""));
    if (!ending) response.end();
  };

  test.each([
    [
      "an overloaded event",
      "sonnet",
      frame({ type: "error", error: { type: "overloaded_error", message: "Overloaded" } }),
    ],
    [
      "response.failed",
      "codex",
      frame({ type: "response.failed", response: { error: { code: "server_error", message: "oops" } } }),
    ],
    ["a bare JSON error", "4o", '{"error":{"message":"upstream died","code":502}}'],
    [
      "a bare JSON error on several lines",
      "sonnet",
      '{\n  "error": {\n    "message": "upstream died"\n  }\n}\n',
    ],
    ["[DONE] but no reason", "4o", "data: [DONE]\n\n"],
    ["an abort", "4o", frame({ choices: [{ delta: {}, finish_reason: "abort" }] })],
    ["message_stop but no reason", "sonnet", frame({ type: "message_stop" })],
    ["no finish event", "sonnet"],
    ["no finish event", "codex"],
    ["no finish event", "4o"],
  ])("with %s (%s) is retried without repeating the text", async (_name, model, ending) => {
    const place = await open([broken(model, ending), say("whole")]);
    expect((await turn(place, model)).json).toMatchObject({ message: "whole", turns: 1 });
  });

  test("is never reported as an answer", async () => {
    const place = await open([broken("4o"), broken("4o")], { network: { maxAttempts: 2 } });
    const run = await turn(place, "4o");
    expect([run.exitCode, Object.keys(run.json), place.model.requests.length]).toEqual([1, ["error"], 2]);
  });
});

describe("silence", () => {
  test("before the first byte is not held to the idle limit", async () => {
    const slow = () => new Promise((resolve) => setTimeout(resolve, 1500, say("late")));
    const place = await open([slow], { network: { idleTimeoutSeconds: 0.5 } });
    expect((await turn(place, "vllm/x")).json.message).toBe("late");
  });

  test("in mid-stream ends in a retry", async () => {
    const stall = (_request, response) => void response.writeHead(200).write(": started\n\n");
    const place = await open([stall, say("ok")], { network: { idleTimeoutSeconds: 1 } });
    expect((await turn(place, "vllm/x")).json.message).toBe("ok");
  });

  test.each([
    ["vllm/x", "firstByteTimeoutSeconds", "", ": ping\n\n"],
    [
      "sonnet",
      "idleTimeoutSeconds",
      'data: {"type":"message_start","message":{}}\n\n',
      'event: ping\ndata: {"type":"ping"}\n\n',
    ],
  ])("with pings from %s ends at %s", async (model, limit, opening, ping) => {
    const pinging = (_request, response) => {
      response.writeHead(200).write(opening + ping);
      const timer = setInterval(() => response.write(ping), 20);
      response.on("close", () => clearInterval(timer));
    };
    const place = await open([pinging], { network: { [limit]: 0.5, maxAttempts: 1 } });
    expect((await turn(place, model)).json.error.message).toContain("for 0.5 seconds");
  });

  test("past the first-byte limit ends in an error", async () => {
    const place = await open([() => undefined], {
      network: { firstByteTimeoutSeconds: 0.3, maxAttempts: 1 },
    });
    expect((await turn(place, "vllm/x")).json.error.message).toContain("sent nothing for 0.3 seconds");
  });
});

describe("limits", () => {
  test("Retry-After is waited out in full, and an overload backs off, both visibly", async () => {
    const arrivals = [];
    const timed = (step) => () => arrivals.push(Date.now()) && step;
    const limited = { ...badRequest("slow down", 429), headers: { "retry-after": "3" } };
    const place = await open([limited, badRequest("Overloaded", 529), say("ok")].map(timed));
    const run = await place.belay(["-p", "go"]);
    expect(run.stdout).toBe("ok\n");
    expect(run.stderr).toMatch(
      /slow down.*Retrying in 3\.0 s.*\n.*Overloaded.*Retrying in 0\.\d s \(attempt 3\)/,
    );
    expect(arrivals[1] - arrivals[0]).toBeGreaterThanOrEqual(2990);
  });

  test("retries stop after ten attempts", async () => {
    const place = await open(Array(12).fill({ ...badRequest("busy", 503), headers: { "retry-after": "0" } }));
    expect([(await turn(place, "sonnet")).exitCode, place.model.requests.length]).toEqual([1, 10]);
  });

  const soon = { headers: { "retry-after": "0" } };

  test.each([
    [{ ...badRequest("Quota exceeded for requests", 429), ...soon }, undefined],
    [badRequest("You exceeded your current quota. Please retry in 0.1s.", 429), undefined],
    [badRequest("Resource has been exhausted (e.g. check quota).", 429), undefined],
    [{ ...badRequest("insufficient_quota", 429), ...soon }, "QUOTA_EXHAUSTED"],
    [{ ...badRequest("Your quota is used up", 429), ...soon }, "QUOTA_EXHAUSTED"],
    [badRequest("You have reached your specified API usage limits."), "QUOTA_EXHAUSTED"],
    [badRequest("tools param requires --jinja flag", 500), "PROVIDER_ERROR"],
  ])("after %j, the run's error is %s", async (refusal, code) => {
    const place = await open([refusal, say("ok")]);
    const { error } = (await turn(place, "4o")).json;
    expect([error?.code, place.model.requests.length]).toEqual([code, code ? 1 : 2]);
  });

  test("a spent quota stops at once, in the provider's words", async () => {
    const place = await open([badRequest("You exceeded your current quota", 429)]);
    const { error } = (await turn(place, "4o")).json;
    expect([error.code, place.model.requests.length]).toEqual(["QUOTA_EXHAUSTED", 1]);
    expect(error.message).toContain("You exceeded your current quota");
  });
});
