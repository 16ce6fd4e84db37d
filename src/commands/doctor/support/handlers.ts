import { UsageError } from "../../../core/errors.ts";
import { pipedText } from "../../../core/formats/encoding.ts";
import { ellipsize, oneLine, plural } from "../../../core/text.ts";
import { type CLIInvocation, IOResult } from "../../../program/invocation.ts";
import { renderTable } from "../../../program/table.ts";
import { openDestination } from "./destination.ts";
import { learnSecrets, masked, sessionEvidence } from "./evidence.ts";
import { type Parcel, sendParcel } from "./send.ts";

const MAX_MESSAGE_LENGTH = 4000;
const ADVISED_WORDS = 200;
const MAX_SUBJECT_LENGTH = 120;

type Invocation = CLIInvocation<
  { ticket?: string; idempotencyKey?: string; subject?: string; attachSession?: boolean },
  unknown,
  readonly string[]
>;

type Evidence = ReturnType<typeof sessionEvidence>;

export function checkLabel(flag: string, value: string | undefined): void {
  if (value === undefined || /^\S.{0,199}$/.test(value)) return;
  throw new UsageError(`${flag} takes one line of 1 to 200 characters.`);
}

/** Secrets are learnt here, so it comes before anything is masked. */
async function destinationFor(inv: Invocation) {
  checkLabel("--ticket", inv.flags.ticket);
  checkLabel("--idempotency-key", inv.flags.idempotencyKey);
  await learnSecrets(inv);
  return openDestination(inv);
}

function textOf(inv: Invocation): string {
  const [typed = "-"] = inv.texts;
  const given = typed === "-" ? pipedText(inv.stdin) : typed;
  const text = given.replace(/\r\n?/g, "\n").trim();
  if (!text) throw new UsageError("Give the message as an argument, or pipe it in.");
  if (text.length > MAX_MESSAGE_LENGTH)
    throw new UsageError(
      `The message is over the limit of ${MAX_MESSAGE_LENGTH} characters. Send evidence with --attach-session.`,
    );
  const words = text.split(/\s+/).length;
  if (words > ADVISED_WORDS) inv.warn(`The message has ${words} words. Aim for under ${ADVISED_WORDS}.`);
  return text;
}

function draftOf(inv: Invocation) {
  const { subject, ticket, attachSession } = inv.flags;
  const clean = masked({ text: textOf(inv), subject }, inv);
  const text = String(clean.text);
  const heading = oneLine(String(clean.subject || text.split("\n")[0]));
  return {
    message: { subject: ellipsize(heading, MAX_SUBJECT_LENGTH), ...(ticket && { ticket }), text },
    session: attachSession ? sessionEvidence(inv, inv.globals.sessionId) : undefined,
  };
}

const sessionOf = (inv: Invocation) => sessionEvidence(inv, inv.texts[0] ?? inv.globals.sessionId);

const sessionPart = (session: Evidence, { flags: { ticket } }: Invocation) =>
  ({ kind: "session", fields: { ticket, session } }) as const;

/** A session is too long for a question, so only JSON holds all of it. */
function previewOf(recipient: string, fields: object, session: Evidence | undefined): IOResult {
  const shown = { message: "Nothing has been sent.", recipient, ...fields };
  const summary = session && {
    session: `${session.id}, ${plural(session.messages.length, "message")}. --dry-run --json prints them.`,
  };
  return new IOResult({ stdout: renderTable({ ...shown, ...summary }), data: { ...shown, session } });
}

export async function previewMessage(inv: Invocation): Promise<object> {
  const { recipient } = await destinationFor(inv);
  const { message, session } = draftOf(inv);
  return previewOf(recipient, message, session);
}

export async function sendMessage(inv: Invocation): Promise<object> {
  const destination = await destinationFor(inv);
  const { message, session } = draftOf(inv);
  const parts: Parcel["parts"] = [{ kind: "message", fields: { ...message, sessionId: session?.id } }];
  if (session) parts.push(sessionPart(session, inv));
  return sendParcel({ identity: [message, session?.id], parts }, destination, inv, inv.flags.idempotencyKey);
}

export async function previewSession(inv: Invocation): Promise<object> {
  const { recipient } = await destinationFor(inv);
  const { ticket } = inv.flags;
  return previewOf(recipient, ticket ? { ticket } : {}, sessionOf(inv));
}

export async function sendSession(inv: Invocation): Promise<object> {
  const destination = await destinationFor(inv);
  const session = sessionOf(inv);
  const parcel = { identity: [inv.flags.ticket, session.id], parts: [sessionPart(session, inv)] };
  return sendParcel(parcel, destination, inv, inv.flags.idempotencyKey);
}
