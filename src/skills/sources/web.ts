import { posix } from "node:path";
import { unescape as percentDecode } from "node:querystring";
import * as z from "zod/mini";
import type { Context } from "../../core/context.ts";
import { CLIError, configError } from "../../core/errors.ts";
import { decodeText } from "../../core/files.ts";
import { isObject, parseJson } from "../../core/formats/json.ts";
import { checkShape } from "../../core/formats/shape.ts";
import { httpUrl, readBody, sendRequest } from "../../core/http/request.ts";
import { MAX_REDIRECTS } from "../../core/limits.ts";
import { VERSION } from "../../core/package.ts";
import { MAX_DOCUMENT_BYTES } from "../registry/protocol.ts";
import { fileBundle, type SourceFile } from "./file.ts";
import type { Reading } from "./formats.ts";
import { type OfferedSkill, offerOf } from "./offer.ts";

const WELL_KNOWN = "/.well-known/claude-skills.json";

const INDEX = z.object({
  skills: z.array(z.object({ name: z.string(), url: z.string(), description: z.nullish(z.string()) })),
});

/** A password or a query may be a credential. */
export const shownUrl = (url: URL): string => `${url.origin}${url.pathname}`;

function follow(link: string, from: URL): URL {
  const url = httpUrl(
    URL.canParse(link, from.href) ? new URL(link, from).href : link,
    `A link from ${shownUrl(from)}`,
  );
  if (from.protocol === "https:" && url.protocol === "http:")
    throw configError(shownUrl(from), `leads to ${shownUrl(url)}, which anyone on the way could change.`);
  return url;
}

async function download(first: URL, { env, signal }: Context): Promise<SourceFile & { url: URL }> {
  const where = shownUrl(first);
  let url = first;
  for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
    const response = await sendRequest({ url, headers: { "user-agent": `belay/${VERSION}` }, env, signal });
    const { status, headers } = response;
    if (status === 200) {
      const path = `/${first.hostname}${percentDecode(first.pathname)}`;
      return { content: await readBody(response, MAX_DOCUMENT_BYTES), where, path, url };
    }
    response.discard();
    if (status < 300 || status >= 400 || !headers.location)
      throw new CLIError(
        status === 404 ? "NOT_FOUND" : "UPSTREAM_ERROR",
        `${where} answered HTTP ${status}.`,
        { details: { status } },
      );
    url = follow(headers.location, url);
  }
  throw new CLIError("UPSTREAM_ERROR", `${where} redirects more than ${MAX_REDIRECTS} times.`);
}

/** A file's skill, or those that an index lists. A bare context stands for its well-known index. */
export async function offersOnWeb(url: URL, reading: Reading, context: Context): Promise<OfferedSkill[]> {
  const file = await download(url.pathname === "/" ? new URL(WELL_KNOWN, url) : url, context);
  const value = parseJson(decodeText(file.content));
  if (!isObject(value) || !("skills" in value)) return [offerOf(fileBundle(file, reading))];
  return checkShape(INDEX, value, file.where).skills.map(({ name, url: link, description }) => ({
    id: name,
    description: description ?? "",
    async open() {
      const listed = await download(follow(link, file.url), context);
      // The index's name stands in for one that the file lacks.
      const path = posix.join("/", name, posix.basename(listed.path));
      return fileBundle({ ...listed, path }, { name, ...reading });
    },
  }));
}
