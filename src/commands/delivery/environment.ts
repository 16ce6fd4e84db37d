import { OPERATION_OPTIONS } from "../../operations/options.ts";
import { BuiltinSpec } from "../../program/own-spec.ts";
import { ENVIRONMENT_OPTION, handlers, SERVICE_HELP } from "./spec.ts";

const CHANGE_OPTIONS = [
  { ...ENVIRONMENT_OPTION, multiple: true },
  { long: "--deploy", description: "then deploy the service's current version there again" },
  { long: "--service", type: "str", metavar: "ID", description: `for --deploy: ${SERVICE_HELP}` },
  ...OPERATION_OPTIONS,
] as const;

export const ENVIRONMENT = new BuiltinSpec({
  name: "environment",
  description: "Manage the places that services are deployed to, and their variables",
  epilog: "Values are kept outside the repository. Run 'belay docs context' for more.",
  subcommands: [
    new BuiltinSpec({
      name: "list",
      description: "List the environments",
      audit: false,
      fn: async (inv) => (await handlers()).listEnvironments(inv),
    }),
    new BuiltinSpec({
      name: "new",
      description: "Add an environment to belay.yaml",
      write: true,
      positional: [{ name: "ID", type: "str", required: true, description: "such as staging" }],
      options: [
        {
          long: "--production",
          description: "every change to it will need a person; its name has no such effect",
        },
        { long: "--display-name", type: "str", metavar: "TEXT", description: "its name for people" },
      ],
      fn: async (inv) => (await handlers()).newEnvironment(inv, inv.texts[0], inv.flags),
    }),
    new BuiltinSpec({
      name: "variables",
      description: "List an environment's variables",
      destructive: true,
      options: [
        ENVIRONMENT_OPTION,
        { long: "--reveal", description: "show the values; this needs approval" },
      ],
      effect: ({ flags }) => (flags.reveal ? "destructive" : "read"),
      resolve: async (inv) => (await handlers()).variables(inv),
    }),
    new BuiltinSpec({
      name: "set",
      description: "Set an environment's variables",
      epilog: "Example: belay environment set -e staging PORT=8080 GREETING='Hello there'",
      write: true,
      rest: { name: "NAME=VALUE", type: "str", description: "a value may be empty, or hold =" },
      options: [
        {
          long: "--file",
          type: "path",
          description: "read them from a .env file, which keeps secrets out of the command line",
        },
        ...CHANGE_OPTIONS,
      ],
      resolve: async (inv) => (await handlers()).set(inv),
    }),
    new BuiltinSpec({
      name: "unset",
      description: "Delete an environment's variables",
      destructive: true,
      rest: { name: "NAME", type: "str", required: true },
      options: CHANGE_OPTIONS,
      resolve: async (inv) => (await handlers()).unset(inv),
    }),
    new BuiltinSpec({
      name: "refresh",
      description: "Write an environment's variables, with their values, to a .env file",
      destructive: true,
      options: [
        ENVIRONMENT_OPTION,
        { long: "--output", type: "path", metavar: "FILE", default: ".env", description: "it is replaced" },
      ],
      resolve: async (inv) => (await handlers()).refresh(inv),
    }),
  ],
});
