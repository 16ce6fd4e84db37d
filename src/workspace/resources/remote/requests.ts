import { sleep } from "../../../core/abort.ts";
import { isCLIError } from "../../../core/errors.ts";
import {
  type HttpRequest,
  type HttpResponse,
  readBody,
  retryAfterMs,
  sendRequest,
} from "../../../core/http/request.ts";
import { VERSION } from "../../../core/package.ts";
import type { Pieces } from "../../../program/doors.ts";
import { FileError, MAX_FILE_BYTES, MAX_FILE_SIZE } from "../resource.ts";

const RETRY_DELAYS_MS = [100, 400, 1600];
const MAX_RETRY_AFTER_MS = 10_000;
const PASSING_STATUSES = [429, 500, 502, 503, 504];
/** With these, the server has done nothing. */
const TURNED_AWAY = [429, 503];
const MAX_SHORT_BYTES = 64 * 2 ** 10;

/** A network failure as a file's. Anything else, such as an abort's reason, stays as it is. */
function asFileError(thrown: unknown, path: string): unknown {
  if (!isCLIError(thrown)) return thrown;
  if (thrown.code === "TOO_LARGE") return tooLarge(path);
  return thrown.code === "NETWORK_ERROR" ? new FileError("EIO", path, thrown.message) : thrown;
}

function tooLarge(path: string): FileError {
  return new FileError("EFBIG", path, `the reply is over the limit of ${MAX_FILE_SIZE}`);
}

/** A server may close a kept connection just as it is used again. */
const wasDropped = (thrown: unknown) => isCLIError(thrown) && thrown.details?.cause === "ECONNRESET";

async function sendPatiently(request: HttpRequest, onDoubt?: () => void): Promise<HttpResponse> {
  for (const delayMs of RETRY_DELAYS_MS) {
    const response = await sendRequest(request).catch((error) => {
      if (!wasDropped(error)) throw error;
    });
    const askedMs = response ? retryAfterMs(response) : 0;
    if (response && (!PASSING_STATUSES.includes(response.status) || askedMs > MAX_RETRY_AFTER_MS))
      return response;
    response?.discard();
    if (!response || !TURNED_AWAY.includes(response.status)) onDoubt?.();
    // The random part keeps clients that were refused together from coming back together.
    await sleep(Math.max(askedMs, delayMs * (0.5 + Math.random() / 2)), request.signal);
  }
  return sendRequest(request);
}

/**
 * Sends a request that is safe to repeat, and repeats it while the server is busy. `path` is for errors. `onDoubt`
 * hears of each attempt that may have taken effect although it is repeated.
 */
export async function sendWithRetries(
  request: HttpRequest,
  path: string,
  onDoubt?: () => void,
): Promise<HttpResponse> {
  try {
    return await sendPatiently(
      { ...request, headers: { "user-agent": `belay/${VERSION}`, ...request.headers } },
      onDoubt,
    );
  } catch (error) {
    throw asFileError(error, path);
  }
}

export const succeeded = ({ status }: HttpResponse): boolean => status >= 200 && status < 300;

/** A body that is announced as too large is refused without being read. */
export async function wholeBody(response: HttpResponse, path: string): Promise<Buffer> {
  if (Number(response.headers["content-length"]) > MAX_FILE_BYTES) {
    response.discard();
    throw tooLarge(path);
  }
  try {
    return await readBody(response, MAX_FILE_BYTES);
  } catch (error) {
    throw asFileError(error, path);
  }
}

export async function* bodyPieces(response: HttpResponse, path: string): Pieces {
  try {
    yield* response.body;
  } catch (error) {
    throw asFileError(error, path);
  }
}

/** The body of a reply whose status tells the story. Empty if it is long, or cannot be read. */
export async function shortText(response: HttpResponse, signal: AbortSignal): Promise<string> {
  const text = await readBody(response, MAX_SHORT_BYTES).then(String, () => "");
  signal.throwIfAborted();
  return text;
}
