import { note } from "../output/style.ts";
import { signIn } from "../setup.ts";
import { offerTrust } from "../trust.ts";
import { type CommandContext, type SlashCommand, wordsOf } from "./command.ts";

const IN_NEXT_SESSION = "That takes effect in the next session: /clear starts one.";

/** A model holds the credentials that it was opened with. */
async function reconnect({ chat: { live }, open }: CommandContext): Promise<void> {
  await (live ? live.reconnect() : open());
}

/** The same as the headless command of these words. */
const forwarding = (name: string, summary: string, argv: string[]): SlashCommand => ({
  name,
  summary,
  run: (argument, { belay, signal }) => belay.show([...argv, ...wordsOf(argument)], signal),
});

export const ACCOUNT_COMMANDS: SlashCommand[] = [
  {
    name: "login",
    usage: "[PROVIDER]",
    summary: "Store a provider's key",
    async run(argument, context) {
      const { belay, signal } = context;
      const done = argument ? belay.show(["login", ...wordsOf(argument)], signal) : signIn(belay, signal);
      if (await done) await reconnect(context);
    },
  },
  {
    name: "openai-login",
    summary: "Sign in with ChatGPT",
    async run(_argument, context) {
      if (await context.belay.show(["login", "--chatgpt"], context.signal)) await reconnect(context);
    },
  },
  { ...forwarding("logout", "Remove a stored account", ["logout"]), usage: "[PROVIDER]" },
  forwarding("openai-logout", "Sign out of ChatGPT", ["--openai-logout"]),
  {
    name: "trust",
    summary: "Trust this project's code, settings, hooks and programs",
    async run(_argument, { belay, chat, signal }) {
      if (!(await offerTrust(belay, signal, true)))
        return void (await belay.show(["trust", "--check"], signal));
      chat.say(note(IN_NEXT_SESSION));
    },
  },
  { ...forwarding("tool", "Manage installed tools, as 'belay tool' does", ["tool"]), usage: "VERB" },
  {
    name: "mcp",
    usage: "[VERB]",
    summary: "Show the MCP servers, or sign in to one",
    choices: ["login", "logout", "tools", "add", "remove"],
    isPrivate: true,
    async run(argument, { belay, chat, signal }) {
      const [verb = "list", ...words] = wordsOf(argument);
      const files = ["list", "tools", "login", "logout"].includes(verb)
        ? (chat.request.options.mcpConfig ?? [])
        : [];
      const isDone = await belay.show(
        ["mcp", verb, ...files.map((file) => `--mcp-config=${file}`), ...words],
        signal,
      );
      if (isDone && /^(add|remove)/.test(verb)) chat.say(note(IN_NEXT_SESSION));
    },
  },
  forwarding("doctor", "Check the set-up, as 'belay doctor' does", ["doctor"]),
];
