import type { JsonObject } from "../../../core/formats/json.ts";
import { RemoteResource } from "../remote/resource.ts";
import { keysAmong, remoteContext } from "../remote/setup.ts";
import type { Resource, ResourceContext } from "../resource.ts";
import { credentialsIn } from "./credentials.ts";
import type { HTTPFiles } from "./files.ts";

/** Fields of a page that tell when the list has ended, which spares asking for an empty page. */
type EndFields = {
  /** True while there are more pages. */
  more?: string;
  /** The number of records in all. */
  total?: string;
};

/** `param` is a query parameter. `next` is a field of the page. */
export type HTTPPagination =
  | { type: "link" | "none" }
  | ({ type: "url"; next: string } & EndFields)
  | ({ type: "cursor"; param: string; next?: string } & EndFields)
  | ({ type: "page" | "offset"; param?: string; first?: number } & EndFields);

/** A field is named by a dotted path, such as `meta.next`. */
export type HTTPCollection = {
  /** Added to `baseUrl`. Default: the collection's name. */
  path?: string;
  query?: Record<string, string | number | boolean | (string | number)[]>;
  /** The field of a page that holds its records. Default: the page itself, or its obvious list. */
  items?: string;
  /** The field of a record that identifies it. Default `id`. */
  id?: string;
  /** The field of a record that starts its file's name. Default: `name`, `title` or the like. */
  name?: string;
  /** Where one whole record is read, as in `/incidents/{id}`. `item` is the field of the reply that holds it. */
  detail?: string | { path: string; item?: string };
  /** Default: the Link header, or a URL in `next` or `links.next`. */
  pagination?: HTTPPagination;
};

export type HTTPConfig = {
  baseUrl: string;
  /** Sent as a bearer token. */
  token?: string;
  headers?: Record<string, string>;
  /** Added to every request. An API key goes here, and not in a collection's `query`, whose values are not hidden. */
  query?: Record<string, string>;
  /** By the name of the folder that shows each. Null, as YAML reads a bare key, takes every default. */
  collections: Record<string, HTTPCollection | null>;
  /** For one collection. Default 1,000. */
  maxPages?: number;
};

/** A JSON API's collections, as read-only folders of `<name>__<id>.json`. The config is checked at first use. */
export class HTTPResource extends RemoteResource<HTTPFiles> implements Resource {
  readonly kind = "http";
  readonly secretKeys: readonly string[];
  readonly secretValues: readonly string[];

  constructor(
    readonly config: HTTPConfig,
    context: Partial<ResourceContext> = {},
  ) {
    const remote = remoteContext("HTTPResource", context);
    super(() => import("./files.ts").then(({ HTTPFiles }) => new HTTPFiles(config, remote)));
    this.secretKeys = keysAmong(config, ["token", "headers", "query"]);
    this.secretValues = credentialsIn(config);
  }
}

export async function httpFromConfig(config: JsonObject, context: ResourceContext): Promise<HTTPResource> {
  return new HTTPResource((await import("./config.ts")).httpConfig(config, context.where), context);
}
