// What is kept of a document: enough to print help and to send requests. The cache stores these
// types as JSON, so a change to them, or to how they are filled in, needs a new CACHE_VERSION.

export const MAX_DOCUMENT_MIB = 64;

type ParameterPlace = "path" | "query" | "header" | "cookie";

/** What a command line must know of a schema. */
export interface Shape {
  /** The JSON types of the value, or of each item of a list. Empty allows any. */
  types: string[];
  list?: true;
  choices?: (string | number)[];
  /** An integer that may not fit a JavaScript number. */
  wide?: true;
  /** The content of a file, in a multipart body. */
  file?: true;
}

/** How a value is written into a URL, a header or a form. */
export interface ValueEncoding {
  style?: string;
  explode?: boolean;
  allowReserved?: boolean;
  /** For a value that travels as a document of its own, not in a style. */
  contentType?: string;
}

/** A parameter, or a top-level property of a body. */
export interface ApiInput extends Shape, ValueEncoding {
  name: string;
  in: ParameterPlace | "body";
  /** Its spelling on the command line: `--page-size`, or `PET_ID` for an operand. */
  label: string;
  description?: string;
  required?: true;
}

export interface Body {
  format: "json" | "form" | "multipart" | "raw";
  contentType: string;
  required?: true;
  fields: ApiInput[];
  /** The option that gives the whole body. */
  label: string;
  /** Present when the caller may choose another content type. */
  choice?: { label: string; offered: string[] };
}

export type Scheme = { id: string } & (
  | { kind: "basic" }
  | { kind: "token"; prefix: string }
  | { kind: "apiKey"; in: Exclude<ParameterPlace, "path">; name: string; tokenPrefix?: string }
  | { kind: "unsupported"; what: string }
);

/** What an operation does, apart from the words that select it. */
export interface ApiEndpoint {
  method: string;
  path: string;
  server?: string;
  description?: string;
  docsUrl?: string;
  /** Path parameters come first, in the order of the path. */
  parameters: ApiInput[];
  body?: Body;
  accept?: string;
  /** Alternatives, each of which needs all its schemes. An empty one makes credentials optional. */
  security: Scheme[][];
  /** Why it cannot be called, if the document describes it wrongly. */
  problem?: string;
}

export interface Verb {
  name: string;
  aliases: string[];
  endpoint: ApiEndpoint;
}

interface VerbGroup {
  name: string;
  description?: string;
  verbs: Verb[];
}

export interface Api {
  description?: string;
  version?: string;
  groups: VerbGroup[];
  /** The operations without a tag. */
  verbs: Verb[];
  schemes: Scheme[];
}

export const isRead = (method: string): boolean => method === "GET" || method === "HEAD";

export const isJsonType = (contentType: string): boolean => /^[^;]*[/+]json\s*(;|$)/i.test(contentType);

/** A variable in a path or a server's URL. */
export const TEMPLATE = /\{([^{}]+)\}/g;
