import { basename } from "node:path";
import { secretScrubber } from "../../core/secret-patterns.ts";
import { REDACTED } from "../../core/secrets.ts";
import type { FileAction } from "../../gate/action.ts";
import type { MemoryEntry, StoredMemory } from "../../memory/entry.ts";
import type { MemoryScope } from "../../memory/scopes.ts";
import { exchangesIn } from "../../memory/shares/exchange.ts";
import { type ShareOptions, sharesFolder, writeShare } from "../../memory/shares/store.ts";
import {
  draftMemory,
  findForgotten,
  findMemory,
  forgetMemory,
  listForgotten,
  listMemories,
  type MemoryFilter,
  restoredPath,
  restoreMemory,
  type SavedMemory,
  saveMemory,
} from "../../memory/store.ts";
import type { Plan, ToolContext } from "../agent.ts";
import { topmostOf } from "../agent.ts";

interface Key {
  scope?: MemoryScope;
  name?: string;
  file_path?: string;
}

const touching = (tool: string, effect: FileAction["effect"], { path }: StoredMemory): FileAction => ({
  kind: "file",
  tool,
  effect,
  path,
  managed: true,
});

const lineOf = ({ path, scope, type, name, description }: StoredMemory) =>
  `${basename(path)} (${scope} scope, ${type}) ${name} — ${description}`;

const wholeOf = (memory: StoredMemory) => `${lineOf(memory)}\n\n${memory.content}`;

const replacementNote = ({ replaced }: SavedMemory) =>
  replaced ? "\nIt replaced an entry of that name, which MemoryRestore can bring back." : "";

function nameIn({ name, file_path }: Key): string {
  const key = file_path || name;
  if (!key) throw new Error("Give the memory's name or file_path. MemoryList shows them.");
  return key;
}

function find(key: Key, root: string, context: ToolContext): StoredMemory {
  return findMemory({ ...context, root }, nameIn(key), key.scope);
}

export function planSave(entry: MemoryEntry, root: string, context: ToolContext): Plan {
  const site = { ...context, root };
  const draft = draftMemory(site, entry);
  return {
    action: touching("MemorySave", "write", draft),
    preview: async () => wholeOf(draft),
    async run() {
      const saved = await saveMemory(site, entry);
      const note = wholeOf(saved).includes(REDACTED) ? "\nWhat looked like a secret was left out." : "";
      return `Saved ${lineOf(saved)}${note}${replacementNote(saved)}`;
    },
  };
}

export function planList(
  filter: MemoryFilter & { forgotten?: boolean },
  root: string,
  context: ToolContext,
): Plan {
  return {
    action: { kind: "lookup", tool: "MemoryList" },
    async run() {
      const site = { ...context, root };
      const lines = filter.forgotten
        ? listForgotten(site, filter).map((memory) => `Copy ${memory.copy}: ${lineOf(memory)}`)
        : listMemories(site, filter).map(lineOf);
      return secretScrubber(context)(lines.join("\n")) || "No memory matches.";
    },
  };
}

export function planRead(key: Key, root: string, context: ToolContext): Plan {
  const memory = find(key, root, context);
  return {
    action: touching("MemoryRead", "read", memory),
    run: async () => secretScrubber(context)(`Saved ${memory.savedAt}: ${wholeOf(memory)}`),
  };
}

export function planForget(key: Key, root: string, context: ToolContext): Plan {
  const memory = find(key, root, context);
  return {
    action: touching("MemoryForget", "write", memory),
    preview: async () => secretScrubber(context)(wholeOf(memory)),
    async run() {
      await forgetMemory({ ...context, root }, memory.path);
      return `Forgot ${basename(memory.path)} (${memory.scope} scope). MemoryRestore can bring it back.`;
    },
  };
}

export function planRestore(key: Key & { copy?: number }, root: string, context: ToolContext): Plan {
  const site = { ...context, root };
  const scrub = secretScrubber(context);
  const memory = findForgotten(site, nameIn(key), key);
  return {
    action: touching("MemoryRestore", "write", { ...memory, path: restoredPath(site, memory) }),
    preview: async () => scrub(wholeOf(memory)),
    async run() {
      const restored = await restoreMemory(site, memory);
      return scrub(`Restored ${lineOf(restored)}${replacementNote(restored)}`);
    },
  };
}

type Input = Omit<ShareOptions, "exchange"> & { exchange_index?: number };

export function planShare({ exchange_index, ...options }: Input, root: string, context: ToolContext): Plan {
  const site = { ...context, root };
  const { agent } = context.caller;
  // A subagent's own conversation is not one that the user has seen.
  const { session } = topmostOf(agent);
  return {
    action: { kind: "file", tool: "MemoryShare", effect: "write", path: sharesFolder(site), managed: true },
    preview: async () => `Exchange ${exchange_index ?? 1}, as "${options.title}"`,
    async run() {
      const source = { sessionId: session.id, exchanges: exchangesIn(session.path) };
      const { id, files } = await writeShare(site, source, { ...options, exchange: exchange_index });
      return [`Wrote share ${id}. Nothing was uploaded.`, ...Object.values(files)].join("\n");
    },
  };
}
