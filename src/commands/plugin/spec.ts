import { BuiltinSpec } from "../../program/own-spec.ts";
import type { Program } from "../../program/program.ts";

const handlers = () => import("./handlers.ts");

const AGENT = { name: "AGENT", type: "str", description: "claude-code" } as const;

/** It takes a function because its hook judges lines of the program that it is part of. */
export const pluginCommand = (belay: () => Program): BuiltinSpec =>
  new BuiltinSpec({
    name: "plugin",
    description: "Connect another coding agent's sessions to Belay",
    epilog: "Run 'belay docs plugin' for more.",
    subcommands: [
      new BuiltinSpec({
        name: "install",
        description: "Add Belay's hooks and ask rules to your Claude Code settings",
        write: true,
        positional: [{ ...AGENT, required: true }],
        personOnly: true,
        fn: async (inv) => (await handlers()).install(inv.texts[0], inv),
      }),
      new BuiltinSpec({
        name: "uninstall",
        description: "Remove what install added, and nothing else",
        write: true,
        positional: [{ ...AGENT, required: true }],
        personOnly: true,
        fn: async (inv) => (await handlers()).uninstall(inv.texts[0], inv),
      }),
      new BuiltinSpec({
        name: "status",
        description: "Show whether the plugin is installed and up to date",
        positional: [AGENT],
        fn: async (inv) => (await handlers()).status(inv.texts[0], inv),
      }),
      new BuiltinSpec({
        name: "primer",
        description: "Print a section about Belay, for any agent's AGENTS.md",
        epilog: "Example: belay plugin primer >> AGENTS.md",
        fn: async () => (await handlers()).primer(),
      }),
      new BuiltinSpec({
        name: "hook",
        description: "Answer one hook event on standard input; the installed hooks run this",
        audit: false,
        positional: [{ ...AGENT, required: true }],
        options: [{ long: "--refresh", description: "update the index of skills, and say nothing" }],
        fn: async (inv) => (await handlers()).hook(belay(), inv),
      }),
    ],
  });
