import { checkEffort, pieces, refuse, textOf } from "./rules.ts";

// Each wire checks what all of its vendors share, finds what came back of a reply, and writes a reply as events.
// The shapes are those of the `openai` 6.49 and `@anthropic-ai/sdk` 1.25 types.

function checkPairs(calls, results) {
  if (calls.toSorted().join() !== results.toSorted().join())
    refuse(`Each tool call needs one result straight after it: calls [${calls}], results [${results}].`);
}

const chat = {
  path: "/chat/completions",
  mayCall: (body) => body.tool_choice !== "none",
  results: ({ messages }) =>
    messages.filter(({ role }) => role === "tool").map(({ content }) => textOf(content)),
  check({ body, vendor, model }) {
    const { messages } = body;
    for (const [index, message] of messages.entries()) {
      const where = `messages.${index}.${message.role}`;
      if (!vendor.roles.includes(message.role)) refuse(`${where}: this role is not supported.`);
      for (const field of Object.keys(message))
        if (vendor.messageFields?.includes(field) === false) vendor.unknown(`${where}.${field}`);
      // Anthropic's cache marks and Gemini's signatures are the usual strays, and they sit deeper.
      for (const part of [message.content, message.tool_calls].flat())
        for (const field of ["cache_control", "extra_content"])
          if (vendor.messageFields && part?.[field]) vendor.unknown(`${where}.${field}`);
      if (message.role === "tool") continue;
      const end = messages.findIndex(({ role }, at) => at > index && role !== "tool");
      checkPairs(
        (message.tool_calls ?? []).map(({ id }) => id),
        messages.slice(index + 1, end < 0 ? undefined : end).map((result) => result.tool_call_id),
      );
    }
    if (!vendor.ignoresEffort?.(model)) checkEffort(body.reasoning_effort, model);
  },
  checkReturn(turn, reply) {
    const { body, vendor, lapse } = turn;
    const message = body.messages.find(({ tool_calls }) => tool_calls?.[0]?.id === reply.call.id);
    if (!message) return lapse("the call did not come back under its id");
    if (!reply.thinks || vendor.returned(message, reply, turn)) return;
    if (vendor.unreturned) refuse(vendor.unreturned);
    lapse("the reasoning did not come back as it was sent");
  },
  events(turn, reply) {
    const { body, vendor } = turn;
    const head = { id: "chatcmpl-1", object: "chat.completion.chunk", created: 1, model: body.model };
    const chunk = (delta, finish_reason = null) => ({
      ...head,
      choices: [{ index: 0, delta, finish_reason }],
    });
    const { call, text } = reply;
    const opening = (json) => ({
      id: call.id,
      type: "function",
      function: { name: call.name, arguments: json },
    });
    const callDeltas = () =>
      vendor.wholeCall
        ? [vendor.wholeCall(opening(call.json), reply)]
        : [
            { index: 0, ...opening("") },
            ...pieces(call.json).map((json) => ({ index: 0, function: { arguments: json } })),
          ];
    const deltas = [
      { role: "assistant", content: "" },
      ...(reply.thought ? vendor.deltas(reply, turn) : []),
      ...(call
        ? callDeltas().map((delta) => ({ tool_calls: [delta] }))
        : pieces(text).map((content) => ({ content }))),
    ];
    const finish = chunk({}, call ? (vendor.callFinish ?? "tool_calls") : "stop");
    const usage = vendor.usage(reply.counts);
    const ending = vendor.withUsage
      ? [vendor.withUsage(finish, usage)]
      : [finish, ...(body.stream_options?.include_usage ? [{ ...head, choices: [], usage }] : [])];
    return [...deltas.map((delta) => chunk(delta)), ...ending, "[DONE]"];
  },
};

const itemsOf = ({ input }, type) => (Array.isArray(input) ? input.filter((item) => item.type === type) : []);

const responses = {
  path: "/responses",
  mayCall: chat.mayCall,
  results: (body) => itemsOf(body, "function_call_output").map(({ output }) => textOf(output)),
  check({ body, model }) {
    const ids = (type) => itemsOf(body, type).map((item) => item.call_id);
    checkPairs(ids("function_call"), ids("function_call_output"));
    checkEffort(body.reasoning?.effort, model);
    if (body.tools?.some((tool) => tool.type === "function" && !tool.name))
      refuse("Missing required parameter: 'tools[0].name'.");
    if (itemsOf(body, "reasoning").some(({ summary }) => !Array.isArray(summary)))
      refuse("Missing required parameter: 'summary'.");
  },
  checkReturn({ body, vendor, lapse }, reply) {
    const at = body.input.findIndex((item) => item.call_id === reply.call.id);
    if (at < 0) return lapse("the call did not come back under its id");
    const before = body.input.slice(0, at);
    if (reply.thinks && !before.some((item) => item.encrypted_content === reply.signature))
      lapse("the encrypted reasoning did not come back before its call");
    if (vendor.phases && !before.some((item) => item.phase === "commentary"))
      lapse("the message's phase did not come back");
  },
  events({ body, vendor }, { id, thinks, thought, signature, call, text, counts }) {
    const reasoning = thinks && {
      type: "reasoning",
      id: `rs_${id}`,
      summary: thought ? [{ type: "summary_text", text: thought }] : [],
      encrypted_content: vendor.seals(body) ? signature : undefined,
    };
    const message = (!call || vendor.phases) && {
      type: "message",
      id: `msg_${id}`,
      role: "assistant",
      status: "completed",
      phase: vendor.phases ? (call ? "commentary" : "final_answer") : undefined,
      content: [{ type: "output_text", text, annotations: [] }],
    };
    const functionCall = call && {
      type: "function_call",
      id: `fc_${id}`,
      call_id: call.id,
      name: call.name,
      arguments: call.json,
    };
    const output = [reasoning, message, functionCall].filter(Boolean);
    const streams = {
      reasoning: ["reasoning_summary_text", thought, { summary: [] }, { summary_index: 0 }],
      message: ["output_text", text, { content: [] }, { content_index: 0 }],
      function_call: ["function_call_arguments", call?.json, { arguments: "" }, {}],
    };
    const usage = {
      input_tokens: counts.prompt,
      input_tokens_details: {
        cached_tokens: counts.read,
        cache_write_tokens: vendor.billsWrites ? counts.written : undefined,
      },
      output_tokens: counts.output,
      output_tokens_details: { reasoning_tokens: counts.thinking },
      total_tokens: counts.prompt + counts.output,
    };
    const response = { id: `resp_${id}`, object: "response", model: body.model };
    return [
      { type: "response.created", response: { ...response, status: "in_progress", output: [] } },
      ...output.flatMap((item, output_index) => {
        const [name, whole, empty, position] = streams[item.type];
        const place = { item_id: item.id, output_index, ...position };
        return [
          { type: "response.output_item.added", output_index, item: { ...item, ...empty } },
          ...(whole ? pieces(whole) : []).map((delta) => ({
            type: `response.${name}.delta`,
            ...place,
            delta,
          })),
          { type: "response.output_item.done", output_index, item },
        ];
      }),
      { type: "response.completed", response: { ...response, status: "completed", output, usage } },
    ].map((event, sequence_number) => ({ ...event, sequence_number }));
  },
};

const blocksOf = (message, type) =>
  Array.isArray(message?.content) ? message.content.filter((block) => block.type === type) : [];

const messages = {
  path: "/messages",
  mayCall: (body) => body.tool_choice?.type !== "none",
  results: (body) =>
    body.messages
      .flatMap((message) => blocksOf(message, "tool_result"))
      .map(({ content }) => textOf(content)),
  check({ body, model }) {
    if (!body.max_tokens) refuse("max_tokens: Field required");
    if (typeof body.tool_choice === "string") refuse("tool_choice: Input should be an object");
    checkEffort(body.output_config?.effort, model);
    for (const [index, message] of body.messages.entries())
      checkPairs(
        blocksOf(message, "tool_use").map(({ id }) => id),
        blocksOf(body.messages[index + 1], "tool_result").map((result) => result.tool_use_id),
      );
  },
  checkReturn({ body, lapse }, reply) {
    const message = body.messages.find((one) => blocksOf(one, "tool_use")[0]?.id === reply.call.id);
    if (!message) return lapse("the call did not come back under its id");
    const [first] = message.content;
    if (reply.thinks && (first.signature !== reply.signature || first.thinking !== reply.thought))
      refuse("The `thinking` block must start the assistant's message, and cannot be modified.");
  },
  events({ body }, { id, thinks, thought, signature, call, text, counts }) {
    const streamed = (type, field, whole) =>
      (whole ? pieces(whole) : []).map((part) => ({ type, [field]: part }));
    const blocks = [
      thinks && [
        { type: "thinking", thinking: "", signature: "" },
        ...streamed("thinking_delta", "thinking", thought),
        { type: "signature_delta", signature },
      ],
      call
        ? [
            { type: "tool_use", id: call.id, name: call.name, input: {} },
            ...streamed("input_json_delta", "partial_json", call.json),
          ]
        : [{ type: "text", text: "" }, ...streamed("text_delta", "text", text)],
    ].filter(Boolean);
    const usage = {
      input_tokens: counts.prompt - counts.read - counts.written,
      cache_read_input_tokens: counts.read,
      cache_creation_input_tokens: counts.written,
      output_tokens: 1,
    };
    const message = {
      id: `msg_${id}`,
      type: "message",
      role: "assistant",
      model: body.model,
      content: [],
      usage,
    };
    return [
      { type: "message_start", message },
      { type: "ping" },
      ...blocks.flatMap(([content_block, ...deltas], index) => [
        { type: "content_block_start", index, content_block },
        ...deltas.map((delta) => ({ type: "content_block_delta", index, delta })),
        { type: "content_block_stop", index },
      ]),
      {
        type: "message_delta",
        delta: { stop_reason: call ? "tool_use" : "end_turn", stop_sequence: null },
        usage: { ...usage, output_tokens: counts.output },
      },
      { type: "message_stop" },
    ];
  },
};

export const WIRES = { chat, responses, messages };
