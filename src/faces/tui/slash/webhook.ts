import { HOOK_EVENTS, type HookEvent } from "../../../agent/hooks/events.ts";
import type { HookGroup } from "../../../agent/hooks/hook.ts";
import { httpUrl } from "../../../core/http/request.ts";
import { columnsOf, note } from "../output/style.ts";
import { oneOf, type SlashCommand, wordsOf } from "./command.ts";

/** The hooks that `/webhook` made, which are the only ones that it lists or removes. */
const webhookHosts = new WeakMap<HookGroup, string>();

export const WEBHOOK: SlashCommand = {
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
