import type { AvailableCommand } from "@agentclientprotocol/sdk";
import type { Agent } from "../../agent/agent.ts";
import type { Context } from "../../core/context.ts";
import { ellipsize } from "../../core/text.ts";
import { randomId } from "../../sessions/session.ts";
import { verbatim } from "./calls.ts";
import type { Editor } from "./editor.ts";
import { option } from "./permission.ts";
import type { Thread } from "./thread.ts";

const MAX_SKILLS = 1000;
const MAX_DESCRIPTION_LENGTH = 200;

/** Says what in a project waits for trust, and grants it. */
export type TrustSurvey = (site: Context) => Promise<{ waiting: string[]; grant(): Promise<void> }>;

interface EditorCommandContext {
  thread: Thread;
  signal: AbortSignal;
  surveyTrust: TrustSurvey;
}

interface Command extends AvailableCommand {
  /** Resolves to what the person is told. */
  run(argument: string, context: EditorCommandContext): Promise<string>;
}

/** Only the person starts this, since some editors say yes to every request by themselves. */
async function trust(
  _argument: string,
  { thread, signal, surveyTrust }: EditorCommandContext,
): Promise<string> {
  const { editor, site } = thread;
  const { waiting, grant } = await surveyTrust(site);
  if (waiting.length > 0) {
    const toolCallId = `trust_${randomId(8)}`;
    const content = [verbatim(`These can run code or loosen permissions:\n${waiting.join("\n")}`)];
    const call = { toolCallId, title: "Trust this project", content };
    editor.update({ sessionUpdate: "tool_call", ...call });
    const options = [option("reject_once", "No"), option("allow_once", "Trust them until they change")];
    let status: "completed" | "failed" = "failed";
    try {
      if ((await editor.choose(call, options, signal)) !== "allow_once")
        return "Only their restrictions apply.";
      await grant();
      status = "completed";
    } finally {
      editor.update({ sessionUpdate: "tool_call_update", toolCallId, status });
    }
  }
  // This also takes up what 'belay trust' has granted since the session opened.
  await thread.putAway();
  await thread.open();
  return waiting.length ? "Trusted, until they change." : "Nothing here is waiting for trust.";
}

async function model(name: string, { thread }: EditorCommandContext): Promise<string> {
  const { live } = await thread.open();
  if (name) await live.setModel({ model: name });
  await thread.showSettings(live);
  return `The model is ${live.agent.model.name}, from ${live.agent.model.provider.name}.`;
}

async function compact(instructions: string, { thread, signal }: EditorCommandContext): Promise<string> {
  const isDone = await (await thread.open()).compact(instructions || undefined, signal);
  return isDone ? "A summary replaces the earlier messages." : "Nothing was compacted.";
}

const COMMANDS: Command[] = [
  {
    name: "compact",
    description: "Summarise the conversation so far",
    input: { hint: "what to keep" },
    run: compact,
  },
  {
    name: "model",
    description: "Switch to any model",
    input: { hint: "a name, an alias or PROVIDER/NAME" },
    run: model,
  },
  { name: "trust", description: "Trust this project's settings, hooks and programs", run: trust },
];

/** The loop itself starts a skill that a prompt names, whether it is listed here or not. */
async function ownCommands(agent: Agent): Promise<AvailableCommand[]> {
  const skills = (await agent.skills()).local().filter(({ id }) => !COMMANDS.some(({ name }) => name === id));
  return [
    ...COMMANDS.map(({ run: _run, ...shown }) => shown),
    ...skills.slice(0, MAX_SKILLS).map(({ id, description }) => ({
      name: id,
      description: ellipsize(description, MAX_DESCRIPTION_LENGTH),
      input: { hint: "arguments" },
    })),
  ];
}

async function serverCommands({ servers }: Agent): Promise<AvailableCommand[]> {
  return ((await servers?.prompts()) ?? []).slice(0, MAX_SKILLS).map(({ name, usage, description }) => ({
    name,
    description: ellipsize(description, MAX_DESCRIPTION_LENGTH),
    ...(usage && { input: { hint: usage } }),
  }));
}

/** Lists the commands. While an MCP server starts, the editor first gets a list without the servers' prompts. */
export async function announceCommands(agent: Agent, editor: Editor): Promise<void> {
  const announce = (availableCommands: AvailableCommand[]) =>
    editor.update({ sessionUpdate: "available_commands_update", availableCommands });
  const own = await ownCommands(agent);
  if (agent.servers?.starting().length) announce(own);
  announce([...own, ...(await serverCommands(agent))]);
}

/** False if the text is not one of these commands. */
export async function runCommand(text: string, context: EditorCommandContext): Promise<boolean> {
  const [, name, argument = ""] = /^\/(\S+)(.*)$/s.exec(text.trim()) ?? [];
  const command = COMMANDS.find((each) => each.name === name);
  if (command) context.thread.view.say(await command.run(argument.trim(), context));
  return command !== undefined;
}
