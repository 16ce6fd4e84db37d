import type { Agent } from "../../../agent/agent.ts";
import { namesServerPrompt } from "../../../agent/servers.ts";
import { UsageError } from "../../../core/errors.ts";
import { ellipsize, nearest, oneLine } from "../../../core/text.ts";
import type { ListedSkill } from "../../../skills/library.ts";
import type { Completable } from "../input/completion.ts";
import { columnsOf, note, safe } from "../output/style.ts";
import { takeTurn } from "../turn.ts";
import { type SlashCommand, wordsOf } from "./command.ts";

const skills: SlashCommand = {
  name: "skills",
  usage: "[QUERY]",
  summary: "List the skills, or search them. /NAME starts one",
  async run(query, { belay, chat, signal }) {
    const words = query ? ["skills", "search", "--", query] : ["skills", "list"];
    const found = await belay.result<{ items: ListedSkill[]; message?: string; note?: string }>(
      words,
      signal,
    );
    const rows = found.items.map(({ id, source, description }) => [
      id,
      source,
      safe(ellipsize(description, 100)),
    ]);
    const remarks = [found.message, found.note].flatMap((text) => (text ? note(text) : []));
    chat.say([...columnsOf(rows), ...remarks]);
  },
};

const skill: SlashCommand = {
  name: "skill",
  usage: "VERB",
  summary: "Run a skills command, such as info, create or install",
  choices: ["info", "load", "create", "capture", "install", "uninstall"],
  run: (argument, { belay, signal }) => belay.show(["skills", ...wordsOf(argument || "--help")], signal),
};

export const SKILL_COMMANDS = [skills, skill];

/** What a name that is no built-in command stands for. */
export function skillCommand(name: string, builtIn: readonly Completable[]): SlashCommand {
  return {
    name,
    summary: "",
    async run(argument, context) {
      const known = await (await context.open()).agent.skills();
      // With a dot it may be a file's name, which a prompt can begin with.
      if (name.includes(".") || namesServerPrompt(`/${name}`) || (await known.find(name)))
        return takeTurn(`/${name} ${argument}`.trimEnd(), context);
      const guess = nearest(name, [
        ...builtIn.map((each) => each.name),
        ...known.local().map(({ id }) => id),
      ]);
      const advice = guess ? `Did you mean /${guess}?` : "/help lists them, and /skills the skills.";
      throw new UsageError(`There is no command /${name}. ${advice}`);
    },
  };
}

/** A skill whose name a built-in command has is offered under its longer one. */
async function completableSkills(agent: Agent, builtIn: readonly SlashCommand[]): Promise<Completable[]> {
  const local = (await agent.skills()).local();
  const taken = builtIn.flatMap(({ name, aliases = [] }) => [name, ...aliases]);
  return local.map(({ id, source, description }) => ({
    name: taken.includes(id) ? `${source}:${id}` : id,
    summary: ellipsize(description, 120),
  }));
}

async function completablePrompts({ servers }: Agent): Promise<Completable[]> {
  return ((await servers?.prompts()) ?? []).map(({ name, usage, description }) => ({
    name,
    summary: safe(ellipsize(oneLine(`${usage} ${description}`), 120)),
  }));
}

/** The skills, and the MCP servers' prompts. They come apart, since a server may take long to start. */
export function skillListings(agent: Agent, builtIn: readonly SlashCommand[]): Promise<Completable[]>[] {
  return [completableSkills(agent, builtIn), completablePrompts(agent)];
}
