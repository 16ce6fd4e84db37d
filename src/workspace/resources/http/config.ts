import * as z from "zod/mini";
import { configError } from "../../../core/errors.ts";
import type { JsonObject } from "../../../core/formats/json.ts";
import { HEADER_NAME } from "../../../core/http/headers.ts";
import { checkConfig } from "../config.ts";
import { CREDENTIAL, HEADER_VALUE, TEXT, WEB_ADDRESS } from "../remote/fields.ts";
import { isPathSegment } from "../resource.ts";
import type { HTTPConfig } from "./types.ts";

const FIELD = z.optional(TEXT);
const END_FIELDS = { more: FIELD, total: FIELD };

const PAGINATION = z.discriminatedUnion(
  "type",
  [
    z.strictObject({ type: z.enum(["link", "none"]) }),
    z.strictObject({ type: z.literal("url"), next: TEXT, ...END_FIELDS }),
    z.strictObject({ type: z.literal("cursor"), param: TEXT, next: FIELD, ...END_FIELDS }),
    z.strictObject({
      type: z.enum(["page", "offset"]),
      param: z.optional(TEXT),
      first: z.optional(z.int().check(z.nonnegative())),
      ...END_FIELDS,
    }),
  ],
  'needs a "type" of link, url, cursor, page, offset or none',
);

const PATH = TEXT.check(
  z.refine((path) => !/^\w+:\/\//.test(path), 'must be a path below "baseUrl", not a URL'),
);
const DETAIL_PATH = PATH.check(z.includes("{id}", "must hold {id}"));

const QUERY_VALUE = z.union(
  [z.string(), z.number(), z.boolean(), z.array(z.union([z.string(), z.number()]))],
  "must be text, a number, a boolean or a list",
);

const COLLECTION = z.strictObject({
  path: z.optional(PATH),
  query: z.optional(z.record(z.string(), QUERY_VALUE)),
  items: FIELD,
  id: FIELD,
  name: FIELD,
  detail: z.optional(
    z.union(
      [DETAIL_PATH, z.strictObject({ path: DETAIL_PATH, item: FIELD })],
      "must be a path, or { path, item }",
    ),
  ),
  pagination: z.optional(PAGINATION),
});

const HTTP = z.strictObject({
  baseUrl: WEB_ADDRESS,
  token: z.optional(CREDENTIAL),
  headers: z.optional(z.record(z.string(), HEADER_VALUE)),
  query: z.optional(z.record(z.string(), z.string())),
  collections: z.record(z.string(), z.nullable(COLLECTION)),
  maxPages: z.optional(z.int().check(z.positive())),
});

function problemWith({ token, headers = {}, collections }: HTTPConfig): string | undefined {
  const headerNames = Object.keys(headers);
  // The name is not repeated, since it may be a whole header line.
  if (!headerNames.every((name) => HEADER_NAME.test(name)))
    return 'a key of "headers" is not the name of a header.';
  if (token && headerNames.some((name) => name.toLowerCase() === "authorization"))
    return 'give "token" or an Authorization header, not both.';
  const folders = Object.keys(collections);
  if (folders.length === 0) return '"collections" is empty. Name at least one.';
  const unfit = folders.find((name) => !isPathSegment(name));
  return unfit === undefined
    ? undefined
    : `'${unfit}' cannot name a folder. Put it in the collection's "path".`;
}

export function httpConfig(given: JsonObject, where: string): HTTPConfig {
  const config = checkConfig(HTTP, given, where);
  const problem = problemWith(config);
  if (problem) throw configError(where, problem);
  return config;
}
