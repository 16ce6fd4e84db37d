import { CLISpec } from "../own-spec.ts";

const handlers = () => import("./rewind-handlers.ts");

const SESSION = {
  name: "SESSION",
  type: "str",
  required: true,
  description: "its id, or the start of it",
} as const;

export const CHECKPOINTS = new CLISpec({
  name: "checkpoints",
  description: "List the points that a session's files can be rewound to",
  positional: [SESSION],
  fn: async (inv) => (await handlers()).list(inv, inv.texts[0]),
});

export const REWIND = new CLISpec({
  name: "rewind",
  description: "Put files back as they were before one of a session's turns",
  epilog:
    "It takes back that turn's changes and all later ones, keeps the conversation, and prints the command that undoes it.",
  positional: [SESSION, { name: "CHECKPOINT", type: "str", description: "default: the last" }],
  options: [{ long: "--dry-run", description: "only show what would change" }],
  destructive: true,
  preview: async (inv) => (await handlers()).preview(inv, ...inv.texts),
  fn: async (inv) => (await handlers()).rewind(inv, ...inv.texts),
});
