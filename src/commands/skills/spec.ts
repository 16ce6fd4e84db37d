import { BuiltinSpec } from "../../program/own-spec.ts";
import { SHARING_COMMANDS } from "./sharing.ts";

const handlers = () => import("./handlers.ts");

const ID = { name: "ID", type: "str", required: true, description: "the skill's name" } as const;

const LOCAL = { long: "--local", description: "leave out the registry" } as const;

export const SKILLS = new BuiltinSpec({
  name: "skills",
  aliases: ["skill"],
  description: "Find, read, write and share skills",
  epilog: "A skill is a folder with a SKILL.md. Run 'belay docs skills' for more.",
  subcommands: [
    new BuiltinSpec({
      name: "search",
      description: "Find the skills for a task",
      audit: false,
      epilog: 'Example: belay skills search "find the commit that broke a test"',
      rest: { name: "QUERY", type: "str", required: true, description: "the task, in your own words" },
      options: [{ long: "--limit", type: "int", default: 5, description: "how many to show at most" }, LOCAL],
      served: true,
      fn: async (inv) => (await handlers()).search(inv.texts.join(" "), inv.flags, inv),
    }),
    new BuiltinSpec({
      name: "load",
      description: "Print a skill's instructions",
      audit: false,
      positional: [ID],
      served: true,
      fn: async (inv) => (await handlers()).load(inv.texts[0], inv),
    }),
    new BuiltinSpec({
      name: "resource",
      description: "Print one of a skill's files",
      audit: false,
      positional: [
        ID,
        { name: "PATH", type: "str", required: true, description: "such as references/api.md" },
      ],
      served: true,
      fn: async (inv) => (await handlers()).resource(inv.texts[0], inv.texts[1], inv),
    }),
    new BuiltinSpec({
      name: "list",
      description: "List every skill",
      audit: false,
      options: [LOCAL],
      served: true,
      fn: async (inv) => (await handlers()).list(inv.flags, inv),
    }),
    new BuiltinSpec({
      name: "info",
      description: "Show where a skill is, what it holds and what it asks for",
      audit: false,
      positional: [ID],
      served: true,
      fn: async (inv) => (await handlers()).info(inv.texts[0], inv),
    }),
    new BuiltinSpec({
      name: "create",
      description: "Start a new skill in this project",
      write: true,
      positional: [ID],
      options: [
        {
          long: "--description",
          type: "str",
          metavar: "TEXT",
          description: "what it does, and when to use it",
        },
        { long: "--user", description: "put it with your own skills, for every project" },
      ],
      served: true,
      fn: async (inv) => (await handlers()).create(inv.texts[0], inv.flags, inv),
    }),
    ...SHARING_COMMANDS,
  ],
});
