import { BuiltinSpec } from "../../program/own-spec.ts";
import type { Program } from "../../program/program.ts";
import { KEY_OPTIONS } from "../agent/key-options.ts";

const handlers = () => import("./approvals-handlers.ts");

const ID = [{ name: "ID", type: "str", required: true }] as const;

// Answering is the consent itself, so it is no write that a tier could ask about again.
export const approvalsCommand = (belay: () => Program): BuiltinSpec =>
  new BuiltinSpec({
    name: "approvals",
    description: "Answer the questions that parked runs are waiting on",
    subcommands: [
      new BuiltinSpec({
        name: "list",
        description: "List what is waiting",
        fn: async ({ env }) => (await handlers()).list(env),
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
        options: KEY_OPTIONS,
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
          ...KEY_OPTIONS,
        ],
        personOnly: true,
        fn: async (inv) =>
          (await handlers()).answer(inv, inv.texts[0], { allow: false, reason: inv.flags.reason }, belay()),
      }),
    ],
  });
