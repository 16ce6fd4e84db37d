import chalk from "chalk";
import { slashLine } from "../../../agent/skill-prompt.ts";
import { KEYS } from "../controls.ts";
import { BLANK, columnsOf } from "../output/style.ts";
import { ACCOUNT_COMMANDS } from "./accounts.ts";
import { CATALOG_COMMAND } from "./catalog.ts";
import { CHANGE_COMMANDS } from "./changes.ts";
import type { SlashCommand } from "./command.ts";
import { FIGURE_COMMANDS } from "./figures.ts";
import { MARKETPLACE } from "./marketplace.ts";
import { MEMORY_COMMANDS } from "./memory.ts";
import { MODEL_COMMANDS } from "./models.ts";
import { MODE_COMMANDS } from "./modes.ts";
import { PROMPT_COMMANDS } from "./prompts.ts";
import { SESSION_COMMANDS } from "./sessions.ts";
import { SKILL_COMMANDS, skillCommand } from "./skills.ts";
import { WEBHOOK } from "./webhook.ts";

const help: SlashCommand = {
  name: "help",
  summary: "Show the commands and keys",
  anytime: true,
  run(_argument, { chat }) {
    const rows = COMMANDS.map(({ name, usage, summary }) => [
      `${chalk.cyan(`/${name}`)}${usage ? ` ${usage}` : ""}`,
      summary,
    ]);
    chat.say([...columnsOf(rows), BLANK, ...columnsOf(KEYS)]);
  },
};

const exit: SlashCommand = {
  name: "exit",
  aliases: ["quit", "q"],
  summary: "Leave. The session can be resumed",
  run: (_argument, { leave }) => leave(),
};

export const COMMANDS: readonly SlashCommand[] = [
  help,
  ...MODEL_COMMANDS,
  ...MODE_COMMANDS,
  WEBHOOK,
  ...SESSION_COMMANDS,
  ...CHANGE_COMMANDS,
  ...FIGURE_COMMANDS,
  ...MEMORY_COMMANDS,
  MARKETPLACE,
  ...SKILL_COMMANDS,
  ...PROMPT_COMMANDS,
  ...ACCOUNT_COMMANDS,
  CATALOG_COMMAND,
  exit,
];

/** The command that a prompt is, if it is one. A path such as `/usr/bin` is not. */
export function commandIn(text: string): { command: SlashCommand; argument: string } | undefined {
  const { name, args: argument } = slashLine(text);
  if (name === undefined) return undefined;
  const command = COMMANDS.find((each) => each.name === name || each.aliases?.includes(name));
  return { command: command ?? skillCommand(name, COMMANDS), argument };
}
