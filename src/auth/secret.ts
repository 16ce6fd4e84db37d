import type { Context } from "../core/context.ts";
import { CLIError, messageOf } from "../core/errors.ts";
import { isObject, parseJson } from "../core/formats/json.ts";
import { checkVersion } from "../core/formats/records.ts";
import type { Secrets } from "../core/secrets.ts";
import { oneLine } from "../core/text.ts";
import {
  type Account,
  type AccountId,
  isSame,
  placeOf,
  readEntries,
  STORE_VERSION,
  secretsFile,
} from "./accounts.ts";
import { keychainEntry } from "./keychain.ts";

/** What an account keeps hidden. Every string in it is a secret. */
export type AccountSecret = Record<string, string | number | undefined>;

export interface FileEntry extends AccountId {
  secret: AccountSecret;
}

export type StoreContext = Pick<Context, "env" | "secrets">;

export function hide(secret: AccountSecret | undefined, secrets: Secrets): void {
  for (const value of Object.values(secret ?? {})) if (typeof value === "string") secrets.add(value);
}

export function signInError(problem: string, retry: string | undefined): CLIError {
  const agent = "Only a person can sign in. Ask them to run `retry` at a terminal.";
  return new CLIError("UNAUTHENTICATED", problem, { retry, agent: retry && agent });
}

function fromFile(account: Account, { env, secrets }: StoreContext): AccountSecret | undefined {
  const entries = readEntries<FileEntry>(secretsFile(env));
  // Whatever prints this file prints the other accounts too.
  for (const { secret } of entries) hide(secret, secrets);
  return entries.find((entry) => isSame(entry, account))?.secret;
}

async function fromKeychain(account: Account, { env, secrets }: StoreContext, retry: string | undefined) {
  const text = await keychainEntry(account, env)
    .then((entry) => entry.getPassword())
    .catch((error) => {
      const problem = `is in the system keychain, which cannot be read: ${oneLine(messageOf(error))}`;
      throw signInError(`The account '${account.name}' ${problem}. Unlock it, or sign in again.`, retry);
    });
  const record = parseJson(text ?? "");
  if (!isObject(record)) return undefined;
  checkVersion("The keychain's entry", record.version, STORE_VERSION);
  const secret = record.secret as AccountSecret | undefined;
  hide(secret, secrets);
  return secret;
}

/** Reads an account's secret, and keeps it out of all output. `retry` is the line that signs in again. */
export async function readSecret<Stored extends AccountSecret>(
  account: Account,
  context: StoreContext,
  retry?: string,
): Promise<Stored> {
  const secret =
    account.place === "keychain" ? await fromKeychain(account, context, retry) : fromFile(account, context);
  if (secret) return secret as Stored;
  throw signInError(`The account '${account.name}' is no longer in ${placeOf(account, context.env)}.`, retry);
}
