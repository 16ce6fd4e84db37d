import { findAccount, placeOf } from "../auth/accounts.ts";
import { signInError } from "../auth/secret.ts";
import { pipedSecret, typedSecret } from "../auth/secret-input.ts";
import { removeAccount, withStoreLock, writeAccount } from "../auth/store.ts";
import { UsageError } from "../core/errors.ts";
import { own } from "../core/formats/json.ts";
import type { ConfigField } from "../program/config.ts";
import type { CLIInvocation } from "../program/invocation.ts";
import type { CLISpec } from "../program/spec.ts";
import { fieldName, variableOf } from "./env-config.ts";
import { accountIdOf, storedSecrets } from "./login-stored.ts";

interface Subject {
  spec: CLISpec;
  /** The secret ones. */
  fields: ConfigField[];
  /** The command that signs in. */
  line(): string;
}

function fieldsNamed(word: string | undefined, { fields }: Subject): ConfigField[] {
  const named = fields.filter((field) => word === undefined || fieldName(field) === word);
  if (named.length) return named;
  // The word is not repeated, since it may well be the secret itself.
  const names = fields.map(fieldName).join(", ");
  throw new UsageError(`FIELD must be one of: ${names}. The secret itself goes on standard input.`);
}

/** Each field's name with its value, leaving out those that a person skipped. */
async function collect(subject: Subject, inv: CLIInvocation): Promise<[string, string][]> {
  const names = fieldsNamed(inv.texts[0], subject).map(fieldName);
  const piped = pipedSecret(inv);
  if (piped && names.length > 1) {
    const example = `${subject.line()} ${names[0]}`;
    throw new UsageError(
      `There are several secrets: ${names.join(", ")}. Pipe in one at a time, as to: ${example}`,
    );
  }
  const values: [string, string][] = [];
  for (const name of names) {
    const value = piped ?? (await typedSecret(inv, `${subject.spec.name} ${name}`));
    if (value) values.push([name, value]);
  }
  return values;
}

export async function login(subject: Subject, inv: CLIInvocation): Promise<object> {
  const { spec, fields, line } = subject;
  const values = Object.fromEntries(await collect(subject, inv));
  if (Object.keys(values).length === 0) {
    const variables = fields.map((field) => variableOf(spec, field)).join(" and ");
    throw signInError(`No secret was given. Type it at a terminal, pipe it in, or set ${variables}.`, line());
  }
  const others = fields.map(fieldName).filter((name) => !own(values, name));
  const account = await withStoreLock(inv, async () => {
    const secret = { ...(await storedSecrets(spec, others, inv, line)), ...values };
    return writeAccount({ ...accountIdOf(spec), kind: "program", fields: Object.keys(secret) }, secret, inv);
  });
  for (const variable of fields.map((field) => variableOf(spec, field)))
    if (own(inv.env, variable)) inv.warn(`${variable} is set, and comes before what is stored.`);
  return { message: `Stored in ${placeOf(account, inv.env)}.`, fields: account.fields, store: account.place };
}

export async function logout({ spec }: Subject, inv: CLIInvocation): Promise<object> {
  const account = findAccount(accountIdOf(spec), inv.env);
  if (account) await removeAccount(account, inv);
  return { message: account ? "Signed out." : "No secret is stored.", removed: account !== undefined };
}

export async function whoami({ spec, fields, line }: Subject, inv: CLIInvocation): Promise<object[]> {
  const unset = fields.filter((field) => !own(inv.env, variableOf(spec, field)));
  const stored = await storedSecrets(spec, unset.map(fieldName), inv, line);
  const missing = unset.filter((field) => !own(stored, fieldName(field)));
  const needed = missing.length === fields.length ? missing : missing.filter(({ required }) => required);
  if (needed.length)
    throw signInError(
      `Not signed in. Set ${needed.map((field) => variableOf(spec, field)).join(" and ")}.`,
      line(),
    );
  const account = findAccount(accountIdOf(spec), inv.env);
  return fields
    .filter((field) => !missing.includes(field))
    .map((field) => ({
      field: fieldName(field),
      source: account && unset.includes(field) ? placeOf(account, inv.env) : variableOf(spec, field),
    }));
}
