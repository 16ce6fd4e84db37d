import { OPERATION_OPTIONS } from "../../operations/options.ts";
import { BuiltinSpec } from "../../program/own-spec.ts";
import { ENVIRONMENT_OPTION, handlers } from "./spec.ts";

const SERVICE_OPTION = {
  long: "--service",
  type: "str",
  metavar: "ID",
  description: "those that this service gets",
} as const;

const CHANGE_OPTIONS = [
  { ...ENVIRONMENT_OPTION, multiple: true },
  { long: "--deploy", description: "then deploy the service's current version there again" },
  { ...SERVICE_OPTION, description: "change what this service alone gets; default: what all get" },
  { long: "--redeploy", type: "str", metavar: "ID", description: "as --deploy, for this service" },
  { long: "--version", type: "str", description: "for --deploy: go on only if this is the current version" },
  ...OPERATION_OPTIONS,
] as const;

const KEY = new BuiltinSpec({
  name: "key",
  description: "Manage the key that encrypts variables, and signs a cluster's jobs",
  subcommands: [
    new BuiltinSpec({
      name: "show",
      description: "Print the key, for a teammate, a worker or a backup",
      audit: false,
      personOnly: true,
      fn: async (inv) => (await handlers()).showKey(inv),
    }),
    new BuiltinSpec({
      name: "add",
      description: "Put the key, typed or piped in, in this machine's credential store",
      audit: false,
      personOnly: true,
      fn: async (inv) => (await handlers()).addKey(inv),
    }),
    new BuiltinSpec({
      name: "new",
      description: "Make a key, and encrypt and sign with it all that is stored",
      epilog: "On a cluster, every worker and teammate then needs the new key.",
      audit: false,
      personOnly: true,
      options: [
        { long: "--drop-unreadable", description: "the old key is lost: go on without what it encrypted" },
      ],
      fn: async (inv) => (await handlers()).newKey(inv),
    }),
  ],
});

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
          description: "every change to it will need a person; default for names such as prod and live",
        },
        { long: "--not-production", description: "it is not, whatever its name" },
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
        SERVICE_OPTION,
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
          description:
            "read them from a .env file, or - for a pipe, which keeps secrets out of the command line",
        },
        {
          long: "--value-file",
          type: "path",
          metavar: "FILE",
          description: "read the value of one NAME from a file, or - for a pipe",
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
        SERVICE_OPTION,
        { long: "--output", type: "path", metavar: "FILE", default: ".env", description: "it is replaced" },
      ],
      resolve: async (inv) => (await handlers()).refresh(inv),
    }),
    new BuiltinSpec({
      name: "unlock",
      description: "Let deploys go on, once the worker that fell silent in one is known to have stopped",
      destructive: true,
      options: [ENVIRONMENT_OPTION],
      resolve: async (inv) => (await handlers()).unlock(inv),
    }),
    KEY,
  ],
});
