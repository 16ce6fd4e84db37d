import { defineTool } from "../tool.ts";
import type { DeferredTools } from "../tools/deferred.ts";

/** The code behind the tool and behind the errors that follow an edit. */
export const languageCode = () => import("./handlers.ts");

const text = { type: "string" } as const;

const lsp = defineTool({
  name: "LSP",
  description:
    "Ask the project's language server for a symbol's definition or references, list symbols, or rename a symbol across files. It follows imports and scopes, as Grep cannot.",
  required: {
    operation: { ...text, enum: ["definition", "references", "symbols", "rename"] },
    file_path: { ...text, description: "A file that declares or uses the symbol" },
  },
  optional: {
    symbol: {
      ...text,
      description:
        "Its name, such as total or Cart.total. symbols outlines the file without it, and searches the project with it",
    },
    line: {
      type: "integer",
      minimum: 1,
      description: "A line that has it, if the name means several things",
    },
    new_name: { ...text, description: "For rename" },
    wait_seconds: {
      type: "integer",
      minimum: 1,
      description: "Default 2. Give 60 in the first call, when the server must load the project",
    },
  },
  plan: async (input, context) => (await languageCode()).planQuestion(input, context),
});

export function languageTools(isOffered: (name: string) => boolean): DeferredTools {
  const tools = isOffered(lsp.name) ? [lsp] : [];
  return { source: "LSP (references, rename)", tools };
}
