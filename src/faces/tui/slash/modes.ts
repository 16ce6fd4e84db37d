import { MODE_SUMMARIES } from "../../../gate/modes.ts";
import { MODES, type Mode } from "../../../gate/policy.ts";
import { allowedFile, allowedRules } from "../../../project/allowed.ts";
import { columnsOf, note, safe } from "../output/style.ts";
import { takeTurn } from "../turn.ts";
import { type CommandContext, oneOf, type SlashCommand } from "./command.ts";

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

export const MODE_COMMANDS = [permissions, plan, brief];
