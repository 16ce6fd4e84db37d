import type { HookSettings } from "../agent/hooks/hook.ts";
import { configError } from "../core/errors.ts";
import { isObject } from "../core/formats/json.ts";
import { parseYaml } from "../core/formats/yaml.ts";
import { checkNesting } from "../core/limits.ts";
import type { Project } from "../project/project.ts";
import { hooksAtHome } from "../project/settings/claude-meaning.ts";
import { checkHooks } from "../project/settings/hooks-shape.ts";

/** Hooks as they hold for a subagent, whose `Stop` is the event `SubagentStop`. */
export function forSubagent({ Stop = [], SubagentStop = [], ...others }: HookSettings): HookSettings {
  return { ...others, SubagentStop: [...SubagentStop, ...Stop] };
}

/** The hooks in the frontmatter of a skill or a type of subagent. `section` is the `hooks` key, as written. */
export function hooksInHeader(section: string, path: string, { warn, leftOut }: Project): HookSettings {
  const header = parseYaml(section, `${path}, under "hooks"`);
  const given = isObject(header) && checkNesting(header.hooks, `"hooks" in ${path}`);
  if (!isObject(given) || !Object.values(given).every(Array.isArray))
    throw configError(path, '"hooks" must give each event a list, as in settings.');
  const hooks = checkHooks(given as Record<string, unknown[]>, path, warn, leftOut);
  return /\/(\.claude|claude-plugins)\//.test(path) ? hooksAtHome(hooks) : hooks;
}
