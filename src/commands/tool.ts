import { CLISpec } from "../program/spec.ts";

const changes = () => import("./tool-change.ts");
const reports = () => import("./tool-report.ts");

const NAME = [{ name: "NAME", type: "str", required: true }] as const;

export const TOOL = new CLISpec({
  name: "tool",
  description: "Manage the tools that TOOL.json files define",
  epilog: "Call one with 'belay run NAME'. Run 'belay docs tool-json' for the format.",
  subcommands: [
    new CLISpec({
      name: "install",
      description: "Copy a TOOL.json and the files beside it, for the agent and 'belay run'",
      write: true,
      positional: [
        { name: "SOURCE", type: "str", required: true, description: "a TOOL.json, or its folder" },
      ],
      fn: async (inv) => (await changes()).install(inv.texts[0], inv),
    }),
    new CLISpec({
      name: "list",
      description: "List the installed tools",
      fn: async (inv) => (await reports()).list(inv),
    }),
    new CLISpec({
      name: "info",
      description: "Show a tool's definition, and where it came from",
      positional: NAME,
      fn: async (inv) => (await reports()).info(inv.texts[0], inv),
    }),
    new CLISpec({
      name: "test",
      description: "Check a tool's binary, variables and healthcheck",
      audit: false,
      positional: NAME,
      fn: async (inv) => (await reports()).test(inv.texts[0], inv),
    }),
    new CLISpec({
      name: "update",
      description: "Copy a tool from its source again",
      write: true,
      positional: [{ name: "NAME", type: "str", description: "default: every tool" }],
      fn: async (inv) => (await changes()).update(inv.texts[0], inv),
    }),
    new CLISpec({
      name: "remove",
      description: "Remove the installed copy of a tool; its source stays",
      write: true,
      positional: NAME,
      fn: async (inv) => (await changes()).remove(inv.texts[0], inv),
    }),
    new CLISpec({
      name: "enable",
      description: "Let a disabled tool be called again",
      write: true,
      positional: NAME,
      fn: async (inv) => (await changes()).setEnabled(inv.texts[0], true, inv),
    }),
    new CLISpec({
      name: "disable",
      description: "Keep a tool installed, but stop it from being called",
      write: true,
      positional: NAME,
      fn: async (inv) => (await changes()).setEnabled(inv.texts[0], false, inv),
    }),
  ],
});
