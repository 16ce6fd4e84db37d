import type { Client, RequestOptions } from "@modelcontextprotocol/client";
import * as z from "zod/mini";
import { CLIError } from "../../core/errors.ts";
import { isObject, type JsonObject } from "../../core/formats/json.ts";
import { isValidPattern } from "../../core/formats/json-schema.ts";
import { isWideInteger } from "../../core/formats/wide-integers.ts";
import { isTooDeep } from "../../core/limits.ts";
import type { Effect } from "../../gate/action.ts";

const MAX_PAGES = 1000;

/** Looser than the SDK's own shape, under which one odd tool would cost a server all of them. */
const PAGE = z.object({ tools: z.array(z.unknown()), nextCursor: z.nullish(z.string()) });

export interface ServerTool {
  /** As the server knows it. */
  name: string;
  description: string;
  schema: JsonObject;
  effect: Effect;
}

const isRounded = (value: unknown) => typeof value === "number" && isWideInteger(`${value}`);

/**
 * Leaves to the server the checks that cannot be made here: another language's patterns, old drafts' flags, and ids
 * that were rounded as they were read, which a model would copy.
 */
function checkable(schema: JsonObject): JsonObject {
  const keep = (key: string, value: unknown) => {
    if (key === "pattern" && typeof value === "string") return isValidPattern(value);
    if (/^(enum|const|default|examples)$/.test(key)) return ![value].flat().some(isRounded);
    return !(/^(required|exclusiveM(in|ax)imum)$/.test(key) && typeof value === "boolean");
  };
  return JSON.parse(JSON.stringify(schema, (key, value) => (keep(key, value) ? value : undefined)));
}

function effectOf(annotations: unknown): Effect {
  const { readOnlyHint, destructiveHint } = isObject(annotations) ? annotations : ({} as JsonObject);
  if (readOnlyHint === true) return "read";
  return destructiveHint === true ? "destructive" : "write";
}

function toTool(listed: unknown): ServerTool[] {
  if (!isObject(listed) || typeof listed.name !== "string") return [];
  const { name, title, description, inputSchema, annotations } = listed;
  const isUsable = isObject(inputSchema) && !isTooDeep(inputSchema);
  return [
    {
      name,
      description: [description, title].find((text) => typeof text === "string")?.trim() ?? "",
      schema: checkable({ type: "object", ...(isUsable && inputSchema) }),
      effect: effectOf(annotations),
    },
  ];
}

/** Every page of a server's tools, with one tool to a name. */
export async function listTools(client: Client, options: RequestOptions): Promise<ServerTool[]> {
  if (!client.getServerCapabilities()?.tools) return [];
  const tools = new Map<string, ServerTool>();
  let cursor: string | undefined;
  for (let page = 0; page < MAX_PAGES; page++) {
    const params = cursor ? { cursor } : {};
    const listed = await client.request({ method: "tools/list", params }, PAGE, options);
    for (const tool of listed.tools.flatMap(toTool)) tools.set(tool.name, tool);
    if (!listed.nextCursor) return [...tools.values()];
    cursor = listed.nextCursor;
  }
  throw new CLIError("MCP_ERROR", `Its list of tools is over the limit of ${MAX_PAGES} pages.`);
}
