import { join } from "node:path";
import { belayFolders, checkoutOf } from "../core/folders.ts";
import type { MemoryContext } from "./context.ts";

export const MEMORY_SCOPES = ["user", "project"] as const;
export type MemoryScope = (typeof MEMORY_SCOPES)[number];

export const MEMORY_TYPES = ["user", "feedback", "project", "reference"] as const;
export type MemoryType = (typeof MEMORY_TYPES)[number];

type Place = Pick<MemoryContext, "root" | "env">;

export function memoryFolder({ root, env }: Place, scope: MemoryScope): string {
  return scope === "user"
    ? join(belayFolders(env).data, "user-memory")
    : checkoutOf({ root, env }).sharedFolder("memory");
}

export const memoryFolders = (place: Place): string[] =>
  MEMORY_SCOPES.map((scope) => memoryFolder(place, scope));
