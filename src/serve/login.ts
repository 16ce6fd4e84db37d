import { shellLine } from "../core/text.ts";
import { configFields } from "../program/config.ts";
import { findChild, isGroup } from "../program/node.ts";
import type { Program } from "../program/program.ts";
import { CLISpec } from "../program/spec.ts";

const handlers = () => import("./login-run.ts");

export interface Login {
  commands: CLISpec[];
  /** The command that signs in. */
  line(): string;
}

/** A program that is a single leaf spells its built-in verbs as options. */
function isDeclared(spec: CLISpec, verb: string): boolean {
  if (isGroup(spec)) return findChild(spec.subcommands, verb) !== undefined;
  return spec.options.some(({ long }) => long?.startsWith(`--${verb}`));
}

/** The sign-in verbs of a standalone program. It has none if it has no secret, or a `login` of its own. */
export function loginOf({ head, spec, launcher }: Program): Login | undefined {
  const fields = spec.configModel ? configFields(spec.configModel).filter(({ secret }) => secret) : [];
  if (fields.length === 0 || isDeclared(spec, "login")) return undefined;
  const line = () => shellLine([...(launcher?.() ?? [head]), isGroup(spec) ? "login" : "--login"]);
  const subject = { spec, fields, line };
  const commands = [
    new CLISpec({
      name: "login",
      description: "Store the secrets, typed or piped in",
      positional: [{ name: "FIELD", type: "str", description: "store only this one" }],
      personOnly: true,
      fn: async (inv) => (await handlers()).login(subject, inv),
    }),
    new CLISpec({
      name: "logout",
      description: "Remove the stored secrets",
      personOnly: true,
      fn: async (inv) => (await handlers()).logout(subject, inv),
    }),
    new CLISpec({
      name: "whoami",
      description: "Show where each secret comes from",
      fn: async (inv) => (await handlers()).whoami(subject, inv),
    }),
  ];
  return { line, commands: commands.filter(({ name }) => !isDeclared(spec, name)) };
}
