import { HOOK_EVENTS, type HookEvent } from "../../../agent/hooks/events.ts";
import type { HookGroup } from "../../../agent/hooks/hook.ts";
import { messageOf, UsageError } from "../../../core/errors.ts";
import { httpUrl } from "../../../core/http/request.ts";
import { didYouMean } from "../../../core/text.ts";
import { MODE_SUMMARIES } from "../../../gate/modes.ts";
import { MODES, type Mode } from "../../../gate/policy.ts";
import { EFFORTS } from "../../../models/facts.ts";
import { nameOf, selectModel } from "../../../models/select.ts";
import { allowedFile, allowedRules } from "../../../project/allowed.ts";
import { isOpenAi } from "../../../project/models/credentials.ts";
import { providerTableOf } from "../../../project/models/providers.ts";
import { openProject } from "../../../project/project.ts";
import { saveUserSetting } from "../../../project/settings/user.ts";
import type { LiveRun } from "../../../run/live.ts";
import { columnsOf, note, safe } from "../output/style.ts";
import type { ProviderRow } from "../setup.ts";
import { takeTurn } from "../turn.ts";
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

async function pickMode({ chat, open, signal }: CommandContext): Promise<Mode | undefined> {
  const { agent, mode, project } = await open();
  const rules = Object.entries(agent.policy.agent.rules).filter(([, list]) => list.length);
  const rows = rules.map(([kind, list]) => [kind, safe(list.map(({ text }) => text).join(", "))]);
  chat.say(columnsOf([["mode", mode], ["tier", agent.policy.tier], ...rows]));
  if ((await allowedRules(project)).length)
    chat.display.printUnwrapped(`\n  What you allowed for this project is in ${safe(allowedFile(project))}`);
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
  usage: "[TASK]",
  summary: "Enter or leave plan mode, or plan a task",
  anytime: true,
  async run(task, context) {
    const { chat } = context;
    const { mode, modeBeforePlan } = await context.open();
    await setMode(mode === "plan" && !task ? modeBeforePlan : "plan", context);
    if (task)
      chat.enqueue({
        typed: task,
        label: "Thinking",
        run: (signal) => takeTurn(task, { ...context, signal }),
      });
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

export const SETTING_COMMANDS = [model, effort, thinking, permissions, plan, brief, webhook];
