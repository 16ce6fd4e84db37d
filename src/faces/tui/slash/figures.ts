import chalk from "chalk";
import type { Agent } from "../../../agent/agent.ts";
import {
  BYTES_PER_TOKEN,
  fixedTokens,
  requestTokens,
  thresholdTokens,
} from "../../../agent/compaction/size.ts";
import { offeredTools } from "../../../agent/tool.ts";
import { plural } from "../../../core/text.ts";
import { addUsage, NO_USAGE } from "../../../models/message.ts";
import { totalCost } from "../../../models/prices.ts";
import { columnsOf, note, safe, type TranscriptLine } from "../output/style.ts";
import { dollars, tokensText } from "../status.ts";
import type { SlashCommand } from "./command.ts";

const BAR_CELLS = 30;

function costLines({ session: { spending } }: Agent): TranscriptLine[] {
  if (spending.length === 0) return note("Nothing has been spent.");
  const priceOf = (entries: typeof spending) => {
    const cost = totalCost(entries);
    return cost === undefined ? "no price known" : dollars(cost);
  };
  const models = [...new Set(spending.map(({ origin }) => origin.model))];
  const rows = models.map((model) => {
    const entries = spending.filter(({ origin }) => origin.model === model);
    const usage = entries.map((entry) => entry.usage).reduce(addUsage, NO_USAGE);
    const counts = [
      entries.length,
      usage.inputTokens + usage.cacheWriteTokens,
      usage.cacheReadTokens,
      usage.outputTokens,
    ];
    return [safe(model), ...counts.map(tokensText), priceOf(entries)];
  });
  const head = ["model", "requests", "input", "cached", "output", "cost"].map((word) => chalk.dim(word));
  const total = models.length > 1 ? [["total", "", "", "", "", priceOf(spending)]] : [];
  return columnsOf([head, ...rows, ...total]);
}

function contextLines(agent: Agent): TranscriptLine[] {
  const [used, fixed, window] = [requestTokens(agent), fixedTokens(agent), agent.model.contextTokens()];
  const system = Math.ceil(Buffer.byteLength(agent.system) / BYTES_PER_TOKEN);
  const filled = Math.min(BAR_CELLS, Math.ceil((BAR_CELLS * used) / window));
  const bar = chalk.cyan("█".repeat(filled)) + chalk.dim("░".repeat(BAR_CELLS - filled));
  return columnsOf([
    ["context", `${bar} ${tokensText(used)} of ${tokensText(window)} tokens`],
    ["instructions", `about ${tokensText(system)}`],
    [plural(offeredTools(agent).length, "tool"), `about ${tokensText(fixed - system)}`],
    [plural(agent.session.messages.length, "message"), `about ${tokensText(Math.max(0, used - fixed))}`],
    ["compacts at", tokensText(thresholdTokens(agent))],
  ]);
}

function statusLines({ session, model, policy, workspace }: Agent): TranscriptLine[] {
  const rows = [
    ["session", session.id],
    ["folder", workspace.cwd],
    ["model", `${model.name}, from ${model.provider.name}`],
    ["mode", `${policy.agent.mode}, under the ${policy.tier} tier`],
    ["journal", session.path],
  ];
  return columnsOf(rows.map((row) => row.map(safe)));
}

const showing = (
  name: string,
  summary: string,
  lines: (agent: Agent) => TranscriptLine[] | Promise<TranscriptLine[]>,
): SlashCommand => ({
  name,
  summary,
  anytime: true,
  run: async (_argument, { chat, open }) => chat.say(await lines((await open()).agent)),
});

export const FIGURE_COMMANDS: SlashCommand[] = [
  showing("cost", "Show this session's tokens and cost", costLines),
  showing("context", "Show what fills the model's window", contextLines),
  { ...showing("status", "Show the session, model and mode", statusLines), aliases: ["session"] },
];
