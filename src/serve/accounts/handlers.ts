import { findAccount, placeOf, readAccounts } from "../../auth/accounts.ts";
import { signInError } from "../../auth/secret.ts";
import { pipedSecret, typedSecret } from "../../auth/secret-input.ts";
import { removeAccount, withStoreLock, writeAccount } from "../../auth/store.ts";
import { CLIError, UsageError } from "../../core/errors.ts";
import { own } from "../../core/formats/json.ts";
import { didYouMean } from "../../core/text.ts";
import { writeRecord } from "../../core/write-file.ts";
import { type ConfigField, fieldProblem } from "../../program/config.ts";
import type { CLIInvocation } from "../../program/invocation.ts";
import type { Program } from "../../program/program.ts";
import { builtinLine, setField } from "./config.ts";
import {
  accountInUse,
  configFile,
  FIRST_ACCOUNT,
  fieldName,
  fieldsOf,
  fromVariable,
  readStored,
  type StoredConfig,
  variableOf,
} from "./stored-config.ts";
import { accountIdOf, storedSecrets } from "./stored-secrets.ts";

/** The account that a line is about, and what its handlers need to know of it. */
function subjectOf(program: Program, { env, globals }: CLIInvocation) {
  const { spec } = program;
  const account = accountInUse(spec, { env, account: globals.account });
  return {
    account,
    id: accountIdOf(spec, account.name),
    secretFields: fieldsOf(spec).filter(({ secret }) => secret),
    loginLine: builtinLine(program, account, "login"),
    variable: (field: ConfigField) => fromVariable(spec, field, account, env),
  };
}

function secretsNamed(word: string | undefined, fields: ConfigField[]): string[] {
  const names = fields.map(fieldName);
  if (word === undefined) return names;
  if (names.includes(word)) return [word];
  // The word is not repeated, since it may well be the secret itself.
  throw new UsageError(
    `FIELD must be one of: ${names.join(", ")}. The secret itself goes on standard input.`,
  );
}

/** Each field's name with its value, leaving out those that a person skipped. */
async function collect(program: Program, inv: CLIInvocation): Promise<[string, string][]> {
  const { secretFields, loginLine } = subjectOf(program, inv);
  const names = secretsNamed(inv.texts[0], secretFields);
  const piped = pipedSecret(inv);
  if (piped && names.length > 1)
    throw new UsageError(
      `There are several secrets: ${names.join(", ")}. Pipe in one at a time, as to: ${loginLine} ${names[0]}`,
    );
  const values: [string, string][] = [];
  for (const name of names) {
    const value = piped ?? (await typedSecret(inv, `${program.spec.name} ${name}`));
    if (value) values.push([name, value]);
  }
  return values;
}

function warnOfVariables(program: Program, fields: ConfigField[], inv: CLIInvocation): void {
  for (const field of fields.filter(subjectOf(program, inv).variable))
    inv.warn(`${variableOf(program.spec, field)} is set, and comes before what is stored.`);
}

export async function login(program: Program, inv: CLIInvocation): Promise<object> {
  const { id, secretFields, loginLine } = subjectOf(program, inv);
  const values = Object.fromEntries(await collect(program, inv));
  if (Object.keys(values).length === 0) {
    const variables = secretFields.map((field) => variableOf(program.spec, field)).join(" and ");
    throw signInError(
      `No secret was given. Type it at a terminal, pipe it in, or set ${variables}.`,
      loginLine,
    );
  }
  const others = secretFields.map(fieldName).filter((name) => !own(values, name));
  const account = await withStoreLock(inv, async () => {
    const secret = { ...(await storedSecrets(id, others, inv, loginLine)), ...values };
    return writeAccount({ ...id, kind: "program", fields: Object.keys(secret) }, secret, inv);
  });
  warnOfVariables(program, secretFields, inv);
  return { message: `Stored in ${placeOf(account, inv.env)}.`, fields: account.fields, store: account.place };
}

export async function logout(program: Program, inv: CLIInvocation): Promise<object> {
  const account = findAccount(subjectOf(program, inv).id, inv.env);
  if (account) await removeAccount(account, inv);
  return { message: account ? "Signed out." : "No secret is stored.", removed: account !== undefined };
}

export async function whoami(program: Program, inv: CLIInvocation): Promise<object[]> {
  const { spec } = program;
  const { id, account: inUse, secretFields: fields, loginLine, variable } = subjectOf(program, inv);
  const unset = fields.filter((field) => !variable(field));
  const stored = await storedSecrets(id, unset.map(fieldName), inv, loginLine);
  const missing = unset.filter((field) => !own(stored, fieldName(field)));
  const needed = missing.length === fields.length ? missing : missing.filter(({ required }) => required);
  const advice = inUse.isNamed ? "" : ` Set ${needed.map((field) => variableOf(spec, field)).join(" and ")}.`;
  if (needed.length) throw signInError(`Not signed in.${advice}`, loginLine);
  const account = findAccount(id, inv.env);
  return fields
    .filter((field) => !missing.includes(field))
    .map((field) => ({
      field: fieldName(field),
      source: account && unset.includes(field) ? placeOf(account, inv.env) : variableOf(spec, field),
      account: id.name === FIRST_ACCOUNT ? undefined : id.name,
    }));
}

function changeStored({ spec }: Program, inv: CLIInvocation, change: (stored: StoredConfig) => StoredConfig) {
  return withStoreLock(inv, () => writeRecord(configFile(spec, inv.env), change(readStored(spec, inv.env))));
}

const without = <Value>(table: Record<string, Value>, key: string) =>
  Object.fromEntries(Object.entries(table).filter(([each]) => each !== key));

/** The field that the line names, which must not be a secret. */
function plainField(program: Program, inv: CLIInvocation): ConfigField {
  const [word = ""] = inv.texts;
  const fields = fieldsOf(program.spec);
  const field = fields.find((each) => fieldName(each) === word || variableOf(program.spec, each) === word);
  const names = fields.map(fieldName);
  if (!field)
    throw new UsageError(
      `There is no field '${word}'.${didYouMean(word, names) || ` Use: ${names.join(", ")}.`}`,
    );
  if (field.secret)
    throw new UsageError(`${word} is a secret. Store it with: ${subjectOf(program, inv).loginLine}`);
  return field;
}

export function listConfig(program: Program, inv: CLIInvocation): object[] {
  const { account, id, variable } = subjectOf(program, inv);
  const secretsStored = findAccount(id, inv.env)?.fields ?? [];
  function lookUp(field: ConfigField): { value: unknown; source: string } {
    const name = fieldName(field);
    const fromEnv = variable(field);
    if (fromEnv) return { value: fromEnv, source: variableOf(program.spec, field) };
    const isStored = field.secret ? secretsStored.includes(name) : Object.hasOwn(account.values, name);
    if (isStored) return { value: account.values[name], source: `account ${account.name}` };
    return { value: field.default ?? null, source: field.default === undefined ? "not set" : "default" };
  }
  return fieldsOf(program.spec).map((field) => ({
    field: fieldName(field),
    ...lookUp(field),
    ...(field.secret && { value: null }),
  }));
}

export async function setConfig(program: Program, inv: CLIInvocation): Promise<object> {
  const field = plainField(program, inv);
  const [, text = ""] = inv.texts;
  const problem = fieldProblem(program.spec, field, setField({}, field, text));
  if (problem) throw new UsageError(`${fieldName(field)}: ${problem}`);
  const { name } = subjectOf(program, inv).account;
  await changeStored(program, inv, ({ accounts, ...stored }) => ({
    ...stored,
    accounts: { ...accounts, [name]: { ...own(accounts, name), [fieldName(field)]: text } },
  }));
  warnOfVariables(program, [field], inv);
  return { message: `Stored ${fieldName(field)} for the account '${name}'.` };
}

export async function unsetConfig(program: Program, inv: CLIInvocation): Promise<object> {
  const field = fieldName(plainField(program, inv));
  const { name, values } = subjectOf(program, inv).account;
  if (!Object.hasOwn(values, field))
    return { message: `The account '${name}' has no stored ${field}.`, removed: false };
  await changeStored(program, inv, ({ accounts, ...stored }) => ({
    ...stored,
    accounts: { ...accounts, [name]: without(own(accounts, name) ?? {}, field) },
  }));
  return { message: `Removed ${field} from the account '${name}'.`, removed: true };
}

export function listAccounts({ spec }: Program, { env }: CLIInvocation) {
  const { selected = FIRST_ACCOUNT, accounts } = readStored(spec, env);
  const { service } = accountIdOf(spec, selected);
  const signedIn = readAccounts(env).flatMap((each) => (each.service === service ? each.name : []));
  return [...new Set([...Object.keys(accounts), ...signedIn])]
    .sort()
    .map((name) => ({ name, selected: name === selected, signedIn: signedIn.includes(name) }));
}

function existingAccount(program: Program, inv: CLIInvocation): string {
  const [name = ""] = inv.texts;
  const names = listAccounts(program, inv).map((each) => each.name);
  if (name === FIRST_ACCOUNT || names.includes(name)) return name;
  const advice = didYouMean(name, names) || " To make one, pass --account to 'config set' or 'login'.";
  throw new CLIError("NOT_FOUND", `There is no account '${name}'.${advice}`);
}

export async function selectAccount(program: Program, inv: CLIInvocation): Promise<object> {
  const selected = existingAccount(program, inv);
  await changeStored(program, inv, (stored) => ({ ...stored, selected }));
  warnOfVariables(program, fieldsOf(program.spec), inv);
  return { message: `The account '${selected}' is now in use.` };
}

export async function forgetAccount(program: Program, inv: CLIInvocation): Promise<object> {
  const name = existingAccount(program, inv);
  await removeAccount(accountIdOf(program.spec, name), inv);
  await changeStored(program, inv, ({ version, selected, accounts }) => ({
    version,
    selected: selected === name ? undefined : selected,
    accounts: without(accounts, name),
  }));
  return { message: `Removed the account '${name}'.` };
}
