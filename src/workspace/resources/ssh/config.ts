import * as z from "zod/mini";
import { configError } from "../../../core/errors.ts";
import type { JsonObject } from "../../../core/formats/json.ts";
import { checkConfig } from "../config.ts";
import { TEXT } from "../remote/fields.ts";
import type { SSHConfig } from "./types.ts";

const HOST_KEY = /^\s*SHA256:[\w+/]{43}=?\s*$|(^|\s)(ssh|ecdsa)-\S+\s+AAAA/;

const SSH = z.strictObject({
  host: z
    .string()
    .check(
      z.regex(
        /^([\w.-]+|[\da-f]*:[\da-f.]*:[\da-f:.]*)$/i,
        "must be a host's name or address alone, with no user or port",
      ),
    ),
  // A variable gives it as text.
  port: z.optional(z.pipe(z.coerce.number(), z.int().check(z.gte(1), z.lte(65_535)))),
  user: TEXT,
  root: TEXT,
  hostKey: z.optional(
    z.string().check(z.regex(HOST_KEY, "must be a SHA256: fingerprint, or a public key's line")),
  ),
  knownHosts: z.optional(TEXT),
  identityFile: z.optional(TEXT),
  privateKey: z.optional(TEXT),
  password: z.optional(TEXT),
  passphrase: z.optional(TEXT),
});

export function sshConfig(given: JsonObject, where: string): SSHConfig {
  const config = checkConfig(SSH, given, where);
  if (config.hostKey && config.knownHosts)
    throw configError(where, 'give "hostKey" or "knownHosts", not both.');
  if (config.identityFile && config.privateKey)
    throw configError(where, 'give "identityFile" or "privateKey", not both.');
  return config;
}
