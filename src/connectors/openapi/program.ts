import { isObject } from "../../core/formats/json.ts";
import type { Program } from "../../program/program.ts";
import type { ConnectorSource } from "../source.ts";
import { loadApi } from "./cache.ts";
import { readConfig } from "./config.ts";
import { keepingLists } from "./served.ts";
import { buildTree } from "./tree.ts";

/** A document that a person has trusted. */
export interface TrustedDocument {
  /** Names it in errors. */
  path: string;
  url?: string;
  bytes: Buffer;
  hash: string;
}

/** An OpenAPI 3 or Swagger 2 document as a program, with one verb for each operation. */
export async function openApiProgram(
  document: TrustedDocument,
  given: unknown,
  source: ConnectorSource,
): Promise<Program> {
  const { head, where, env } = source;
  const api = await loadApi(document, env);
  const config = readConfig(given, api, source);
  return {
    head,
    spec: buildTree(head, api, { config, where, env, documentUrl: document.url }),
    config: () => config,
    serveAs: keepingLists,
    isApi: true,
  };
}

/** The same tree without credentials, for help. Of the config, only the names of its headers shape it. */
export function describeApi(
  document: TrustedDocument,
  given: unknown,
  source: ConnectorSource,
): Promise<Program> {
  const names = isObject(given) && isObject(given.headers) ? Object.keys(given.headers) : [];
  return openApiProgram(document, { headers: Object.fromEntries(names.map((name) => [name, ""])) }, source);
}
