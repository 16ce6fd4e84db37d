import * as z from "zod/mini";
import { messageOf, UsageError } from "../../core/errors.ts";
import type { JsonObject } from "../../core/formats/json.ts";
import { checkShape } from "../../core/formats/shape.ts";
import type { Prompt } from "../../run/hosted.ts";
import type { CallerTool } from "../../run/tools/caller.ts";

// Many languages write null for a field that was not given.
const maybeText = z.nullish(z.string());
const maybeFlag = z.nullish(z.boolean());
const maybeSchema = z.nullish(z.record(z.string(), z.unknown()));

const BLOCK = z.discriminatedUnion("type", [
  z.object({ type: z.literal("text"), text: z.string() }),
  z.object({ type: z.literal("image"), source: z.object({ data: z.base64() }) }),
]);

const CONTENT = z.pipe(
  z.transform((value) => (typeof value === "string" ? [{ type: "text", text: value }] : value)),
  z.array(BLOCK, "give the prompt as text, or as a list of text and image blocks"),
);

const TOOL = z.object({
  name: z.string(),
  description: maybeText,
  input_schema: maybeSchema,
  parameters: maybeSchema,
  deferred: maybeFlag,
});

const SHAPES = {
  message: z.object({
    content: CONTENT,
    system: maybeText,
    context: z.optional(z.unknown()),
    tools: z.nullish(z.array(TOOL)),
  }),
  steer: z.object({ content: CONTENT, context: z.optional(z.unknown()) }),
  tool_result: z.object({ id: z.string(), content: z.optional(z.unknown()), is_error: maybeFlag }),
  permission_response: z.object({
    request_id: z.string(),
    allow: z.boolean(),
    remember: maybeFlag,
    reason: maybeText,
  }),
  elicitation_response: z.object({
    request_id: z.string(),
    action: z.enum(["accept", "decline", "cancel"]),
    content: z.nullish(
      z.record(z.string(), z.union([z.string(), z.number(), z.boolean(), z.array(z.string())])),
    ),
  }),
  set_model: z.object({ model: z.string(), provider: maybeText }),
  set_brief: z.object({ enabled: z.boolean() }),
  rewind: z.object({
    message_id: z.string(),
    dry_run: maybeFlag,
    files: z.optional(z.array(z.string())),
    force: maybeFlag,
  }),
};

export type BridgeInput<Type extends keyof typeof SHAPES> = z.output<(typeof SHAPES)[Type]>;

export function fieldsOf<Type extends keyof typeof SHAPES>(type: Type, value: JsonObject): BridgeInput<Type> {
  try {
    return checkShape(SHAPES[type], value, type) as BridgeInput<Type>;
  } catch (error) {
    throw new UsageError(messageOf(error));
  }
}

/** For a field that may hold text or any other JSON. */
function asText(value: unknown): string {
  if (value === undefined || value === null) return "";
  return typeof value === "string" ? value : JSON.stringify(value);
}

const TEXT_BLOCKS = z.array(z.object({ type: z.literal("text"), text: z.string() })).check(z.minLength(1));

/** A caller may answer in the blocks that a prompt has, as it would to a provider or over MCP. */
export function resultText(content: unknown): string {
  const blocks = TEXT_BLOCKS.safeParse(content).data;
  return blocks ? blocks.map(({ text }) => text).join("\n\n") : asText(content);
}

/** `runnerOf` gives the function that has the caller run one of its tools. */
export function promptOf(
  { content, system, context, tools }: BridgeInput<"message">,
  runnerOf: (name: string) => CallerTool["run"],
): Prompt {
  return {
    text: content.flatMap((block) => (block.type === "text" ? block.text : [])).join("\n\n"),
    images: content.flatMap((block) =>
      block.type === "image" ? [Buffer.from(block.source.data, "base64")] : [],
    ),
    system: system ?? undefined,
    context: asText(context),
    tools: tools?.map(({ name, description, input_schema, parameters, deferred }) => ({
      name,
      description: description ?? undefined,
      inputSchema: input_schema ?? parameters ?? undefined,
      deferred: deferred ?? undefined,
      run: runnerOf(name),
    })),
  };
}
