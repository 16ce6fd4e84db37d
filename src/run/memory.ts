// What `belay memory` and `/memory` both call. A `Project` serves as the site.

export type { MemoryEntry } from "../memory/entry.ts";
export { memoryFolder } from "../memory/scopes.ts";
export { findMemory, forgetMemory, listMemories, saveMemory } from "../memory/store.ts";
export { suggestMemories } from "./memory-suggestions.ts";
