import { join } from "node:path";
import { DEFAULT_TIER, strictestTier, toTier } from "../../consent/tier.ts";
import { userSettingsFile } from "../../core/folders.ts";
import { readJsonFile } from "../../core/formats/config-file.ts";
import type { Mode } from "../../gate/policy.ts";
import type { LeftOut } from "../left-out.ts";
import type { Trust } from "../trust.ts";
import type { Settings } from "./shape.ts";

export const DEFAULT_MODE: Mode = "auto";

/** Later ones win. */
export const PROJECT_FILES = [
  ".claude/rules.d/model-aliases.json",
  ".mcp.json",
  ".claude/settings.json",
  ".claude/settings.local.json",
  ".belay/settings.json",
  ".belay/settings.local.json",
];

const MODES_BY_STRICTNESS: Mode[] = [
  "plan",
  "dontAsk",
  "default",
  "acceptEdits",
  "auto",
  "bypassPermissions",
];

type Warn = (message: string) => void;

async function readSettings(path: string, warn: Warn, leftOut: LeftOut): Promise<Settings | undefined> {
  const value = await readJsonFile(path);
  if (value === undefined) return undefined;
  const { checkHooks, checkSettings } = await import("./shape.ts");
  const { settings, notes, unused } = checkSettings(
    path.endsWith("model-aliases.json") ? { aliases: value } : value,
    path,
  );
  for (const note of notes) warn(`${path}: ${note}`);
  for (const key of unused) leftOut.add(path, `"${key}"`, "Belay has no such setting.");
  if (settings.hooks) settings.hooks = checkHooks(settings.hooks, path, warn);
  return settings;
}

/** Splits a project's settings into what can only restrict the agent, and what needs trust. */
function splitByRisk(settings: Settings, currentMode: Mode): { safe: Settings; risky: object } {
  const {
    permissions: { ask, deny, allow, defaultMode } = {},
    tier,
    $schema: _schema,
    version: _version,
    ...others
  } = settings;
  const tightens =
    defaultMode && MODES_BY_STRICTNESS.indexOf(defaultMode) <= MODES_BY_STRICTNESS.indexOf(currentMode);
  return {
    safe: { tier, permissions: { ask, deny, ...(tightens && { defaultMode }) } },
    risky: {
      ...others,
      allow: allow?.length ? allow : undefined,
      defaultMode: tightens ? undefined : defaultMode,
    },
  };
}

function merge(earlier: Settings, later: Settings): Settings {
  const rules = (kind: "allow" | "ask" | "deny") => [
    ...(earlier.permissions?.[kind] ?? []),
    ...(later.permissions?.[kind] ?? []),
  ];
  const hooks = { ...earlier.hooks };
  for (const [event, list] of Object.entries(later.hooks ?? {}))
    hooks[event] = [...(hooks[event] ?? []), ...list];
  return {
    ...earlier,
    ...later,
    // A provider goes with the model beside it, not with a later file's.
    provider: later.model ? later.provider : (later.provider ?? earlier.provider),
    aliases: { ...earlier.aliases, ...later.aliases },
    providers: { ...earlier.providers, ...later.providers },
    sandbox: { ...earlier.sandbox, ...later.sandbox },
    network: { ...earlier.network, ...later.network },
    mcpServers: { ...earlier.mcpServers, ...later.mcpServers },
    ...(earlier.languageServers &&
      later.languageServers && { languageServers: { ...earlier.languageServers, ...later.languageServers } }),
    hooks,
    permissions: {
      ...earlier.permissions,
      ...later.permissions,
      allow: rules("allow"),
      ask: rules("ask"),
      deny: rules("deny"),
    },
    // Even a trusted project cannot loosen the tier.
    tier: strictestTier(earlier.tier ?? DEFAULT_TIER, later.tier),
  };
}

/** The user's settings, then as much of the project's as is trusted. */
export async function loadSettings(trust: Trust, warn: Warn, leftOut: LeftOut): Promise<Settings> {
  const { root, env } = trust;
  const personalFile = userSettingsFile(env);
  const personal = await readSettings(personalFile, warn, leftOut);
  let settings: Settings = { ...personal, tier: toTier(env.BELAY_TIER, "BELAY_TIER") ?? personal?.tier };
  for (const name of PROJECT_FILES) {
    const path = join(root, name);
    const layer = path === personalFile ? undefined : await readSettings(path, warn, leftOut);
    if (!layer) continue;
    const { safe, risky } = splitByRisk(layer, settings.permissions?.defaultMode ?? DEFAULT_MODE);
    const content = JSON.stringify(risky);
    settings = merge(settings, content === "{}" || trust.allows(name, content) ? layer : safe);
  }
  return settings;
}
