import { BuiltinSpec } from "../../program/own-spec.ts";

const handlers = () => import("./handlers.ts");

const DRY_RUN = { long: "--dry-run", description: "report what would happen, and change nothing" } as const;

const EPILOG =
  "Nothing of Belay's is overwritten, the other agent's files are only read, and credentials stay behind.\nRun 'belay docs migrating' for more.";

const setUpOf = (name: "claude" | "codex", description: string) =>
  new BuiltinSpec({
    name,
    description,
    epilog: EPILOG,
    destructive: true,
    options: [DRY_RUN],
    personOnly: true,
    // It loses nothing, so a script need not approve it. A person at a terminal sees the preview first.
    effect: ({ terminal }) => (terminal ? "destructive" : "write"),
    preview: async (inv) => (await handlers()).runImport(name, inv, true),
    fn: async (inv) => (await handlers()).runImport(name, inv),
  });

export const IMPORT = new BuiltinSpec({
  name: "import",
  description: "Bring your work over from another agent",
  subcommands: [
    setUpOf(
      "claude",
      "Copy your Claude Code instructions, commands, skills, agents, plugins, rules, hooks and servers",
    ),
    setUpOf("codex", "Copy your Codex instructions, prompts, skills, agents, rules, hooks and servers"),
    new BuiltinSpec({
      name: "cloclo",
      description: "Copy sessions, memory, settings, tools and skills from ~/.claude-native and ~/.claude",
      epilog: EPILOG,
      write: true,
      options: [
        DRY_RUN,
        {
          long: "--project",
          type: "str",
          metavar: "NAME",
          multiple: true,
          description:
            "this folder of ~/.claude-native/projects is the current project's; write --project=NAME",
        },
      ],
      personOnly: true,
      fn: async (inv) => (await handlers()).runImport("cloclo", inv),
    }),
  ],
});
