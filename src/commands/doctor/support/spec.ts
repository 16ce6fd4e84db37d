import { BuiltinSpec } from "../../../program/own-spec.ts";

const handlers = () => import("./handlers.ts");

const COMMON = [
  { long: "--ticket", type: "str", metavar: "ID", description: "the ticket that this belongs to" },
  {
    long: "--idempotency-key",
    type: "str",
    metavar: "KEY",
    description: "a repeat with the same key sends nothing",
  },
  { long: "--dry-run", description: "show the recipient and what would be sent" },
] as const;

export const SUPPORT = new BuiltinSpec({
  name: "support",
  description: "Send a message or a session to the people who support you",
  epilog: "It goes to the webhook in your settings, or else to a local outbox. See 'belay docs diagnostics'.",
  subcommands: [
    new BuiltinSpec({
      name: "send-message",
      description: "Send a short message, with credentials masked",
      epilog:
        "A person reads it. In under 200 words, give the impact, what you expected and what happened,\nthe exact command or operation, what you tried, and the help that you need.",
      write: true,
      positional: [{ name: "TEXT", type: "str", description: "default: standard input" }],
      options: [
        { long: "--subject", type: "str", metavar: "TEXT", description: "default: the first line" },
        {
          long: "--attach-session",
          description: "also send the latest session, or the one that --session-id names",
        },
        ...COMMON,
      ],
      preview: async (inv) => (await handlers()).previewMessage(inv),
      fn: async (inv) => (await handlers()).sendMessage(inv),
    }),
    new BuiltinSpec({
      name: "send-session",
      description: "Send a session's conversation, with credentials masked",
      write: true,
      positional: [
        { name: "ID", type: "str", description: "a session's id, or its start; default: the latest" },
      ],
      options: COMMON,
      preview: async (inv) => (await handlers()).previewSession(inv),
      fn: async (inv) => (await handlers()).sendSession(inv),
    }),
  ],
});
