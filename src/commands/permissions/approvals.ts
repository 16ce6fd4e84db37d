import { BuiltinSpec } from "../../program/own-spec.ts";
import type { Program } from "../../program/program.ts";
import { KEY_OPTIONS } from "../agent/key-options.ts";

const handlers = () => import("./approvals-handlers.ts");

const ID = [{ name: "ID", type: "str", required: true }] as const;

const ANSWER_OPTIONS = [
  { long: "--async", description: "let the run go on in the background, and return once it has the answer" },
  ...KEY_OPTIONS,
] as const;

// Answering is the consent itself, so it is no write that a tier could ask about again.
export const approvalsCommand = (belay: () => Program): BuiltinSpec =>
  new BuiltinSpec({
    name: "approvals",
    description: "Answer the questions that runs are waiting on, in any project",
    epilog: "At a terminal, 'belay approvals' alone opens the inbox.",
    subcommands: [
      new BuiltinSpec({
        name: "inbox",
        description: "Show each question with its diff, and answer it with a key",
        audit: false,
        personOnly: true,
        fn: async (inv) => (await handlers()).openInbox(inv, belay()),
      }),
      new BuiltinSpec({
        name: "list",
        description: "List the questions of parked runs",
        options: [{ long: "--all", description: "add those of open interfaces, and give each one's diff" }],
        fn: async ({ env, flags }) => (await handlers())[flags.all ? "listAll" : "list"](env),
      }),
      new BuiltinSpec({
        name: "show",
        description: "Show exactly what would change",
        positional: ID,
        fn: async ({ texts: [id], env }) => (await handlers()).show(id, env),
      }),
      new BuiltinSpec({
        name: "approve",
        description: "Run the stored call once, and continue its session",
        audit: false,
        positional: ID,
        options: ANSWER_OPTIONS,
        personOnly: true,
        production: async ({ texts: [id], env }) => (await handlers()).touchesProduction(id, env),
        fn: async (inv) => (await handlers()).answer(inv, inv.texts[0], { allow: true }, belay()),
      }),
      new BuiltinSpec({
        name: "deny",
        description: "Refuse the stored call, and continue its session",
        audit: false,
        positional: ID,
        options: [
          { long: "--reason", type: "str", metavar: "TEXT", description: "what to tell the agent" },
          ...ANSWER_OPTIONS,
        ],
        personOnly: true,
        fn: async (inv) =>
          (await handlers()).answer(inv, inv.texts[0], { allow: false, reason: inv.flags.reason }, belay()),
      }),
    ],
  });
