import { MEMORY_SCOPES, MEMORY_TYPES } from "../../memory/scopes.ts";
import { SHARE_FORMATS } from "../../memory/shares/formats.ts";
import { BuiltinSpec } from "../../program/own-spec.ts";

const handlers = () => import("./handlers.ts");

const KEY = [{ name: "NAME", type: "str", required: true, description: "its name, or its file's" }] as const;
const SCOPE = {
  long: "--scope",
  type: "str",
  choices: MEMORY_SCOPES,
  description: "only this scope",
} as const;
const TYPE = { long: "--type", type: "str", choices: MEMORY_TYPES, description: "only this type" } as const;
const DESCRIPTION = { long: "--description", type: "str", metavar: "TEXT" } as const;

export const MEMORY = new BuiltinSpec({
  name: "memory",
  description: "Manage what the agent remembers, and share an exchange",
  epilog: "Memories are Markdown files that you may edit. Run 'belay docs memory' for more.",
  subcommands: [
    new BuiltinSpec({
      name: "list",
      description: "List your memories and this project's",
      positional: [{ name: "QUERY", type: "str", description: "words that must all occur" }],
      options: [SCOPE, TYPE, { long: "--forgotten", description: "list what was forgotten or replaced" }],
      fn: async (inv) => (await handlers()).list({ ...inv.flags, query: inv.texts[0] }, inv),
    }),
    new BuiltinSpec({
      name: "show",
      description: "Show one memory in full",
      positional: KEY,
      options: [SCOPE],
      fn: async (inv) => (await handlers()).show(inv.texts[0], inv.flags.scope, inv),
    }),
    new BuiltinSpec({
      name: "save",
      description: "Save a memory, replacing one of the same name and type",
      epilog: 'Example: belay memory save "Package manager" "Use pnpm, never npm." --type feedback',
      write: true,
      positional: [
        { name: "NAME", type: "str", required: true, description: "a few words" },
        { name: "CONTENT", type: "str", description: "default: standard input" },
      ],
      options: [
        { ...SCOPE, default: "project", description: "user holds in every project" },
        { ...TYPE, description: "what kind of fact it is; default: as the scope" },
        { ...DESCRIPTION, description: "the line that sessions see; default: the start of CONTENT" },
      ],
      fn: async (inv) =>
        (await handlers()).save({ ...inv.flags, name: inv.texts[0], content: inv.texts[1] }, inv),
    }),
    new BuiltinSpec({
      name: "forget",
      description: "Forget a memory, keeping a copy to restore",
      write: true,
      positional: KEY,
      options: [SCOPE],
      fn: async (inv) => (await handlers()).forget(inv.texts[0], inv.flags.scope, inv),
    }),
    new BuiltinSpec({
      name: "restore",
      description: "Bring back a memory that was forgotten or replaced",
      epilog: "'belay memory list --forgotten' shows the copies.",
      write: true,
      positional: KEY,
      options: [SCOPE, { long: "--copy", type: "int", metavar: "N", description: "default: the latest" }],
      fn: async (inv) => (await handlers()).restore(inv.texts[0], inv.flags, inv),
    }),
    new BuiltinSpec({
      name: "path",
      description: "Print the folder that holds a scope's files",
      options: [{ ...SCOPE, default: "project", description: "whose folder" }],
      fn: async (inv) => (await handlers()).path(inv.flags.scope, inv),
    }),
    new BuiltinSpec({
      name: "share",
      description: "Write one exchange as local Markdown, HTML and SVG files, scrubbed of secrets",
      epilog: "It comes from this project's latest session, or the one that --session-id names.",
      write: true,
      positional: [{ name: "N", type: "int", description: "which exchange; 1, the default, is the latest" }],
      options: [
        { long: "--title", type: "str", metavar: "TEXT", description: "default: the start of the prompt" },
        { ...DESCRIPTION, description: "a line under the title" },
        { long: "--tag", type: "str", multiple: true, description: "a label; may be repeated" },
        {
          long: "--format",
          type: "str",
          choices: SHARE_FORMATS,
          default: "all",
          description: "what to write",
        },
        { long: "--copy", description: "put the Markdown on the clipboard" },
      ],
      fn: async (inv) => (await handlers()).share(Number(inv.texts[0] ?? 1), inv.flags, inv),
    }),
    new BuiltinSpec({
      name: "shares",
      description: "List this project's shares, or print one as Markdown",
      positional: [{ name: "ID", type: "str", description: "a share's id, or its start" }],
      fn: async (inv) => (await handlers()).shares(inv.texts[0], inv),
    }),
  ],
});
