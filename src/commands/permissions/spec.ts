import { BuiltinSpec } from "../../program/own-spec.ts";
import type { Program } from "../../program/program.ts";
import { POLICY_OPTIONS } from "./options.ts";

const handlers = () => import("./handlers.ts");

export const permissionsCommand = (belay: () => Program): BuiltinSpec =>
  new BuiltinSpec({
    name: "permissions",
    description: "See what the gate would decide, and set the tier",
    subcommands: [
      new BuiltinSpec({
        name: "check",
        description: "Explain the decision on a shell line of the agent's, without running it",
        positional: [{ name: "LINE", type: "str", description: "the whole line, in quotes" }],
        options: [
          {
            long: "--file",
            type: "path",
            metavar: "FILE",
            description: "check each line of FILE; '-' is stdin",
          },
          ...POLICY_OPTIONS,
        ],
        fn: async (inv) => (await handlers()).check(inv, inv.texts[0], belay()),
      }),
      new BuiltinSpec({
        name: "show",
        description: "List the mode, the tier and the rules in force",
        options: POLICY_OPTIONS,
        fn: async (inv) => (await handlers()).show(inv),
      }),
      // It has a gate of its own. As a write, the manual tier would ask before being made no looser.
      new BuiltinSpec({
        name: "tier",
        description: "Show the tier, or save it in your settings",
        audit: false,
        positional: [{ name: "NAME", type: "str", description: "manual, balanced or autonomous" }],
        personOnly: ({ texts }) => texts.length > 0,
        fn: async (inv) => (await handlers()).tier(inv, inv.texts[0]),
      }),
    ],
  });
