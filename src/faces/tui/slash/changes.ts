import { plural } from "../../../core/text.ts";
import { listCheckpoints, planRewind, type RewindRequest, sessionDiff } from "../../../run/checkpoints.ts";
import { showInbox } from "../inbox.ts";
import { diffLines } from "../output/diff.ts";
import { brief, columnsOf, note, warning } from "../output/style.ts";
import { hasSteps, offerRewind, planLines, rewoundLines } from "../rewind.ts";
import { ago } from "../status.ts";
import type { SlashCommand } from "./command.ts";

const checkpoints: SlashCommand = {
  name: "checkpoints",
  aliases: ["ckpt"],
  summary: "List the points that files can be rewound to",
  async run(_argument, { chat, open }) {
    const { agent, project } = await open();
    const listed = await listCheckpoints(project, agent.session.id);
    const rows = listed.map(({ id, time, fileCount, prompt }) => [
      id,
      ago(new Date(time)),
      fileCount === null ? "" : plural(fileCount, "file"),
      brief(prompt, 200),
    ]);
    chat.say(rows.length ? columnsOf(rows) : note("No checkpoints: this session has changed no files."));
  },
};

/** A name with spaces is quoted or escaped, as in a shell. It may begin with the `@` that completed it. */
function requestOf(argument: string): RewindRequest {
  const found = argument.matchAll(/@?(?:"([^"]*)"|'([^']*)'|((?:\\.|\S)+))/g);
  const words = [...found].map(
    ([, double, single, bare = ""]) => double ?? single ?? bare.replace(/\\(.)/g, "$1"),
  );
  const operands = words.filter((word) => word !== "--force" && word !== "--file");
  const checkpointId = /^\d+$/.test(operands[0] ?? "") ? operands.shift() : undefined;
  return { checkpointId, files: operands.length ? operands : undefined, force: words.includes("--force") };
}

export const REWIND: SlashCommand = {
  name: "rewind",
  usage: "[ID] [FILE…] [--force]",
  summary: "Take back the conversation, the files or both",
  async run(argument, { chat, open, signal }) {
    const run = await open();
    const { agent } = run;
    if (agent.background.running.size > 0)
      return chat.say(warning("A subagent is still working in the background. Wait for it, or see /tasks."));
    if (!argument) return offerRewind(chat, run, signal);
    const plan = await planRewind(run.project, agent.session.id, requestOf(argument), agent.session);
    chat.say(planLines(plan));
    if (!hasSteps(plan)) return;
    if (!(await chat.dialogs.confirm("Rewind these files?", { signal })))
      return chat.say(note("Nothing was changed."));
    chat.say(rewoundLines(await plan.apply()));
  },
};

const diff: SlashCommand = {
  name: "diff",
  summary: "Show what has changed in this session",
  async run(_argument, { chat, open }) {
    const { agent, project, options } = await open();
    const patch = await sessionDiff(project, agent.session.id);
    const isVirtual = options.workspace === "virtual";
    if (patch || !isVirtual) chat.say(patch ? diffLines(patch) : note("This session has changed no files."));
    if (isVirtual)
      chat.say(note("Of the virtual workspace, only changes to disk mounts in the project are shown."));
  },
};

const inbox: SlashCommand = {
  name: "inbox",
  summary: "Answer the questions of runs in any project",
  anytime: true,
  run: (_argument, { belay, signal }) => showInbox(belay, signal),
};

export const CHANGE_COMMANDS = [diff, checkpoints, REWIND, inbox];
