import { isObject, type JsonObject, own } from "../../core/formats/json.ts";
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
  RESPONSE,
  ROOT,
  type Server,
} from "./objects.ts";
import { joined, summaryOf } from "./prose.ts";
import { optionalSecurity, readSchemes, readSecurity } from "./security.ts";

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

function readRoutes(document: Document, path: string, value: unknown): Route[] {
  const itemAt = `paths.${path}`;
  if (!path.startsWith("/")) throw document.error(itemAt, `a path starts with a slash. Write '/${path}'.`);
  const item = document.read(PATH_ITEM, value ?? {}, itemAt);
  const shared = readParameters(document, item.parameters, itemAt);
  return Object.keys(item)
    .filter((key) => METHODS.includes(key.toLowerCase()) || (isObject(item[key]) && !key.startsWith("x-")))
    .map((key) => {
      const at = `${itemAt}.${key}`;
      // A mistyped method would otherwise lose its operation without a word.
      if (!METHODS.includes(key.toLowerCase()))
        throw document.error(at, `this is not a method. Use one of: ${METHODS.join(", ")}.`);
      const operation = document.read(OPERATION, item[key] ?? {}, at);
      const declared = [...shared, ...readParameters(document, operation.parameters, at)];
      const server = operation.servers?.[0] ?? item.servers?.[0];
      return { method: key.toUpperCase(), path, at, operation, declared, server };
    });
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
    .flatMap(([status, value]) =>
      Object.keys(document.read(RESPONSE, value, `${at}.${status}`)?.content ?? {}),
    );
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

/** Reduces a document to what its commands need, or refuses it with the field at fault. */
export async function compile(file: string, bytes: Buffer): Promise<Api> {
  const document = await openDocument(file, bytes);
  const root = document.read(ROOT, document.root, "the top level");
  const routes = Object.entries(root.paths ?? {})
    .filter(([path]) => !path.startsWith("x-"))
    .flatMap(([path, item]) => readRoutes(document, path, item));
  if (routes.length === 0)
    throw document.error("paths", "there is no operation to call. Add one; webhooks do not become commands.");

  const schemes = readSchemes(document, root.components?.securitySchemes ?? {});
  // A document that never says where credentials apply has left that out, rather than made everything public.
  const isSilent = !root.security && routes.every(({ operation }) => !operation.security?.length);
  const usual = isSilent
    ? optionalSecurity(schemes)
    : readSecurity(document, root.security ?? [], schemes, "security");
  const operations = routes.map((route) => {
    const { operationId, tags, security: stated } = route.operation;
    const security = stated ? readSecurity(document, stated, schemes, `${route.at}.security`) : usual;
    const endpoint = toEndpoint(document, route, security, root.servers?.[0]);
    return { operationId, tag: kebabCase(tags?.[0] ?? ""), endpoint };
  });
  return {
    description: summaryOf(root.info?.title),
    version: summaryOf(root.info?.version),
    ...arrange(operations, root.tags ?? []),
    schemes,
  };
}
