import { RequestError } from "@agentclientprotocol/sdk";
import * as z from "zod/mini";
import { messageOf } from "../../core/errors.ts";
import { checkShape } from "../../core/formats/shape.ts";

/** The protocol has no steering yet. This is the extension that Claude Code's and Codex's adapters share. */
export const STEERING_METHOD = "_session/steering";

const text = z.string();

const BLOCK = z.discriminatedUnion("type", [
  z.object({ type: z.literal("text"), text }),
  z.object({ type: z.literal("image"), data: text, mimeType: text }),
  z.object({ type: z.literal("resource_link"), uri: text, name: text }),
  z.object({
    type: z.literal("resource"),
    resource: z.union([z.object({ uri: text, text }), z.object({ uri: text, blob: text })]),
  }),
]);

const REQUEST = z.object({
  sessionId: text,
  prompt: z.array(BLOCK),
  _meta: z.nullish(z.object({ steering: z.optional(z.object({ idleBehavior: z.optional(text) })) })),
});

export type SteeringRequest = z.output<typeof REQUEST>;

export function parseSteering(params: unknown): SteeringRequest {
  try {
    return checkShape(REQUEST, params, STEERING_METHOD);
  } catch (error) {
    throw new RequestError(RequestError.invalidParams().code, messageOf(error));
  }
}
