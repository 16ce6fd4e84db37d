// What the agent has seen of each file, and which message of its conversation showed it.

import type { Message } from "../models/message.ts";
import type { JournalEntry, LineSpan } from "./entry.ts";

type SeenEntry = Extract<JournalEntry, { type: "seen" }>;

/** Lines that one call put before the model. */
interface View {
  callId: string;
  spans: LineSpan[];
  /** The message that holds them. There is none while the call's result, or the prompt, is on its way. */
  message?: Message;
}

/** A file's content when the agent last saw it. */
interface SeenFile {
  hash: string;
  stamp: string;
  views: View[];
}

const WHOLE: LineSpan[] = [{ first: 1 }];

/** The first run of lines that none of the views has, or undefined if they have every line. */
function firstGap(views: View[]): LineSpan | undefined {
  const spans = views.flatMap((view) => view.spans).sort((a, b) => a.first - b.first);
  let next = 1;
  for (const { first, last } of spans) {
    if (first > next) return { first: next, last: first - 1 };
    if (last === undefined) return undefined;
    next = Math.max(next, last + 1);
  }
  return { first: next };
}

/** A mention has its label for an id, and the label heads its part of the prompt. */
function holds(message: Message, { callId }: View): boolean {
  if (message.role === "tool")
    return message.results.some((result) => result.callId === callId && !result.isError);
  const [, ...attachments] = message.role === "user" ? message.content : [];
  return attachments.some((part) => part.type === "text" && part.text.includes(callId));
}

const viewsIn = (messages: Message[], file: SeenFile | undefined) =>
  file?.views.filter(({ message }) => message && messages.includes(message)) ?? [];

export class Sightings {
  /** By real path. */
  readonly files = new Map<string, SeenFile>();
  #waiting: View[] = [];

  /** `latest` is the newest message of the conversation. */
  note({ path, hash, stamp, shown, own }: SeenEntry, latest: Message | undefined): void {
    const before = this.files.get(path);
    // An edit moves lines, so what was seen of a file outlasts one only if that was all of it.
    const stands = before && (before.hash === hash || (own === "edit" && !firstGap(before.views)));
    const views = stands ? before.views : [];
    if (own === "whole") views.push({ callId: "", spans: WHOLE, message: latest });
    if (shown) {
      const view = { ...shown };
      views.push(view);
      this.#waiting.push(view);
    }
    this.files.set(path, { hash, stamp, views });
  }

  /** Call with each message as it joins the conversation. */
  deliver(message: Message): void {
    for (const view of this.#waiting) if (holds(message, view)) view.message = message;
    // A prompt that was refused before it was sent has shown nothing.
    this.#waiting = this.#waiting.filter((view) => !view.message && message.role === "tool");
  }

  /** The first run of a file's lines that is in none of `messages`, or undefined if they show it all. */
  unseenLines(path: string, messages: Message[]): LineSpan | undefined {
    return firstGap(viewsIn(messages, this.files.get(path)));
  }

  /** For a session that starts with a copy of `messages`. They go after the copy. */
  entriesFor(messages: Message[]): JournalEntry[] {
    return [...this.files].map(([path, { hash, stamp }]) => {
      const own = this.unseenLines(path, messages) ? undefined : "whole";
      return { type: "seen", path, hash, stamp, own };
    });
  }
}
