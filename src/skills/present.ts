import { isUtf8 } from "node:buffer";
import { decodeText } from "../core/files.ts";
import type { OpenSkill } from "./source.ts";

const MAX_NAMED_RESOURCES = 50;

export const FULL_TEXT_NOTE =
  "Ranked by full text only. To rank by meaning too, run 'belay addons install embeddings'.";

/** Undefined for a file that is not text. */
export const asText = (bytes: Uint8Array): string | undefined =>
  isUtf8(bytes) && !bytes.includes(0) ? decodeText(bytes) : undefined;

/** Names a skill's other files, if it has any. `how` tells the reader how to get one. */
export function resourceNote({ resources }: OpenSkill, how: string): string | undefined {
  if (resources.length === 0) return undefined;
  const named = resources.slice(0, MAX_NAMED_RESOURCES);
  const rest = resources.length > named.length ? `, and ${resources.length - named.length} more` : "";
  return `Its files: ${named.join(", ")}${rest}. ${how}`;
}
