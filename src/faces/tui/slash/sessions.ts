import { basename } from "node:path";
import { compact as compactSession } from "../../../agent/compaction/compact.ts";
import { UsageError } from "../../../core/errors.ts";
import { plural } from "../../../core/text.ts";
import { shareCheckpoints } from "../../../run/branches.ts";
import type { LiveRun } from "../../../run/live.ts";
import { keptMode } from "../../../run/open-session.ts";
import { forkSession, sessionSummaries } from "../../../run/sessions.ts";
import { asTitle } from "../../../sessions/summaries.ts";
import type { Chat } from "../chat.ts";
import { columnsOf, note, safe } from "../output/style.ts";
import { replay } from "../replay.ts";
import { ago } from "../status.ts";
import { type CommandContext, type SlashCommand, wordsOf } from "./command.ts";

/** Shows where a session stands. If it is waiting for a person, its question is asked now. */
export async function showSession(chat: Chat, live: LiveRun, signal: AbortSignal): Promise<void> {
  chat.display.print(replay(live.agent, chat.display.columns));
  if (live.agent.session.parkedOn) await chat.send(live, undefined, signal);
}

const clear: SlashCommand = {
  name: "clear",
  aliases: ["new", "reset"],
  summary: "Start a new session. This one can be resumed",
  async run(_argument, { chat, open }) {
    const { session } = (await open()).agent;
    await chat.open({ session: { clears: true } });
    chat.display.clear();
    const back = session.messages.length ? ` /sessions ${session.id} goes back.` : "";
    chat.say(note(`A new session.${back}`));
  },
};

async function pickSession(
  { chat, signal }: CommandContext,
  { agent, project }: LiveRun,
): Promise<string | undefined> {
  const others = sessionSummaries(project).filter(({ id }) => id !== agent.session.id);
  if (others.length === 0) return void chat.say(note("This project has no other session."));
  const choices = others.map(({ id, title, updatedAt, messages, checkout }) => ({
    value: id,
    label: title || id,
    detail: `${ago(updatedAt)} · ${plural(messages, "message")} · ${id}${checkout ? ` · in ${safe(basename(checkout))}` : ""}`,
  }));
  return chat.dialogs.pick("Which session?", choices, { signal });
}

export const RESUME: SlashCommand = {
  name: "sessions",
  aliases: ["resume"],
  usage: "[ID|NAME]",
  summary: "Search the earlier sessions, and switch to one",
  async run(argument, context) {
    const { chat, signal } = context;
    const present = await context.open();
    const named = sessionSummaries(present.project).find(
      ({ id, title }) => argument && [id, title].includes(argument),
    );
    const sessionId = named?.id || argument || (await pickSession(context, present));
    if (!sessionId) return;
    if (sessionId === present.agent.session.id) return chat.say(note("That is this session."));
    const live = await chat.open({ session: { sessionId, resume: true } });
    chat.display.clear();
    chat.say(note(`Session ${live.agent.session.id}`));
    const mode =
      live.mode === chat.namedMode ? live.mode : keptMode(live.agent.session, live.mode, live.project);
    if (mode !== live.mode) live.setMode(mode);
    await showSession(chat, live, signal);
  },
};

const rename: SlashCommand = {
  name: "rename",
  usage: "[NAME]",
  summary: "Name this session, for the list of sessions",
  async run(argument, { chat, open, signal }) {
    const { session } = (await open()).agent;
    const typed = argument || (await chat.dialogs.ask("The session's name:", { signal }));
    if (!typed?.trim()) return;
    const { title } = session.append({ type: "title", title: asTitle(typed) });
    chat.say(note(`This session is now "${title}".`));
  },
};

const fork: SlashCommand = {
  name: "fork",
  aliases: ["branch"],
  usage: "[NAME]",
  summary: "Go on in a copy of this conversation",
  async run(argument, { chat, open }) {
    const { agent, project } = await open();
    const { id, userMessages } = agent.session;
    if (userMessages.length === 0) throw new UsageError("There is no conversation to fork yet.");
    const original = sessionSummaries(project).find((each) => each.id === id);
    if (agent.background.running.size > 0)
      throw new UsageError(
        "A fork would stop the subagents in the background. Wait for them, or use /tasks stop.",
      );
    const copy = forkSession(project, { id });
    await shareCheckpoints(project, id, copy.id, userMessages.length);
    const { session } = (await chat.openBranch(copy.id)).agent;
    session.append({ type: "title", title: asTitle(argument || `Fork of ${original?.title}`) });
    chat.say(note(`This is a fork, on the same files and without any jobs. /sessions ${id} goes back.`));
  },
};

const compact: SlashCommand = {
  name: "compact",
  usage: "[FOCUS]",
  summary: "Summarise the conversation, to free the window",
  async run(argument, { chat, open, signal }) {
    const { agent } = await open();
    if (!(await compactSession(agent, signal, "manual", argument || undefined)))
      chat.say(note("Nothing was compacted."));
  },
};

const agents: SlashCommand = {
  name: "agents",
  summary: "List the types of subagent",
  anytime: true,
  async run(_argument, { chat, open }) {
    const types = await (await open()).agent.agentTypes();
    chat.say(
      columnsOf(types.map(({ name, description, problem }) => [safe(name), safe(problem ?? description)])),
    );
  },
};

const tasks: SlashCommand = {
  name: "tasks",
  usage: "[stop ID]",
  summary: "List the jobs and subagents in the background, or stop one",
  choices: ["stop"],
  anytime: true,
  async run(argument, { chat, open }) {
    const { background, jobs } = (await open()).agent;
    const [verb, id = ""] = wordsOf(argument);
    const job = jobs.get(id);
    if (verb === "stop" && job) await job.stop();
    else if (verb && (verb !== "stop" || !(await background.stop(id))))
      throw new UsageError("Use /tasks stop ID, with the id of one that is running.");
    const rows = [
      ...jobs.list().map((each) => [each.id, safe(each.status), "job", safe(each.command)]),
      ...background.list().map((task) => [task.id, task.status, safe(task.type), safe(task.description)]),
    ];
    chat.say(rows.length ? columnsOf(rows) : note("Nothing has run in the background."));
  },
};

export const SESSION_COMMANDS = [compact, clear, RESUME, fork, rename, agents, tasks];
