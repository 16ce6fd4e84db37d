import { composePrompt, takeTurn } from "../turn.ts";
import type { SlashCommand } from "./command.ts";

const INIT = `Write an AGENTS.md at the root of this project, for a coding agent that has never seen it. If there is one already, improve it and keep what is still true.

First read enough to know: the README, the manifests, the CI configuration, any instructions for other agents, and a few typical source and test files. Then give, in under 60 lines: what the project is; the exact commands to build, lint and test it, and to run one test; how the code is laid out; and the conventions and traps that the code does not make obvious. Include only what you have confirmed, and no advice that would fit any project.`;

const REVIEW = `Review the changes that are not committed yet or, if there are none, this branch's changes against the default branch. Read the code around each change. Report faults only: wrong results, unhandled cases, broken callers and missing tests, each with its file, line and a case that shows it, worst first. Change nothing.`;

const COMMIT = `Commit the present changes. Look at git status, the diff and the last few commits first. If anything is staged, commit only that. Otherwise stage by name the files that belong to the work, and leave out secrets, build output and whatever is unrelated. Write the message in this repository's style, and say why the change was made. Do not amend, push or skip hooks. If a hook fails, fix the cause and commit again. If there is nothing to commit, say so.`;

/** A command that stands for a prompt. What follows its name is added. A skill or a command of its name replaces it. */
const prompting = (name: string, summary: string, prompt: string): SlashCommand => ({
  name,
  summary,
  async run(argument, context) {
    const { chat, open, signal } = context;
    const live = await open();
    if ((await live.agent.skills()).localId(name)) return takeTurn(`/${name} ${argument}`.trimEnd(), context);
    const text = [prompt, argument].filter(Boolean).join("\n\n");
    await chat.send(live, await composePrompt(text, chat, live, signal), signal);
  },
});

export const PROMPT_COMMANDS = [
  prompting("init", "Have the agent write an AGENTS.md", INIT),
  prompting("review", "Have the agent review the present changes", REVIEW),
  prompting("commit", "Have the agent commit the present changes", COMMIT),
];
