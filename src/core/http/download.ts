import { sleep } from "../abort.ts";
import { CLIError, isCLIError } from "../errors.ts";
import { MAX_REDIRECTS } from "../limits.ts";
import { type HttpRequest, type HttpResponse, readBody, sendRequest } from "./request.ts";

/** The wait before each new try of a stream. The list starts again whenever more of the file arrives. */
const RESUME_DELAYS_MS = [0, 1000, 2000, 4000, 8000, 15_000];

type Options = Pick<HttpRequest, "env" | "signal">;

/**
 * A public file's response, wherever its redirects lead. No credential is sent, so none can follow one.
 * When a server answers with an error, its status is in `details.status`.
 */
export async function openDownload(
  start: URL,
  { env, signal }: Options,
  range?: string,
): Promise<HttpResponse> {
  let url = start;
  for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
    const response = await sendRequest({
      url,
      env,
      signal,
      headers: range ? { range: `bytes=${range}` } : {},
    });
    const { status, headers } = response;
    if (status < 300) return response;
    response.discard();
    if (status >= 400 || !headers.location) {
      const message = `${url.origin}${url.pathname} answered HTTP ${status}.`;
      throw new CLIError("DOWNLOAD_FAILED", message, { details: { status } });
    }
    url = new URL(headers.location, url);
  }
  throw new CLIError("DOWNLOAD_FAILED", `${start.origin} redirects more than ${MAX_REDIRECTS} times.`);
}

/** A public file, whole. */
export async function download(url: URL, maxBytes: number, options: Options): Promise<Buffer> {
  return readBody(await openDownload(url, options), maxBytes);
}

/** The HTTP status that made a download fail, if one did. */
export function failedStatus(thrown: unknown): number | undefined {
  const status = isCLIError(thrown) ? thrown.details?.status : undefined;
  return typeof status === "number" ? status : undefined;
}

function mayPass(thrown: unknown): thrown is CLIError {
  const status = failedStatus(thrown) ?? 0;
  return isCLIError(thrown) && (thrown.code === "NETWORK_ERROR" || status === 429 || status >= 500);
}

async function* bytesFrom(url: URL, offset: number, options: Options): AsyncGenerator<Buffer> {
  const response = await openDownload(url, options, offset ? `${offset}-` : undefined);
  // A server that does not know ranges starts again from the top.
  let repeated = response.status === 206 ? 0 : offset;
  for await (const chunk of response.body) {
    if (chunk.length > repeated) yield chunk.subarray(repeated);
    repeated = Math.max(0, repeated - chunk.length);
  }
}

/**
 * A public file as it arrives, carrying on from the same byte after a dropped connection or a busy server.
 * The file could change in between, so the caller must check its hash.
 */
export async function* streamDownload(
  url: URL,
  options: Options & { onResume(cause: CLIError): void },
): AsyncGenerator<Buffer, void> {
  let received = 0;
  let failures = 0;
  while (true) {
    try {
      for await (const chunk of bytesFrom(url, received, options)) {
        received += chunk.length;
        failures = 0;
        yield chunk;
      }
      return;
    } catch (error) {
      const delayMs = RESUME_DELAYS_MS[failures++];
      if (delayMs === undefined || !mayPass(error)) throw error;
      options.onResume(error);
      await sleep(delayMs, options.signal);
    }
  }
}
