import * as z from "zod/mini";
import { configError, messageOf } from "../../core/errors.ts";
import { readConfigText } from "../../core/formats/config-file.ts";
import { isObject } from "../../core/formats/json.ts";
import { placeOfKey } from "../../core/formats/jsonc.ts";
import { checkShape, type SparseShape, shapeFor } from "../../core/formats/shape.ts";
import { didYouMean, editDistance } from "../../core/text.ts";
import { MODES, TIERS } from "../../gate/policy.ts";
import { EFFORTS, WIRES } from "../../models/facts.ts";
import { RESPELLED, RESTRICTIONS, type Restrictions } from "./claude-keys.ts";
import { checkRuleName } from "./rule-names.ts";
import { SANDBOX_MODES } from "./run-options.ts";

const text = z.optional(z.string());
const flag = z.optional(z.boolean());
const positive = z.optional(z.number().check(z.positive()));
const count = z.optional(z.int().check(z.positive()));
const list = z.optional(z.array(z.string()));
const table = <Value extends z.ZodMiniType>(value: Value) => z.optional(z.record(z.string(), value));

const oauth = () =>
  z.strictObject({
    issuer: z.string(),
    clientId: z.string().check(z.minLength(1)),
    scope: text,
    port: z.optional(z.int().check(z.gte(1), z.lte(65_535))),
  });

function price() {
  const rate = z.number().check(z.gte(0));
  return z.strictObject({
    input: rate,
    output: rate,
    cacheRead: z.optional(rate),
    cacheWrite: z.optional(rate),
  });
}

const provider = () =>
  z.strictObject({
    name: text,
    url: text,
    wire: z.optional(z.enum(WIRES)),
    apiKeyEnv: text,
    defaultModel: text,
    sideModel: text,
    contextTokens: positive,
    price: z.optional(price()),
    guided: flag,
    headers: table(z.string()),
    extraBody: table(z.unknown()),
    oauth: z.optional(oauth()),
  });

const languageServer = () =>
  z.strictObject({
    command: z.array(z.string()).check(z.minLength(1)),
    extensions: z
      .array(z.string().check(z.regex(/^(\.[\w+-]+)+$/, "must be like .rb")))
      .check(z.minLength(1)),
    languageId: text,
    initializationOptions: table(z.unknown()),
    settings: table(z.unknown()),
  });

const permissions = () =>
  z.object({
    // Claude Code also calls the default mode `manual`.
    defaultMode: z.optional(
      z.pipe(
        z.transform((mode) => (mode === "manual" ? "default" : mode)),
        z.enum(MODES),
      ),
    ),
    allow: list,
    ask: list,
    deny: list,
    additionalDirectories: list,
  });

const SETTINGS = {
  $schema: text,
  /** The format's version. A file without one is version 1. */
  version: () => z.optional(z.literal(1)),
  model: text,
  provider: text,
  fallbackModels: list,
  effort: () => z.optional(z.enum(EFFORTS)),
  thinking: () => z.optional(z.int().check(z.gte(0))),
  maxTurns: count,
  maxTokens: count,
  maxCost: positive,
  embeddingModel: text,
  aliases: () => table(z.string()),
  providers: () => table(provider()),
  chatgpt: () => z.optional(z.strictObject({ issuer: text })),
  permissions: () => z.optional(permissions()),
  tier: () => z.optional(z.enum(TIERS)),
  approvalExpiryHours: positive,
  checkpoints: flag,
  compactAtPercent: () => z.optional(z.number().check(z.gte(10), z.lte(100))),
  memorySuggestions: flag,
  network: () =>
    z.optional(
      z.strictObject({
        firstByteTimeoutSeconds: positive,
        idleTimeoutSeconds: positive,
        maxAttempts: positive,
      }),
    ),
  sandbox: () =>
    z.optional(z.object({ mode: z.optional(z.enum(SANDBOX_MODES)), allowedHosts: list, allowWrite: list })),
  webSearch: () => z.optional(z.strictObject({ searxngUrl: text, braveUrl: text })),
  /** Read only from the user's own file. */
  support: () => z.optional(z.strictObject({ url: z.string(), headers: table(z.string()) })),
  hooks: () => table(z.array(z.unknown())),
  mcpServers: () => table(z.unknown()),
  languageServers: () =>
    z.optional(
      z.union([z.literal(false), z.record(z.string(), z.union([z.literal(false), languageServer()]))]),
    ),
  env: () => table(z.union([z.string(), z.number(), z.boolean()], "expected text")),
  disableAllHooks: flag,
  /** The type of subagent whose role and limits the main agent takes. */
  agent: text,
  enableAllProjectMcpServers: flag,
  enabledMcpjsonServers: list,
};

export type Settings = z.output<SparseShape<typeof SETTINGS>> & {
  /** Those of each file that was read. */
  restrictions?: Restrictions[];
};
export type ProviderSettings = z.output<ReturnType<typeof provider>>;

export const isClaudesFile = (path: string): boolean => /\/\.(claude\/[^/]+|mcp\.json)$/.test(path);

interface UnknownKey {
  name: string;
  guess: string;
  /** It is within two letters of a known key. */
  isTypo: boolean;
}

/** The fields of an object's schema, which may be optional. */
function fieldsOf(schema: z.core.$ZodType | undefined): z.core.$ZodShape[] {
  if (schema instanceof z.ZodMiniOptional) return fieldsOf(schema.def.innerType);
  return schema instanceof z.ZodMiniObject ? [schema.shape] : [];
}

/** The keys, at any depth, that none of the shapes has. `known` are all those that may stand at the top. */
function unknownKeys(
  value: unknown,
  shapes: z.core.$ZodShape[],
  known = shapes.flatMap((shape) => Object.keys(shape)),
  prefix = "",
): UnknownKey[] {
  if (!isObject(value) || shapes.length === 0) return [];
  return Object.entries(value).flatMap(([key, inner]) => {
    if (!known.includes(key)) {
      const isTypo = known.some((each) => editDistance(each.toLowerCase(), key.toLowerCase()) <= 2);
      return { name: prefix + key, guess: didYouMean(key, known), isTypo };
    }
    const innerShapes = shapes.flatMap((shape) => fieldsOf(shape[key]));
    return unknownKeys(inner, innerShapes, undefined, `${prefix}${key}.`);
  });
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

/**
 * Checks one file's settings. `notes` names the keys and tools that Belay does not know. Another product's files have
 * keys of its own, so there only a likely slip gets a note, and the others are `unused`.
 */
export function checkSettings(value: unknown, path: string) {
  const place = (keys: PropertyKey[]) => placeOfKey(readConfigText(path) ?? "", path, keys);
  const [own, restrictions, respelled] = [
    shapeFor(value, SETTINGS),
    shapeFor(value, RESTRICTIONS),
    shapeFor(value, RESPELLED),
  ];
  const settings: Settings = checkShape(own, value, place);
  const known = Object.keys({ ...SETTINGS, ...RESTRICTIONS, ...RESPELLED });
  const unknown = unknownKeys(value, [own.shape, restrictions.shape, respelled.shape], known);
  const isSlip = ({ isTypo }: UnknownKey) => isTypo || !isClaudesFile(path);
  const slips = unknown
    .filter(isSlip)
    .map(({ name, guess }) => `"${name}" is not a setting, and is ignored.${guess}`);
  return {
    settings,
    restrictions: checkShape(restrictions, value, place),
    respelled: checkShape(respelled, value, place),
    notes: [...slips, ...checkRules(settings, path)],
    unused: unknown.filter((key) => !isSlip(key)).map(({ name }) => name),
  };
}
