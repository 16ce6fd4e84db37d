import type { PermissionOption } from "@agentclientprotocol/sdk";
import type { Question } from "../../agent/outcome.ts";
import type { LiveAnswer } from "../../run/live.ts";
import { publicCallId } from "../origin.ts";
import { verbatim } from "./calls.ts";
import type { Editor } from "./editor.ts";
import type { View } from "./view.ts";

const FOR_PROJECT = "allow_in_project";

export const option = (kind: PermissionOption["kind"], name: string): PermissionOption => ({
  optionId: kind,
  kind,
  name,
});

function optionsFor({ needs, always }: Question): PermissionOption[] {
  const no = option("reject_once", "No");
  // Editors select the first, and a stray Enter must not reach production.
  if (needs === "production") return [no, option("allow_once", "Yes, change production this once")];
  const scope = always?.join(", ") ?? "exactly this";
  const forSession = option("allow_always", `Always allow ${scope} in this session`);
  const forProject = { ...forSession, optionId: FOR_PROJECT, name: `Always allow ${scope} in this project` };
  return [option("allow_once", "Yes"), forSession, ...(always ? [forProject] : []), no];
}

/** Undefined if the person dismissed the question. */
export async function askPermission(
  question: Question,
  editor: Editor,
  view: View,
  signal: AbortSignal,
): Promise<LiveAnswer | undefined> {
  const { agentId, call, action, preview, reason, needs } = question;
  const toolCallId = publicCallId(call.id, agentId, editor.sessionId);
  const shown = view.shown(toolCallId);
  // A title is cut short, so the content gives all that would happen.
  const content = [
    verbatim(`${needs === "production" ? "Consent" : "Permission"} is needed, because ${reason}:\n${action}`),
    ...(preview ? view.preview(toolCallId, preview) : []),
  ];
  const title = `${needs === "production" ? "PRODUCTION: " : ""}${shown?.title ?? action}`;
  const chosen = await editor.choose({ ...shown, toolCallId, title, content }, optionsFor(question), signal);
  if (chosen === FOR_PROJECT) return { allow: true, always: "project" };
  return chosen === undefined
    ? undefined
    : { allow: chosen.startsWith("allow"), always: chosen === "allow_always" };
}
