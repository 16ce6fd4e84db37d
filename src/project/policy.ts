import { basename, dirname, join } from "node:path";
import { DEFAULT_TIER } from "../consent/tier.ts";
import { UsageError } from "../core/errors.ts";
import { childPath, realPath } from "../core/files.ts";
import { belayFolders, expandPath, homeFolder, tempFolder, unpackedFolder } from "../core/folders.ts";
import type { Env } from "../core/host.ts";
import { worktreeAliases } from "../gate/paths.ts";
import type { AgentPolicy, Mode, PersonOnlyTest, Places, Tier } from "../gate/policy.ts";
import { parseRule, throughLinks } from "../gate/rules.ts";
import { memoryFolders } from "../memory/scopes.ts";
import { pluginsFolder } from "../skills/plugins.ts";
import type { Project } from "./project.ts";
import { DEFAULT_MODE } from "./settings/load.ts";
import { fencesOf, permittedMode } from "./settings/restrictions.ts";
import { checkRuleName } from "./settings/rule-names.ts";
import type { AgentRunOptions } from "./settings/run-options.ts";

/** If such a folder is itself a link, the place that it leads to does not become ordinary. */
const unfollowed = (folder: string) => childPath(realPath(dirname(folder)), basename(folder));

/** A path in the settings starts at the project, or with `~`. */
export function locateSetting(path: string, { root, env }: Project): string {
  return realPath(expandPath(path, { root, home: realPath(homeFolder(env)) }));
}

function placesOf(project: Project, { addDir = [] }: AgentRunOptions): Places {
  const { root, env, settings } = project;
  const additional = [...(settings.permissions?.additionalDirectories ?? []), ...addDir];
  return {
    home: realPath(homeFolder(env)),
    project: root,
    additional: additional.map((path) => locateSetting(path, project)),
    // macOS always sets TMPDIR, and commands go on writing to /tmp.
    scratch: [tempFolder(env), ...(process.platform === "darwin" ? [realPath("/tmp")] : [])],
    own: [...new Set(Object.values(belayFolders(env)).map((folder) => realPath(folder)))],
    memory: [...memoryFolders({ root, env }), skillDataFolder(env)].map(unfollowed),
    skills: [userSkillsFolder(env), pluginsFolder(env), unpackedFolder(env)].map(unfollowed),
    resolve: realPath,
    aliases: worktreeAliases(root),
  };
}

/** The policy for the agent: settings, with the run's own flags on top. */
export function policyOf(
  project: Project,
  options: AgentRunOptions,
  isPersonOnly?: PersonOnlyTest,
): { tier: Tier; agent: AgentPolicy } {
  const { tier = DEFAULT_TIER, permissions = {} } = project.settings;
  const { allow = [], ask = [], deny = [], defaultMode = DEFAULT_MODE } = permissions;
  const typed = [...(options.allowedTools ?? []), ...(options.disallowedTools ?? [])];
  for (const note of typed.flatMap(checkRuleName)) project.warn(note);
  const places = placesOf(project, options);
  const restricting = (texts: string[]) =>
    texts.map(parseRule).flatMap((rule) => [rule, ...throughLinks(rule, places, realPath)]);
  const rules = {
    allow: [...allow, ...(options.allowedTools ?? [])].map(parseRule),
    ask: restricting(ask),
    deny: restricting([...deny, ...(options.disallowedTools ?? [])]),
  };
  const mode = permittedMode(options.permissionMode ?? defaultMode, project);
  const fenced = fencesOf(project.settings);
  const isUntrusted = !project.trust.allowsCode();
  return {
    tier,
    agent: { mode, rules, places, fenced, isUntrusted, custom: project.customRules, isPersonOnly },
  };
}

/** The mode that `-y` or `--permission-mode` asks for, if either does. */
export function modeOfFlags(yes: boolean, named: Mode | undefined): Mode | undefined {
  if (yes && named && named !== "bypassPermissions")
    throw new UsageError(`-y means bypassPermissions, so it cannot go with --permission-mode ${named}.`);
  return yes ? "bypassPermissions" : named;
}

export const userSkillsFolder = (env: Env): string => join(belayFolders(env).config, "skills");

/** Holds a folder for each skill, which it knows as `$SKILL_DATA`. */
export const skillDataFolder = (env: Env): string => join(belayFolders(env).data, "skill-data");
