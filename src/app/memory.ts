// What `belay memory` and `/memory` both call. A `Project` serves as the site.

export type { MemoryEntry } from "../sessions/memory/entry.ts";
export { memoryFolder } from "../sessions/memory/scopes.ts";
export { findMemory, forgetMemory, listMemories, saveMemory } from "../sessions/memory/store.ts";
export { suggestMemories } from "./memory-suggestions.ts";
