import type { JsonObject } from "../core/formats/json.ts";
import type { Price, WireName } from "./facts.ts";

/** Each has a module in `clouds/`, and an add-on of the same name that holds its credential chain. */
export type CloudName = "azure" | "bedrock" | "vertex";

/**
 * How one service is reached and spoken to. What its models can do is in the catalogue.
 * Nothing outside this file, `clouds/` and the catalogue's generator knows one provider from another by name.
 */
export interface Provider {
  id: string;
  /** What results call it. */
  name: string;
  /** For a model whose facts name none. */
  wire: WireName | "embedded";
  /** Every model takes that wire, whatever its facts say. */
  hasFixedWire?: boolean;
  /** Selects it in a model name, and is stripped: `ollama/qwen3`. Its id always does. */
  prefixes?: string[];
  /** Selects it when there is no prefix. */
  models?: RegExp;
  /** Whose list in the catalogue it serves. Default: its own. */
  lists?: string;
  url: string;
  /** The cloud that it is part of, which works out its URL if it has none, and can find credentials without a key. */
  cloud?: CloudName;
  /** Where its key and URL are read, first match first. */
  keyVariables: string[];
  tokenVariable?: string;
  urlVariables: string[];
  /** A variable that holds `HOST:PORT`, in which the scheme and the port may be left out. */
  hostVariable?: string;
  /** The path that `login` tries a key on, or false if it has none that is free. Default: `/models`. */
  keyCheck?: string | false;
  /** It works without a key. */
  keyless?: boolean;
  /** It runs on the user's own machine, where a long prompt can take many minutes. */
  local?: boolean;
  /** How it is asked what a model is. Default, if it is local: its list of models. */
  describes?: "ollama" | "llamacpp" | "lmstudio";
  /** From the catalogue or from settings. The side model is a cheaper one, for pages and checks. */
  defaultModel?: string;
  sideModel?: string;
  hostedSearch?: boolean;
  /** Optional request fields that it rejects. */
  omits?: string[];
  /** On Chat, it takes `max_completion_tokens` in place of `max_tokens`. */
  limitsCompletion?: boolean;
  /** On Chat, how it is asked to reason. Default: with `reasoning_effort`. */
  asksReasoning?: "thinking" | "keptThinking" | "reasoning" | "enabled" | "google";
  /** It refuses a call whose message lacks `reasoning_content`. */
  demandsReasoning?: boolean;
  /** It wants reasoning that came in `<think>` tags back in them. */
  replaysTags?: boolean;
  /** Call ids must be exactly nine letters and digits. */
  shortCallIds?: boolean;
  /** A user message may not follow a tool result directly. */
  strictTurns?: boolean;
  /** Every call must carry a thought signature. */
  signsCalls?: boolean;
  /** Its models may write tool calls and reasoning as tags in their text. */
  tagsInText?: boolean;
  /** Tool schemas may use only OpenAPI 3.0's keywords: no `$ref`, no `const`, and one type to a value. */
  narrowSchemas?: boolean;
  /** What the names of a tool's inputs must match. */
  propertyNames?: RegExp;
  /** From settings: these hold for all of its models, whatever else is known of them. */
  contextTokens?: number;
  price?: Price;
  guided?: boolean;
  /** From settings: added to every request. */
  headers?: Record<string, string>;
  extraBody?: JsonObject;
}

export function variablesOf(id: string) {
  const prefix = id.toUpperCase().replace(/\W/g, "_");
  return { keyVariables: [`${prefix}_API_KEY`], urlVariables: [`${prefix}_API_URL`] };
}

function hosted(id: string, name: string, url: string): Provider {
  return { id, name, wire: "chat", url, ...variablesOf(id) };
}

function local(id: string, name: string, port: number): Provider {
  return { ...hosted(id, name, `http://localhost:${port}`), keyless: true, local: true, tagsInText: true };
}

/** Such a provider has no pattern for its models, so it is used only when it is named or has a key. */
function inCloud(cloud: CloudName, name: string, also: { keys: string[]; urls: string[] }): Provider {
  const { keyVariables, urlVariables } = variablesOf(cloud);
  return {
    ...hosted(cloud, name, ""),
    cloud,
    keyVariables: [...keyVariables, ...also.keys],
    urlVariables: [...urlVariables, ...also.urls],
  };
}

/** What Claude demands of the names of a tool's inputs. */
const CLAUDE_PROPERTY_NAMES = /^[\w.-]{1,64}$/;

const OPENAI = {
  url: "https://api.openai.com",
  lists: "openai",
  keyVariables: ["OPENAI_API_KEY"],
  urlVariables: ["OPENAI_API_URL", "OPENAI_BASE_URL"],
};

/** In the order in which model names are matched, and in which credentials are looked for. */
export const PROVIDERS: readonly Provider[] = [
  {
    ...hosted("anthropic", "Anthropic", "https://api.anthropic.com"),
    wire: "messages",
    models: /^claude-/,
    tokenVariable: "ANTHROPIC_AUTH_TOKEN",
    urlVariables: ["ANTHROPIC_API_URL", "ANTHROPIC_BASE_URL"],
    hostedSearch: true,
    propertyNames: CLAUDE_PROPERTY_NAMES,
  },
  {
    ...OPENAI,
    id: "openai",
    name: "OpenAI",
    wire: "chat",
    models: /^(gpt-|o[1-9])(?!.*-codex)/,
    limitsCompletion: true,
    hostedSearch: true,
  },
  {
    ...OPENAI,
    id: "openai-responses",
    name: "OpenAI Responses",
    wire: "responses",
    hasFixedWire: true,
    models: /-codex/,
    urlVariables: ["OPENAI_RESPONSES_API_URL", ...OPENAI.urlVariables],
    defaultModel: "codex",
    hostedSearch: true,
  },
  {
    ...hosted("google", "Google Gemini", "https://generativelanguage.googleapis.com/v1beta/openai"),
    models: /^gemini-/,
    keyVariables: ["GOOGLE_API_KEY", "GEMINI_API_KEY"],
    asksReasoning: "google",
    signsCalls: true,
    narrowSchemas: true,
  },
  {
    ...hosted("deepseek", "DeepSeek", "https://api.deepseek.com"),
    models: /^deepseek/,
    asksReasoning: "thinking",
    demandsReasoning: true,
  },
  {
    ...hosted("mistral", "Mistral", "https://api.mistral.ai"),
    models: /^(mistral-|codestral|pixtral|devstral|magistral|ministral)/,
    omits: ["stream_options"],
    shortCallIds: true,
    strictTurns: true,
  },
  {
    ...hosted("groq", "Groq", "https://api.groq.com/openai"),
    models: /^(llama-|mixtral-)|groq/,
    limitsCompletion: true,
    tagsInText: true,
  },
  {
    ...local("ollama", "Ollama (local)", 11434),
    wire: "ollama",
    omits: ["tool_choice"],
    prefixes: ["local"],
    hostVariable: "OLLAMA_HOST",
    describes: "ollama",
  },
  { ...local("lmstudio", "LM Studio (local)", 1234), describes: "lmstudio" },
  local("vllm", "vLLM", 8000),
  local("jan", "Jan (local)", 1337),
  {
    ...hosted("minimax", "MiniMax", "https://api.minimax.io"),
    models: /^MiniMax-/,
    tagsInText: true,
    replaysTags: true,
  },
  { ...local("llamacpp", "llama.cpp", 8080), describes: "llamacpp" },
  {
    ...hosted("openrouter", "OpenRouter", "https://openrouter.ai/api"),
    // Its list of models is public.
    keyCheck: "/key",
    asksReasoning: "reasoning",
  },
  { ...hosted("xai", "xAI", "https://api.x.ai"), limitsCompletion: true },
  {
    ...hosted("moonshot", "Moonshot", "https://api.moonshot.ai"),
    asksReasoning: "thinking",
    demandsReasoning: true,
  },
  {
    ...hosted("zai", "Z.ai", "https://api.z.ai/api/paas/v4"),
    asksReasoning: "keptThinking",
    omits: ["tool_choice"],
  },
  { ...hosted("cerebras", "Cerebras", "https://api.cerebras.ai"), limitsCompletion: true },
  {
    ...hosted("together", "Together", "https://api.together.ai"),
    asksReasoning: "enabled",
    tagsInText: true,
  },
  hosted("fireworks", "Fireworks", "https://api.fireworks.ai/inference"),
  {
    ...inCloud("azure", "Azure OpenAI", {
      keys: ["AZURE_OPENAI_API_KEY"],
      urls: ["AZURE_OPENAI_BASE_URL", "AZURE_OPENAI_ENDPOINT"],
    }),
    wire: "responses",
    tokenVariable: "AZURE_OPENAI_AD_TOKEN",
  },
  {
    ...inCloud("bedrock", "Amazon Bedrock", {
      keys: ["AWS_BEARER_TOKEN_BEDROCK"],
      urls: ["ANTHROPIC_BEDROCK_BASE_URL", "AWS_ENDPOINT_URL_BEDROCK_RUNTIME"],
    }),
    wire: "messages",
    keyCheck: false,
    propertyNames: CLAUDE_PROPERTY_NAMES,
  },
  {
    ...inCloud("vertex", "Vertex AI", {
      keys: ["GOOGLE_VERTEX_API_KEY"],
      urls: ["ANTHROPIC_VERTEX_BASE_URL"],
    }),
    tokenVariable: "VERTEX_AUTH_TOKEN",
    keyCheck: false,
    asksReasoning: "google",
    signsCalls: true,
    narrowSchemas: true,
    propertyNames: CLAUDE_PROPERTY_NAMES,
  },
];

/** Takes every model that no row matches, at the user's own URL. */
export const COMPATIBLE: Provider = {
  ...OPENAI,
  id: "openai-compatible",
  name: "OpenAI-compatible",
  wire: "chat",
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
  tagsInText: true,
};
