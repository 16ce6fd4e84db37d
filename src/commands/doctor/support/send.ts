import { randomUUID } from "node:crypto";
import { join } from "node:path";
import type { Context } from "../../../core/context.ts";
import { digest } from "../../../core/digest.ts";
import { amend, CLIError, toCLIError } from "../../../core/errors.ts";
import type { JsonObject } from "../../../core/formats/json.ts";
import { readRecord } from "../../../core/formats/records.ts";
import { withLock } from "../../../core/lock.ts";
import { VERSION } from "../../../core/package.ts";
import { shellLine } from "../../../core/text.ts";
import { writeRecord } from "../../../core/write-file.ts";
import { type SupportDestination, type SupportDocument, supportFolder } from "./destination.ts";

/** What one command sends. Its parts travel one by one, and are already masked. */
export interface Parcel {
  /** What makes two parcels the same. A session grows between attempts, so only its id belongs here. */
  identity: unknown;
  parts: { kind: SupportDocument["kind"]; fields: JsonObject }[];
}

interface Receipt {
  version: 1;
  id: string;
  fingerprint: string;
  delivered: { kind: SupportDocument["kind"]; id: string; file?: string }[];
}

/** It is stored before anything is sent, so that an attempt whose answer was lost is repeated with the same ids. */
function openReceipt(path: string, fingerprint: string): Receipt {
  const stored = readRecord<Receipt>(path, 1);
  if (stored && stored.fingerprint !== fingerprint)
    throw new CLIError(
      "ALREADY_EXISTS",
      "This --idempotency-key was used for something else, or for another recipient. Choose a new one.",
    );
  const receipt: Receipt = stored ?? { version: 1, id: randomUUID(), fingerprint, delivered: [] };
  writeRecord(path, receipt);
  return receipt;
}

function withRetryAdvice(thrown: unknown, key: string, { delivered }: Receipt): CLIError {
  const error = toCLIError(thrown);
  const arrived = delivered.map(({ kind }) => ` The ${kind} has arrived.`).join("");
  const advice = `To try again without a duplicate, pass ${shellLine([`--idempotency-key=${key}`])}`;
  return amend(error, { message: `${error.message}${arrived} ${advice}`, details: { idempotencyKey: key } });
}

function resultOf(
  { id, delivered }: Receipt,
  { recipient, isOutbox }: SupportDestination,
  duplicate: boolean,
) {
  const sent = isOutbox
    ? "Saved in the outbox. No webhook is set, so nobody has been told: see 'belay docs diagnostics'."
    : `Sent to ${recipient}.`;
  const message = duplicate ? "This was sent before, so nothing was sent now." : sent;
  return {
    message,
    id,
    recipient,
    ...(duplicate && { duplicate }),
    count: delivered.length,
    items: delivered,
  };
}

/** Delivers the parts that have not arrived under this key yet. */
export function sendParcel(
  parcel: Parcel,
  destination: SupportDestination,
  site: Context,
  key: string = randomUUID(),
) {
  const path = join(supportFolder(site.env), "receipts", `${digest(key)}.json`);
  return withLock(`${path}.lock`, site.signal, async () => {
    const receipt = openReceipt(path, digest(JSON.stringify([destination.recipient, parcel.identity])));
    const waiting = parcel.parts.slice(receipt.delivered.length);
    for (const { kind, fields } of waiting) {
      const isAttachment = receipt.delivered.length > 0;
      const id = isAttachment ? `${receipt.id}-${kind}` : receipt.id;
      const header: SupportDocument = {
        version: 1,
        id,
        kind,
        createdAt: new Date().toISOString(),
        belay: VERSION,
      };
      const document = { ...header, ...(isAttachment && { attachedTo: receipt.id }), ...fields };
      const file = await destination.deliver(document).catch((error) => {
        throw withRetryAdvice(error, key, receipt);
      });
      receipt.delivered.push({ kind, id, ...(file && { file }) });
      writeRecord(path, receipt);
    }
    return resultOf(receipt, destination, waiting.length === 0);
  });
}
