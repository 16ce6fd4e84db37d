// Which keys a server may show. A key that nobody has vouched for is never accepted.

import { createHash, createHmac } from "node:crypto";
import { readText } from "../../../core/files.ts";
import { wildcardTest } from "../../../gate/rules.ts";
import { hostPath } from "../config.ts";
import type { ResourceContext } from "../resource.ts";
import type { SSHConfig } from "./types.ts";

export const DEFAULT_PORT = 22;

const KEY = /(?:^|\s)((?:ssh|ecdsa)-\S+)\s+(AAAA\S+)/;

export interface KnownKey {
  /** Unknown for a bare fingerprint. */
  type?: string;
  fingerprint: string;
  isRevoked?: boolean;
}

const fingerprintOf = (key: Buffer): string =>
  `SHA256:${createHash("sha256").update(key).digest("base64").replace(/=$/, "")}`;

function keyIn(text: string): KnownKey | undefined {
  const [, type, encoded] = KEY.exec(text) ?? [];
  return encoded ? { type, fingerprint: fingerprintOf(Buffer.from(encoded, "base64")) } : undefined;
}

/** The first field of a line of `known_hosts`: one hashed name, or patterns, of which a negated one wins. */
function namesHost(field: string, name: string): boolean {
  const [, version, salt = "", hash] = field.split("|");
  if (version === "1")
    return createHmac("sha1", Buffer.from(salt, "base64")).update(name).digest("base64") === hash;
  const fitting = field
    .toLowerCase()
    .split(",")
    .filter((pattern) => wildcardTest(pattern.replace(/^!/, ""))(name));
  return fitting.length > 0 && !fitting.some((pattern) => pattern.startsWith("!"));
}

export function knownKeys(config: SSHConfig, context: Pick<ResourceContext, "folder" | "env">): KnownKey[] {
  const { host, port = DEFAULT_PORT, hostKey, knownHosts = "~/.ssh/known_hosts" } = config;
  if (hostKey) return [keyIn(hostKey) ?? { fingerprint: hostKey.trim().replace(/=$/, "") }];
  const name = (port === DEFAULT_PORT ? host : `[${host}]:${port}`).toLowerCase();
  return (readText(hostPath(knownHosts, context)) ?? "").split("\n").flatMap((line) => {
    const [, marker, hosts = "", rest = ""] = /^\s*(?:(@\S+)\s+)?([^#\s]\S*)(.*)/.exec(line) ?? [];
    const key = marker !== "@cert-authority" && namesHost(hosts, name) && keyIn(rest);
    return key ? [{ ...key, isRevoked: marker === "@revoked" }] : [];
  });
}

/** Why a server's key is refused, if it is. */
export function objectionToKey(key: Buffer, known: readonly KnownKey[]): string | undefined {
  const fingerprint = fingerprintOf(key);
  const same = known.filter((each) => each.fingerprint === fingerprint);
  if (same.some(({ isRevoked }) => isRevoked)) return `its host key ${fingerprint} is revoked`;
  if (same.length > 0) return undefined;
  if (known.some(({ isRevoked }) => !isRevoked))
    return `its host key is ${fingerprint}, which is not the one on record. Someone may be posing as the server`;
  return `its host key ${fingerprint} is unknown. Check it, then set "hostKey" to it, or log in once with ssh`;
}

/** A server has several keys, and must be asked for one of a type that is on record. */
export function algorithmsFor(known: readonly KnownKey[]): string[] {
  const types = known.flatMap(({ type, isRevoked }) => (type && !isRevoked ? [type] : []));
  const named = types.flatMap((type) => (type === "ssh-rsa" ? ["rsa-sha2-512", "rsa-sha2-256"] : [type]));
  return [...new Set(named)].filter((name) => /^(ssh-ed25519|ecdsa-sha2-nistp\d+|rsa-sha2-\d+)$/.test(name));
}
