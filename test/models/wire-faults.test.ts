import { describe, expect, test } from "vitest";
import { callTool, say } from "../../src/testing.ts";
import { scratch, serve } from "../support/scratch.ts";

const KEYS = Object.fromEntries(
  ["OPENAI", "GOOGLE", "DEEPSEEK", "MISTRAL", "GROQ"].map((id) => [`${id}_API_KEY`, "dummy"]),
);
const open = (script, settings) =>
  scratch({ files: { "a.txt": "A", "b.txt": "B" }, env: KEYS, script, settings });
const turn = (place, model, ...flags) =>
  place.belay(["-p", "go", "-m", model, "--session-id", "s", "--json", ...flags]);

const chat = (...deltas) => ({
  events: [
    ...deltas.map((delta) => ({ choices: [{ delta }] })),
    { choices: [{ delta: {}, finish_reason: "tool_calls" }] },
  ],
});
const fragment = (fields, name, json) => ({
  tool_calls: [{ ...fields, function: { name, arguments: json } }],
});
const readA = '{"file_path":"a.txt"}';
const readWithId = (id) => ({ calls: [{ id, name: "Read", input: readA }] });
const assistants = (request) => request.body.messages.filter(({ role }) => role === "assistant");
const badRequest = (message, status = 400) => ({ status, body: { error: { message } } });

test.each([
  ["no index", { id: "c1" }, { id: "c2" }, {}],
  ["the same index", { index: 0, id: "c1" }, { index: 0, id: "c2" }, { index: 0 }],
  ["empty ids", { index: 0, id: "" }, { index: 0, id: "" }, { index: 0, id: "" }],
])("P1: two calls with %s stay apart", async (_name, first, second, continuation) => {
  const stream = chat(
    fragment(first, "Read", readA),
    fragment(second, "Read", '{"file_path":'),
    fragment(continuation, undefined, '"b.txt"}'),
  );
  const place = await open([stream, say("ok")]);
  await turn(place, "gpt-4o");
  expect(place.results()).toEqual(["1\tA", "1\tB"]);
});

test("P1: interleaved calls are kept apart by index", async () => {
  const [one, two] = [{ index: 0 }, { index: 1 }];
  const stream = chat(
    fragment({ ...one, id: "c1" }, "Read", '{"file_path":'),
    fragment({ ...two, id: "c2" }, "Read", '{"file_path":'),
    fragment(one, undefined, '"a.txt"}'),
    fragment(two, undefined, '"b.txt"}'),
  );
  const place = await open([stream, say("ok")]);
  await turn(place, "gpt-4o");
  expect(place.results()).toEqual(["1\tA", "1\tB"]);
});

test("P2: repeated and foreign ids run, and are rewritten for Mistral and then Anthropic", async () => {
  const ids = ["call_abc123xyz", "functions.read:0", "functions.read:0"];
  const place = await open([...ids.map(readWithId), say("ok"), say("from Mistral"), say("from Anthropic")]);
  await turn(place, "vllm/kimi");
  expect((await turn(place, "mistral")).json.message).toBe("from Mistral");
  const mistralIds = assistants(place.model.requests.at(-1)).flatMap(
    (message) => message.tool_calls?.map(({ id }) => id) ?? [],
  );
  expect(mistralIds).toEqual(Array(3).fill(expect.stringMatching(/^[a-zA-Z0-9]{9}$/)));
  // The scripted model rejects ids that are malformed, repeated or unpaired.
  expect((await turn(place, "sonnet")).json.message).toBe("from Anthropic");
  expect(place.results()).toEqual(Array(3).fill("1\tA"));
});

test("P2: Mistral never gets a user message straight after a tool result", async () => {
  const place = await open([readWithId("c1"), say("ok")]);
  await turn(place, "mistral", "--max-turns", "1");
  await turn(place, "mistral");
  expect(place.model.requests[1].body.messages.map(({ role }) => role).slice(2)).toEqual([
    "assistant",
    "tool",
    "assistant",
    "user",
  ]);
});

test("P3: Gemini gets its signature back after a resume, and a placeholder on others' calls", async () => {
  const signed = chat(
    fragment({ id: "g1", extra_content: { google: { thought_signature: "SIG" } } }, "Read", readA),
  );
  const place = await open([readWithId("o1"), say("ok"), signed, say("ok"), say("ok"), say("ok")]);
  for (const model of ["gpt-4o", "gemini", "gemini"]) await turn(place, model);
  const calls = assistants(place.model.requests.at(-1)).flatMap((message) => message.tool_calls ?? []);
  expect(calls.map((call) => call.extra_content.google.thought_signature)).toEqual([
    "skip_thought_signature_validator",
    "SIG",
  ]);
  await turn(place, "gpt-4o");
  expect(place.model.requests.at(-1).raw).not.toContain("thought_signature");
});

test("P4: DeepSeek's reasoning goes back to DeepSeek, and not to Groq", async () => {
  const place = await open([
    chat({ reasoning_content: "hmm" }, fragment({ id: "c1" }, "Read", readA)),
    say("ok"),
    say("ok"),
    say("ok"),
  ]);
  expect((await turn(place, "deepseek-r1")).json.message).toBe("ok");
  await turn(place, "deepseek-r1");
  await turn(place, "llama");
  expect(place.model.requests.slice(1).map((request) => assistants(request)[0].reasoning_content)).toEqual([
    "hmm",
    "hmm",
    undefined,
  ]);
});

describe("P5: Anthropic's thinking", () => {
  const block = (index, content_block, ...deltas) => [
    { type: "content_block_start", index, content_block },
    ...deltas.map((delta) => ({ type: "content_block_delta", index, delta })),
  ];
  const thought = {
    events: [
      ...block(
        0,
        { type: "thinking", thinking: "" },
        { type: "thinking_delta", thinking: " hmm " },
        { type: "signature_delta", signature: "SIG" },
      ),
      ...block(1, { type: "redacted_thinking", data: "DATA" }),
      ...block(2, { type: "thinking", thinking: "unsigned" }),
      ...block(
        3,
        { type: "tool_use", id: "t1", name: "Read", input: {} },
        { type: "input_json_delta", partial_json: readA },
      ),
      { type: "message_delta", delta: { stop_reason: "tool_use" } },
      { type: "message_stop" },
    ],
  };
  const types = (request) => assistants(request)[0].content.map(({ type }) => type);

  test("is replayed unaltered and in order, and stripped once its signature is refused", async () => {
    const place = await open([
      thought,
      say("ok"),
      badRequest("messages.1.content.0: Invalid `signature` in `thinking` block"),
      say("again"),
    ]);
    await turn(place, "sonnet-4", "--thinking", "2048");
    expect(assistants(place.model.requests[1])[0].content).toEqual([
      { type: "thinking", thinking: " hmm ", signature: "SIG" },
      { type: "redacted_thinking", data: "DATA" },
      { type: "tool_use", id: "t1", name: "Read", input: { file_path: "a.txt" } },
    ]);
    expect((await turn(place, "sonnet-4", "--append-system-prompt", "changed")).json.message).toBe("again");
    expect(types(place.model.requests[3])).toEqual(["tool_use"]);
  });

  test("is retried only once", async () => {
    const stale = badRequest("Invalid `signature` in `thinking` block");
    const place = await open([thought, stale, stale, say("never")]);
    expect([(await turn(place, "sonnet-4")).exitCode, place.model.requests.length]).toEqual([1, 3]);
  });

  test("is never made of another provider's reasoning", async () => {
    const place = await open([chat({ reasoning_content: "hmm" }, { content: "a" }), say("b")]);
    await turn(place, "deepseek-r1");
    await turn(place, "sonnet-4");
    expect(types(place.model.requests[1])).toEqual(["text"]);
  });
});

test("P6: each request extends the last, through a resume and a mode switch", async () => {
  const read = { text: " ", calls: [{ name: "Read", input: readA }] };
  const place = await open([...Array(4).fill(read), say(""), ...Array(4).fill(read), say("ok")]);
  await turn(place, "sonnet");
  await turn(place, "sonnet", "--permission-mode", "plan");
  const mark = ',"cache_control":{"type":"ephemeral"}';
  const bodies = place.model.requests.map(({ raw }) => raw.replaceAll(mark, "").slice(0, -"]}".length));
  expect(bodies).toHaveLength(10);
  expect(bodies.slice(1).map((body, index) => body.startsWith(bodies[index]))).toEqual(Array(9).fill(true));
  for (const { body } of place.model.requests) {
    expect([body.system[0].cache_control, body.messages.at(-1).content.at(-1).cache_control]).toEqual(
      Array(2).fill({ type: "ephemeral" }),
    );
  }
});

test("P7: encrypted reasoning is asked for and replayed before its call, and a bare id never is", async () => {
  const sealed = { type: "reasoning", id: "rs_1", summary: [], encrypted_content: "SEALED" };
  const call = { type: "function_call", id: "fc_1", call_id: "c1", name: "Read", arguments: readA };
  const output = [{ type: "reasoning", id: "rs_0", summary: [] }, sealed, call];
  const place = await open([{ events: [{ type: "response.completed", response: { output } }] }, say("ok")]);
  await turn(place, "codex");
  const { store, include, input } = place.model.requests[1].body;
  expect([store, include]).toEqual([false, ["reasoning.encrypted_content"]]);
  expect(input.slice(1)).toEqual([
    sealed,
    { ...call, id: undefined },
    { type: "function_call_output", call_id: "c1", output: "1\tA" },
  ]);
});

describe("P8: optional fields", () => {
  const optional = ({ body }) => Object.keys(body).filter((key) => /^(max_|store|stream_options)/.test(key));

  test.each([
    ["gpt-5.4", ["stream_options", "max_completion_tokens"]],
    ["gpt-4o", ["stream_options", "max_tokens"]],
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
    expect((await turn(place, "vllm/x")).json.message).toBe("ok");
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

describe("P9: a reply that breaks off after some text", () => {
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

describe("P10: silence", () => {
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

  test("past the first-byte limit ends in an error", async () => {
    const place = await open([() => undefined], {
      network: { firstByteTimeoutSeconds: 0.3, maxAttempts: 1 },
    });
    expect((await turn(place, "vllm/x")).json.error.message).toContain("sent nothing for 0.3 seconds");
  });
});

describe("P11: limits", () => {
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

  test("a spent quota stops at once, in the provider's words", async () => {
    const place = await open([badRequest("You exceeded your current quota", 429)]);
    const { error } = (await turn(place, "4o")).json;
    expect([error.code, place.model.requests.length]).toEqual(["QUOTA_EXHAUSTED", 1]);
    expect(error.message).toContain("You exceeded your current quota");
  });
});

describe("P13: Ollama's loaded window", () => {
  async function ollama(promptTokens) {
    const usage = { prompt_tokens: promptTokens, completion_tokens: 1 };
    const server = await serve((request, response) => {
      if (request.url === "/api/ps")
        return response.end('{"models":[{"name":"qwen3:latest","context_length":4096}]}');
      response.end(
        `data: ${JSON.stringify({ choices: [{ delta: { content: "ok" }, finish_reason: "stop" }], usage })}\n\n`,
      );
    });
    return { server, place: await scratch({ env: { OLLAMA_API_URL: `${server.url}/v1` } }) };
  }

  test("sets the budget, and a truncated prompt gets a warning that says how to raise it", async () => {
    const { server, place } = await ollama(2050);
    const run = await place.belay(["-p", "word ".repeat(12_000), "-m", "ollama/qwen3"]);
    expect(run.stderr).toMatch(/truncated.*2050.*4096.*OLLAMA_CONTEXT_LENGTH/);
    expect(JSON.parse(server.requests.at(-1).body).max_tokens).toBe(2048);
  });

  test("a prompt that fits gets no warning", async () => {
    const { place } = await ollama(1100);
    expect(await place.belay(["-p", "hi", "-m", "ollama/qwen3"])).toMatchObject({
      stdout: "ok\n",
      stderr: "",
    });
  });
});

describe("P14: calls written as text", () => {
  const json = `{"name":"Read","arguments":${readA}}`;

  test.each([
    `Let me look.\n<tool_call>${json}</tool_call>`,
    `${json}\n</tool_call>`,
    "<tool_call>\n<function=Read>\n<parameter=file_path>\na.txt\n</parameter>\n<parameter=limit>1</parameter>\n</function>\n</tool_call>",
    "<think>which file?</think><function=Read><parameter=file_path>a.txt</parameter></function>",
  ])("%j is recovered", async (text) => {
    const place = await open([say(text), say("ok")]);
    await turn(place, "llamacpp/x");
    expect(place.results()).toEqual(["1\tA"]);
  });

  test.each([
    `For example:\n\`\`\`\n<tool_call>${json}</tool_call>\n\`\`\``,
    '<tool_call>{"name":"Launch","arguments":{}}</tool_call>',
  ])("%j stays text", async (text) => {
    expect((await turn(await open([say(text)]), "llamacpp/x")).json.message).toBe(text);
  });

  test("a recovered call passes the gate like any other", async () => {
    const write =
      "<function=Write><parameter=file_path>new.txt</parameter><parameter=content>x</parameter></function>";
    const place = await open([say(write), say("ok")]);
    await turn(place, "llamacpp/x", "--permission-mode", "plan");
    expect([place.exists("new.txt"), place.results()]).toEqual([
      false,
      [expect.stringContaining("Permission denied")],
    ]);
  });
});

describe.each(["sonnet", "4o", "codex"])("a call from %s", (model) => {
  test("with malformed JSON is repaired and run", async () => {
    const place = await open([callTool("Write", '{"file_path":"new.txt","content":"a,}\n\tb",}'), say("ok")]);
    await turn(place, model);
    expect(place.read("new.txt")).toBe("a,}\n\tb");
  });

  test.each([
    ["by the output limit", '{"command":"touch ran"}', true],
    ["in the middle of a string", '{"command":"touch ran', false],
  ])("that is cut off %s never runs", async (_name, input, cutOff) => {
    const place = await open([{ calls: [{ name: "Bash", input }], cutOff }, say("ok")]);
    await turn(place, model, "-y");
    expect([place.exists("ran"), place.results()]).toEqual([false, [expect.stringContaining("cut off")]]);
  });
});
