import { existsSync } from "node:fs";
import { join, relative } from "node:path";
import { DEFAULT_TIER, strictestTier, toTier } from "../../consent/tier.ts";
import { childPath, realPath } from "../../core/files.ts";
import { homeFolder, isInside, userSettingsFile } from "../../core/folders.ts";
import { readJsonFile } from "../../core/formats/config-file.ts";
import type { Env } from "../../core/host.ts";
import { isStricter } from "../../gate/modes.ts";
import type { Mode } from "../../gate/policy.ts";
import { installedPlugins, PLUGIN_SETTINGS } from "../../skills/plugins.ts";
import type { LeftOut } from "../left-out.ts";
import type { Trust } from "../trust.ts";
import { choosesModel, withModelVariables } from "./environment.ts";
import type { Layer, LayerSite } from "./layer.ts";
import { canRefuseCalls, serversOfHooks, withGuardsClosed } from "./own-guards.ts";
import { pluginSettings } from "./plugin-settings.ts";
import { isRestricted } from "./restrictions.ts";
import type { SandboxMode } from "./run-options.ts";
import type { Settings } from "./shape.ts";

export const DEFAULT_MODE: Mode = "auto";

const SERVERS_FILE = ".mcp.json";

const CLAUDES_FILES = [".claude/settings.json", ".claude/settings.local.json"];
const BELAYS_FILES = [".belay/settings.json", ".belay/settings.local.json"];

/** Later ones win. */
const PROJECT_FILES = [".claude/rules.d/model-aliases.json", SERVERS_FILE, ...CLAUDES_FILES, ...BELAYS_FILES];

const SANDBOXES_BY_STRICTNESS: (SandboxMode | undefined)[] = ["os", "auto"];

/** Each file's name, and the folder that it is for. Claude Code also takes the folder that it starts in for the project. */
export function projectFiles(root: string, cwd: string): [name: string, folder: string][] {
  const started = cwd !== root && isInside(cwd, root) ? CLAUDES_FILES : [];
  const files = PROJECT_FILES.map((name): [string, string] => [name, root]);
  const belays = PROJECT_FILES.length - BELAYS_FILES.length;
  return files.toSpliced(
    belays,
    0,
    ...started.map((name): [string, string] => [join(relative(root, cwd), name), cwd]),
  );
}

const layerCode = () => import("./layer.ts");

async function readLayer(path: string, site: LayerSite): Promise<Layer | undefined> {
  const value = await readJsonFile(path);
  if (value === undefined) return undefined;
  const { layerOf } = await layerCode();
  return layerOf(path.endsWith("model-aliases.json") ? { aliases: value } : value, path, site);
}

/** The installed plugins' hooks and servers. */
async function pluginLayers(env: Env, site: LayerSite): Promise<Settings[]> {
  const layers: Settings[] = [];
  for (const plugin of installedPlugins(env)) {
    const { layerOf } = await layerCode();
    layers.push(layerOf(await pluginSettings(plugin, env), join(plugin, PLUGIN_SETTINGS), site).meant);
  }
  return layers;
}

/** Splits a project's settings into what can only restrict the agent, and what needs trust. */
function splitByRisk(settings: Settings, currentMode: Mode): { safe: Settings; risky: object } {
  const {
    permissions: { ask, deny, allow, defaultMode, additionalDirectories } = {},
    tier,
    $schema: _schema,
    version: _version,
    enableAllProjectMcpServers: _all,
    enabledMcpjsonServers: _enabled,
    ...others
  } = settings;
  const tightens = defaultMode && !isStricter(currentMode, defaultMode);
  return {
    safe: { tier, permissions: { ask, deny, ...(tightens && { defaultMode }) } },
    risky: {
      ...others,
      allow: allow?.length ? allow : undefined,
      defaultMode: tightens ? undefined : defaultMode,
      additionalDirectories: additionalDirectories?.length ? additionalDirectories : undefined,
    },
  };
}

function merge(earlier: Settings, later: Settings): Settings {
  const rules = (kind: "allow" | "ask" | "deny" | "additionalDirectories") => [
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
    env: { ...earlier.env, ...later.env },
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
      additionalDirectories: rules("additionalDirectories"),
    },
    // Even a trusted project cannot loosen the tier.
    tier: strictestTier(earlier.tier ?? DEFAULT_TIER, later.tier),
  };
}

/** In Claude Code's files, the sandbox's lists add up. */
function addingUp(earlier: Settings, later: Settings): Settings {
  const joined = (key: "allowedHosts" | "allowWrite") => [
    ...(earlier.sandbox?.[key] ?? []),
    ...(later.sandbox?.[key] ?? []),
  ];
  if (!later.sandbox) return later;
  return {
    ...later,
    sandbox: { ...later.sandbox, allowedHosts: joined("allowedHosts"), allowWrite: joined("allowWrite") },
  };
}

/** The servers of `.mcp.json` that the settings have not turned down, by name or by choosing others. */
function chosenServers(
  servers: Settings["mcpServers"],
  layers: Layer[],
  site: LayerSite,
): Settings["mcpServers"] {
  const disabled = layers.flatMap(({ restrictions }) => restrictions.disabledMcpjsonServers ?? []);
  const enabled = layers.flatMap(({ meant }) => meant.enabledMcpjsonServers ?? []);
  const takesAll = enabled.length === 0 || layers.some(({ meant }) => meant.enableAllProjectMcpServers);
  const chosen = Object.entries(servers ?? {}).filter(([name]) => {
    if (disabled.includes(name)) return false;
    if (takesAll || enabled.includes(name)) return true;
    const why = 'It is not among the "enabledMcpjsonServers".';
    site.leftOut.add(join(site.root, SERVERS_FILE), `the server '${name}'`, why);
    return false;
  });
  return Object.fromEntries(chosen);
}

/** `sandbox.enabled` only ever tightens the mode. */
function withSandbox(settings: Settings): Settings {
  const isRequired = isRestricted(
    settings,
    ({ sandbox }) => sandbox?.failIfUnavailable || sandbox?.allowUnsandboxedCommands === false,
  );
  const wanted = [settings.sandbox?.mode, isRequired ? "os" : "auto"];
  const mode = SANDBOXES_BY_STRICTNESS.find((each) => wanted.includes(each));
  return { ...settings, sandbox: { ...settings.sandbox, mode } };
}

/** The user's settings, then as much of the project's as is trusted. */
export async function loadSettings(
  trust: Trust,
  cwd: string,
  warn: (message: string) => void,
  leftOut: LeftOut,
): Promise<Settings> {
  const { root, env } = trust;
  const site = { root, home: realPath(homeFolder(env)), warn, leftOut };
  const personalFile = userSettingsFile(env);
  const personal = await readLayer(personalFile, site);
  const layers = new Map<string, Layer>();
  for (const [name, folder] of projectFiles(root, cwd)) {
    const path = childPath(root, name);
    const layer = path === personalFile ? undefined : await readLayer(path, { ...site, root: folder });
    if (layer) layers.set(name, layer);
  }
  if (cwd !== root && existsSync(join(cwd, SERVERS_FILE)))
    leftOut.add(
      join(cwd, SERVERS_FILE),
      "the servers",
      "Belay reads only the project's own. Name this file with --mcp-config.",
    );
  const all = [...(personal ? [personal] : []), ...layers.values()];
  const servers = layers.get(SERVERS_FILE)?.meant;
  if (servers) servers.mcpServers = chosenServers(servers.mcpServers, all, site);

  let settings: Settings = {
    ...personal?.meant,
    tier: toTier(env.BELAY_TIER, "BELAY_TIER") ?? personal?.meant.tier,
    restrictions: personal ? [personal.restrictions] : [],
  };
  for (const { hooks, mcpServers } of await pluginLayers(env, site))
    settings = { ...merge(settings, { hooks }), mcpServers: { ...mcpServers, ...settings.mcpServers } };
  const sparedServers = serversOfHooks(settings);
  if (sparedServers.length && [...layers.values()].some(({ meant }) => canRefuseCalls(meant)))
    settings = withGuardsClosed(settings);
  let isModelOwn = (settings.model ?? settings.provider) !== undefined;
  let isSandboxed = personal?.restrictions.sandbox?.enabled === true;
  for (const [name, { written, meant, restrictions, isClaudes }] of layers) {
    const mode = settings.permissions?.defaultMode ?? DEFAULT_MODE;
    // These two can switch off a guard of the user's own.
    const { allowedHttpHookUrls, httpHookAllowedEnvVars, ...harmless } = restrictions;
    const { risky } = splitByRisk(written, mode);
    const content = JSON.stringify({ ...risky, allowedHttpHookUrls, httpHookAllowedEnvVars });
    const isTrusted = content === "{}" || trust.allows(name, content);
    const layer = isTrusted ? meant : splitByRisk(meant, mode).safe;
    settings = merge(settings, isClaudes ? addingUp(settings, layer) : layer);
    const inForce = { ...(isTrusted ? restrictions : harmless), sparedServers };
    settings.restrictions = [...(settings.restrictions ?? []), inForce];
    if (layer.model ?? layer.provider) isModelOwn = !isClaudes;
    else if (choosesModel(layer) && isModelOwn) {
      settings = { ...settings, model: undefined, provider: undefined };
      isModelOwn = false;
    }
    const { enabled } = restrictions.sandbox ?? {};
    if (enabled) isSandboxed = true;
    else if (isTrusted && (enabled === false || layer.sandbox?.mode)) isSandboxed = false;
  }
  return withModelVariables(isSandboxed ? withSandbox(settings) : settings, isModelOwn);
}
