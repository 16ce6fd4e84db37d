import { messageOf, UsageError } from "../../../core/errors.ts";
import { EFFORTS } from "../../../models/facts.ts";
import { nameOf, selectModel } from "../../../models/select.ts";
import { isOpenAi } from "../../../project/models/credentials.ts";
import { providerTableOf } from "../../../project/models/providers.ts";
import { openProject } from "../../../project/project.ts";
import { saveUserSetting } from "../../../project/settings/user.ts";
import type { LiveRun } from "../../../run/live.ts";
import { note } from "../output/style.ts";
import type { ProviderRow } from "../setup.ts";
import { type CommandContext, oneOf, type SlashCommand } from "./command.ts";

const DEFAULT_THINKING = 10_000;

async function pickModel({ belay, chat, signal }: CommandContext): Promise<string | undefined> {
  const usable = (await belay.list<ProviderRow>(["models"], signal)).filter((row) => row.usable);
  const aliases = await belay.list<{ model: string; provider: string }>(["models", "--aliases"], signal);
  const choices = usable.flatMap(({ id, name, models }) => {
    if (id === "embedded") return [{ label: id, value: id, detail: "runs on this machine" }];
    const known = new Set([
      ...models,
      ...aliases.filter(({ provider }) => provider === id).map(({ model }) => model),
    ]);
    return [...known].map((model) => ({ label: model, value: model, detail: name }));
  });
  const selected = Math.max(
    0,
    choices.findIndex(({ value }) => value === chat.live?.agent.model.name),
  );
  return chat.dialogs.pick("Which model? /model NAME takes any other.", choices, { signal, selected });
}

/** Keeps a choice for later starts, and says how that went. */
async function remember(
  key: "model" | "effort",
  value: string,
  live: LiveRun,
  signal: AbortSignal,
): Promise<string> {
  const { env } = live.project;
  try {
    await saveUserSetting({ env, signal }, key, value);
    const inForce = (await openProject({ ...live.project, warn() {} }, live.options.trust ?? false)).settings[
      key
    ];
    return inForce === value
      ? "It is kept for later starts."
      : `At later starts here, the project's settings choose ${inForce}.`;
  } catch (error) {
    return `It could not be kept for later starts: ${messageOf(error)}`;
  }
}

const model: SlashCommand = {
  name: "model",
  usage: "[NAME]",
  summary: "Switch the model, and keep the conversation",
  async run(argument, context) {
    const { chat } = context;
    const name = argument || (await pickModel(context));
    if (!name) return;
    const live =
      chat.live ??
      (await chat.open({ options: { ...chat.request.options, model: name, provider: undefined } }));
    await live.setModel({ model: name });
    const { name: chosen, provider } = live.agent.model;
    const table = providerTableOf(live.project);
    const { apiUrl, openaiApiUrl } = live.options;
    // A later start would send the name to another server.
    const isAtFlagsUrl = apiUrl || (openaiApiUrl && isOpenAi(selectModel(live.options, table).provider));
    const saved = nameOf({ provider, model: chosen }, table);
    const kept = isAtFlagsUrl
      ? "Its URL is from a flag, so it is not kept."
      : await remember("model", saved, live, context.signal);
    chat.say(note(`The model is ${chosen}, from ${provider.name}. ${kept}`));
  },
};

const effort: SlashCommand = {
  name: "effort",
  usage: "[LEVEL]",
  summary: "Set how hard the model reasons",
  choices: EFFORTS,
  async run(argument, { chat, open, signal }) {
    const live = await open();
    const { model, limits } = live.agent;
    const choices = EFFORTS.map((value) => ({ label: value, value }));
    const selected = EFFORTS.indexOf(limits.effort === "off" ? "low" : (limits.effort ?? "medium"));
    const level = argument
      ? oneOf(argument, EFFORTS, "effort")
      : await chat.dialogs.choose("How much effort?", choices, {
          signal,
          selected,
        });
    if (!level) return;
    live.setEffort(level);
    const allowed = live.agent.limits.effort;
    if (allowed !== level)
      return chat.say(note(`The effort is ${allowed}, the most that the settings allow.`));
    const unused = model.facts.thinking === "none" ? `, though ${model.name} does not reason` : "";
    chat.say(note(`The effort is ${level}${unused}. ${await remember("effort", level, live, signal)}`));
  },
};

function budgetOf(argument: string, now: number | undefined): number {
  if (argument === "") return now ? 0 : DEFAULT_THINKING;
  if (argument === "on" || argument === "off") return argument === "on" ? DEFAULT_THINKING : 0;
  if (/^\d+k?$/.test(argument)) return Number(argument.replace("k", "000"));
  throw new UsageError(`'${argument}' is not a budget. Give a number of tokens, on or off.`);
}

const thinking: SlashCommand = {
  name: "thinking",
  usage: "[BUDGET]",
  summary: "Turn reasoning on or off, or set its tokens",
  choices: ["on", "off"],
  async run(argument, { chat, open }) {
    const live = await open();
    const budget = budgetOf(argument, live.agent.limits.thinkingBudget);
    live.setThinking(budget);
    chat.say(note(budget ? `Thinking is on, with a budget of ${budget} tokens.` : "Thinking is off."));
  },
};

export const MODEL_COMMANDS = [model, effort, thinking];
