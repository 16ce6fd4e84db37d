import { isCLIError } from "../core/errors.ts";
import { Failure } from "./failure.ts";

const DEFAULT_MAX_ATTEMPTS = 10;

/** With another model to turn to, a long wait for this one is not worth it. */
const HASTY = { attempts: 3, retryAfterMs: 15_000 };

/** Waiting will not start a server that is not there, and each stall has already cost minutes. */
const HOPELESS_ATTEMPTS = 3;
const HOPELESS_CAUSES = /^(ECONNREFUSED|ENOTFOUND|EAI_AGAIN|E(NET|HOST)UNREACH|EADDRNOTAVAIL|STALLED)$/;
const PERMANENT_CAUSES = /CERT|SSL|TLS|SIGNATURE|EPROTO|^HPE_|^ERR_INVALID/;

const FIRST_DELAY_MS = 250;
const MAX_DELAY_MS = 16_000;
const MAX_RETRY_AFTER_MS = 600_000;

function attemptsFor(error: unknown): number {
  if (error instanceof Failure && error.isMalformedReply) return HOPELESS_ATTEMPTS;
  if (error instanceof Failure) return error.isTransient ? Infinity : 1;
  if (!isCLIError(error) || error.code !== "NETWORK_ERROR") return 1;
  const cause = String(error.details?.cause);
  if (PERMANENT_CAUSES.test(cause)) return 1;
  return HOPELESS_CAUSES.test(cause) ? HOPELESS_ATTEMPTS : Infinity;
}

/** How long to wait after failed attempt number `attempt`. Undefined means give up. */
export function retryDelayMs(
  error: unknown,
  attempt: number,
  {
    hasFallback,
    maxAttempts = hasFallback ? HASTY.attempts : DEFAULT_MAX_ATTEMPTS,
  }: { maxAttempts?: number; hasFallback?: boolean },
): number | undefined {
  if (attempt >= Math.min(maxAttempts, attemptsFor(error))) return undefined;
  const asked = error instanceof Failure ? error.retryAfterMs : undefined;
  if (asked !== undefined)
    return asked <= (hasFallback ? HASTY.retryAfterMs : MAX_RETRY_AFTER_MS) ? asked : undefined;
  const backoff = Math.min(FIRST_DELAY_MS * 2 ** (attempt - 1), MAX_DELAY_MS);
  return Math.round(backoff * (1 + Math.random() / 4));
}
