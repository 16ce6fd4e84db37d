// How to start each agent on a prompt, and how to read its usage from what it printed.

import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { requireLoopbackOnly } from "../agent/launch.mjs";

function jsonLines(text) {
  return text.split("\n").flatMap((line) => {
    try {
      return line.startsWith("{") ? [JSON.parse(line)] : [];
    } catch {
      return []; // cut off by a kill
    }
  });
}

/** A script needs no execute bit, and runs on this Node. */
function commandOf(bin) {
  if (!existsSync(bin))
    throw new Error(`There is no ${bin}. Build or install it, or name another with --bin.`);
  return /\.[cm]?js$/.test(bin) ? [process.execPath, resolve(bin)] : [resolve(bin)];
}

function belayUsage(stdout) {
  const result = jsonLines(stdout).findLast(({ usage }) => usage);
  if (!result) return {};
  const {
    input_tokens,
    output_tokens,
    cache_creation_input_tokens = 0,
    cache_read_input_tokens = 0,
  } = result.usage;
  return {
    turns: result.turns,
    tokensIn: input_tokens + cache_creation_input_tokens + cache_read_input_tokens,
    tokensOut: output_tokens,
    costUsd: result.cost_usd,
  };
}

function belay({ bin = join(import.meta.dirname, "../../dist/main.cjs"), url, model, flags }) {
  if (url || model) throw new Error("--url and --model are for pi. Put Belay's flags after --.");
  const command = commandOf(bin);
  return { argv: (prompt) => [...command, "-p", prompt, "-y", "--json", ...flags], usage: belayUsage };
}

/** pi is told no prices, so it has no cost. */
function piUsage(stdout) {
  const replies = jsonLines(stdout)
    .filter(({ type, message }) => type === "message_end" && message.role === "assistant")
    .map(({ message }) => message)
    .filter(({ stopReason }) => stopReason !== "error");
  if (!replies.length) return {};
  const total = (name) => replies.reduce((sum, { usage }) => sum + (usage?.[name] ?? 0), 0);
  return {
    turns: replies.length,
    tokensIn: total("input") + total("cacheRead") + total("cacheWrite"),
    tokensOut: total("output"),
  };
}

function pi({ bin, url, model, flags }) {
  if (!bin || !url || !model) throw new Error("--agent pi needs --bin, --url and --model.");
  requireLoopbackOnly();
  const command = commandOf(bin);
  const provider = {
    baseUrl: url,
    api: "openai-completions",
    apiKey: "dummy",
    // Local servers know neither of these.
    compat: { supportsDeveloperRole: false, supportsReasoningEffort: false },
    models: [{ id: model }],
  };
  return {
    argv: (prompt) => [
      ...command,
      "--provider",
      "bench",
      "--model",
      model,
      "--mode",
      "json",
      ...flags,
      "-p",
      prompt,
    ],
    env: { PI_OFFLINE: "1", PI_TELEMETRY: "0", PI_SKIP_VERSION_CHECK: "1" },
    homeFiles: { ".pi/agent/models.json": JSON.stringify({ providers: { bench: provider } }) },
    usage: piUsage,
  };
}

export const AGENTS = { belay, pi };
