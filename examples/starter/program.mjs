import { CLISpec, Operand, Option } from "belay";

const options = [
  new Option({ long: "--file", type: "path", default: "notes.txt", description: "where notes are kept" }),
];

// Commands made with this know the type of the root's options.
const Command = CLISpec.under({ options });

// `files` are this machine's, or those of the workspace that the program runs in.
async function notesIn({ files, flags }) {
  const text = (await files.stat(flags.file)) ? await files.readText(flags.file) : "";
  return text.split("\n").filter(Boolean);
}

export const PROGRAM = new CLISpec({
  name: "starter",
  version: "0.1.0",
  description: "Keep notes",
  options,
  subcommands: [
    new Command({
      name: "list",
      description: "List the notes",
      fn: async (inv) => (await notesIn(inv)).map((text, index) => ({ number: index + 1, text })),
    }),
    new Command({
      name: "add",
      description: "Add a note",
      write: true,
      positional: [new Operand({ name: "TEXT", type: "str", required: true, description: "the note" })],
      async fn({ files, flags, args, head }) {
        await files.append(flags.file, `${args.text}\n`);
        return { added: args.text, next: `${head} list` };
      },
    }),
    new Command({
      name: "clear",
      description: "Delete every note",
      destructive: true,
      async fn(inv) {
        const deleted = (await notesIn(inv)).length;
        if (deleted) await inv.files.remove(inv.flags.file);
        return { deleted };
      },
    }),
  ],
});
