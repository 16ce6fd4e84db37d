import { CLISpec, Operand, Option } from "belay";
import manifest from "./package.json" with { type: "json" };

const options = [
  new Option({ long: "--file", type: "path", default: "notes.txt", description: "where notes are kept" }),
];

// Commands made with this know the type of the root's options.
const Command = CLISpec.under({ options });

const list = new Command({
  name: "list",
  description: "List the notes",
  // `files` are this machine's, or those of the workspace that the program runs in.
  async fn({ files, flags }) {
    const notes = (await files.stat(flags.file)) ? await files.readText(flags.file) : "";
    const lines = notes.split(/\r?\n/).filter(Boolean);
    return lines.map((text, index) => ({ number: index + 1, text }));
  },
});

const add = new Command({
  name: "add",
  description: "Add a note",
  write: true,
  positional: [new Operand({ name: "TEXT", type: "str", required: true, description: "the note" })],
  async fn({ files, flags, args, head }) {
    await files.append(flags.file, `${args.text}\n`);
    return { added: args.text, next: `${head} list` };
  },
});

const clear = new Command({
  name: "clear",
  description: "Delete every note",
  destructive: true,
  preview: ({ flags }) => ({ wouldDelete: flags.file }),
  async fn({ files, flags }) {
    const hasNotes = Boolean(await files.stat(flags.file));
    if (hasNotes) await files.remove(flags.file);
    return { deleted: hasNotes };
  },
});

export const PROGRAM = new CLISpec({
  name: "starter",
  version: manifest.version,
  description: "Keep notes",
  options,
  subcommands: [list, add, clear],
});
