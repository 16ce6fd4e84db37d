import { copyToClipboard } from "../../../core/clipboard.ts";
import { saveMemory } from "../../../memory/store.ts";
import { textOf } from "../../../models/message.ts";
import { YES_OR_NO } from "../input/dialogs.ts";
import { linesOf, note, safe } from "../output/style.ts";
import { type CommandContext, type SlashCommand, wordsOf } from "./command.ts";

/** Asks whether to keep each suggested memory. One that the person dismisses stays for next time. */
async function reviewSuggestions({ chat, open, signal }: CommandContext): Promise<void> {
  for (const entry of [...chat.suggestions]) {
    const { name, scope, description, content } = entry;
    chat.say(linesOf(safe([...new Set([`${name} (${scope})`, description, content])].join("\n")), "  "));
    const isWanted = await chat.dialogs.choose("Remember this?", YES_OR_NO, { signal });
    if (isWanted === undefined) return;
    if (isWanted) await saveMemory((await open()).project, entry);
    chat.suggestions.shift();
  }
}

const memory: SlashCommand = {
  name: "memory",
  aliases: ["mem"],
  usage: "[VERB]",
  summary: "List what is remembered, or show, save, forget or restore",
  choices: ["list", "show", "save", "forget", "restore", "path"],
  async run(argument, context) {
    if (!argument) await reviewSuggestions(context);
    await context.belay.show(["memory", ...wordsOf(argument || "list")], context.signal);
  },
};

const share: SlashCommand = {
  name: "share",
  usage: "[N]",
  summary: "Write an exchange as files. Takes --title and --format",
  async run(argument, { belay, open, signal }) {
    const { session } = (await open()).agent;
    if (session.messages.length === 0) return belay.chat.say(note("There is nothing to share yet."));
    await belay.show(
      ["memory", "share", "--copy", `--session-id=${session.id}`, ...wordsOf(argument)],
      signal,
    );
  },
};

const shares: SlashCommand = {
  name: "shares",
  usage: "[ID]",
  summary: "List this project's shares, or show one",
  run: (argument, { belay, signal }) => belay.show(["memory", "shares", ...wordsOf(argument)], signal),
};

const copy: SlashCommand = {
  name: "copy",
  summary: "Copy the last answer",
  async run(_argument, { chat, open }) {
    const { session, env } = (await open()).agent;
    const answer = session.messages
      .map((each) => (each.role === "assistant" ? textOf(each) : ""))
      .findLast(Boolean);
    if (!answer) return chat.say(note("There is no answer yet."));
    const copied = await copyToClipboard(answer, env);
    chat.say(note(copied ? "Copied." : "Nothing was copied: that takes pbcopy, wl-copy, xclip or xsel."));
  },
};

export const MEMORY_COMMANDS = [memory, share, shares, copy];
