import { chmodSync } from "node:fs";
import type { Context } from "../core/context.ts";
import { ifExists } from "../core/files.ts";
import type { Env } from "../core/host.ts";
import { withLock } from "../core/lock.ts";
import { writeRecord } from "../core/write-file.ts";
import {
  type Account,
  type AccountId,
  findAccount,
  indexFile,
  isSame,
  readAccounts,
  readEntries,
  STORE_VERSION,
  secretsFile,
  storeFile,
} from "./accounts.ts";
import { keychainEntry } from "./keychain.ts";
import { type AccountSecret, type FileEntry, hide } from "./secret.ts";

export type WriteContext = Omit<Context, "cwd">;

export type NewAccount = Omit<Account, "place" | "selected">;

/** Runs `work` while no other process can change the store. */
export function withStoreLock<T>({ env, signal }: WriteContext, work: () => T | Promise<T>): Promise<T> {
  return withLock(storeFile("credentials.lock", env), signal, work);
}

function writeEntries(path: string, accounts: AccountId[]): void {
  // A copy restored from a backup may have come back readable by all.
  ifExists(() => chmodSync(path, 0o600));
  const record = { version: STORE_VERSION, accounts };
  writeRecord(path, record);
}

/** Adds, replaces or, given no entry, removes one account in one of the store's files. */
function setEntry<Entry extends AccountId>(path: string, id: AccountId, entry?: Entry): void {
  const others = readEntries(path).filter((each) => !isSame(each, id));
  writeEntries(path, entry ? [...others, entry] : others);
}

/** Whether the keychain did as asked. It may be off, missing, locked or unwilling. */
function tryKeychain(id: AccountId, env: Env, text: string | undefined): Promise<boolean> {
  return keychainEntry(id, env)
    .then<unknown>((entry) => (text === undefined ? entry.deleteCredential() : entry.setPassword(text)))
    .then(
      () => true,
      () => false,
    );
}

async function eraseSecret(account: Account, { env, warn }: WriteContext): Promise<void> {
  if (account.place === "file") setEntry(secretsFile(env), account);
  else if (!(await tryKeychain(account, env, undefined)))
    warn(
      `The system keychain cannot be changed, so delete its entry '${account.service}/${account.name}' yourself.`,
    );
}

/** Stores an account, in the keychain if that is `preferred` and works. The caller holds the lock. */
export async function writeAccount(
  fields: NewAccount,
  secret: AccountSecret,
  context: WriteContext,
  preferred: Account["place"] = "keychain",
): Promise<Account> {
  const { env, secrets } = context;
  const { service, name } = fields;
  hide(secret, secrets);
  const previous = findAccount(fields, env);
  const text = JSON.stringify({ version: STORE_VERSION, secret });
  const inKeychain = preferred === "keychain" && (await tryKeychain(fields, env, text));
  if (!inKeychain) setEntry<FileEntry>(secretsFile(env), fields, { service, name, secret });
  // The index comes second, so that it never names a secret which is not there.
  const account: Account = {
    ...fields,
    place: inKeychain ? "keychain" : "file",
    selected: previous?.selected,
  };
  setEntry(indexFile(env), account, account);
  if (previous && previous.place !== account.place) await eraseSecret(previous, context);
  return account;
}

export function saveAccount(
  fields: NewAccount,
  secret: AccountSecret,
  context: WriteContext,
): Promise<Account> {
  return withStoreLock(context, () => writeAccount(fields, secret, context));
}

export function removeAccount(id: AccountId, context: WriteContext): Promise<void> {
  return withStoreLock(context, async () => {
    const account = findAccount(id, context.env);
    if (!account) return;
    await eraseSecret(account, context);
    setEntry(indexFile(context.env), account);
  });
}

export function selectAccount(chosen: AccountId, context: WriteContext): Promise<void> {
  const mark = (account: Account): Account =>
    account.service === chosen.service ? { ...account, selected: isSame(account, chosen) } : account;
  return withStoreLock(context, () =>
    writeEntries(indexFile(context.env), readAccounts(context.env).map(mark)),
  );
}
