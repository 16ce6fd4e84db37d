import { join } from "node:path";
import { belayFolders } from "../core/folders.ts";
import { isObject } from "../core/formats/json.ts";
import { damagedError, readRecord } from "../core/formats/records.ts";
import type { Env } from "../core/host.ts";

// The index holds no secret, so anything may read it without opening the keychain.

export const STORE_VERSION = 1;
export const DEFAULT_ACCOUNT = "default";

export interface AccountId {
  /** A provider's id, `program:NAME`, `mcp:NAME` or `delivery`. */
  service: string;
  name: string;
}

/** Where tokens are renewed. It is fixed at sign-in, so no later setting can redirect a refresh token. */
export interface OAuthClient {
  issuer: string;
  clientId: string;
  /** The API that the tokens are asked for, as in RFC 8707. */
  resource?: string;
}

export interface Account extends AccountId {
  kind: "key" | "oauth" | "chatgpt" | "program" | "mcp" | "delivery";
  place: "keychain" | "file";
  /** A person chose it over the service's other accounts. */
  selected?: boolean;
  /** Who the issuer says signed in. */
  identity?: string;
  client?: OAuthClient;
  /** The only server to which its tokens are sent. */
  origin?: string;
  /** How an MCP server's tokens are renewed, and what they cover. Absent until its first sign-in. */
  mcp?: { tokenEndpoint: string; clientAuth: string; scope?: string; signedInAt: string };
  /** The config fields that a program's account holds. */
  fields?: string[];
}

export const storeFile = (name: string, env: Env): string => join(belayFolders(env).data, name);
export const indexFile = (env: Env): string => storeFile("accounts.json", env);
export const secretsFile = (env: Env): string => storeFile("credentials.json", env);

export const isSame = (left: AccountId, right: AccountId): boolean =>
  left.service === right.service && left.name === right.name;

/** The entries of one of the store's files. */
export function readEntries<Entry extends AccountId>(path: string): Entry[] {
  const record = readRecord<{ version: number; accounts: unknown }>(path, STORE_VERSION);
  if (!record) return [];
  if (Array.isArray(record.accounts) && record.accounts.every(isObject)) return record.accounts as never;
  throw damagedError(path);
}

export const readAccounts = (env: Env): Account[] => readEntries(indexFile(env));

export function findAccount(id: AccountId, env: Env): Account | undefined {
  return readAccounts(env).find((account) => isSame(account, id));
}

/** Of one service's accounts, the only one or the selected one. */
export function accountInUse(accounts: Account[]): Account | undefined {
  return accounts.length === 1 ? accounts[0] : accounts.find(({ selected }) => selected);
}

export function placeOf({ place }: Account, env: Env): string {
  return place === "keychain" ? "the system keychain" : secretsFile(env);
}
