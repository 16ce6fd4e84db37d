import { BuiltinSpec } from "../../program/own-spec.ts";

const handlers = () => import("./handlers.ts");

const OLD_PATH = [
  { name: "PATH", type: "str", required: true, description: "where the folder was, as 'show' gives it" },
] as const;

const DRY_RUN = { long: "--dry-run", description: "only show what would go" } as const;

export const STORAGE = new BuiltinSpec({
  name: "storage",
  description: "See how much Belay stores, and free what has expired",
  epilog: "Run 'belay docs storage' for what is kept, and for how long.",
  subcommands: [
    new BuiltinSpec({
      name: "show",
      description: "Give sizes by project and by kind",
      fn: async (inv) => (await handlers()).show(inv),
    }),
    new BuiltinSpec({
      name: "prune",
      description: "Remove expired checkpoints, caches and artifacts, from every project",
      epilog: "Conversations, memory, workspaces and anything that was deployed stay.",
      options: [DRY_RUN],
      destructive: true,
      personOnly: ({ flags }) => !flags.dryRun,
      preview: async (inv) => (await handlers()).previewPrune(inv),
      fn: async (inv) => (await handlers()).prune(inv),
    }),
    new BuiltinSpec({
      name: "adopt",
      description:
        "Give this project the sessions and memory of a folder that has gone, as after a move to another disk",
      positional: OLD_PATH,
      write: true,
      personOnly: true,
      fn: async (inv) => (await handlers()).adopt(inv, inv.texts[0]),
    }),
    new BuiltinSpec({
      name: "forget",
      description: "Delete all that is stored for a folder that has gone, with its sessions and memory",
      positional: OLD_PATH,
      options: [DRY_RUN],
      destructive: true,
      personOnly: ({ flags }) => !flags.dryRun,
      preview: async (inv) => (await handlers()).previewForget(inv, inv.texts[0]),
      fn: async (inv) => (await handlers()).forget(inv, inv.texts[0]),
    }),
  ],
});
