import { type JsonObject, parseJson } from "../core/formats/json.ts";
import { markWideIntegers, withDigits } from "../core/formats/wide-integers.ts";
import type { WireName } from "../models/facts.ts";

export interface ScriptedCall {
  name: string;
  /** A string is sent as it is, so it may be malformed. */
  input: JsonObject | string;
  id?: string;
}

/** One turn of a scripted model. It is streamed in whichever wire the request used. */
export interface ScriptedReply {
  text?: string;
  calls?: ScriptedCall[];
  /** End as if the output limit had been reached. */
  cutOff?: boolean;
}

export const say = (text: string): ScriptedReply => ({ text });

export const callTool = (name: string, input: ScriptedCall["input"]): ScriptedReply => ({
  calls: [{ name, input }],
});

/** Every scripted reply reports these counts. */
const TOKENS = { input: 100, output: 10 };

interface Turn {
  text: string;
  calls: { id: string; name: string; json: string }[];
  cutOff: boolean;
}

/** Text arrives in two pieces, as a real stream's would in many. */
const halves = (text: string) => [text.slice(0, text.length >> 1), text.slice(text.length >> 1)];

function messagesEvents({ text, calls, cutOff }: Turn): JsonObject[] {
  const blocks = [
    ...(text
      ? [
          {
            start: { type: "text", text: "" },
            deltas: halves(text).map((piece) => ({ type: "text_delta", text: piece })),
          },
        ]
      : []),
    ...calls.map(({ id, name, json }) => ({
      start: { type: "tool_use", id, name, input: {} },
      deltas: halves(json).map((piece) => ({ type: "input_json_delta", partial_json: piece })),
    })),
  ];
  const whenWhole = calls.length ? "tool_use" : "end_turn";
  const stop = cutOff ? "max_tokens" : whenWhole;
  return [
    {
      type: "message_start",
      message: { role: "assistant", content: [], usage: { input_tokens: TOKENS.input, output_tokens: 1 } },
    },
    ...blocks.flatMap(({ start, deltas }, index) => [
      { type: "content_block_start", index, content_block: start },
      ...deltas.map((delta) => ({ type: "content_block_delta", index, delta })),
      { type: "content_block_stop", index },
    ]),
    { type: "message_delta", delta: { stop_reason: stop }, usage: { output_tokens: TOKENS.output } },
    { type: "message_stop" },
  ];
}

function chatEvents({ text, calls, cutOff }: Turn): JsonObject[] {
  const deltas = [
    ...halves(text).map((content) => ({ content })),
    ...calls.flatMap(({ id, name, json }, index) => [
      { tool_calls: [{ index, id, type: "function", function: { name, arguments: "" } }] },
      ...halves(json).map((piece) => ({ tool_calls: [{ index, function: { arguments: piece } }] })),
    ]),
  ];
  const whenWhole = calls.length ? "tool_calls" : "stop";
  const finish = cutOff ? "length" : whenWhole;
  return [
    ...deltas.map((delta, at) => ({
      choices: [{ index: 0, delta: at ? delta : { role: "assistant", ...delta } }],
    })),
    { choices: [{ index: 0, delta: {}, finish_reason: finish }] },
    { choices: [], usage: { prompt_tokens: TOKENS.input, completion_tokens: TOKENS.output } },
  ];
}

function responsesEvents({ text, calls, cutOff }: Turn): JsonObject[] {
  const output = [
    ...(text
      ? [{ type: "message", role: "assistant", content: [{ type: "output_text", text, annotations: [] }] }]
      : []),
    ...calls.map(({ id, name, json }) => ({ type: "function_call", call_id: id, name, arguments: json })),
  ];
  const status = cutOff ? "incomplete" : "completed";
  return [
    ...halves(text).map((delta) => ({ type: "response.output_text.delta", delta })),
    ...output.map((item) => ({ type: "response.output_item.done", item })),
    {
      type: `response.${status}`,
      response: { status, output, usage: { input_tokens: TOKENS.input, output_tokens: TOKENS.output } },
    },
  ];
}

function ollamaEvents({ text, calls, cutOff }: Turn): JsonObject[] {
  const tool_calls = calls.map(({ id, name, json }) => ({
    id,
    function: { name, arguments: parseJson(markWideIntegers(json)) ?? json },
  }));
  const counts = { prompt_eval_count: TOKENS.input, eval_count: TOKENS.output };
  return [
    ...halves(text).map((content) => ({ message: { role: "assistant", content }, done: false })),
    {
      message: { role: "assistant", content: "", tool_calls },
      done: true,
      done_reason: cutOff ? "length" : "stop",
      ...counts,
    },
  ];
}

/** `turn` numbers the calls that the script gave no id. */
export function eventsOf(reply: ScriptedReply, wire: WireName, turn: number): JsonObject[] {
  const calls = (reply.calls ?? []).map(({ id, name, input }, index) => ({
    id: id ?? `call_${turn}_${index}`,
    name,
    json: typeof input === "string" ? input : JSON.stringify(input),
  }));
  const encode = {
    messages: messagesEvents,
    chat: chatEvents,
    responses: responsesEvents,
    ollama: ollamaEvents,
  }[wire];
  return encode({ text: reply.text ?? "", calls, cutOff: reply.cutOff ?? false });
}

/** Events as the text of a stream. */
export function toStream(events: JsonObject[], wire: WireName): string {
  if (wire === "ollama") return events.map((event) => `${withDigits(JSON.stringify(event))}\n`).join("");
  const frames = events.map(
    (event) => `${wire === "chat" ? "" : `event: ${event.type}\n`}data: ${JSON.stringify(event)}\n\n`,
  );
  return frames.join("") + (wire === "chat" ? "data: [DONE]\n\n" : "");
}
