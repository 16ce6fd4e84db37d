import LinkHeader from "http-link-header";
import type { JsonResponse } from "./api.ts";
import type { HTTPPagination } from "./types.ts";
import { textAt, valueAt } from "./values.ts";

const NEXT_URL_FIELDS = [
  "next",
  "next_page",
  "links.next",
  "paging.next",
  "_links.next.href",
  "@odata.nextLink",
];
const MORE_FIELDS = ["has_more", "hasMore", "more"];
const CURSOR_FIELDS = ["next", "next_cursor", "nextCursor", "next_page_token", "nextPageToken", "next_page"];
const TOTAL_FIELDS = ["total", "total_count", "totalCount"];

/** Where a page keeps such fields, if not at its top. */
const ENVELOPES = ["", "meta.", "pagination.", "paging.", "response_metadata."];

/** How far a listing has come, with the latest page counted. */
export interface PageProgress {
  pages: number;
  records: number;
  /** The id of the latest page's last record. Undefined if that page is empty. */
  lastId: string | undefined;
}

/** The way to the next page. A `problem` means that there seems to be one, and no way to it. */
export type Next = { link: string } | { param: string; value: string } | { problem: string } | undefined;

/** Undefined if the page does not say. */
function hasMore(
  pagination: HTTPPagination,
  { body }: JsonResponse,
  progress: PageProgress,
): boolean | undefined {
  const more = "more" in pagination && pagination.more ? valueAt(body, pagination.more) : undefined;
  if (typeof more === "boolean") return more;
  const total = "total" in pagination && pagination.total ? textAt(body, pagination.total) : "";
  return /^\d+$/.test(total) ? progress.records < Number(total) : undefined;
}

function fromLinkHeader({ linkHeader }: JsonResponse): Next {
  try {
    const link = LinkHeader.parse(linkHeader).rel("next")[0]?.uri;
    return link === undefined ? undefined : { link };
  } catch {
    return { problem: "sent a Link header that cannot be read" };
  }
}

/** A field that speaks of more pages. One page of several must not pass for the whole list. */
function signOfMore({ body }: JsonResponse, { records }: PageProgress): string | undefined {
  const places = (fields: string[]) =>
    ENVELOPES.flatMap((envelope) => fields.map((field) => envelope + field));
  const flag = places(MORE_FIELDS).find((field) => typeof valueAt(body, field) === "boolean");
  if (flag) return valueAt(body, flag) ? flag : undefined;
  return (
    places(CURSOR_FIELDS).find((field) => textAt(body, field)) ??
    places(TOTAL_FIELDS).find((field) => Number(textAt(body, field)) > records)
  );
}

/** With no config. */
function guess(reply: JsonResponse): Next {
  const link = NEXT_URL_FIELDS.map((field) => textAt(reply.body, field)).find((text) =>
    /^(https?:|[/?])/.test(text),
  );
  return fromLinkHeader(reply) ?? (link ? { link } : undefined);
}

function step(
  pagination: HTTPPagination,
  reply: JsonResponse,
  { pages, records, lastId }: PageProgress,
): Next {
  switch (pagination.type) {
    case "none":
      return undefined;
    case "link":
      return fromLinkHeader(reply);
    case "url": {
      const link = textAt(reply.body, pagination.next);
      return link ? { link } : undefined;
    }
    case "cursor": {
      if (!pagination.next && lastId === "") return { problem: "ends in a record with no id to go on from" };
      const value = pagination.next ? textAt(reply.body, pagination.next) : lastId;
      return value ? { param: pagination.param, value } : undefined;
    }
    default: {
      const { type, param = type, first = type === "page" ? 1 : 0 } = pagination;
      const value = String(first + (type === "page" ? pages : records));
      return lastId === undefined ? undefined : { param, value };
    }
  }
}

export function nextPage(
  pagination: HTTPPagination | undefined,
  reply: JsonResponse,
  progress: PageProgress,
): Next {
  const more = pagination && hasMore(pagination, reply, progress);
  if (more === false || pagination?.type === "none") return undefined;
  const next = pagination ? step(pagination, reply, progress) : guess(reply);
  // A total may count records that the caller cannot see, so an empty page outweighs it.
  if (next || progress.lastId === undefined) return next;
  if (more) return { problem: "says that it has more pages, but not where" };
  // Once a way to go on has worked, it is trusted to tell the end too.
  const sign = progress.pages === 1 ? signOfMore(reply, progress) : undefined;
  return sign ? { problem: `has more pages, going by its "${sign}"` } : undefined;
}
