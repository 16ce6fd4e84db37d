import { own } from "../../core/formats/json.ts";
import { type ApiInput, type Body, isJsonType, type Scheme, TEMPLATE } from "./api.ts";
import type { Document } from "./document.ts";
import type { Labels } from "./names.ts";
import { ENCODING, MEDIA_TYPE, type Parameter, REQUEST_BODY } from "./objects.ts";
import { joined, summaryOf } from "./prose.ts";
import { Schema } from "./schema.ts";

/** The specification says to ignore the first three. The others frame the request, and are not a caller's to set. */
const MANAGED_HEADERS =
  /^(accept|content-type|authorization|host|content-length|transfer-encoding|connection)$/i;

const FORMATS_BY_PREFERENCE = ["json", "multipart", "form", "raw"] as const;

export type DeclaredParameter = Parameter & { at: string };

/** A default is only mentioned: it is the server's to apply. */
function describe(schema: Schema, parameter?: Parameter): string | undefined {
  const fallback = schema.keyword("default");
  return joined(
    [
      (parameter?.deprecated || schema.keyword("deprecated") === true) && "Deprecated.",
      summaryOf(parameter?.description ?? schema.description()),
      fallback !== undefined &&
        typeof fallback !== "object" &&
        `(server default: ${JSON.stringify(fallback)})`,
    ],
    " ",
  );
}

function toInput(document: Document, parameter: DeclaredParameter, labels: Labels): ApiInput {
  const { name, at, style, explode, allowReserved } = parameter;
  const [contentType, media] = Object.entries(parameter.content ?? {})[0] ?? [];
  const declared = document.read(MEDIA_TYPE, media, `${at}.content`)?.schema ?? parameter.schema;
  const schema = new Schema(document, declared ?? (contentType ? {} : { type: "string" }), `${at}.schema`);
  return {
    ...schema.shape(),
    name,
    in: parameter.in,
    style,
    explode,
    allowReserved,
    contentType,
    file: undefined,
    label: labels.of(name, parameter.in),
    description: describe(schema, parameter),
    required: parameter.required || parameter.in === "path" || undefined,
  };
}

const identityOf = ({ in: place, name }: { in: string; name: string }) =>
  `${place} ${place === "header" ? name.toLowerCase() : name}`;

/** `declared` has the path's parameters and then the operation's, which replace them. */
export function parameterInputs(
  document: Document,
  { path, declared, schemes }: { path: string; declared: DeclaredParameter[]; schemes: Scheme[] },
  labels: Labels,
): ApiInput[] {
  const latest = new Map(declared.map((parameter) => [identityOf(parameter), parameter]));
  // A credential comes from the config, never from the line.
  for (const scheme of schemes) if (scheme.kind === "apiKey") latest.delete(identityOf(scheme));
  const variables = new Set([...path.matchAll(TEMPLATE)].map(([, name = ""]) => name));
  const operands = [...variables].map(
    (name): DeclaredParameter => latest.get(`path ${name}`) ?? { name, in: "path", at: path },
  );
  const options = [...latest.values()].filter(
    (each) => each.in !== "path" && !(each.in === "header" && MANAGED_HEADERS.test(each.name)),
  );
  return [...operands, ...options].map((parameter) => toInput(document, parameter, labels));
}

function formatOf(contentType: string, schema: Schema): Body["format"] {
  if (isJsonType(contentType)) return "json";
  if (/^application\/x-www-form-urlencoded\b/i.test(contentType)) return "form";
  if (/^multipart\/form-data\b/i.test(contentType)) return "multipart";
  // Generators write */* for an object that the server reads as JSON.
  return contentType === "*/*" && schema.types().includes("object") ? "json" : "raw";
}

function readMedia(document: Document, contentType: string, value: unknown, at: string) {
  const media = document.read(MEDIA_TYPE, value, at);
  const schema = new Schema(document, media?.schema, `${at}.schema`);
  return { contentType, schema, at, format: formatOf(contentType, schema), encodings: media?.encoding ?? {} };
}

function fieldInputs(document: Document, media: ReturnType<typeof readMedia>, labels: Labels): ApiInput[] {
  const { format, encodings, at } = media;
  if (format === "raw") return [];
  return media.schema.properties().map(({ name, schema, required }) => {
    const shape = schema.shape();
    return {
      ...shape,
      ...document.read(ENCODING, own(encodings, name) ?? undefined, `${at}.encoding.${name}`),
      name,
      in: "body",
      file: (format === "multipart" && shape.file) || undefined,
      label: labels.of(name, "body"),
      description: describe(schema),
      required: required || undefined,
    };
  });
}

/** Of the content types on offer, the one that is easiest to write on a command line. */
export function readRequestBody(
  document: Document,
  value: unknown,
  at: string,
  labels: Labels,
): Body | undefined {
  const { required, content } = document.read(REQUEST_BODY, value, at);
  const offered = Object.keys(content);
  const [media] = offered
    .map((type) => readMedia(document, type, content[type], `${at}.content.${type}`))
    .sort((a, b) => FORMATS_BY_PREFERENCE.indexOf(a.format) - FORMATS_BY_PREFERENCE.indexOf(b.format));
  if (!media) return undefined;
  const isRange = media.contentType.includes("*");
  const concrete = media.format === "json" ? "application/json" : "application/octet-stream";
  return {
    format: media.format,
    contentType: isRange ? concrete : media.contentType,
    required: required || undefined,
    // Fields are spelled first, so that `--body` is a comment's text where the API calls it that.
    fields: fieldInputs(document, media, labels),
    label: labels.option("body", "request"),
    choice:
      isRange || offered.length > 1
        ? { label: labels.option("content-type", "request"), offered }
        : undefined,
  };
}
