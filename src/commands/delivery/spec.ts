import { LIMIT_OPTION, OPERATION_OPTIONS } from "../../operations/options.ts";
import { BuiltinSpec } from "../../program/own-spec.ts";

export const handlers = () => import("./handlers.ts");

const SERVICE_HELP = "a service's id or package id; default: the one that holds this folder";
const SERVICE_OPERAND = [{ name: "SERVICE", type: "str", description: SERVICE_HELP }] as const;

export const ENVIRONMENT_OPTION = {
  short: "-e",
  long: "--environment",
  type: "str",
  metavar: "ID",
  description: "default: the only one",
} as const;

const ENVIRONMENTS = {
  ...ENVIRONMENT_OPTION,
  multiple: true,
  description: "where to deploy; default: the only environment",
} as const;

const COMMIT = {
  long: "--commit",
  type: "str",
  metavar: "SHA",
  description: "default: the branch's latest pushed commit, or without a remote its latest",
} as const;

const PLAN_ONLY = {
  long: "--plan-only",
  description: "show what the deploy would change, and apply nothing",
} as const;
const LANGUAGE = {
  long: "--language",
  type: "str",
  metavar: "NAME",
  multiple: true,
  description: "install only this one",
} as const;

const MANUAL = "Run 'belay docs dbd' for more.";

const CONTEXT = new BuiltinSpec({
  name: "context",
  description: "See which product, service and environments this folder belongs to",
  epilog: "Run 'belay docs context' for more.",
  subcommands: [
    new BuiltinSpec({
      name: "view",
      description: "Show the organisation, product, service and environments that commands will use here",
      audit: false,
      served: true,
      fn: async (inv) => (await handlers()).viewContext(inv),
    }),
    new BuiltinSpec({
      name: "adopt",
      description: "Bring this machine's versions, variables and state to a cluster, or to a renamed project",
      audit: false,
      personOnly: true,
      positional: [
        {
          name: "FORMER",
          type: "str",
          description: "its former ORGANISATION/PRODUCT or, if it had none, folder",
        },
      ],
      fn: async (inv) => (await handlers()).adopt(inv, inv.texts[0]),
    }),
  ],
});

const SERVICE = new BuiltinSpec({
  name: "service",
  description: "Add a service, or see what is defined, built and deployed",
  epilog: "Run 'belay docs context' for more.",
  subcommands: [
    new BuiltinSpec({
      name: "new",
      description: "Add a service to belay.yaml, with a first .proto file and build and deploy scripts",
      epilog: "Files that are there already are kept.",
      write: true,
      positional: [{ name: "ID", type: "str", required: true, description: "such as api" }],
      options: [
        { long: "--path", type: "path", metavar: "DIR", description: "its folder; default: services/ID" },
      ],
      served: true,
      fn: async (inv) => (await handlers()).newService(inv, inv.texts[0], inv.flags.path),
    }),
    new BuiltinSpec({
      name: "view",
      description: "Show a service's latest definition and build, and its version in each environment",
      audit: false,
      positional: SERVICE_OPERAND,
      served: true,
      fn: async (inv) => (await handlers()).viewService(inv, inv.texts[0]),
    }),
    new BuiltinSpec({
      name: "versions",
      description: "List a service's builds, newest first, with their commits and where each is deployed",
      audit: false,
      positional: SERVICE_OPERAND,
      options: [{ long: "--definitions", description: "list the versions of its API instead" }, LIMIT_OPTION],
      served: true,
      fn: async (inv) => (await handlers()).listVersions(inv, inv.texts[0]),
    }),
  ],
});

const DEFINE = new BuiltinSpec({
  name: "define",
  description: "Check a commit's protobuf files, and generate a versioned package from them",
  epilog: `It refuses lint problems and breaking changes. ${MANUAL}`,
  write: true,
  positional: SERVICE_OPERAND,
  options: [
    COMMIT,
    {
      long: "--dry-run",
      description: "report diagnostics and uncommitted or unpushed work, and store nothing",
    },
    { long: "--install", description: "then bring the package into the service" },
    ...OPERATION_OPTIONS,
  ],
  served: true,
  effect: ({ flags }) => (flags.dryRun ? "read" : "write"),
  resolve: async (inv) => (await handlers()).define(inv, inv.texts[0]),
});

const PACKAGES = new BuiltinSpec({
  name: "packages",
  description: "Bring a service's generated packages into it",
  epilog: MANUAL,
  subcommands: [
    new BuiltinSpec({
      name: "install",
      description:
        "Copy the generated packages to the service's gen/ folder, and add them to its package.json",
      write: true,
      positional: SERVICE_OPERAND,
      options: [
        LANGUAGE,
        { long: "--version", type: "str", description: "a defined version; default: the latest" },
      ],
      served: true,
      resolve: async (inv) => (await handlers()).install(inv, inv.texts[0]),
    }),
  ],
});

const BUILD = new BuiltinSpec({
  name: "build",
  description: "Make a versioned artifact from a commit, never from the working tree",
  epilog: `Example: belay build --deploy -e staging\n${MANUAL}`,
  write: true,
  positional: SERVICE_OPERAND,
  options: [
    COMMIT,
    { long: "--branch", type: "str", metavar: "NAME", description: "default: the current one" },
    { long: "--deploy", description: "then deploy it; every gate is passed before the build starts" },
    ENVIRONMENTS,
    PLAN_ONLY,
    ...OPERATION_OPTIONS,
  ],
  served: true,
  effect: ({ flags }) => (flags.planOnly ? "read" : "write"),
  resolve: async (inv) => (await handlers()).build(inv, inv.texts[0]),
});

const DEPLOY = new BuiltinSpec({
  name: "deploy",
  description: "Apply a build to an environment",
  epilog: `Example: belay deploy -e staging --plan-only\nA production environment needs a person's confirmation. ${MANUAL}`,
  write: true,
  positional: SERVICE_OPERAND,
  options: [
    { long: "--version", type: "str", description: "a build's version; default: this branch's latest" },
    {
      long: "--from",
      type: "str",
      metavar: "ID",
      description: "promote the version that this environment has",
    },
    { long: "--rollback", description: "go back to the version that the environment had before" },
    ENVIRONMENTS,
    PLAN_ONLY,
    ...OPERATION_OPTIONS,
  ],
  served: true,
  effect: ({ flags }) => (flags.planOnly ? "read" : "write"),
  resolve: async (inv) => (await handlers()).deploy(inv, inv.texts[0]),
});

const TEARDOWN = new BuiltinSpec({
  name: "teardown",
  description: "Destroy what a service's deploys have made in an environment",
  epilog: `Example: belay teardown -e staging --plan-only\n${MANUAL}`,
  destructive: true,
  positional: SERVICE_OPERAND,
  options: [
    ENVIRONMENT_OPTION,
    { long: "--version", type: "str", description: "go on only if this is the version that is there" },
    { ...PLAN_ONLY, description: "show what would be destroyed" },
    { long: "--forget", description: "it is gone already: run nothing, and drop its state" },
    ...OPERATION_OPTIONS,
  ],
  effect: ({ flags }) => (flags.planOnly ? "read" : "destructive"),
  resolve: async (inv) => (await handlers()).teardown(inv, inv.texts[0]),
});

const LOGS = new BuiltinSpec({
  name: "logs",
  description: "Print the log of an operation, of a service's last step, or of the running service",
  audit: false,
  epilog: "Examples: belay logs operations/<uuid>; belay logs build; belay logs runtime -e staging",
  positional: [
    {
      name: "WHAT",
      type: "str",
      required: true,
      description: "define, build, deploy, runtime, or an operation's name",
    },
    {
      name: "NAME",
      type: "str",
      description: "an operation, or a service; default: the service that holds this folder",
    },
  ],
  options: [
    { ...ENVIRONMENT_OPTION, description: "for runtime; default: the only one" },
    { short: "-f", long: "--follow", description: "go on printing, until the operation ends or Ctrl-C" },
  ],
  served: true,
  fn: async (inv) => (await handlers()).showLogs(inv, inv.texts[0], inv.texts[1]),
});

export const DELIVERY_COMMANDS = [CONTEXT, SERVICE, DEFINE, PACKAGES, BUILD, DEPLOY, TEARDOWN, LOGS];
