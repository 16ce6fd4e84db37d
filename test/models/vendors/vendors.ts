import { cacheMarks, checkEffort, model, pieces, refuse, textOf, words } from "./rules.ts";

// rules.ts explains a row's fields, and how sources are named.

const M = 1_048_576;
const THREE = "low medium high";
const FIVE = "low medium high xhigh max";
const SPARSE = "low high max";

const usage = ({ prompt, read, thinking, output }, promptDetails = {}) => ({
  prompt_tokens: prompt,
  completion_tokens: output,
  total_tokens: prompt + output,
  prompt_tokens_details: { cached_tokens: read, ...promptDetails },
  completion_tokens_details: { reasoning_tokens: thinking },
});
const usageWithWrites = (counts) => usage(counts, { cache_write_tokens: counts.written });

/** Usage comes with the finish, whether or not `stream_options` asked for it. */
const onFinish = (finish, counts) => ({ ...finish, usage: counts });

/** Reasoning streams in a field of the delta, and goes back in the same field of the message. */
const inField = (field) => ({
  deltas: ({ thought }) => pieces(thought).map((piece) => ({ [field]: piece })),
  returned: (message, { thought }) => message[field] === thought,
});

const exceeds = (window, prompt, limit) =>
  `This model's maximum context length is ${window} tokens. However, you requested ${prompt + limit} tokens (${prompt} in the messages, ${limit} in the completion).`;

const unsupported = (field) => refuse(`property '${field}' is unsupported`);

function choiceNeedsTools({ body, hasTools }) {
  if (body.tool_choice && !hasTools)
    refuse("A tool_choice was set on the request but no tools were specified.");
}

/** OpenAI's Chat protocol, which a row keeps wherever it says nothing else. Unknown fields are ignored. */
const COMPATIBLE = {
  base: "/v1",
  wires: { chat: {} },
  keyChecks: ["/models"],
  authorised: (headers, key) => headers.authorization === `Bearer ${key}`,
  envelope: ({ message, details }) => ({ error: { message, type: "invalid_request_error", ...details } }),
  roles: words("system user assistant tool"),
  limits: ["max_completion_tokens", "max_tokens"],
  callId: (id) => `call_${id}`,
  thinks: ({ body, model }) => model.efforts.length > 0 && body.reasoning_effort !== "none",
  ...inField("reasoning_content"),
  usage,
};

const anthropic = {
  // @anthropic-ai/sdk: the headers, fields, thinking types and usage.
  base: "/v1",
  wires: { messages: {} },
  keyChecks: ["/models"],
  // The SDK sends a key as a bearer token, and knows the older header too.
  authorised: (headers, key) => headers["x-api-key"] === key || COMPATIBLE.authorised(headers, key),
  envelope: ({ message }) => ({ type: "error", error: { type: "invalid_request_error", message } }),
  fields: words(`model messages max_tokens cache_control container diagnostics inference_geo metadata
    output_config service_tier speed stop_sequences stream system thinking tool_choice tools`),
  unknown: (field) => refuse(`${field}: Extra inputs are not permitted`),
  limits: ["max_tokens"],
  callId: (id) => `toolu_01${id}`,
  // @ai-sdk/anthropic's docs: which thinking types each model takes. Sonnet 5.6 is assumed to be as Opus 5.5.
  models: [
    model(/^claude-sonnet-5-5$/, 1e6, 128_000, FIVE, { types: "adaptive between_tools" }),
    model(/^claude-((sonnet|opus)-5-[5-9]|fable-5(-\d)?)$/, 1e6, 128_000, FIVE, { types: "adaptive" }),
    model(/^claude-(haiku-5-[5-9]|(sonnet|opus)-5)$/, 1e6, 128_000, FIVE, { types: "adaptive disabled" }),
    model(/^claude-haiku-4-5(-20251001)?$/, 200_000, 64_000, "", { types: "enabled disabled" }),
  ],
  check({ body, headers, model, hasTools, lapse }) {
    if (!headers["anthropic-version"]) refuse("anthropic-version: header is required");
    const { type, budget_tokens, ...options } = body.thinking ?? {};
    if (type && !words(model.types).includes(type))
      refuse(`"thinking.type.${type}" is not supported for this model.`);
    if (type === "enabled" ? !(budget_tokens >= 1024 && budget_tokens < body.max_tokens) : budget_tokens)
      refuse(
        "thinking.budget_tokens must be at least 1024 and under max_tokens, and needs the type `enabled`.",
      );
    // @ai-sdk/anthropic's docs: the two lowest settings stop at `high`, and take no options.
    const isLowest = type === "disabled" || type === "between_tools";
    if (isLowest && (/xhigh|max/.test(body.output_config?.effort) || Object.keys(options).length))
      refuse(`"thinking.type.${type}" takes no other option, and no effort above high.`);
    // @ai-sdk/anthropic: four breakpoints at most.
    if (cacheMarks(body) > 4) refuse("A maximum of 4 blocks with cache_control may be provided.");
    if (hasTools && !cacheMarks(body)) lapse("nothing is cached without cache_control");
  },
  thinks: ({ body, model }) =>
    body.thinking ? /adaptive|enabled/.test(body.thinking.type) : model.efforts.length > 0,
  // @ai-sdk/anthropic's docs: adaptive thinking is a signature alone unless a summary is asked for.
  shows: ({ body }) => body.thinking?.type === "enabled" || body.thinking?.display === "summarized",
  caches: ({ body }) => cacheMarks(body) > 0,
  billsWrites: true,
};

function openAiCaching({ body, hasTools, lapse }) {
  // `openai` types: the key routes a request to its cache. pi-ai: it has 64 characters at most.
  if (body.prompt_cache_key?.length > 64) refuse("Invalid 'prompt_cache_key': string too long.");
  if (hasTools && !body.prompt_cache_key) lapse("there is no prompt_cache_key");
}

const openai = {
  ...COMPATIBLE,
  // @ai-sdk/openai's catalogue: the efforts. With tools, Chat wants the effort `none`, or no effort, or never serves it.
  models: [
    model(/^gpt-(5\.6(-sol|-terra|-luna)?|6-sol|6-luna|6\.1-terra)$/, M, 128_000, `none ${FIVE}`, {
      chat: "none",
    }),
    model(/^gpt-6(\.\d)?-(sol|astra)$/, M, 128_000, FIVE, { chat: "none" }),
    model(/^gpt-5\.(4(-mini|-nano)?|5)$/, 400_000, 128_000, `none ${THREE} xhigh`, { chat: "no effort" }),
    model(/^gpt-5\.[245]-pro$/, 400_000, 128_000, "medium high xhigh", { chat: "never" }),
    model(/^gpt-5\.3-codex$/, 400_000, 128_000, `none ${THREE} xhigh`, { chat: "never" }),
    model(/^gpt-4\.1(-mini)?$/, 1_047_576, 32_768),
    model(/^gpt-4o(-mini)?$/, 128_000, 16_384),
  ],
  unknown: (field) =>
    refuse(`Unknown parameter: '${field}'.`, 400, { param: field, code: "unknown_parameter" }),
  billsWrites: true,
  // `openai` types: each wire's fields and usage.
  wires: {
    chat: {
      fields:
        words(`messages model audio frequency_penalty logit_bias logprobs max_completion_tokens max_tokens
        metadata modalities moderation n parallel_tool_calls prediction presence_penalty prompt_cache_key
        prompt_cache_options prompt_cache_retention reasoning_effort response_format safety_identifier seed
        service_tier stop store stream stream_options temperature tool_choice tools top_logprobs top_p user
        verbosity web_search_options`),
      roles: words("system developer user assistant tool"),
      overflow: exceeds, // Reports, of older models.
      check(turn) {
        const { body, model, hasTools } = turn;
        const effort = body.reasoning_effort;
        if (model.chat === "never") refuse("This model is only supported in v1/responses.", 404);
        const reasons = model.chat === "none" ? effort !== "none" : model.chat && effort && effort !== "none";
        if (hasTools && reasons)
          refuse(
            `Function tools with reasoning_effort are not supported for ${body.model}. Use /v1/responses.`,
          );
        // `openai` types: the old name does not work with the o-series. Assumed for later reasoning models.
        if (model.efforts.length && "max_tokens" in body)
          refuse("Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.");
        choiceNeedsTools(turn); // Assumed.
        openAiCaching(turn);
      },
      // Chat has no field for reasoning in either direction.
      shows: () => false,
      returned: () => true,
      usage: usageWithWrites,
    },
    responses: {
      fields: words(`background context_management conversation include input instructions max_output_tokens
        metadata model moderation parallel_tool_calls previous_response_id prompt prompt_cache_key
        prompt_cache_options prompt_cache_retention reasoning safety_identifier service_tier store stream
        stream_options temperature text tool_choice tools top_logprobs top_p truncation user`),
      limits: ["max_output_tokens"],
      check: openAiCaching,
      thinks: ({ body, model }) => model.efforts.length > 0 && body.reasoning?.effort !== "none",
      // `openai` types: a summary comes on request, the encrypted content by default, and `phase` must go back.
      shows: ({ body }) => Boolean(body.reasoning?.summary),
      seals: () => true,
      phases: true,
    },
  },
};

const thinkingConfig = (body) => body.extra_body?.google?.thinking_config;

// Google's SDKs do not speak this endpoint, so every rule here is from reports.
const google = {
  ...COMPATIBLE,
  base: "/v1beta/openai",
  envelope: ({ message, status }) => [
    { error: { code: status, message, status: status === 429 ? "RESOURCE_EXHAUSTED" : "INVALID_ARGUMENT" } },
  ],
  retired: /^gemini-(1|2\.0|2\.5-flash)/,
  models: [
    model(/^gemini-(3\.[7-9]-flash|flash-latest)$/, M, 65_536, THREE),
    model(/^gemini-(3(\.\d)?-flash(-lite|-preview)?|flash-lite-latest)$/, M, 65_536, `minimal ${THREE}`),
    model(/^gemini-(3\.1-pro-preview|pro-latest)$/, M, 65_536, THREE, { paidOnly: true }),
  ],
  // It refuses `store` in these words. The list of what it takes is assumed.
  fields:
    words(`model messages stream stream_options max_tokens max_completion_tokens temperature top_p n stop
    tools tool_choice parallel_tool_calls response_format reasoning_effort service_tier user extra_body`),
  unknown: (field) => refuse(`Invalid JSON payload received. Unknown name "${field}": Cannot find field.`),
  check({ body, model }) {
    if (body.reasoning_effort && thinkingConfig(body))
      refuse("Expected one of either `reasoning_effort` or custom `thinking_config`; found both.");
    checkEffort(thinkingConfig(body)?.thinking_level?.toLowerCase(), model);
  },
  // The key is on the free tier, where Pro has no quota at all.
  quota({ body, model }) {
    if (model.paidOnly)
      refuse(`You exceeded your current quota, limit: 0, model: ${body.model}. Please retry in 31s.`, 429);
  },
  // Thoughts are flagged text in tags, and the closing tag is not flagged.
  shows: ({ body }) => thinkingConfig(body)?.include_thoughts === true,
  deltas: ({ thought }) => [
    ...pieces(`<thought>${thought}`).map((content) => ({
      content,
      extra_content: { google: { thought: true } },
    })),
    { content: "</thought>" },
  ],
  wholeCall: (call, { signature }) => ({
    ...call,
    extra_content: { google: { thought_signature: signature } },
  }),
  callFinish: "stop", // Assumed, as is the call's missing index.
  returned: ({ tool_calls }, { signature }) =>
    tool_calls[0].extra_content?.google?.thought_signature === signature,
  unreturned: "Function call is missing a thought_signature in functionCall parts.",
  // Thinking shows only in the total.
  usage: (counts) => ({
    ...usage(counts),
    completion_tokens: counts.output - counts.thinking,
    completion_tokens_details: undefined,
  }),
};

function checkThinkingType({ thinking }, types) {
  if (thinking && !words(types).includes(thinking.type))
    refuse(`invalid thinking.type: "${thinking.type}" (allowed: ${words(types).join(", ")})`);
}

// @ai-sdk/deepseek and its docs, but for the demand for reasoning (reports) and the window's rule (assumed).
const deepseek = {
  ...COMPATIBLE,
  retired: /^deepseek-(chat|reasoner)$/,
  models: [model(/^deepseek-(flash|v4-flash|v4-pro)$/, M, 384_000, SPARSE)],
  limits: ["max_tokens"],
  overflow: exceeds,
  check: ({ body }) => checkThinkingType(body, "enabled disabled"),
  thinks: ({ body }) => body.thinking?.type !== "disabled",
  unreturned: "The `reasoning_content` in the thinking mode must be passed back to the API.",
  usage: (counts) => ({
    ...usage(counts),
    prompt_cache_hit_tokens: counts.read,
    prompt_cache_miss_tokens: counts.prompt - counts.read,
  }),
};

// @mistralai/mistralai: the fields, the thinking chunk and the window's rule. Reports: the refusals.
const mistral = {
  ...COMPATIBLE,
  envelope: ({ message, details }) => ({
    object: "error",
    message,
    type: "invalid_request_error",
    ...details,
  }),
  models: [
    // @ai-sdk/mistral's catalogue gives these efforts to `mistral-large-4`, but none yet to the alias.
    model(/^mistral-large-(latest|4)$/, M, 262_144, THREE),
    model(/^mistral-5-(flash|nano)$/, M, 256_000, SPARSE),
    model(/^(mistral-(medium|small)|magistral-medium)-(latest|26\d\d)$/, 262_144, 262_144, "none high"),
    model(/^ministral-(8|14)b-(latest|2512)$/, 262_144, 262_144),
    model(/^ministral-3b-(latest|2512)$/, 131_072, 131_072),
    model(/^codestral-(latest|2508)$/, 256_000, 256_000),
  ],
  fields:
    words(`model temperature top_p max_tokens stream stop random_seed metadata messages response_format tools
    tool_choice presence_penalty frequency_penalty n prediction parallel_tool_calls reasoning_effort prompt_mode
    guardrails prompt_cache_key service_tier safe_prompt`),
  messageFields: words("role content tool_calls prefix tool_call_id name"),
  unknown(field) {
    const detail = [
      { type: "extra_forbidden", loc: ["body", ...field.split(".")], msg: "Extra inputs are not permitted" },
    ];
    refuse(`${field}: Extra inputs are not permitted`, 422, { message: { detail } });
  },
  limits: ["max_tokens"],
  overflow: (window, prompt, limit) =>
    `Prompt contains ${prompt + limit} tokens, too large for model with ${window} maximum context length`,
  callId: (id) => `aB3dE${id}`,
  check({ body: { messages } }) {
    for (const [index, { role, tool_call_id: id }] of messages.entries()) {
      if (role === "tool" && !/^[a-zA-Z0-9]{9}$/.test(id))
        refuse(`Tool call id was ${id} but must be a-z, A-Z, 0-9, with a length of 9.`);
      if (/user|system/.test(role) && messages[index - 1]?.role === "tool")
        refuse(`Unexpected role '${role}' after role 'tool'`);
    }
  },
  // Assumed: a model that can go without reasoning does so until it is given an effort.
  thinks: ({ body, model: { efforts } }) =>
    efforts.includes("none") ? body.reasoning_effort === "high" : efforts.length > 0,
  deltas: ({ thought }) =>
    pieces(thought).map((text) => ({ content: [{ type: "thinking", thinking: [{ type: "text", text }] }] })),
  returned: ({ content }, { thought }) =>
    Array.isArray(content) && content.map((part) => textOf(part.thinking)).join("") === thought,
  wholeCall: (call) => ({ index: 0, ...call }),
  withUsage: onFinish,
  usage: (counts) => ({ ...usage(counts), completion_tokens_details: undefined }),
};

const FREE_TOKENS_A_MINUTE = 8000;

// groq-sdk: the fields, efforts and usage. Reports: the refusals, and the retired model.
const groq = {
  ...COMPATIBLE,
  base: "/openai/v1",
  retired: /^llama-3\.3-70b-versatile$/,
  models: [
    model(/^openai\/gpt-oss-(120|20)b$/, 131_072, 65_536, THREE),
    model(/^qwen\/qwen3\.8-27b$/, 131_072, 16_384, `none default ${THREE}`),
  ],
  // `stream_options` is not in the SDK's types, but pi-ai sends it.
  fields: words(`messages model citation_options compound_custom disable_tool_validation documents
    frequency_penalty include_reasoning logit_bias logprobs max_completion_tokens max_tokens metadata n
    parallel_tool_calls presence_penalty reasoning_effort reasoning_format response_format search_settings seed
    service_tier stop store stream stream_options temperature tool_choice tools top_logprobs top_p user`),
  messageFields: words("role content name reasoning tool_calls tool_call_id"),
  unknown: unsupported,
  check({ body }) {
    if ("include_reasoning" in body && "reasoning_format" in body)
      refuse("`include_reasoning` and `reasoning_format` are mutually exclusive.");
  },
  // Reports: the key is on the free tier, which counts the output limit before it runs a request.
  quota({ body, prompt, limit }) {
    if (prompt + limit <= FREE_TOKENS_A_MINUTE) return;
    refuse(
      `Request too large for model \`${body.model}\` in organization \`org_01\` service tier \`on_demand\` on tokens per minute (TPM): Limit ${FREE_TOKENS_A_MINUTE}, Requested ${prompt + limit}, please reduce your message size and try again.`,
      413,
      { type: "tokens", code: "rate_limit_exceeded" },
    );
  },
  shows: ({ body }) => body.include_reasoning !== false && body.reasoning_format !== "hidden",
  ...inField("reasoning"),
  wholeCall: (call) => ({ index: 0, ...call }),
  withUsage: (finish, counts) => ({ ...finish, x_groq: { id: "req_01", usage: counts } }),
};

const thinkTags = (thought) => `<think>${thought}</think>`;

// MiniMax's page on the OpenAI SDK: tags, `reasoning_split`, and that the whole message goes back.
// Reports that quote its reference: from M3.1 on, thinking is always on, and always in `reasoning_content`.
const minimax = {
  ...COMPATIBLE,
  models: [
    model(/^MiniMax-M4(-Highspeed)?$/, 1e6, 262_144, FIVE),
    model(/^MiniMax-M3\.1-Flash$/, 1e6, 524_288, FIVE),
    model(/^MiniMax-M3$/, 1e6, 524_288, "", { types: "adaptive disabled" }),
    model(/^MiniMax-M2\.7(-highspeed)?$/, 204_800, 131_072, "", { types: "adaptive enabled disabled" }),
  ],
  ignoresEffort: ({ efforts }) => efforts.length === 0,
  check({ body, model }) {
    checkThinkingType(body, model.types ?? "adaptive");
    if (!model.types && body.reasoning_split === false)
      refuse("invalid params, reasoning_split=false (2013)");
  },
  thinks: ({ body }) => body.model !== "MiniMax-M3" || body.thinking?.type !== "disabled",
  deltas: ({ thought }, { body, model }) =>
    pieces(model.types && !body.reasoning_split ? thinkTags(thought) : thought).map((text) => {
      if (!model.types) return { reasoning_content: text };
      return body.reasoning_split
        ? { reasoning_details: [{ type: "reasoning.text", text }] }
        : { content: text };
    }),
  returned(message, { thought }, { body, model }) {
    if (!model.types) return message.reasoning_content === thought;
    if (body.reasoning_split) return textOf(message.reasoning_details) === thought;
    return textOf(message.content).replace(/\n/g, "").includes(thinkTags(thought));
  },
};

const effortAtOpenRouter = (body) =>
  body.reasoning?.enabled === false ? "none" : (body.reasoning?.effort ?? body.reasoning_effort);
const detail = (fields) => ({ type: "reasoning.text", format: "anthropic-claude-v1", index: 0, ...fields });

// @openrouter/sdk: the fields, the details and the usage. Reports and pi-ai: the refusals, and the cache marks.
const openrouter = {
  ...COMPATIBLE,
  base: "/api/v1",
  keyChecks: ["/key"],
  envelope: ({ message, status }) => ({ error: { code: status, message } }),
  models: [
    model(/^anthropic\/claude-(sonnet|opus)-5\.[5-9]$/, 1e6, 128_000, FIVE),
    model(/^anthropic\/claude-(haiku-5\.[5-9]|sonnet-5)$/, 1e6, 128_000, `none ${FIVE}`),
    model(/^anthropic\/claude-haiku-4\.5$/, 200_000, 64_000, `none ${FIVE}`),
  ],
  overflow: (window, prompt, limit) =>
    `This endpoint's maximum context length is ${window} tokens. However, you requested about ${prompt + limit} tokens.`,
  callId: (id) => `toolu_01${id}`,
  check({ body, model, hasTools, lapse }) {
    const effort = effortAtOpenRouter(body);
    if (effort === "none" && !model.efforts.includes("none"))
      refuse("Reasoning is mandatory for this endpoint and cannot be disabled.");
    checkEffort(effort, model);
    if (body.reasoning_effort && body.reasoning_effort !== effort)
      refuse("reasoning_effort and reasoning.effort differ.");
    if (cacheMarks(body) > 4) refuse("A maximum of 4 blocks with cache_control may be provided.");
    if (hasTools && !cacheMarks(body)) lapse("Claude caches nothing without cache_control");
  },
  // Assumed: no reasoning arrives unless it is asked for.
  thinks: ({ body }) =>
    Boolean(body.reasoning ?? body.reasoning_effort) && effortAtOpenRouter(body) !== "none",
  // The text arrives twice, and the signature last. pi-ai joins them into one detail to send back.
  deltas: ({ thought, signature }) => [
    ...pieces(thought).map((text) => ({ reasoning: text, reasoning_details: [detail({ text })] })),
    { reasoning_details: [detail({ signature })] },
  ],
  returned: ({ reasoning_details: details }, { thought, signature }) =>
    details?.some(
      (one) => one.type === "reasoning.text" && one.text === thought && one.signature === signature,
    ),
  caches: ({ body }) => cacheMarks(body) > 0,
  billsWrites: true,
  withUsage: onFinish,
  usage: usageWithWrites,
};

// @ai-sdk/xai and its docs: version 3 for Chat, and 5 for Responses. Reports: the refusal, and the key's path.
const xai = {
  ...COMPATIBLE,
  keyChecks: ["/models", "/api-key"],
  envelope: ({ message }) => ({ code: "invalid-argument", error: message }),
  models: [
    model(/^grok-4\.[6-9]$/, 500_000, 500_000, `${THREE} xhigh`),
    model(/^grok-4\.5$/, 500_000, 500_000, THREE),
    model(/^grok-4\.3$/, 1e6, 1e6, `none ${THREE}`),
  ],
  check: choiceNeedsTools,
  wires: {
    chat: {
      wholeCall: (call) => ({ index: 0, ...call }),
      returned: () => true,
      // Thinking is counted beside the completion, not in it.
      usage: (counts) => ({ ...usage(counts), completion_tokens: counts.output - counts.thinking }),
    },
    responses: {
      limits: ["max_output_tokens"],
      thinks: ({ body }) => body.reasoning?.effort !== "none",
      seals: (body) => body.include?.includes("reasoning.encrypted_content"),
    },
  },
};

// @ai-sdk/moonshotai: each model's switches, and the usage. Reports: the window's rule. The refusal's words are assumed.
const moonshot = {
  ...COMPATIBLE,
  models: [
    model(/^kimi-k3(\.\d-pro(-highspeed)?)?$/, M, M, SPARSE, { types: "" }),
    model(/^kimi-k2\.7-code(-highspeed)?$/, 262_144, 262_144, "", { types: "enabled" }),
    model(/^kimi-k2\.6$/, 262_144, 262_144, "", { types: "enabled disabled" }),
  ],
  overflow: (window, prompt, limit) =>
    `Invalid request: Your request exceeded model token limit: ${window} (requested: ${prompt + limit})`,
  callId: () => "Bash:0", // Assumed.
  check: ({ body, model }) => checkThinkingType(body, model.types),
  thinks: ({ body }) => body.thinking?.type !== "disabled",
  unreturned: "thinking is enabled but reasoning_content is missing in assistant tool call message",
  billsWrites: true,
  usage: (counts) => ({
    ...usage(counts),
    cached_tokens: counts.read,
    prompt_tokens_details: { cache_write_tokens: counts.written },
  }),
};

// zai-sdk: the path and the fields. Reports that quote its docs: thinking stays on, and `auto` is the only choice.
const zai = {
  ...COMPATIBLE,
  base: "/api/paas/v4",
  envelope: ({ message }) => ({ error: { code: "1210", message } }),
  models: [model(/^glm-5\.[3-9](-flash)?$/, 1e6, 131_072, SPARSE)],
  limits: ["max_tokens"],
  check({ body, lapse }) {
    if (body.thinking && body.thinking.type !== "enabled")
      refuse("This model always engages in thinking and cannot be disabled; please use low, high, or max");
    if (body.tool_choice && body.tool_choice !== "auto")
      lapse("any tool_choice but auto is ignored: only leaving out the tools forbids calls");
  },
  wholeCall: (call) => ({ index: 0, ...call }),
  withUsage: onFinish,
};

// @cerebras/cerebras_cloud_sdk: the fields, roles and usage. Reports: the refusal.
const cerebras = {
  ...COMPATIBLE,
  envelope: ({ message }) => ({ message, type: "invalid_request_error", code: "wrong_api_format" }),
  models: [
    model(/^gpt-oss-120b$/, 131_072, 40_960, THREE),
    model(/^qwen-3\.8-27b$/, 131_072, 40_960, `none ${THREE}`),
    model(/^inkling-2-small$/, 262_144, 40_960, `none minimal ${FIVE}`),
  ],
  fields: words(`messages model clear_thinking disable_reasoning frequency_penalty logit_bias logprobs
    max_completion_tokens max_tokens min_completion_tokens min_tokens model_parameters n parallel_tool_calls
    prediction presence_penalty prompt_cache_key reasoning_effort reasoning_format response_format seed
    service_tier stop stream stream_options temperature tool_choice tools top_logprobs top_p user`),
  messageFields: words("role content name reasoning tool_calls tool_call_id"),
  unknown: unsupported,
  roles: words("system developer user assistant tool"),
  shows: ({ body }) => body.reasoning_format !== "hidden",
  ...inField("reasoning"),
  withUsage: onFinish,
};

// together-ai: the limit, the window's rule, the switch, the efforts, and both names for reasoning.
const together = {
  ...COMPATIBLE,
  keyChecks: ["/models", "/whoami"],
  models: [
    model(/^moonshotai\/Kimi-K3(\.\d-Pro)?$/, M, M, THREE),
    model(/^zai-org\/GLM-5\.3-Flash$/, M - 1, 400_000, THREE),
    model(/^zai-org\/GLM-5\.3$/, M - 1, 262_144, THREE),
    model(/^deepseek-ai\/DeepSeek-V4\.1-Flash(-\d{4})?(-fast|-spot)?$/, M, 384_000, THREE),
    model(/^MiniMaxAI\/MiniMax-M3\.1-Flash$/, M, 524_288, THREE),
    model(/^Qwen\/Qwen3\.5-9B$/, 262_144, 65_536, THREE),
  ],
  limits: ["max_tokens"],
  check({ body, model, prompt, limit }) {
    if (prompt + limit > model.window && body.context_length_exceeded_behavior !== "truncate")
      refuse(
        `Input validation error: \`inputs\` tokens + \`max_new_tokens\` must be <= ${model.window}. Given: ${prompt} \`inputs\` tokens and ${limit} \`max_new_tokens\``,
      );
  },
  thinks: ({ body }) => body.reasoning?.enabled !== false,
  ...inField("reasoning"),
  returned: (message, { thought }) => (message.reasoning ?? message.reasoning_content) === thought,
  withUsage: onFinish,
};

const hosted = (name) => new RegExp(`^accounts/fireworks/(models|routers)/(${name})$`);

// fireworks-ai: the fields, and that a limit too large is lowered. Reports: the refusal.
const fireworks = {
  ...COMPATIBLE,
  base: "/inference/v1",
  models: [
    model(hosted("kimi-k3(p\\d-pro)?|glm-5p[3-9](-flash)?|glm(-flash)?-latest"), M, Infinity, SPARSE),
    model(hosted("kimi-latest"), M, Infinity, `none ${THREE} max`),
    model(hosted("deepseek-(v4p1-flash(-\\d{4})?|flash-latest)"), M, Infinity, `none ${SPARSE}`),
    model(hosted("minimax-(m4|m3p1-flash)"), M, Infinity, FIVE),
  ],
  // `stream_options` is not in the SDK's types, but @ai-sdk/fireworks sends it.
  fields: words(`messages model context_length_exceeded_behavior frequency_penalty logit_bias logprobs
    max_completion_tokens max_tokens metadata min_p n parallel_tool_calls prediction presence_penalty
    prompt_cache_isolation_key prompt_cache_key reasoning_effort reasoning_history repetition_penalty
    response_format seed service_tier stop stream stream_options temperature thinking tool_choice tools top_k
    top_logprobs top_p user`),
  messageFields: words("role content name reasoning_content tool_calls tool_call_id"),
  unknown: (field) => refuse(`Extra inputs are not permitted, field: '${field}'`),
  withUsage: onFinish,
};

export const VENDORS = {
  anthropic,
  openai,
  google,
  deepseek,
  mistral,
  groq,
  minimax,
  openrouter,
  xai,
  moonshot,
  zai,
  cerebras,
  together,
  fireworks,
};
