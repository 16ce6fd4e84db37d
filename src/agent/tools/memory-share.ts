import { exchangesIn } from "../../memory/shares/exchange.ts";
import { type ShareOptions, sharesFolder, writeShare } from "../../memory/shares/store.ts";
import { topmostOf } from "../lineage.ts";
import type { Plan, ToolContext } from "../tool.ts";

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
