import * as z from "zod/mini";

// The objects of the specification, with only the fields that Belay uses. A key that is left blank in
// YAML is null, and a number may stand where prose should, so neither is a reason to refuse a document.

const anything = z.optional(z.unknown());
const flag = z.nullish(z.boolean());
const text = z.nullish(z.string());
const word = z.pipe(z.union([z.string(), z.number()], "expected text"), z.transform(String));
const listOf = <Item extends z.ZodMiniType>(item: Item) => z.nullish(z.array(item));

/** Zod's own records drop a key named `__proto__`. */
const map = z.custom<Record<string, unknown>>(
  (value) => typeof value === "object" && value !== null && !Array.isArray(value),
  "expected a map of names to values",
);

const SERVER = z.object({ url: z.string(), variables: z.nullish(map) });
export type Server = z.output<typeof SERVER>;

export const ROOT = z.object({
  info: z.nullish(z.object({ title: anything, version: anything })),
  servers: listOf(SERVER),
  paths: z.nullish(map),
  components: z.nullish(z.object({ securitySchemes: z.nullish(map) })),
  security: listOf(map),
  tags: listOf(z.object({ name: word, description: anything })),
});

export const PATH_ITEM = z.looseObject({ servers: listOf(SERVER), parameters: listOf(z.unknown()) });
export type PathItem = z.output<typeof PATH_ITEM>;

export const OPERATION = z.object({
  operationId: z.nullish(word),
  tags: listOf(word),
  summary: anything,
  description: anything,
  externalDocs: z.nullish(z.object({ url: text })),
  deprecated: flag,
  servers: listOf(SERVER),
  parameters: listOf(z.unknown()),
  requestBody: anything,
  responses: z.nullish(map),
  security: listOf(map),
});
export type ApiOperation = z.output<typeof OPERATION>;

const STYLES = ["simple", "label", "matrix", "form", "spaceDelimited", "pipeDelimited", "deepObject"];
const styled = {
  style: z.optional(z.enum(STYLES)),
  explode: z.optional(z.boolean()),
  allowReserved: z.optional(z.boolean()),
};

export const PARAMETER = z.object({
  name: word,
  in: z.enum(["path", "query", "header", "cookie"]),
  description: anything,
  required: flag,
  deprecated: flag,
  schema: anything,
  content: z.nullish(map),
  ...styled,
});
export type Parameter = z.output<typeof PARAMETER>;

export const REQUEST_BODY = z.object({ required: flag, content: map });
export const RESPONSE = z.nullish(z.object({ content: z.nullish(map) }));
export const MEDIA_TYPE = z.nullish(z.object({ schema: anything, encoding: z.nullish(map) }));
export const ENCODING = z.optional(z.object({ contentType: z.optional(z.string()), ...styled }));

export const SECURITY_SCHEME = z.discriminatedUnion(
  "type",
  [
    z.object({ type: z.literal("http"), scheme: z.string() }),
    z.object({
      type: z.literal("apiKey"),
      in: z.enum(["query", "header", "cookie"]),
      name: z.string(),
      description: anything,
    }),
    z.object({ type: z.enum(["oauth2", "openIdConnect", "mutualTLS"]) }),
  ],
  "expected one of http, apiKey, oauth2, openIdConnect and mutualTLS",
);

const mediaTypes = { consumes: listOf(z.string()), produces: listOf(z.string()) };

export const SWAGGER_ROOT = z.object({
  host: text,
  basePath: text,
  schemes: listOf(z.string()),
  securityDefinitions: z.nullish(z.record(z.string(), map)),
  ...mediaTypes,
});

export const SWAGGER_OPERATION = z.looseObject({ parameters: listOf(z.unknown()), ...mediaTypes });

export const SWAGGER_PARAMETER = z.looseObject({
  name: word,
  in: z.enum(["path", "query", "header", "body", "formData"]),
  required: flag,
  type: anything,
  collectionFormat: text,
});
