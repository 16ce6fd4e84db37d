import { BuiltinSpec } from "../../program/own-spec.ts";

const handlers = () => import("./handlers.ts");

const ID = { name: "SESSION", type: "str", description: "its id, or the start of it" } as const;
const SESSION = { ...ID, required: true } as const;

const CHECKPOINTS = new BuiltinSpec({
  name: "checkpoints",
  description: "List the points that a session's files can be rewound to",
  positional: [SESSION],
  fn: async (inv) => (await handlers()).listCheckpoints(inv, inv.texts[0]),
});

const REWIND = new BuiltinSpec({
  name: "rewind",
  description: "Put files back as they were before one of a session's turns",
  epilog:
    "It takes back what the agent changed in that turn and all later ones, keeps the conversation, and prints the command that undoes it.",
  positional: [
    SESSION,
    { name: "CHECKPOINT", type: "str", description: "default: the last turn's, or that of the last rewind" },
  ],
  options: [
    { long: "--file", type: "str", multiple: true, metavar: "PATH", description: "only this file or folder" },
    { long: "--force", description: "also rewind what is in doubt, and others' changes to a --file" },
    { long: "--dry-run", description: "only show what would change" },
  ],
  destructive: true,
  preview: async (inv) => (await handlers()).previewRewind(inv, ...inv.texts),
  fn: async (inv) => (await handlers()).rewind(inv, ...inv.texts),
});

const ID_OR_LATEST = [{ ...ID, description: `${ID.description}; default: the latest` }] as const;

export const SESSIONS = new BuiltinSpec({
  name: "sessions",
  description: "List, read, fork, rewind, export and delete this project's sessions",
  epilog: "Continue one with 'belay --resume --session-id SESSION'. Run 'belay docs sessions' for more.",
  subcommands: [
    new BuiltinSpec({
      name: "list",
      description: "List this project's sessions, newest first",
      fn: async (inv) => (await handlers()).list(inv),
    }),
    new BuiltinSpec({
      name: "show",
      description: "Print a session's messages, with their numbers",
      positional: ID_OR_LATEST,
      options: [
        { short: "-n", long: "--last", type: "int", metavar: "N", description: "only the last N messages" },
        { long: "--full", description: "do not shorten calls, results, thinking, notes and attachments" },
      ],
      fn: async (inv) => (await handlers()).show(inv, inv.texts[0]),
    }),
    new BuiltinSpec({
      name: "fork",
      description: "Copy a conversation into a new session; files stay as they are",
      write: true,
      positional: ID_OR_LATEST,
      options: [
        {
          long: "--at",
          type: "int",
          metavar: "N",
          description: "end with message N, as 'show' numbers them",
        },
        { long: "--name", type: "str", metavar: "ID", description: "the new session's id" },
      ],
      fn: async (inv) => (await handlers()).fork(inv, inv.texts[0]),
    }),
    CHECKPOINTS,
    REWIND,
    new BuiltinSpec({
      name: "export",
      description: "Write a whole session as Markdown or JSON",
      write: true,
      positional: ID_OR_LATEST,
      options: [
        {
          long: "--format",
          type: "str",
          choices: ["markdown", "md", "json"],
          description: "default: json for a FILE that ends in .json, otherwise markdown",
        },
        {
          short: "-o",
          long: "--out",
          type: "path",
          metavar: "FILE",
          description: "default: standard output",
        },
        { long: "--force", description: "replace FILE if it exists" },
      ],
      fn: async (inv) => (await handlers()).exportSession(inv, inv.texts[0]),
    }),
    new BuiltinSpec({
      name: "spec",
      description: "Turn a session into a written build specification, in .belay/specs",
      write: true,
      positional: ID_OR_LATEST,
      options: [
        {
          long: "--name",
          type: "str",
          metavar: "NAME",
          description: "the specification; one that exists is added to. Default: from the first line",
        },
        {
          long: "--notes",
          type: "str",
          metavar: "TEXT",
          description: "Markdown to use in place of a session: the goal, requirements, decisions and checks",
        },
      ],
      fn: async (inv) => (await handlers()).spec(inv, inv.texts[0]),
    }),
    new BuiltinSpec({
      name: "delete",
      description: "Delete a session, with its subagents' journals, waiting approvals and checkpoints",
      destructive: true,
      positional: [SESSION],
      fn: async (inv) => (await handlers()).remove(inv, inv.texts[0]),
    }),
  ],
});
