import * as z from "zod/mini";
import { configError, messageOf } from "../core/errors.ts";
import { isObject } from "../core/json.ts";
import { checkShape } from "../core/shape.ts";
import { didYouMean } from "../core/text.ts";
import { MODES, TIERS } from "../gate/policy.ts";
import { parseRule } from "../gate/rules.ts";
import { WIRES } from "../models/providers.ts";
import { SANDBOX_MODES } from "./run-options.ts";

const text = z.optional(z.string());
const positive = z.optional(z.number().check(z.positive()));
const rules = z.optional(z.array(z.string()));
const table = <Value extends z.ZodMiniType>(value: Value) => z.optional(z.record(z.string(), value));

const OAUTH = z.strictObject({
  issuer: z.string(),
  clientId: z.string().check(z.minLength(1)),
  scope: text,
  port: z.optional(z.int().check(z.gte(1), z.lte(65_535))),
});

const PROVIDER = z.strictObject({
  name: text,
  url: text,
  wire: z.optional(z.enum(WIRES)),
  apiKeyEnv: text,
  defaultModel: text,
  sideModel: text,
  contextTokens: positive,
  headers: table(z.string()),
  extraBody: table(z.unknown()),
  oauth: z.optional(OAUTH),
});

const PERMISSIONS = z.object({
  defaultMode: z.optional(z.enum(MODES)),
  allow: rules,
  ask: rules,
  deny: rules,
});

const SETTINGS = z.object({
  $schema: text,
  /** The format's version. A file without one is version 1. */
  version: z.optional(z.literal(1)),
  model: text,
  provider: text,
  aliases: table(z.string()),
  providers: table(PROVIDER),
  chatgpt: z.optional(z.strictObject({ issuer: text })),
  permissions: z.optional(PERMISSIONS),
  tier: z.optional(z.enum(TIERS)),
  approvalExpiryHours: positive,
  compactAtPercent: z.optional(z.number().check(z.gte(10), z.lte(100))),
  network: z.optional(
    z.strictObject({
      firstByteTimeoutSeconds: positive,
      idleTimeoutSeconds: positive,
      maxAttempts: positive,
    }),
  ),
  // Not strict, because Claude Code's settings have a key of this name with fields of their own.
  sandbox: z.optional(
    z.object({ mode: z.optional(z.enum(SANDBOX_MODES)), allowedHosts: rules, allowWrite: rules }),
  ),
  webSearch: z.optional(z.strictObject({ searxngUrl: text, braveUrl: text })),
  hooks: table(z.array(z.unknown())),
  mcpServers: table(z.unknown()),
});

export type Settings = z.output<typeof SETTINGS>;
export type ProviderSettings = z.output<typeof PROVIDER>;

function unknownKeys(value: unknown, shape: object, prefix = ""): string[] {
  const known = Object.keys(shape);
  const unknown = Object.keys(isObject(value) ? value : {}).filter((key) => !known.includes(key));
  return unknown.map((key) => `"${prefix}${key}" is not a setting, and is ignored.${didYouMean(key, known)}`);
}

/** Checks one file's settings. `notes` names the keys that Belay does not know. */
export function checkSettings(value: unknown, path: string): { settings: Settings; notes: string[] } {
  const settings = checkShape(SETTINGS, value, path);
  const { allow = [], ask = [], deny = [] } = settings.permissions ?? {};
  try {
    for (const rule of [...allow, ...ask, ...deny]) parseRule(rule);
  } catch (error) {
    throw configError(path, messageOf(error));
  }
  const permissions = isObject(value) ? value.permissions : undefined;
  return {
    settings,
    notes: [
      ...unknownKeys(value, SETTINGS.shape),
      ...unknownKeys(permissions, PERMISSIONS.shape, "permissions."),
    ],
  };
}
