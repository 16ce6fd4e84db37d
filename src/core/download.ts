import { CLIError } from "./errors.ts";
import { type HttpRequest, readBody, sendRequest } from "./http.ts";

const MAX_REDIRECTS = 5;

/** A public file, wherever its redirects lead. No credential is sent, so none can follow one. */
export async function download(
  start: URL,
  maxBytes: number,
  { env, signal }: Pick<HttpRequest, "env" | "signal">,
): Promise<Buffer> {
  let url = start;
  for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
    const response = await sendRequest({ url, env, signal });
    if (response.status < 300) return readBody(response, maxBytes);
    response.discard();
    const { location } = response.headers;
    if (response.status >= 400 || !location)
      throw new CLIError("DOWNLOAD_FAILED", `${url.origin}${url.pathname} answered HTTP ${response.status}.`);
    url = new URL(location, url);
  }
  throw new CLIError("DOWNLOAD_FAILED", `${start.origin} redirects more than ${MAX_REDIRECTS} times.`);
}
