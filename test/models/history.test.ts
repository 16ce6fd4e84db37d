import { describe, expect, test } from "vitest";
import { say } from "../../src/testing.ts";
import { assistants, badRequest, chat, fragment, open, readA, readWithId, turn } from "./support.ts";

test.each([
  ["no index", { id: "c1" }, { id: "c2" }, {}],
  ["the same index", { index: 0, id: "c1" }, { index: 0, id: "c2" }, { index: 0 }],
  ["empty ids", { index: 0, id: "" }, { index: 0, id: "" }, { index: 0, id: "" }],
])("two calls with %s stay apart", async (_name, first, second, continuation) => {
  const stream = chat(
    fragment(first, "Read", readA),
    fragment(second, "Read", '{"file_path":'),
    fragment(continuation, undefined, '"b.txt"}'),
  );
  const place = await open([stream, say("ok")]);
  await turn(place, "gpt-4o");
  expect(place.results()).toEqual(["1\tA", "1\tB"]);
});

test("interleaved calls are kept apart by index", async () => {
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

test("repeated and foreign ids run, and are rewritten for Mistral and then Anthropic", async () => {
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

test("Mistral never gets a user message straight after a tool result", async () => {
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

test("Gemini gets its signature back after a resume, and a placeholder on others' calls", async () => {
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

test("DeepSeek's reasoning goes back to DeepSeek, and not to Groq", async () => {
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

describe("Anthropic's thinking", () => {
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

  test("is tried once without its seals and once without thinking, and no more", async () => {
    const stale = badRequest("Invalid `signature` in `thinking` block");
    const place = await open([thought, stale, stale, stale, say("never")]);
    expect((await turn(place, "sonnet-4")).exitCode).toBe(1);
    expect(place.model.requests.map(({ body }) => "thinking" in body)).toEqual([true, true, true, false]);
  });

  test("is never made of another provider's reasoning", async () => {
    const place = await open([chat({ reasoning_content: "hmm" }, { content: "a" }), say("b")]);
    await turn(place, "deepseek-r1");
    await turn(place, "sonnet-4");
    expect(types(place.model.requests[1])).toEqual(["text"]);
  });
});

test("each request extends the last, through a resume and a mode switch", async () => {
  const read = { text: " ", calls: [{ name: "Read", input: readA }] };
  const place = await open([...Array(4).fill(read), say("so far"), ...Array(4).fill(read), say("ok")]);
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

test("encrypted reasoning is asked for and replayed before its call, and a bare id never is", async () => {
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
