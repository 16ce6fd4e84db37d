import { upgradeFromTwoToThree } from "@scalar/openapi-upgrader/2.0-to-3.0";
import * as z from "zod/mini";
import { isObject, type JsonObject } from "../../core/formats/json.ts";
import type { Document } from "./document.ts";
import { SWAGGER_OPERATION, SWAGGER_PARAMETER, SWAGGER_ROOT } from "./objects.ts";

// The converter is given one part at a time, so that a part it cannot read costs no other. Nothing is moved, so a
// `$ref` into `definitions` still leads there.

export type SwaggerRoot = z.output<typeof SWAGGER_ROOT>;
type SwaggerParameter = z.output<typeof SWAGGER_PARAMETER> & { at: string };

/** The ways to write a list that OpenAPI 3 also has, by where the list goes. */
const LIST_FORMATS: Record<string, string[]> = {
  query: ["csv", "ssv", "pipes", "multi"],
  formData: ["csv", "ssv", "pipes", "multi"],
  path: ["csv"],
  header: ["csv"],
};

/** Undefined if the document is OpenAPI 3. */
export function readSwaggerRoot(document: Document): SwaggerRoot | undefined {
  if (document.root.swagger === undefined) return undefined;
  return document.read(SWAGGER_ROOT, document.root, "the top level");
}

/** The converter changes what it is given. */
const convert = (part: JsonObject): JsonObject =>
  upgradeFromTwoToThree(structuredClone({ ...part, swagger: "2.0" })) as JsonObject;

/** The top level as OpenAPI 3 has it. Its operations are still Swagger's. */
export function upgradeRoot(document: Document, root: SwaggerRoot): JsonObject {
  const { host, basePath, schemes, securityDefinitions } = root;
  // The converter would take plain HTTP where none is named, or where it is named first.
  const scheme = ["https", "http"].find((each) => schemes?.includes(each));
  const start = scheme ? `${scheme}://` : "//";
  const url = host ? `${start}${host}${basePath ?? ""}` : basePath;
  const { components } = convert({ securityDefinitions: securityDefinitions ?? undefined });
  return { ...document.root, components, servers: url ? [{ url }] : [] };
}

/** Those of the path and of the operation, with their references followed. The operation's replace the path's. */
function parametersOf(document: Document, lists: [values: unknown[], owner: string][]): SwaggerParameter[] {
  const all = lists.flatMap(([values, owner]) =>
    values.map((value, index) => {
      const at = `${owner}.parameters.${index}`;
      return { ...document.read(SWAGGER_PARAMETER, value, at), at };
    }),
  );
  const keyOf = ({ in: place, name }: SwaggerParameter) => (place === "body" ? place : `${place} ${name}`);
  const parameters = [...new Map(all.map((each) => [keyOf(each), each])).values()];
  for (const { in: place, type, collectionFormat: format, at } of parameters) {
    if (type === "array" && format && !LIST_FORMATS[place]?.includes(format))
      throw document.error(at, `Belay cannot send a list as '${format}' in the ${place}. Use 'csv'.`);
  }
  return parameters;
}

function convertOperation(operation: JsonObject): JsonObject {
  const { paths } = convert({ paths: { "/": { post: operation } } });
  return (paths as { "/": { post: JsonObject } })["/"].post;
}

/**
 * A form, from its fields. The converter would drop their items, choices and list formats, so each is converted as the
 * query parameter that it is written like.
 */
function formBody(fields: SwaggerParameter[], consumes: string[]): JsonObject {
  const converted = convertOperation({ parameters: fields.map((field) => ({ ...field, in: "query" })) });
  const parameters = z.array(z.looseObject({ name: z.string() })).parse(converted.parameters);
  const byName = (pick: (parameter: JsonObject) => unknown) =>
    Object.fromEntries(parameters.map((each) => [each.name, pick(each)]));
  const required = fields.filter((each) => each.required).map(({ name }) => name);
  const properties = byName(({ schema, description }) => ({ ...(isObject(schema) && schema), description }));
  const media = {
    schema: { type: "object", properties, required },
    encoding: byName(({ style, explode }) => ({ style, explode })),
  };
  const isMultipart =
    fields.some(({ type }) => type === "file") || consumes.some((type) => /^multipart\//i.test(type));
  const type = isMultipart ? "multipart/form-data" : "application/x-www-form-urlencoded";
  return { required: required.length > 0, content: { [type]: media } };
}

/** One operation as OpenAPI 3 has it, with the parameters of its path among its own. */
export function upgradeOperation(
  document: Document,
  root: SwaggerRoot,
  value: unknown,
  at: string,
  path: { parameters: unknown[]; at: string },
): JsonObject {
  const operation = document.read(SWAGGER_OPERATION, value, at);
  const typesOf = (key: "consumes" | "produces") =>
    [operation[key], root[key]].find((types) => types?.length) ?? ["application/json"];
  const parameters = parametersOf(document, [
    [path.parameters, path.at],
    [operation.parameters ?? [], at],
  ]);
  const fields = parameters.filter((each) => each.in === "formData");
  const converted = convertOperation({
    parameters: parameters.filter((each) => each.in !== "formData"),
    consumes: typesOf("consumes"),
  });
  return {
    ...operation,
    parameters: converted.parameters,
    requestBody: fields.length ? formBody(fields, typesOf("consumes")) : converted.requestBody,
    responses: { 200: { content: Object.fromEntries(typesOf("produces").map((type) => [type, {}])) } },
  };
}
