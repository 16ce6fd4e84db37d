// Every question that is waiting for the person, from any project. It works through `belay approvals`.

import { basename } from "node:path";
import chalk from "chalk";
import { plural } from "../../core/text.ts";
import { type AskedQuestion, mayAllowFromElsewhere } from "../../sessions/open-questions.ts";
import type { Chat } from "./chat.ts";
import type { Headless } from "./headless.ts";
import type { Choice } from "./input/dialogs.ts";
import { BLANK, note, safe, type TranscriptLine, warning } from "./output/style.ts";
import { questionLines } from "./permission.ts";
import { ago } from "./status.ts";

/** An item of `belay approvals list --all`. */
interface InboxItem extends AskedQuestion {
  id: string;
  status: "waiting" | "expired" | "open";
  createdAt: string;
}

type Reply = "yes" | "no" | "explain" | "skip" | "list";

const whereFrom = ({ cwd, status, createdAt }: InboxItem) =>
  [
    basename(cwd),
    ago(new Date(createdAt)),
    { waiting: "parked", expired: "expired", open: "in an open window" }[status],
  ].join(" · ");

/** Why a question cannot be given a yes here, if it cannot. */
function whyNoYes(item: InboxItem): string | undefined {
  if (item.status === "expired") return "It has expired, so it can only be refused.";
  const isBound = item.status === "open" && !mayAllowFromElsewhere(item);
  return isBound ? "It can be refused here, but confirmed only in its own window." : undefined;
}

function itemLines(item: InboxItem): TranscriptLine[] {
  const obstacle = whyNoYes(item);
  return [
    { lead: chalk.dim("▍ "), text: chalk.blue.bold(safe(whereFrom(item))) },
    { lead: chalk.dim("▍ "), text: chalk.dim(safe(`${item.cwd} · session ${item.sessionId}`)) },
    BLANK,
    ...questionLines({ ...item, call: { name: item.tool } }),
    ...(obstacle ? warning(obstacle) : []),
  ];
}

function repliesTo(item: InboxItem, hasOthers: boolean): Choice<Reply>[] {
  const choices: (Choice<Reply> | false)[] = [
    !whyNoYes(item) && { key: "y", value: "yes", label: "Yes" },
    { key: "n", value: "no", label: "No" },
    { key: "t", value: "explain", label: "No, and tell the agent what to do" },
    { key: "s", value: "skip", label: "Skip it for now" },
    hasOthers && { key: "l", value: "list", label: "Back to the list" },
  ];
  return choices.filter((choice) => choice !== false);
}

/** The words of the command that gives a reply. Undefined if the person thinks better of it. */
async function commandFor({ id, needs }: InboxItem, reply: Reply, chat: Chat, signal: AbortSignal) {
  if (reply === "yes") return ["approve", id, ...(needs === "production" ? ["--confirm-production"] : [])];
  const reason = reply === "explain" ? await chat.dialogs.ask("What should it do instead?", { signal }) : "";
  return reason === undefined
    ? undefined
    : ["deny", id, ...(reason.trim() ? [`--reason=${reason.trim()}`] : [])];
}

/** Shows one question, and passes on its answer. Undefined if the person leaves the inbox. */
async function answerItem(belay: Headless, item: InboxItem, left: number, signal: AbortSignal) {
  const { chat } = belay;
  const isProduction = item.needs === "production";
  const title = isProduction ? "Make this change to production?" : "Allow this?";
  const choices = repliesTo(item, left > 1);
  const reply = await chat.dialogs.choose(left > 1 ? `${title} ${left - 1} more after it.` : title, choices, {
    signal,
    onShow: () => chat.say(itemLines(item)),
    // It takes the place of the last one, so a key that is pressed twice must not answer both.
    isUnbidden: true,
    // A stray Enter must not reach production, nor refuse what cannot be allowed here.
    selected: isProduction || whyNoYes(item) ? choices.findIndex(({ value }) => value === "skip") : 0,
  });
  if (reply === undefined || reply === "skip" || reply === "list") return reply;
  const words = await commandFor(item, reply, chat, signal);
  if (!words) return "list";
  try {
    const { next } = await belay.result<{ next?: string }>(["approvals", ...words, "--async"], signal);
    const sequel = next
      ? `The run goes on in the background:\n${next.replace(/ --json$/, "")}`
      : "Its window goes on.";
    chat.say(note(`${reply === "yes" ? "Allowed" : "Refused"}. ${sequel}`));
  } catch (error) {
    signal.throwIfAborted();
    chat.sayFailure(error);
  }
  return reply;
}

/** Lists the questions, and then takes the person through them from the one that they choose. */
export async function showInbox(belay: Headless, signal: AbortSignal): Promise<void> {
  const { chat } = belay;
  const seen = new Set<string>();
  for (let wantsList = true; ; ) {
    const all = await belay.list<InboxItem>(["approvals", "list", "--all"], signal);
    // This window's own questions come up by themselves.
    const { session, cwd } = chat.live?.agent ?? {};
    const items = all.filter(
      (item) => item.status !== "open" || item.sessionId !== session?.id || item.cwd !== cwd,
    );
    const unseen = items.filter(({ id }) => !seen.has(id));
    const choices = items.map((value) => ({
      value,
      label: value.action.replaceAll(`${value.cwd}/`, ""),
      detail: whereFrom(value),
    }));
    const title = `${plural(items.length, "question")} ${items.length === 1 ? "is" : "are"} waiting`;
    if (unseen.length === 0)
      return chat.say(note(items.length ? `${title}.` : "Nothing is waiting for you."));
    chat.display.window.askForBackground();
    const item: InboxItem | undefined =
      wantsList && items.length > 1 ? await chat.dialogs.pick(title, choices, { signal }) : unseen[0];
    const left: number = unseen.filter(({ id }) => id !== item?.id).length + 1;
    const reply: Reply | undefined = item && (await answerItem(belay, item, left, signal));
    if (!item || !reply) return;
    wantsList = reply === "list";
    if (!wantsList) seen.add(item.id);
  }
}
