// What the public catalogue does not say. A pattern stands for the newest model that it matches.

interface Choice {
  /** The provider's file in the source, if it has another name there. */
  source?: string;
  /** The models that Belay's wires can reach. Default: all. */
  only?: RegExp;
  main: RegExp;
  side: RegExp;
}

const SONNET = /^claude-sonnet-\d+(-\d)?$/;
const HAIKU = /^claude-haiku-\d+(-\d)?$/;
const GPT = /^gpt-[\d.]+-sol$/;
const GPT_SMALL = /^gpt-[\d.]+-luna$/;
// The Pro models have no free quota.
const FLASH = /^gemini-[\d.]+-flash$/;
const FLASH_LITE = /^gemini-[\d.]+-flash-lite$/;
const PRO = /^gemini-[\d.]+-pro(-preview)?$/;

export const CHOICES: Record<string, Choice> = {
  anthropic: { main: SONNET, side: HAIKU },
  openai: { main: GPT, side: GPT_SMALL },
  google: { only: /^gem/, main: FLASH, side: FLASH_LITE },
  deepseek: { main: /^deepseek-flash$/, side: /^deepseek-flash$/ },
  mistral: { main: /^mistral-large-latest$/, side: /^mistral-small-latest$/ },
  groq: { main: /^openai\/gpt-oss-120b$/, side: /^openai\/gpt-oss-20b$/ },
  minimax: { main: /^MiniMax-M[\d.]+$/, side: /^MiniMax-M[\d.]+-Flash$/ },
  openrouter: {
    only: /^(?!.*:batch$)/,
    main: /^anthropic\/claude-sonnet-[\d.]+$/,
    side: /^anthropic\/claude-haiku-[\d.]+$/,
  },
  xai: { main: /^grok-[\d.]+$/, side: /^grok-4\.3$/ },
  moonshot: { source: "moonshotai", main: /^kimi-k[\d.]+(-pro)?$/, side: /^kimi-k2\.\d$/ },
  zai: { main: /^glm-[\d.]+$/, side: /^glm-[\d.]+-flash$/ },
  cerebras: { main: /^gpt-oss-120b$/, side: /^gpt-oss-120b$/ },
  together: { main: /^zai-org\/GLM-[\d.]+$/, side: /^zai-org\/GLM-[\d.]+-Flash$/ },
  fireworks: { main: /\/models\/glm-[\dp]+$/, side: /\/models\/glm-[\dp]+-flash$/ },
  azure: { main: GPT, side: GPT_SMALL },
  bedrock: {
    source: "amazon-bedrock",
    only: /anthropic\.claude/,
    main: /^global\.anthropic\.claude-sonnet-\d+(-\d)?$/,
    side: /^global\.anthropic\.claude-haiku-\d+(-\d)?$/,
  },
  vertex: { source: "google-vertex", main: FLASH, side: FLASH_LITE },
};

/** The models that OpenAI has trained on apply_patch, wherever they are served: those from GPT-4.1 and o3 on. */
export const TAKES_PATCHES =
  /(^|\/)(gpt-(4\.1|[5-9]|\d\d(?!-turbo)|oss-\d|[a-z]+-latest|latest)|o[3-9]\b|codex-|chat-latest)/;

export const ALIASES: Record<string, [provider: string, model: RegExp]> = {
  sonnet: ["anthropic", SONNET],
  "sonnet-4": ["anthropic", /^claude-sonnet-4-\d$/],
  opus: ["anthropic", /^claude-opus-\d+(-\d)?$/],
  "opus-4": ["anthropic", /^claude-opus-4-\d$/],
  haiku: ["anthropic", HAIKU],
  fable: ["anthropic", /^claude-fable-\d+(-\d)?$/],
  gpt: ["openai", GPT],
  codex: ["openai", /^gpt-[\d.]+-codex$/],
  gpt5: ["openai", /^gpt-5[\d.]*-sol$/],
  "5.4": ["openai", /^gpt-5\.4$/],
  "4o": ["openai", /^gpt-4o$/],
  "gpt-4": ["openai", /^gpt-4o$/],
  "4o-mini": ["openai", /^gpt-4o-mini$/],
  "4.1": ["openai", /^gpt-4\.1$/],
  "4.1-mini": ["openai", /^gpt-4\.1-mini$/],
  gemini: ["google", FLASH],
  "gemini-pro": ["google", PRO],
  "gemini-flash": ["google", FLASH],
  deepseek: ["deepseek", /^deepseek-flash$/],
  "deepseek-r1": ["deepseek", /^deepseek-flash$/],
  mistral: ["mistral", /^mistral-large-latest$/],
  "mistral-large": ["mistral", /^mistral-large-latest$/],
  "mistral-small": ["mistral", /^mistral-small-latest$/],
  codestral: ["mistral", /^codestral-latest$/],
};

/** Retirements from before the first catalogue. A later one is noticed when the source drops the model. */
export const RETIRED: Record<string, Record<string, string>> = {
  deepseek: { "deepseek-chat": "2026-07-24", "deepseek-reasoner": "2026-07-24" },
  groq: { "llama-3.3-70b-versatile": "2026-08-16" },
};
