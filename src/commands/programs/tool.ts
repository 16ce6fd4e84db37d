import { BuiltinSpec } from "../../program/own-spec.ts";

const handlers = () => import("./tool-handlers.ts");

const NAME = [{ name: "NAME", type: "str", required: true }] as const;

export const CATALOG = new BuiltinSpec({
  name: "catalog",
  description: "List or search the tools that are ready to install",
  audit: false,
  epilog: "They are those bundled with Belay, and those of the registry that BELAY_REGISTRY_URL names.",
  positional: [{ name: "QUERY", type: "str", description: "words that must all occur" }],
  fn: async (inv) => (await handlers()).catalog(inv.texts[0] ?? "", inv),
});

export const TOOL = new BuiltinSpec({
  name: "tool",
  description: "Manage the tools that TOOL.json files define",
  epilog: "Call one with 'belay run NAME'. Run 'belay docs tool-json' for the format.",
  subcommands: [
    CATALOG,
    new BuiltinSpec({
      name: "install",
      description: "Copy a TOOL.json and the files beside it, for the agent and 'belay run'",
      write: true,
      positional: [
        {
          name: "SOURCE",
          type: "str",
          required: true,
          description: "a TOOL.json or its folder, official:NAME or registry:NAME",
        },
      ],
      personOnly: true,
      fn: async (inv) => (await handlers()).install(inv.texts[0], inv),
    }),
    new BuiltinSpec({
      name: "list",
      description: "List the installed tools",
      fn: async (inv) => (await handlers()).list(inv),
    }),
    new BuiltinSpec({
      name: "info",
      description: "Show a tool's definition, and where it came from",
      positional: [{ ...NAME[0], description: "an installed tool, official:NAME or registry:NAME" }],
      fn: async (inv) => (await handlers()).info(inv.texts[0], inv),
    }),
    new BuiltinSpec({
      name: "test",
      description: "Check a tool's binary, variables and healthcheck",
      audit: false,
      positional: NAME,
      fn: async (inv) => (await handlers()).test(inv.texts[0], inv),
    }),
    new BuiltinSpec({
      name: "update",
      description: "Copy a tool from its source again",
      write: true,
      positional: [{ name: "NAME", type: "str", description: "default: every tool" }],
      personOnly: true,
      fn: async (inv) => (await handlers()).update(inv.texts[0], inv),
    }),
    new BuiltinSpec({
      name: "remove",
      description: "Remove the installed copy of a tool; its source stays",
      write: true,
      positional: NAME,
      personOnly: true,
      fn: async (inv) => (await handlers()).remove(inv.texts[0], inv),
    }),
    new BuiltinSpec({
      name: "enable",
      description: "Let a disabled tool be called again",
      write: true,
      positional: NAME,
      personOnly: true,
      fn: async (inv) => (await handlers()).setEnabled(inv.texts[0], true, inv),
    }),
    new BuiltinSpec({
      name: "disable",
      description: "Keep a tool installed, but stop it from being called",
      write: true,
      positional: NAME,
      fn: async (inv) => (await handlers()).setEnabled(inv.texts[0], false, inv),
    }),
    new BuiltinSpec({
      name: "publish",
      description: "Scan a definition, and send it to the team's registry",
      epilog: "BELAY_REGISTRY_URL names the registry, and BELAY_REGISTRY_TOKEN holds its token.",
      destructive: true,
      positional: [
        {
          name: "TOOL",
          type: "str",
          required: true,
          description: "an installed tool, or a TOOL.json or its folder",
        },
      ],
      options: [{ long: "--dry-run", description: "scan it, and show what would be sent" }],
      preview: async (inv) => (await handlers()).preview(inv.texts[0], inv),
      fn: async (inv) => (await handlers()).publish(inv.texts[0], inv),
    }),
    new BuiltinSpec({
      name: "unpublish",
      description: "Take a tool off the team's registry; installed copies stay",
      destructive: true,
      positional: NAME,
      fn: async (inv) => (await handlers()).unpublish(inv.texts[0], inv),
    }),
  ],
});
