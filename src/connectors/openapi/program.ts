import type { Program } from "../../program/program.ts";
import type { Source } from "../source.ts";
import { loadApi } from "./cache.ts";
import { readConfig } from "./config.ts";
import { buildTree } from "./tree.ts";

/** An OpenAPI 3.0 or 3.1 document as a program, with one verb for each operation. */
export async function openApiProgram(
  document: { path: string; bytes: Buffer; hash: string },
  given: unknown,
  source: Source,
): Promise<Program> {
  const { head, where, env } = source;
  const api = await loadApi(document, env);
  const config = readConfig(given, api, source);
  return { head, spec: buildTree(head, api, { config, where, env }), config: () => config };
}
