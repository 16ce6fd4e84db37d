import type { CLIInvocation } from "../../program/invocation.ts";
import type { SpecNode } from "../../program/node.ts";
import type { Option } from "../../program/option.ts";
import { BuiltinSpec } from "../../program/own-spec.ts";
import type { Program } from "../../program/program.ts";
import { declares } from "./config.ts";
import type * as Handlers from "./handlers.ts";
import { fieldsOf } from "./stored-config.ts";

export const ACCOUNT_OPTION: Option = {
  long: "--account",
  type: "str",
  metavar: "NAME",
  description: "use this stored account, and no config variables",
};

const operand = (name: string) => ({ name, type: "str", required: true }) as const;

/** The verbs that keep a standalone program's accounts, less those that it has itself. */
export function accountCommands(program: Program): SpecNode[] {
  const { spec } = program;
  const run = (name: keyof typeof Handlers) => async (inv: CLIInvocation) =>
    (await import("./handlers.ts"))[name](program, inv);
  const leaf = (
    name: string,
    description: string,
    handler: keyof typeof Handlers,
    more: Partial<SpecNode> = {},
  ) => new BuiltinSpec({ name, description, fn: run(handler), ...(more as object) });
  // Where a token is sent, and whose it is, are the person's to say.
  const personOnly = true;
  const signIn = [
    leaf("login", "Store the secrets, typed or piped in", "login", {
      positional: [{ name: "FIELD", type: "str", description: "store only this one" }],
      personOnly,
    }),
    leaf("logout", "Remove the stored secrets", "logout", { personOnly }),
    leaf("whoami", "Show where each secret comes from", "whoami"),
  ];
  const config = new BuiltinSpec({
    name: "config",
    description: "Show or store the config",
    subcommands: [
      leaf("list", "Show each field, and where it comes from", "listConfig"),
      leaf("set", "Store a field", "setConfig", {
        positional: [operand("FIELD"), operand("VALUE")],
        personOnly,
      }),
      leaf("unset", "Remove a stored field", "unsetConfig", { positional: [operand("FIELD")], personOnly }),
    ],
  });
  const accounts = new BuiltinSpec({
    name: "accounts",
    description: "List, choose or remove the stored accounts",
    subcommands: [
      leaf("list", "List the accounts", "listAccounts"),
      leaf("select", "Use this account from now on", "selectAccount", {
        positional: [operand("NAME")],
        personOnly,
      }),
      leaf("remove", "Remove its config and secrets", "forgetAccount", {
        positional: [operand("NAME")],
        personOnly,
      }),
    ],
  });
  const hasLogin = fieldsOf(spec).some(({ secret }) => secret) && !declares(spec, "login");
  return [...(hasLogin ? signIn : []), config, accounts].filter(({ name }) => !declares(spec, name));
}
