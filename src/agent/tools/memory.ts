import { MEMORY_SCOPES, MEMORY_TYPES } from "../../memory/scopes.ts";
import { SHARE_FORMATS } from "../../memory/shares/formats.ts";
import type { Tool } from "../agent.ts";
import { defineTool } from "../tool.ts";
import type { DeferredTools } from "./deferred.ts";

const HINT =
  "Find and use MemorySave when the user asks you to remember something, or states a preference or correction that will hold in later sessions.";

const text = { type: "string" } as const;
const scope = { ...text, enum: MEMORY_SCOPES } as const;
const type = { ...text, enum: MEMORY_TYPES } as const;
const key = { scope, name: text, file_path: { ...text, description: "The entry's file, in place of name" } };

const plans = () => import("./memory-plans.ts");

function declarations(root: string): Tool[] {
  const save = defineTool({
    name: "MemorySave",
    description:
      "Remember a fact for later sessions. Leave out secrets, the task in hand, and what the project's files already say. The same name and type replace an entry.",
    required: {
      scope: { ...scope, description: "user: in every project. project: only in this one" },
      type: {
        ...type,
        description:
          "user: who they are. feedback: how to work. project: decisions and constraints. reference: where to look",
      },
      name: { ...text, description: "A few words" },
      description: { ...text, description: "The fact in one line, which later sessions see unasked" },
      content: { ...text, description: "The whole fact, with its reason" },
    },
    optional: {},
    plan: async (input, context) => (await plans()).planSave(input, root, context),
  });
  const list = defineTool({
    name: "MemoryList",
    description: "List or search what is remembered from earlier sessions.",
    required: {},
    optional: {
      scope,
      type,
      query: { ...text, description: "Words that must all occur" },
      forgotten: { type: "boolean", description: "List the copies that MemoryRestore can bring back" },
    },
    plan: async (input, context) => (await plans()).planList(input, root, context),
  });
  const read = defineTool({
    name: "MemoryRead",
    description: "Recall one memory in full.",
    required: {},
    optional: key,
    plan: async (input, context) => (await plans()).planRead(input, root, context),
  });
  const forget = defineTool({
    name: "MemoryForget",
    description: "Delete a memory that is wrong, or that the user wants forgotten.",
    required: {},
    optional: key,
    plan: async (input, context) => (await plans()).planForget(input, root, context),
  });
  const restore = defineTool({
    name: "MemoryRestore",
    description: "Undo MemoryForget, or a MemorySave that replaced an entry.",
    required: {},
    optional: { ...key, copy: { type: "integer", minimum: 1, description: "Default: the latest" } },
    plan: async (input, context) => (await plans()).planRestore(input, root, context),
  });
  const share = defineTool({
    name: "MemoryShare",
    description:
      "Export one exchange of this conversation as local Markdown, HTML and SVG files for the user to pass on. Secrets are scrubbed.",
    required: { title: text },
    optional: {
      description: text,
      tags: { type: "array", items: text },
      format: { ...text, enum: SHARE_FORMATS, description: "Default all" },
      exchange_index: { type: "integer", minimum: 1, description: "1, the default, is the latest" },
    },
    plan: async (input, context) => (await plans()).planShare(input, root, context),
  });
  return [save, list, read, forget, restore, share];
}

/** Those memory tools of the project at `root` that are offered. Their code loads when one is called. */
export function memoryTools(root: string, isOffered: (name: string) => boolean): DeferredTools {
  const tools = declarations(root).filter(({ name }) => isOffered(name));
  return { source: "memory", tools, hint: isOffered("MemorySave") ? HINT : undefined };
}
