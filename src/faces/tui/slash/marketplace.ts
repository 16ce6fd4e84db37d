import type { SlashCommand } from "./command.ts";

export const MARKETPLACE: SlashCommand = {
  name: "marketplace",
  aliases: ["market"],
  usage: "[QUERY|SOURCE]",
  summary: "Browse, preview and install skills",
  run: async (argument, context) => (await import("./marketplace-browse.ts")).browse(argument, context),
};
