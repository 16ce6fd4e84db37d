import { type JsonObject, mapStrings } from "../../core/formats/json.ts";
import { ellipsize } from "../../core/text.ts";
import type { HookPayload } from "./events.ts";
import type { WebhookHook } from "./hook.ts";
import { asText, fillJson, fillText, isJsonTemplate } from "./template.ts";

const FORM = "application/x-www-form-urlencoded";
const MAX_FIELD_LENGTH = 600;

interface Chat {
  serves(url: URL): boolean;
  /** Keeps a value from becoming a mention or a link. */
  escape(text: string): string;
  message(text: string): JsonObject;
  /** Fields of every body, unless a template has its own. */
  defaults?: JsonObject;
}

const SLACK: Chat = {
  serves: ({ hostname }) => hostname === "hooks.slack.com",
  escape: (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;"),
  message: (text) => ({ text: ellipsize(text, 4000) }),
};

const DISCORD: Chat = {
  serves: ({ hostname, pathname }) =>
    /^(\w+\.)?discord(app)?\.com$/.test(hostname) && /^\/api\/(v\d+\/)?webhooks\//.test(pathname),
  escape: (text) => text,
  message: (text) => ({ content: ellipsize(text, 2000) }),
  defaults: { allowed_mentions: { parse: [] } },
};

const json = (value: unknown) => ({ type: "application/json", text: JSON.stringify(value) });

/** Fields that repeat another, or that tell a reader nothing. */
const FOR_SCRIPTS =
  /transcript_path$|^(permission_mode|tool_use_id|tool_response|stop_hook_active|last_assistant_message|compact_summary)$/;

function describe({ hook_event_name, cwd, session_id, ...fields }: HookPayload): string {
  const lines = Object.entries(fields)
    .filter(([key]) => !FOR_SCRIPTS.test(key))
    .map(([key, value]) => `${key}: ${ellipsize(asText(value), MAX_FIELD_LENGTH)}`);
  return [`Belay ${hook_event_name} in ${cwd} (session ${session_id})`, ...lines].join("\n");
}

function chatBody(chat: Chat, template: string | undefined, given: HookPayload): JsonObject {
  const payload = mapStrings(given, chat.escape);
  if (template === undefined) return chat.message(describe(payload));
  return isJsonTemplate(template)
    ? JSON.parse(fillJson(template, payload))
    : chat.message(fillText(template, payload));
}

/** What a webhook sends. `declaredType` is the content type in the user's own headers, if they have one. */
export function webhookBody(
  url: URL,
  given: WebhookHook["template"],
  payload: HookPayload,
  declaredType?: string,
): { type: string; text: string } {
  const template = typeof given === "object" ? JSON.stringify(given) : given;
  const chat = [SLACK, DISCORD].find(({ serves }) => serves(url));
  if (chat) return json({ ...chat.defaults, ...chatBody(chat, template, payload) });
  if (template === undefined) return json(payload);
  if (isJsonTemplate(template)) return { type: "application/json", text: fillJson(template, payload) };
  if (declaredType?.startsWith(FORM))
    return {
      type: FORM,
      text: fillText(template, payload, (text) => encodeURIComponent(text.toWellFormed())),
    };
  return { type: "text/plain; charset=utf-8", text: fillText(template, payload) };
}
