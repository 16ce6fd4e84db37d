import type { Question } from "../../agent/outcome.ts";
import type { Context } from "../../core/context.ts";
import type { LiveAnswer, LiveRun } from "../../run/live.ts";
import { awaitAnswer } from "../../sessions/open-questions.ts";
import { note, type TranscriptLine } from "./output/style.ts";

interface Asker {
  site: Context;
  live?: LiveRun;
  say(lines: TranscriptLine[]): void;
}

/** A question of an open session, which may be answered in its dialog or from an inbox, whichever comes first. */
export async function askHereOrElsewhere(
  chat: Asker,
  { call, action, preview, reason, needs }: Question,
  askHere: (answeredElsewhere: AbortSignal) => Promise<LiveAnswer | undefined>,
): Promise<LiveAnswer | undefined> {
  const { env, secrets } = chat.site;
  const { session, cwd = chat.site.cwd } = chat.live?.agent ?? {};
  const asked = secrets.redact({
    sessionId: session?.id ?? "",
    cwd,
    tool: call.name,
    action,
    preview,
    reason,
    needs,
  });
  const settled = new AbortController();
  // The dialog works even where the question cannot be stored.
  const elsewhere = awaitAnswer(asked, env, settled.signal).catch(() => undefined);
  void elsewhere.then((answer) => answer && settled.abort());
  const here = await askHere(settled.signal).finally(() => settled.abort());
  const answer = await elsewhere;
  if (answer) chat.say(note(`${answer.allow ? "Allowed" : "Refused"} from the inbox.`));
  return answer ?? here;
}
