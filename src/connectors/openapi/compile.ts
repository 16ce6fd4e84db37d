import { type CLIError, isCLIError } from "../../core/errors.ts";
import { asObject, isObject, type JsonObject, own } from "../../core/formats/json.ts";
import { kebabCase } from "../../core/text.ts";
import { type Api, type ApiEndpoint, isJsonType, type Scheme, TEMPLATE } from "./api.ts";
import { type Document, openDocument } from "./document.ts";
import { type DeclaredParameter, parameterInputs, readRequestBody } from "./inputs.ts";
import { Labels, nameVerbs, type Unnamed } from "./names.ts";
import {
  type ApiOperation,
  OPERATION,
  PARAMETER,
  PATH_ITEM,
  type PathItem,
  RESPONSE,
  ROOT,
  type Server,
} from "./objects.ts";
import { joined, summaryOf } from "./prose.ts";
import { optionalSecurity, readSchemes, readSecurity } from "./security.ts";
import { readSwaggerRoot, type SwaggerRoot, upgradeOperation, upgradeRoot } from "./swagger.ts";

const METHODS = ["get", "put", "post", "delete", "options", "head", "patch", "trace"];

/** An operation, with what it inherits from its path. */
interface Route {
  method: string;
  path: string;
  at: string;
  operation: ApiOperation;
  declared: DeclaredParameter[];
  server?: Server;
}

function readParameters(
  document: Document,
  values: unknown[] | null | undefined,
  owner: string,
): DeclaredParameter[] {
  return (values ?? []).map((value, index) => {
    const at = `${owner}.parameters.${index}`;
    return { ...document.read(PARAMETER, value, at), at };
  });
}

/** A place in the document that holds an operation. Nothing of it is checked until it is read. */
interface Slot {
  method: string;
  path: string;
  value: unknown;
  read(): Route;
}

/** What `read` gives, or the fault in the document that stopped it. */
function attempt<Value>(read: () => Value): Value | CLIError {
  try {
    return read();
  } catch (error) {
    if (isCLIError(error)) return error;
    throw error;
  }
}

function readRoute(
  document: Document,
  path: string,
  item: PathItem,
  key: string,
  swagger?: SwaggerRoot,
): Route {
  const itemAt = `paths.${path}`;
  const at = `${itemAt}.${key}`;
  if (!path.startsWith("/")) throw document.error(itemAt, `a path starts with a slash. Write '/${path}'.`);
  if (!METHODS.includes(key.toLowerCase()))
    throw document.error(at, `this is not a method. Use one of: ${METHODS.join(", ")}.`);
  const given = item[key] ?? {};
  const ofPath = { parameters: item.parameters ?? [], at: itemAt };
  const value = swagger ? upgradeOperation(document, swagger, given, at, ofPath) : given;
  const operation = document.read(OPERATION, value, at);
  const shared = swagger ? [] : readParameters(document, item.parameters, itemAt);
  const declared = [...shared, ...readParameters(document, operation.parameters, at)];
  const server = operation.servers?.[0] ?? item.servers?.[0];
  return { method: key.toUpperCase(), path, at, operation, declared, server };
}

function slotsOf(document: Document, path: string, value: unknown, swagger?: SwaggerRoot): Slot[] {
  const item = attempt(() => document.read(PATH_ITEM, value ?? {}, `paths.${path}`));
  if (isCLIError(item)) {
    const read = () => {
      throw item;
    };
    return [{ method: "ANY", path, value: {}, read }];
  }
  // A mistyped method is kept, since it would otherwise lose its operation without a word.
  return Object.keys(item)
    .filter((key) => METHODS.includes(key.toLowerCase()) || (isObject(item[key]) && !key.startsWith("x-")))
    .map((key) => ({
      method: key.toUpperCase(),
      path,
      value: item[key],
      read: () => readRoute(document, path, item, key, swagger),
    }));
}

/** A variable without a default is left as it is, and the config must then give a URL. */
function serverUrl({ url, variables }: Server): string {
  return url.replace(TEMPLATE, (whole, name: string) => {
    const variable = own(variables ?? {}, name);
    return isObject(variable) ? String(variable.default ?? whole) : whole;
  });
}

function acceptedTypes(document: Document, responses: JsonObject, at: string): string | undefined {
  const types = Object.entries(responses)
    .filter(([status]) => status.startsWith("2"))
    .map(([status, value]) => attempt(() => document.read(RESPONSE, value, `${at}.${status}`)))
    // A request can be sent without knowing what comes back.
    .flatMap((response) => (isCLIError(response) ? [] : Object.keys(response?.content ?? {})));
  if (types.includes("application/json")) return "application/json";
  return types.find(isJsonType) ?? joined([...new Set(types)], ", ");
}

function toEndpoint(
  document: Document,
  route: Route,
  security: Scheme[][],
  rootServer?: Server,
): ApiEndpoint {
  const { method, path, at, operation, declared, server = rootServer } = route;
  const { summary, description, deprecated, requestBody, responses } = operation;
  const labels = new Labels();
  const [headline, detail] = new Set([summaryOf(summary), summaryOf(description)].filter(Boolean));
  return {
    method,
    path,
    server: server && serverUrl(server),
    description: joined(
      [joined([deprecated && "Deprecated.", headline ?? `${method} ${path}`], " "), detail],
      "\n",
    ),
    docsUrl: operation.externalDocs?.url ?? undefined,
    parameters: parameterInputs(document, { path, declared, schemes: security.flat() }, labels),
    body: requestBody ? readRequestBody(document, requestBody, `${at}.requestBody`, labels) : undefined,
    accept: acceptedTypes(document, responses ?? {}, `${at}.responses`),
    security,
  };
}

function arrange(operations: (Unnamed & { tag: string })[], tags: { name: string; description?: unknown }[]) {
  const under = (tag: string) => operations.filter((each) => each.tag === tag);
  const names = [...new Set(operations.map(({ tag }) => tag))].filter(Boolean);
  const groups = names.map((name) => ({
    name,
    description: summaryOf(tags.find((tag) => kebabCase(tag.name) === name)?.description),
    verbs: nameVerbs(under(name), { group: name }),
  }));
  return { groups, verbs: nameVerbs(under(""), { taken: names }) };
}

/** What names an operation, as far as it can be read from one that may be faulty. */
function namesOf(value: unknown): { operationId?: string; tag: string } {
  const { operationId, tags } = asObject(value);
  const wordOf = (each: unknown) => (typeof each === "object" ? "" : String(each ?? ""));
  return { operationId: wordOf(operationId), tag: kebabCase(wordOf(Array.isArray(tags) ? tags[0] : "")) };
}

const statesSecurity = ({ value }: Slot) =>
  isObject(value) && Array.isArray(value.security) && value.security.length > 0;

/**
 * Reduces a document to what its commands need. An operation with a fault is kept as one that cannot be called.
 * The document is refused, with the field at fault, only if that leaves none.
 */
export async function compile(file: string, bytes: Buffer): Promise<Api> {
  const document = await openDocument(file, bytes);
  const swagger = readSwaggerRoot(document);
  const root = document.read(ROOT, swagger ? upgradeRoot(document, swagger) : document.root, "the top level");
  const slots = Object.entries(root.paths ?? {})
    .filter(([path]) => !path.startsWith("x-"))
    .flatMap(([path, item]) => slotsOf(document, path, item, swagger));
  if (slots.length === 0)
    throw document.error("paths", "there is no operation to call. Add one; webhooks do not become commands.");

  const schemes = readSchemes(document, root.components?.securitySchemes ?? {});
  // A document that never says where credentials apply has left that out, rather than made everything public.
  const usual =
    root.security || slots.some(statesSecurity)
      ? readSecurity(document, root.security ?? [], schemes, "security")
      : optionalSecurity(schemes);
  function endpointOf(route: Route): ApiEndpoint {
    const stated = route.operation.security;
    const security = stated ? readSecurity(document, stated, schemes, `${route.at}.security`) : usual;
    return toEndpoint(document, route, security, root.servers?.[0]);
  }
  const results = slots.map((slot) => ({ ...slot, result: attempt(() => endpointOf(slot.read())) }));
  if (results.every(({ result }) => isCLIError(result))) throw results[0]?.result;
  const operations = results.map(({ method, path, value, result }) => ({
    ...namesOf(value),
    endpoint: isCLIError(result)
      ? { method, path, parameters: [], security: [], problem: result.message.replace(`${file}: `, "") }
      : result,
  }));
  return {
    description: summaryOf(root.info?.title),
    version: summaryOf(root.info?.version),
    ...arrange(operations, root.tags ?? []),
    schemes,
  };
}
