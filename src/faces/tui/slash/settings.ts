import { HOOK_EVENTS, type HookEvent } from "../../../agent/hooks/events.ts";
import type { HookGroup } from "../../../agent/hooks/hook.ts";
import { UsageError } from "../../../core/errors.ts";
import { httpUrl } from "../../../core/http/request.ts";
import { didYouMean } from "../../../core/text.ts";
import { MODE_SUMMARIES } from "../../../gate/modes.ts";
import { MODES, type Mode } from "../../../gate/policy.ts";
import { columnsOf, note, safe } from "../output/style.ts";
import type { ProviderRow } from "../setup.ts";
import { type CommandContext, type SlashCommand, wordsOf } from "./command.ts";

const DEFAULT_THINKING = 10_000;

function oneOf<Word extends string>(typed: string, words: readonly Word[], noun: string): Word {
  const word = words.find((each) => each.toLowerCase() === typed.toLowerCase());
  if (word) return word;
  throw new UsageError(
    `There is no ${noun} '${typed}'.${didYouMean(typed, words) || ` Use: ${words.join(", ")}.`}`,
  );
}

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
    chat.say(note(`The model is ${live.agent.model.name}, from ${live.agent.model.provider.name}.`));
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

async function pickMode({ chat, open, signal }: CommandContext): Promise<Mode | undefined> {
  const { agent, mode } = await open();
  const rules = Object.entries(agent.policy.agent.rules).filter(([, list]) => list.length);
  const rows = rules.map(([kind, list]) => [kind, safe(list.map(({ text }) => text).join(", "))]);
  chat.say(columnsOf([["mode", mode], ["tier", agent.policy.tier], ...rows]));
  const choices = MODES.map((value) => ({ label: value, value, detail: MODE_SUMMARIES[value] }));
  return chat.dialogs.choose("Which mode?", choices, { signal, selected: MODES.indexOf(mode) });
}

async function setMode(mode: Mode | undefined, { chat, open }: CommandContext): Promise<void> {
  if (!mode) return;
  (await open()).setMode(mode);
  chat.say(note(`The mode is ${mode}: ${MODE_SUMMARIES[mode]}.`));
}

const permissions: SlashCommand = {
  name: "permissions",
  aliases: ["mode"],
  usage: "[MODE]",
  summary: "Show the rules, or change what runs unasked",
  choices: MODES,
  anytime: true,
  run: async (argument, context) =>
    setMode(argument ? oneOf(argument, MODES, "mode") : await pickMode(context), context),
};

const plan: SlashCommand = {
  name: "plan",
  summary: "Enter or leave plan mode",
  anytime: true,
  async run(_argument, context) {
    const { mode, modeBeforePlan } = await context.open();
    await setMode(mode === "plan" ? modeBeforePlan : "plan", context);
  },
};

const brief: SlashCommand = {
  name: "brief",
  summary: "Turn terse answers on or off",
  async run(_argument, { chat, open }) {
    const live = await open();
    live.isBrief = !live.isBrief;
    chat.say(note(`Terse answers are ${live.isBrief ? "on" : "off"}.`));
  },
};

/** The hooks that `/webhook` made, which are the only ones that it lists or removes. */
const webhookHosts = new WeakMap<HookGroup, string>();

const webhook: SlashCommand = {
  name: "webhook",
  usage: "EVENT URL",
  summary: "Post an event to a URL in this session. Also: list, remove EVENT",
  choices: ["list", "remove", ...HOOK_EVENTS],
  isPrivate: true,
  async run(argument, { chat, open }) {
    const { hooks = {} } = await open();
    const [first = "list", second = ""] = wordsOf(argument);
    const eventNamed = (typed: string): HookEvent => oneOf(typed, HOOK_EVENTS, "event");
    if (first === "remove") {
      const event = eventNamed(second);
      hooks[event] = hooks[event]?.filter((group) => !webhookHosts.has(group));
    } else if (first !== "list") {
      const event = eventNamed(first);
      const url = httpUrl(second, "The webhook's URL");
      chat.site.secrets.add(url.href);
      const group: HookGroup = { hooks: [{ type: "webhook", url: url.href }] };
      webhookHosts.set(group, url.host);
      hooks[event] = [...(hooks[event] ?? []), group];
    }
    const rows = HOOK_EVENTS.flatMap((event) =>
      (hooks[event] ?? []).flatMap((group) =>
        webhookHosts.has(group) ? [[event, `posts to ${webhookHosts.get(group)}`]] : [],
      ),
    );
    chat.say(rows.length ? columnsOf(rows) : note("This session has no webhook of its own."));
  },
};

export const SETTING_COMMANDS = [model, thinking, permissions, plan, brief, webhook];
