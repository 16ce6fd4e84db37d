import * as z from "zod/mini";
import { configError, messageOf } from "../../core/errors.ts";
import { readConfigText } from "../../core/formats/config-file.ts";
import { isObject } from "../../core/formats/json.ts";
import { placeOfKey } from "../../core/formats/jsonc.ts";
import { checkShape } from "../../core/formats/shape.ts";
import { didYouMean } from "../../core/text.ts";
import { MODES, TIERS } from "../../gate/policy.ts";
import { EFFORTS, WIRES } from "../../models/facts.ts";
import { checkRuleName } from "./rule-names.ts";
import { SANDBOX_MODES } from "./run-options.ts";

export { checkHooks } from "./hooks-shape.ts";

const text = z.optional(z.string());
const positive = z.optional(z.number().check(z.positive()));
const count = z.optional(z.int().check(z.positive()));
const rules = z.optional(z.array(z.string()));
const table = <Value extends z.ZodMiniType>(value: Value) => z.optional(z.record(z.string(), value));

const OAUTH = z.strictObject({
  issuer: z.string(),
  clientId: z.string().check(z.minLength(1)),
  scope: text,
  port: z.optional(z.int().check(z.gte(1), z.lte(65_535))),
});

const rate = z.number().check(z.gte(0));

const PRICE = z.strictObject({
  input: rate,
  output: rate,
  cacheRead: z.optional(rate),
  cacheWrite: z.optional(rate),
});

const PROVIDER = z.strictObject({
  name: text,
  url: text,
  wire: z.optional(z.enum(WIRES)),
  apiKeyEnv: text,
  defaultModel: text,
  sideModel: text,
  contextTokens: positive,
  price: z.optional(PRICE),
  guided: z.optional(z.boolean()),
  headers: table(z.string()),
  extraBody: table(z.unknown()),
  oauth: z.optional(OAUTH),
});

const LANGUAGE_SERVER = z.strictObject({
  command: z.array(z.string()).check(z.minLength(1)),
  extensions: z.array(z.string().check(z.regex(/^(\.[\w+-]+)+$/, "must be like .rb"))).check(z.minLength(1)),
  languageId: text,
  initializationOptions: table(z.unknown()),
  settings: table(z.unknown()),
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
  fallbackModels: z.optional(z.array(z.string())),
  effort: z.optional(z.enum(EFFORTS)),
  thinking: z.optional(z.int().check(z.gte(0))),
  maxTurns: count,
  maxTokens: count,
  maxCost: positive,
  embeddingModel: text,
  aliases: table(z.string()),
  providers: table(PROVIDER),
  chatgpt: z.optional(z.strictObject({ issuer: text })),
  permissions: z.optional(PERMISSIONS),
  tier: z.optional(z.enum(TIERS)),
  approvalExpiryHours: positive,
  checkpoints: z.optional(z.boolean()),
  compactAtPercent: z.optional(z.number().check(z.gte(10), z.lte(100))),
  memorySuggestions: z.optional(z.boolean()),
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
  /** Read only from the user's own file. */
  support: z.optional(z.strictObject({ url: z.string(), headers: table(z.string()) })),
  hooks: table(z.array(z.unknown())),
  mcpServers: table(z.unknown()),
  languageServers: z.optional(
    z.union([z.literal(false), z.record(z.string(), z.union([z.literal(false), LANGUAGE_SERVER]))]),
  ),
});

export type Settings = z.output<typeof SETTINGS>;
export type ProviderSettings = z.output<typeof PROVIDER>;

const isForeign = (path: string) => /\/\.(claude\/.*|mcp\.json)$/.test(path);

function unknownKeys(value: unknown, shape: object, path: string, prefix = ""): string[] {
  const known = Object.keys(shape);
  const unknown = Object.keys(isObject(value) ? value : {}).filter((key) => !known.includes(key));
  // Another product's files have keys of its own, so only a likely slip is worth a note there.
  return unknown
    .filter((key) => !isForeign(path) || didYouMean(key, known))
    .map((key) => `"${prefix}${key}" is not a setting, and is ignored.${didYouMean(key, known)}`);
}

function checkRules(
  { permissions: { allow = [], ask = [], deny = [] } = {} }: Settings,
  path: string,
): string[] {
  try {
    return [...allow, ...ask, ...deny].flatMap(checkRuleName);
  } catch (error) {
    throw configError(path, messageOf(error));
  }
}

/** Checks one file's settings. `notes` names the keys and tools that Belay does not know. */
export function checkSettings(value: unknown, path: string) {
  const settings = checkShape(SETTINGS, value, (keys) => placeOfKey(readConfigText(path) ?? "", path, keys));
  const permissions = isObject(value) ? value.permissions : undefined;
  return {
    settings,
    unused: isForeign(path)
      ? Object.keys(isObject(value) ? value : {}).filter((key) => !(key in SETTINGS.shape))
      : [],
    notes: [
      ...unknownKeys(value, SETTINGS.shape, path),
      ...unknownKeys(permissions, PERMISSIONS.shape, path, "permissions."),
      ...checkRules(settings, path),
    ],
  };
}
