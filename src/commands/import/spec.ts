import { BuiltinSpec } from "../../program/own-spec.ts";

export const IMPORT = new BuiltinSpec({
  name: "import",
  description: "Bring your work over from another agent",
  subcommands: [
    new BuiltinSpec({
      name: "cloclo",
      description: "Copy sessions, memory, settings, tools and skills from ~/.claude-native and ~/.claude",
      epilog:
        "Nothing of Belay's is overwritten, cloclo's files are only read, and credentials stay behind.\nRun 'belay docs migrating' for more.",
      write: true,
      options: [
        { long: "--dry-run", description: "report what would happen, and change nothing" },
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
      fn: async (inv) => (await import("./handlers.ts")).runImport(inv),
    }),
  ],
});
