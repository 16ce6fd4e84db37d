import { resolve } from "node:path";
import { asObject, isObject } from "../../core/formats/json.ts";
import { type Action, filesOf } from "../../gate/action.ts";
import { withAliases } from "../../gate/paths.ts";
import type { Places } from "../../gate/policy.ts";
import {
  currentTool,
  matchesCommand,
  matchesName,
  matchesParameter,
  matchesPath,
  matchesUrl,
  namesTool,
  OLDER_NAMES,
  parseRule,
} from "../../gate/rules.ts";
import { type HookPayload, MATCHED_FIELDS } from "./events.ts";
import { type HookGroup, matcherOf } from "./hook.ts";

const NAME_LIST = /^[\w\s|,-]+$/;

const inputOf = ({ tool_input }: HookPayload) => asObject(tool_input);

/** Whether an older tool's name stands for this call. `NotebookEdit` is not every Edit. */
function hadName(name: string, payload: HookPayload): boolean {
  const { edits, file_path } = inputOf(payload);
  if (currentTool(name) !== payload.tool_name) return false;
  if (name === "MultiEdit") return edits !== undefined;
  return !name.startsWith("Notebook") || String(file_path).endsWith(".ipynb");
}

function matcherFits({ matcher = "", dialect }: HookGroup, payload: HookPayload): boolean {
  const field = MATCHED_FIELDS[payload.hook_event_name];
  if (field === undefined) return true;
  const values = [payload[field], payload.called_as, payload.command_name].filter(
    (value) => typeof value === "string",
  );
  if (!NAME_LIST.test(matcher)) {
    const older = dialect ? Object.keys(OLDER_NAMES).filter((name) => hadName(name, payload)) : [];
    return [...values, ...older].some((value) => matcherOf(matcher).test(value));
  }
  const names = matcher.split(/[|,]/).map((name) => name.trim());
  const fits = (name: string, value: string) => (dialect ? value === name : value.includes(name));
  return names.some((name) => hadName(name, payload) || values.some((value) => fits(name, value)));
}

/** Whether a group's hooks are for this event. */
export function groupApplies(group: HookGroup, payload: HookPayload): boolean {
  const { hook_event_name: event, tool_result, source } = payload;
  const hasFailed = event === "PostToolUse" && isObject(tool_result) && tool_result.is_error === true;
  if (hasFailed && group.dialect) return false;
  // One of Belay's own hears of a compaction only by asking to.
  if (event === "SessionStart" && source === "compact" && !group.dialect && !group.matcher) return false;
  return matcherFits(group, payload);
}

/** The path that a file tool's call is about. A patch is several calls, each with a path of its own. */
export function pathOf(payload: HookPayload, action: Action): string | undefined {
  if (action.kind === "file") return action.path;
  const { file_path } = inputOf(payload);
  return filesOf(action).length && typeof file_path === "string"
    ? resolve(payload.cwd, file_path)
    : undefined;
}

function patternFits(pattern: string, payload: HookPayload, action: Action, places: Places): boolean {
  if (action.kind === "lookup")
    return action.url
      ? matchesUrl(pattern, action.url)
      : matchesName(pattern, action.skill ?? action.subagent);
  if (action.kind === "command") return matchesCommand(pattern, action.line);
  if (action.kind === "shell") {
    const texts = [action.line.trim(), ...action.parts.flatMap(({ spellings }) => spellings)];
    // A line that hides what it runs may be the very one that a guard is for.
    return action.parts.some(({ doubt }) => doubt) || texts.some((text) => matchesCommand(pattern, text));
  }
  const path = pathOf(payload, action);
  const names = path ? [path, places.resolve(path)].flatMap((name) => withAliases(name, places)) : [];
  return names.some((name) => matchesPath(pattern, name, places));
}

/** Whether a hook's `if` holds. It never does at an event that has no call. */
export function conditionHolds(
  condition: string,
  payload: HookPayload,
  action: Action | undefined,
  places: Places,
): boolean {
  const rule = parseRule(condition);
  if (!action || !namesTool(rule, String(payload.tool_name))) return false;
  const { pattern } = rule;
  if (pattern === undefined || matchesParameter(pattern, inputOf(payload))) return true;
  return patternFits(pattern, payload, action, places);
}
