import type { JsonObject } from "../core/json.ts";

export const WIRES = ["messages", "chat", "responses"] as const;

/** A row of data. Nothing outside this file knows one provider from another by name. */
export interface Provider {
  id: string;
  /** What results call it. */
  name: string;
  wire: (typeof WIRES)[number] | "embedded";
  /** Selects it in a model name, and is stripped: `ollama/qwen3`. Its id always does. */
  prefixes?: string[];
  /** Selects it when there is no prefix. */
  models?: RegExp;
  url: string;
  /** Where its key and URL are read, first match first. */
  keyVariables: string[];
  tokenVariable?: string;
  urlVariables: string[];
  /** It works without a key. */
  keyless?: boolean;
  /** It runs on the user's own machine, where a long prompt can take many minutes. */
  local?: boolean;
  defaultModel?: string;
  /** A cheaper model for summaries and checks. Default: the current one. */
  sideModel?: string;
  contextTokens: number;
  /** Models whose window differs, first match first. */
  windows?: [RegExp, number][];
  /** Models that take a reasoning effort and `max_completion_tokens`. */
  reasoningModels?: RegExp;
  /** Models that take a thinking budget as a number. The others on the Messages wire take an effort. */
  budgetModels?: RegExp;
  /** Models that reject images. */
  textOnlyModels?: RegExp;
  hostedSearch?: boolean;
  /** Optional request fields that it rejects. */
  omits?: string[];
  /** Call ids must be exactly nine letters and digits. */
  shortCallIds?: boolean;
  /** A user message may not follow a tool result directly. */
  strictTurns?: boolean;
  /** Every call must carry a thought signature. */
  signsCalls?: boolean;
  /** It demands its `reasoning_content` back. */
  replaysReasoning?: boolean;
  /** Its models may write tool calls and reasoning as tags in their text. */
  tagsInText?: boolean;
  /** It silently drops what exceeds the loaded window, which `/api/ps` reports. */
  truncatesSilently?: boolean;
  /** Tool schemas may use only OpenAPI 3.0's keywords: no `$ref`, no `const`, and one type to a value. */
  narrowSchemas?: boolean;
  /** What the names of a tool's inputs must match. */
  propertyNames?: RegExp;
  /** From settings: added to every request. */
  headers?: Record<string, string>;
  extraBody?: JsonObject;
}

export function variablesOf(id: string) {
  const prefix = id.toUpperCase().replace(/\W/g, "_");
  return { keyVariables: [`${prefix}_API_KEY`], urlVariables: [`${prefix}_API_URL`] };
}

function local(id: string, name: string, port: number): Provider {
  const url = `http://localhost:${port}`;
  const traits = { keyless: true, local: true, tagsInText: true, contextTokens: 128_000 };
  return { id, name, wire: "chat", url, ...variablesOf(id), ...traits };
}

const OPENAI = {
  url: "https://api.openai.com",
  keyVariables: ["OPENAI_API_KEY"],
  urlVariables: ["OPENAI_API_URL", "OPENAI_BASE_URL"],
  reasoningModels: /^(o\d|gpt-[5-9])(?!.*-chat)|codex/,
};

/** In the order in which model names are matched, and in which credentials are looked for. */
export const PROVIDERS: readonly Provider[] = [
  {
    id: "anthropic",
    name: "Anthropic",
    wire: "messages",
    models: /^claude-/,
    url: "https://api.anthropic.com",
    keyVariables: ["ANTHROPIC_API_KEY"],
    tokenVariable: "ANTHROPIC_AUTH_TOKEN",
    urlVariables: ["ANTHROPIC_API_URL", "ANTHROPIC_BASE_URL"],
    defaultModel: "sonnet",
    sideModel: "claude-haiku-4-5-20251001",
    contextTokens: 1_000_000,
    windows: [[/^claude-(3|haiku-4|(sonnet|opus)-4(-[0-5]|-2025|$))/, 200_000]],
    budgetModels: /^claude-(3|\w+-4(-[0-6]|$))/,
    hostedSearch: true,
    propertyNames: /^[\w.-]{1,64}$/,
  },
  {
    ...OPENAI,
    id: "openai",
    name: "OpenAI",
    wire: "chat",
    models: /^(gpt-|o[1-9])(?!.*-codex)/,
    defaultModel: "gpt5",
    sideModel: "gpt-4o-mini",
    contextTokens: 128_000,
    windows: [
      [/^gpt-5(\.[1-3])?(-|$)|^gpt-5\.4-(mini|nano)/, 400_000],
      [/^gpt-(4\.1|[5-9])/, 1_000_000],
      [/^o\d/, 200_000],
    ],
  },
  {
    ...OPENAI,
    id: "openai-responses",
    name: "OpenAI Responses",
    wire: "responses",
    models: /-codex/,
    urlVariables: ["OPENAI_RESPONSES_API_URL", ...OPENAI.urlVariables],
    defaultModel: "codex",
    sideModel: "gpt-4o-mini",
    contextTokens: 400_000,
    hostedSearch: true,
  },
  {
    id: "google",
    name: "Google Gemini",
    wire: "chat",
    models: /^gemini-/,
    url: "https://generativelanguage.googleapis.com/v1beta/openai",
    keyVariables: ["GOOGLE_API_KEY", "GEMINI_API_KEY"],
    urlVariables: ["GOOGLE_API_URL"],
    defaultModel: "gemini",
    sideModel: "gemini-2.5-flash",
    contextTokens: 1_000_000,
    signsCalls: true,
    narrowSchemas: true,
  },
  {
    id: "deepseek",
    name: "DeepSeek",
    wire: "chat",
    models: /^deepseek/,
    url: "https://api.deepseek.com",
    ...variablesOf("deepseek"),
    defaultModel: "deepseek",
    sideModel: "deepseek-chat",
    contextTokens: 64_000,
    windows: [[/^deepseek-v[4-9]/, 1_000_000]],
    textOnlyModels: /^/,
    replaysReasoning: true,
  },
  {
    id: "mistral",
    name: "Mistral",
    wire: "chat",
    models: /^(mistral-|codestral|pixtral|devstral|magistral|ministral)/,
    url: "https://api.mistral.ai",
    ...variablesOf("mistral"),
    defaultModel: "mistral",
    sideModel: "mistral-small-latest",
    contextTokens: 128_000,
    textOnlyModels: /^codestral/,
    omits: ["stream_options"],
    shortCallIds: true,
    strictTurns: true,
  },
  {
    id: "groq",
    name: "Groq",
    wire: "chat",
    models: /^(llama-|mixtral-)|groq/,
    url: "https://api.groq.com/openai",
    ...variablesOf("groq"),
    defaultModel: "llama",
    sideModel: "llama-3.3-70b-versatile",
    contextTokens: 128_000,
    textOnlyModels: /^(llama-3|mixtral)/,
    tagsInText: true,
  },
  { ...local("ollama", "Ollama (local)", 11434), prefixes: ["local"], truncatesSilently: true },
  local("lmstudio", "LM Studio (local)", 1234),
  local("vllm", "vLLM", 8000),
  local("jan", "Jan (local)", 1337),
  {
    id: "minimax",
    name: "MiniMax",
    wire: "chat",
    models: /^MiniMax-/,
    url: "https://api.minimaxi.chat",
    ...variablesOf("minimax"),
    defaultModel: "MiniMax-M3",
    contextTokens: 1_000_000,
    windows: [[/^MiniMax-M2/, 204_800]],
    tagsInText: true,
  },
  local("llamacpp", "llama.cpp", 8080),
];

/** Takes every model that no row matches. */
export const COMPATIBLE: Provider = {
  ...OPENAI,
  id: "openai-compatible",
  name: "OpenAI-compatible",
  wire: "chat",
  contextTokens: 128_000,
  tagsInText: true,
};

export const EMBEDDED: Provider = {
  id: "embedded",
  name: "Embedded",
  wire: "embedded",
  models: /^embedded$/,
  url: "",
  keyVariables: [],
  urlVariables: [],
  keyless: true,
  defaultModel: "embedded",
  contextTokens: 16_384,
  textOnlyModels: /^/,
  tagsInText: true,
};

/** Each names the newest model of its family that has a price in the catalogue. */
export const ALIASES: Readonly<Record<string, string>> = {
  sonnet: "claude-sonnet-5-5",
  "sonnet-4": "claude-sonnet-4-6",
  opus: "claude-opus-5-5",
  "opus-4": "claude-opus-4-8",
  haiku: "claude-haiku-5-5",
  codex: "gpt-5.3-codex",
  gpt5: "gpt-5.6-sol",
  "5.4": "gpt-5.4",
  "4o": "gpt-4o",
  "gpt-4": "gpt-4o",
  "4o-mini": "gpt-4o-mini",
  "4.1": "gpt-4.1",
  "4.1-mini": "gpt-4.1-mini",
  "4.1-nano": "gpt-4.1-nano",
  gemini: "gemini-3.1-pro-preview",
  "gemini-pro": "gemini-3.1-pro-preview",
  "gemini-flash": "gemini-3.8-flash",
  deepseek: "deepseek-chat",
  "deepseek-r1": "deepseek-reasoner",
  mistral: "mistral-large-latest",
  "mistral-large": "mistral-large-latest",
  "mistral-small": "mistral-small-latest",
  codestral: "codestral-latest",
  llama: "llama-3.3-70b-versatile",
  "llama-70b": "llama-3.3-70b-versatile",
};
