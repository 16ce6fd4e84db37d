import { BuiltinSpec } from "../../program/own-spec.ts";

const handlers = () => import("./addons-handlers.ts");

const NAME = [{ name: "NAME", type: "str", required: true }] as const;

export const ADDONS = new BuiltinSpec({
  name: "addons",
  description: "Manage the heavy, optional parts",
  subcommands: [
    new BuiltinSpec({
      name: "list",
      description: "List the add-ons",
      served: true,
      fn: async ({ env }) => (await handlers()).list(env),
    }),
    new BuiltinSpec({
      name: "install",
      description: "Have npm put an add-on's pinned versions in the data folder",
      write: true,
      positional: NAME,
      served: true,
      fn: async (inv) => (await handlers()).install(inv.texts[0], inv),
    }),
    new BuiltinSpec({
      name: "remove",
      description: "Remove an add-on",
      write: true,
      positional: NAME,
      served: true,
      fn: async ({ texts: [name], env }) => (await handlers()).remove(name, env),
    }),
  ],
});
