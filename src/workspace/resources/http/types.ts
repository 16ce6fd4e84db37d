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
