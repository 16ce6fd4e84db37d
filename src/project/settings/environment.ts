// The `env` key: variables for the run, a few of which Claude Code takes as settings.

import type { Env } from "../../core/host.ts";
import type { Settings } from "./shape.ts";

/** These say where Belay keeps trust and approvals, and who is calling it. */
const RESERVED = /^(BELAY_.*|XDG_(CONFIG|DATA|CACHE)_HOME|HOME)$/;

/** Claude Code's own switches, less those that `withModelVariables` reads. */
const CLAUDES_OWN =
  /^(CLAUDE_(?!CODE_(USE_(BEDROCK|VERTEX|FOUNDRY)|MAX_OUTPUT_TOKENS)$)|BASH_(DEFAULT|MAX)_|MCP_(TOOL_)?TIMEOUT$|MAX_MCP_|API_TIMEOUT_MS$|ANTHROPIC_(CUSTOM_HEADERS|SMALL_FAST_MODEL)$)/;

const CLOUDS = ["bedrock", "vertex", "foundry"];
const CLAUDE_MODEL = /^(claude|opus|sonnet|haiku|fable|best)/;
const FAMILIES = ["opus", "sonnet", "haiku", "fable"];

/** Why a variable does less here than its file means it to, if it does. */
export function limitOfVariable(name: string): string | undefined {
  if (RESERVED.test(name)) return "Only Belay's own environment can set it.";
  return CLAUDES_OWN.test(name) ? "Commands get it, but Belay does not read it." : undefined;
}

export function variablesOf({ env = {} }: Settings): Env {
  const usable = Object.entries(env).filter(([name]) => !RESERVED.test(name));
  return Object.fromEntries(usable.map(([name, value]) => [name, String(value)]));
}

const countIn = (text = "") => (/^\d+$/.test(text) ? Number(text) : undefined);

function providerIn(env: Env): string | undefined {
  const isOn = (name: string) =>
    /^(1|true|yes|on)$/i.test(env[`CLAUDE_CODE_USE_${name.toUpperCase()}`] ?? "");
  return CLOUDS.find(isOn) ?? (env.ANTHROPIC_BASE_URL ? "anthropic" : undefined);
}

/** Whether a file's variables say which model to use, or where. */
export function choosesModel(settings: Settings): boolean {
  const env = variablesOf(settings);
  return Boolean(env.ANTHROPIC_MODEL || providerIn(env));
}

/** `isModelOwn` says that one of Belay's own files chose the model. The variables then only say where Claude is served. */
export function withModelVariables(settings: Settings, isModelOwn: boolean): Settings {
  const env = variablesOf(settings);
  const pinned = FAMILIES.map((name) => [name, env[`ANTHROPIC_DEFAULT_${name.toUpperCase()}_MODEL`]]);
  const limited = {
    ...settings,
    aliases: { ...Object.fromEntries(pinned.filter(([, model]) => model)), ...settings.aliases },
    thinking: settings.thinking ?? countIn(env.MAX_THINKING_TOKENS),
    maxTokens: settings.maxTokens ?? (countIn(env.CLAUDE_CODE_MAX_OUTPUT_TOKENS) || undefined),
  };
  const provider = settings.provider ?? providerIn(env);
  if (!isModelOwn) return { ...limited, model: env.ANTHROPIC_MODEL || settings.model, provider };
  return CLAUDE_MODEL.test(settings.model ?? "") ? { ...limited, provider } : limited;
}
