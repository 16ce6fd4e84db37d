// A call may hold a secret. The journal keeps a marker and a hash in its place, and the call runs as it was written.

import { digest } from "../../core/digest.ts";
import { type JsonObject, mapStrings, stringsIn } from "../../core/formats/json.ts";
import { noteCarriedSecrets } from "../../core/redaction/carried.ts";
import { joinSpans, REDACTED, type Secrets, spansOf } from "../../core/secrets.ts";
import { type AssistantMessage, callsOf, type ToolCall } from "../../models/message.ts";
import { filesEdited } from "../../sessions/edits.ts";
import type { Agent, ToolContext } from "../agent.ts";
import { locate } from "../tool.ts";
import { learnSecrets, redactorOf, smallText } from "./learn.ts";

/** It only has to pick one of the values that Belay knows. */
const HASH_LENGTH = 10;

const hashOf = (value: string, { id }: ToolCall) => digest(`${id}\0${value}`).slice(0, HASH_LENGTH);

/** The field of each tool whose text goes to a stranger. */
const SENT_FIELDS = new Map([
  ["WebFetch", "url"],
  ["WebSearch", "query"],
]);

/** The hash of what each marker in a redacted call stands for, in order. None if the call holds no secret. */
function hashesOf(call: ToolCall, secrets: Secrets): string[] {
  // A marker that the model wrote stands for itself.
  const values = [REDACTED, ...secrets.spellings()];
  const hidden = stringsIn(call.input).flatMap((text) =>
    joinSpans(spansOf(values, text)).map((span) => text.slice(...span)),
  );
  const real = hidden.filter((value) => value !== REDACTED);
  // Two secrets that overlap have one marker.
  for (const value of real) if (!values.includes(value)) secrets.add(value);
  return real.length ? hidden.map((value) => hashOf(value, call)) : [];
}

/** Journals a reply that makes calls, and gives it as it is stored. */
export async function recordCalls(message: AssistantMessage, agent: Agent): Promise<AssistantMessage> {
  const { secrets, session } = agent;
  redactorOf(agent).files.look();
  await learnSecrets(agent);
  const calls = callsOf(message);
  for (const { name, input } of calls) {
    const field = SENT_FIELDS.get(name);
    if (field) noteCarriedSecrets(String(input[field]), secrets);
  }
  const hashes = calls.map((call) => hashesOf(call, secrets));
  const hidden = hashes.some(({ length }) => length > 0) && ({ hashes, redacted: true } as const);
  return session.append({ type: "message", ...hidden, message }).message;
}

function restored(call: ToolCall, hashes: string[], secrets: Secrets): JsonObject | undefined {
  const known = new Map([REDACTED, ...secrets.spellings()].map((value) => [hashOf(value, call), value]));
  const values = hashes.map((hash) => known.get(hash));
  if (values.includes(undefined)) return undefined;
  return mapStrings(call.input, (text) => text.replaceAll(REDACTED, () => values.shift() ?? REDACTED));
}

/** Another process may have parked the call, having met a token in the conversation or in the call's own file. */
async function learnAgain(call: ToolCall, context: ToolContext): Promise<void> {
  const { agent } = context.caller;
  const redactor = redactorOf(agent);
  for (const text of stringsIn(agent.session.messages)) redactor.redactOutput(text);
  const { file_path } = call.input;
  for (const path of typeof file_path === "string" ? [file_path] : filesEdited(call))
    redactor.redactOutput((await smallText(locate(path, context), agent)) ?? "");
}

/** The input of a call in the journal, with the secrets that it was written with. Throws if one is no longer known. */
export async function inputAsWritten(call: ToolCall, context: ToolContext): Promise<JsonObject> {
  const { session, secrets, caller } = context;
  const hashes = session.secretHashes.get(call);
  if (!hashes?.length) return call.input;
  await learnSecrets(caller.agent);
  if (!restored(call, hashes, secrets)) await learnAgain(call, context);
  const input = restored(call, hashes, secrets);
  if (input) return input;
  throw new Error(
    "Not run: this call held a secret, which the journal does not keep and Belay no longer knows. " +
      "Do it without spelling the secret out, as with a variable in Bash, or leave it to the user.",
  );
}
