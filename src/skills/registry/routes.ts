import { CLIError, UsageError } from "../../core/errors.ts";
import type { JsonObject } from "../../core/formats/json.ts";
import { MAX_QUERY_LENGTH } from "../library.ts";
import {
  MAX_DOCUMENT_BYTES,
  MAX_FEEDBACK_LENGTH,
  optionalText,
  type Publication,
  type RegistryKind,
} from "./protocol.ts";
import { skillPublication } from "./skills.ts";
import type { RegistryStore } from "./store.ts";
import { toolPublication } from "./tools.ts";

/** JSON may spell one character in six bytes. */
const MAX_FEEDBACK_BYTES = 8 * MAX_FEEDBACK_LENGTH;

const MAX_MATCHES = 100;

const CHECKS: Record<RegistryKind, (body: JsonObject) => Publication> = {
  skills: skillPublication,
  tools: toolPublication,
};

interface RouteRequest {
  store: RegistryStore;
  /** What stands in the path for `NAME`. */
  name: string;
  query: URLSearchParams;
  body: JsonObject;
}

export interface Route {
  method: string;
  /** After `/api/KIND`. */
  path: string[];
  needsToken?: boolean;
  /** Without it, no body is read. */
  maxBodyBytes?: number;
  answer(call: RouteRequest): object;
}

async function search({ store, query }: RouteRequest): Promise<object> {
  const words = (query.get("q") ?? "").trim().normalize();
  if (words.length > MAX_QUERY_LENGTH)
    throw new CLIError("TOO_LARGE", `The query is over the limit of ${MAX_QUERY_LENGTH} characters.`);
  return { [store.kind]: words ? (await store.search(words)).slice(0, MAX_MATCHES) : store.list() };
}

function publish({ store, body }: RouteRequest): object {
  const publication = CHECKS[store.kind](body);
  if (publication.listing.name.toLowerCase() === "search")
    throw new UsageError("'search' names one of the registry's routes. Choose another name.");
  return { ...publication.listing, ...store.publish(publication) };
}

function addFeedback({ store, name, body }: RouteRequest): object {
  const text = optionalText(body.text);
  if (!text) throw new UsageError('Feedback needs a "text".');
  if (text.length > MAX_FEEDBACK_LENGTH)
    throw new CLIError("TOO_LARGE", `Feedback may be at most ${MAX_FEEDBACK_LENGTH} characters long.`);
  store.addFeedback(name, text);
  return { name, received: true };
}

function remove({ store, name }: RouteRequest): object {
  store.delete(name);
  return { name, deleted: true };
}

function restore({ store, name }: RouteRequest): object {
  store.restore(name);
  return { name, restored: true };
}

/** The first that fits answers. */
export const ROUTES: readonly Route[] = [
  { method: "GET", path: [], answer: ({ store }) => ({ [store.kind]: store.list() }) },
  { method: "GET", path: ["search"], answer: search },
  { method: "POST", path: ["publish"], needsToken: true, maxBodyBytes: MAX_DOCUMENT_BYTES, answer: publish },
  { method: "GET", path: ["NAME"], answer: ({ store, name }) => store.get(name) },
  { method: "DELETE", path: ["NAME"], needsToken: true, answer: remove },
  { method: "POST", path: ["NAME", "restore"], needsToken: true, answer: restore },
  { method: "POST", path: ["NAME", "feedback"], maxBodyBytes: MAX_FEEDBACK_BYTES, answer: addFeedback },
  {
    method: "GET",
    path: ["NAME", "feedback"],
    needsToken: true,
    answer: ({ store, name }) => ({ feedback: store.feedback(name) }),
  },
];
