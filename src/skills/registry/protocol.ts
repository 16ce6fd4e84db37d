import type { JsonObject } from "../../core/formats/json.ts";

export const URL_VARIABLE = "BELAY_REGISTRY_URL";
export const TOKEN_VARIABLE = "BELAY_REGISTRY_TOKEN";

/** What a registry holds. Each has the same routes, under `/api/KIND`. */
export const KINDS = ["skills", "tools"] as const;
export type RegistryKind = (typeof KINDS)[number];

export const NOUNS: Record<RegistryKind, string> = { skills: "skill", tools: "tool" };

/** Room for the largest skill, once its binary files are in base64. */
export const MAX_DOCUMENT_BYTES = 48 * 2 ** 20;
export const MAX_FEEDBACK_LENGTH = 4000;

/** One line of a registry's list. */
export interface RegistryListing {
  name: string;
  description: string;
  author?: string;
  version?: string;
  checksum?: string;
  personOnly?: boolean;
}

export interface Searchable {
  listing: RegistryListing;
  /** A skill's instructions. */
  body?: string;
}

/** Something checked and fit to be served. */
export interface Publication extends Searchable {
  /** What `GET /api/KIND/NAME` adds to the listing. */
  document: JsonObject;
}

export interface Feedback {
  at: string;
  text: string;
  /** Of what was published when it was sent. */
  version?: string;
}

/** A field that others' files and registries may fill with anything. */
export function optionalText(value: unknown): string | undefined {
  return typeof value === "string" || typeof value === "number"
    ? String(value).trim() || undefined
    : undefined;
}
