import { appendFileSync, existsSync, readFileSync, rmSync } from "node:fs";
import { CLISpec, Operand, Option } from "belay";

const options = [
  new Option({ long: "--file", type: "path", default: "notes.txt", description: "where notes are kept" }),
];

// Commands made with this know the type of the root's options.
const Command = CLISpec.under({ options });

const notesIn = (file) => (existsSync(file) ? readFileSync(file, "utf8").split("\n").filter(Boolean) : []);

export const PROGRAM = new CLISpec({
  name: "starter",
  version: "0.1.0",
  description: "Keep notes",
  options,
  subcommands: [
    new Command({
      name: "list",
      description: "List the notes",
      fn: ({ flags }) => notesIn(flags.file).map((text, index) => ({ number: index + 1, text })),
    }),
    new Command({
      name: "add",
      description: "Add a note",
      write: true,
      positional: [new Operand({ name: "TEXT", type: "str", required: true, description: "the note" })],
      fn({ flags, texts: [text] }) {
        appendFileSync(flags.file, `${text}\n`);
        return { added: text, next: "starter list" };
      },
    }),
    new Command({
      name: "clear",
      description: "Delete every note",
      destructive: true,
      fn({ flags }) {
        const deleted = notesIn(flags.file).length;
        rmSync(flags.file, { force: true });
        return { deleted };
      },
    }),
  ],
});
