import { BuiltinSpec } from "../../program/own-spec.ts";

const handlers = () => import("./handlers.ts");

const PROVIDER = { name: "PROVIDER", type: "str" } as const;
const ACCOUNT = {
  long: "--account",
  type: "str",
  metavar: "NAME",
  description: "the account's name",
} as const;

const LOGIN = new BuiltinSpec({
  name: "login",
  description: "Store a provider's key, typed or piped in, or sign in with a browser",
  audit: false,
  positional: [PROVIDER],
  options: [ACCOUNT, { long: "--chatgpt", description: "sign in with ChatGPT, in place of an OpenAI key" }],
  personOnly: true,
  fn: async (inv) => (await handlers()).login(inv, { provider: inv.texts[0], ...inv.flags }),
});

const LOGOUT = new BuiltinSpec({
  name: "logout",
  description: "Remove a stored account",
  audit: false,
  positional: [PROVIDER],
  options: [ACCOUNT, { long: "--all", description: "remove every account that matches" }],
  personOnly: true,
  fn: async (inv) => (await handlers()).logout(inv, { provider: inv.texts[0], ...inv.flags }),
});

const WHOAMI = new BuiltinSpec({
  name: "whoami",
  description: "Show which credentials are in use, and where they come from",
  positional: [PROVIDER],
  fn: async (inv) => (await handlers()).whoami(inv, inv.texts[0]),
});

const ACCOUNTS = new BuiltinSpec({
  name: "accounts",
  description: "List the stored accounts, or choose between them",
  subcommands: [
    new BuiltinSpec({
      name: "list",
      description: "List the stored accounts",
      fn: async ({ env }) => (await handlers()).list(env),
    }),
    new BuiltinSpec({
      name: "select",
      description: "Choose the account to which a provider's usage is charged",
      audit: false,
      positional: [
        { ...PROVIDER, required: true },
        { name: "NAME", type: "str", required: true },
      ],
      personOnly: true,
      fn: async (inv) => (await handlers()).select(inv, inv.texts[0], inv.texts[1]),
    }),
  ],
});

export const ACCOUNT_COMMANDS: BuiltinSpec[] = [LOGIN, LOGOUT, WHOAMI, ACCOUNTS];
