// Codex's `config.toml`, put into Belay's settings.

import { asList, asObject, isObject, type JsonObject, mapStrings, own } from "../../core/formats/json.ts";
import { claudePieces } from "./claude-settings.ts";
import { type Piece, refusedPiece } from "./settings-pieces.ts";

/** Keys that other steps of the import read, or that are only Codex's own bookkeeping. */
const READ_ELSEWHERE = ["developer_instructions", "skills", "projects", "notice", "profile"];

/** Keys that hold the agent back in a way that Belay's settings cannot express. */
const RESTRICTING = ["permissions", "default_permissions", "approval_policy", "sandbox_mode"];

const LOOSE_POLICIES = ["on-request", "on-failure", "never"];

const ASKING_MODES = ["prompt", "writes"];

const reference = (name: unknown) => `\${${name}}`;

/** Codex fills in no variables, so `${NAME}` in its file is only text. */
const literal = <Value>(value: Value) =>
  mapStrings(value, (text) => text.replace(/\$(?=\{\w+(:-[^}]*)?\})/g, "$$$$"));

const unlessEmpty = (table: JsonObject) => (Object.keys(table).length ? table : undefined);

function serverPieces(name: string, given: JsonObject, path: string): Piece[] {
  const {
    command,
    args,
    env,
    env_vars,
    cwd,
    url,
    http_headers,
    env_http_headers,
    bearer_token_env_var,
    bearer_token,
    enabled,
    enabled_tools,
    disabled_tools,
    startup_timeout_sec,
    startup_timeout_ms,
    tool_timeout_sec,
    default_tools_approval_mode,
    tools,
    scopes,
    ...others
  } = literal(given);
  const passed = asList(env_vars).map((each) => (isObject(each) ? each.name : each));
  const token = bearer_token_env_var ? reference(bearer_token_env_var) : bearer_token;
  const fromVariables = Object.entries(asObject(env_http_headers)).map(([header, each]) => [
    header,
    reference(each),
  ]);
  const headers = { ...asObject(http_headers), ...Object.fromEntries(fromVariables) };
  const entry = {
    command,
    args,
    cwd,
    url,
    env: unlessEmpty({
      ...Object.fromEntries(passed.map((each) => [each, reference(`${each}:-`)])),
      ...asObject(env),
    }),
    headers: unlessEmpty(token ? { ...headers, Authorization: `Bearer ${token}` } : headers),
    oauth: scopes ? { scopes: asList(scopes).join(" ") } : undefined,
    connectTimeoutSeconds: startup_timeout_sec ?? (Number(startup_timeout_ms) / 1000 || undefined),
    callTimeoutSeconds: tool_timeout_sec,
    disabled: enabled === false || enabled_tools !== undefined || undefined,
  };
  const asks = (mode: unknown) => ASKING_MODES.includes(String(mode));
  const asked = Object.entries(asObject(tools)).filter(([, tool]) => asks(asObject(tool).approval_mode));
  const permissions = {
    deny: asList(disabled_tools).map((tool) => `mcp__${name}__${tool}`),
    ask: asks(default_tools_approval_mode)
      ? [`mcp__${name}`]
      : asked.map(([tool]) => `mcp__${name}__${tool}`),
  };
  const keys = ["mcp_servers", name];
  const narrowing =
    "Belay has no such list, so the server is disabled. Deny its other tools, then enable it.";
  return [
    ...claudePieces(JSON.parse(JSON.stringify({ permissions, mcpServers: { [name]: entry } })), path),
    ...(enabled_tools ? [refusedPiece([...keys, "enabled_tools"], enabled_tools, narrowing)] : []),
    ...Object.entries(others).map(([key, value]) => refusedPiece([...keys, key], value)),
  ];
}

/** Codex edits files with `apply_patch`, which Belay's hooks know as Edit and Write. */
export function codexHookPieces(hooks: unknown, path: string): Piece[] {
  function renamed(group: unknown): unknown {
    if (!isObject(group) || !Array.isArray(group.hooks)) return group;
    const { matcher } = group;
    return {
      ...group,
      ...(typeof matcher === "string" && { matcher: matcher.replace(/\bapply_patch\b/g, "(?:Edit|Write)") }),
      hooks: group.hooks.map((hook) => {
        const { commandWindows: _camel, command_windows: _snake, ...rest } = asObject(hook);
        return rest;
      }),
    };
  }
  // `state` is where Codex notes which hooks it trusts.
  const events = Object.entries(asObject(hooks)).filter(([event]) => event !== "state");
  const converted = events.map(([event, groups]) => [
    event,
    Array.isArray(groups) ? groups.map(renamed) : groups,
  ]);
  return claudePieces({ hooks: Object.fromEntries(converted) }, path);
}

/** The strictest of Belay's modes that the two keys come to, if they hold Codex back more than its default does. */
function modeOf({ sandbox_mode, approval_policy }: JsonObject): string | undefined {
  if (sandbox_mode === "read-only") return approval_policy === "never" ? "plan" : "default";
  return approval_policy === "untrusted" ? "default" : undefined;
}

/** A key as Belay's settings, or why it stays behind. Undefined if Belay has nothing like it. */
function meaningOf(key: string, config: JsonObject): JsonObject | string | undefined {
  const value = own(config, key);
  const defaultMode = modeOf(config);
  switch (key) {
    case "model":
      return (config.model_provider ?? "openai") === "openai" && !config.openai_base_url
        ? { model: `openai/${value}` }
        : "It is served by a provider of your own. Add that one first: see 'belay docs providers'.";
    case "model_reasoning_effort":
      return { effort: value };
    case "sandbox_mode":
      if (value === "danger-full-access") return "Belay's sandbox stays on. See 'belay docs sandbox'.";
      if (value !== "read-only" && value !== "workspace-write") return undefined;
      return { sandbox: { enabled: true }, ...(value === "read-only" && { permissions: { defaultMode } }) };
    case "approval_policy":
      if (value === "untrusted")
        return config.sandbox_mode === "read-only" ? {} : { permissions: { defaultMode } };
      return LOOSE_POLICIES.includes(String(value)) ? "Belay's own mode decides when it asks." : undefined;
    case "web_search":
      return value === "disabled" ? { permissions: { deny: ["WebSearch"] } } : undefined;
    default:
      return undefined;
  }
}

/** The tools that a switch in `[features]` or `[tools]` takes away. */
const SWITCHED_TOOLS: Record<string, string> = {
  shell_tool: "Bash",
  multi_agent: "Agent",
  web_search: "WebSearch",
  web_search_request: "WebSearch",
};

function switchPieces(table: string, switches: JsonObject, path: string): Piece[] {
  return Object.entries(switches).flatMap(([key, value]) => {
    const tool = value === false && own(SWITCHED_TOOLS, key);
    return tool ? claudePieces({ permissions: { deny: [tool] } }, path) : refusedPiece([table, key], value);
  });
}

function sandboxPieces({ writable_roots, ...others }: JsonObject, path: string): Piece[] {
  const reason = "Belay's sandbox asks about each host, and has a temporary folder of its own.";
  return [
    ...(writable_roots ? claudePieces({ sandbox: { allowWrite: writable_roots } }, path) : []),
    ...Object.entries(others).map(([key, value]) =>
      refusedPiece(["sandbox_workspace_write", key], value, reason),
    ),
  ];
}

function environmentPieces({ set, ...others }: JsonObject, path: string): Piece[] {
  const refused = Object.entries(others).map(([key, value]) => ({
    ...refusedPiece(["shell_environment_policy", key], value),
    restricts: ["exclude", "include_only", "filters"].includes(key) || (key === "inherit" && value !== "all"),
  }));
  return [...claudePieces({ env: asObject(set) }, path), ...refused];
}

export function codexPieces(file: unknown, path: string): Piece[] {
  const top = asObject(file);
  const config = { ...top, ...asObject(own(asObject(top.profiles), String(top.profile))) };
  return Object.entries(config).flatMap(([key, value]) => {
    if (READ_ELSEWHERE.includes(key)) return [];
    if (key === "hooks") return codexHookPieces(value, path);
    if (key === "shell_environment_policy") return environmentPieces(asObject(value), path);
    if (key === "sandbox_workspace_write") return sandboxPieces(asObject(value), path);
    if (key === "features" || key === "tools") return switchPieces(key, asObject(value), path);
    if (key === "mcp_servers")
      return Object.entries(asObject(value)).flatMap(([name, entry]) =>
        serverPieces(name, asObject(entry), path),
      );
    const meaning = meaningOf(key, config);
    if (isObject(meaning)) return claudePieces(meaning, path);
    return { ...refusedPiece([key], value, meaning), restricts: !meaning && RESTRICTING.includes(key) };
  });
}
