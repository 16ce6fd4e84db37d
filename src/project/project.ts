import { existsSync } from "node:fs";
import { join } from "node:path";
import { DEFAULT_TIER } from "../consent/tier.ts";
import { AGENT_VARIABLE } from "../consent/variables.ts";
import type { Context } from "../core/context.ts";
import { realPath } from "../core/files.ts";
import { belayFolders, projectRoot } from "../core/folders.ts";
import type { CustomRules } from "../gate/policy.ts";
import { LeftOut } from "./left-out.ts";
import { variablesOf } from "./settings/environment.ts";
import { loadSettings } from "./settings/load.ts";
import type { Settings } from "./settings/shape.ts";
import { type Grants, Trust } from "./trust.ts";

/** All that it takes to open what `belay.yaml` names. */
export interface TrustedContext extends Context {
  readonly root: string;
  readonly trust: Trust;
  /** A host program is loading the file for itself, so nothing is read from Belay's folders or stored there. */
  readonly isEmbedded?: boolean;
}

export interface Project extends TrustedContext {
  readonly settings: Settings;
  readonly customRules?: CustomRules;
  readonly leftOut: LeftOut;
}

/** The user's own block rules and exceptions, and the project's. Most runs have none, and load nothing for it. */
async function loadCustomRules(
  trust: Trust,
  warn: (message: string) => void,
): Promise<CustomRules | undefined> {
  const personal = join(belayFolders(trust.env).config, "rules.d");
  const project = join(trust.root, ".claude/rules.d");
  if (!existsSync(personal) && !existsSync(project)) return undefined;
  return (await import("./settings/block-rules.ts")).readCustomRules({ personal, project }, trust, warn);
}

/** `trusted` is true for `--trust`, or what a parked run relied on. */
export async function openProject(context: Context, trusted: boolean | Grants): Promise<Project> {
  const { secrets, signal, warn } = context;
  const cwd = realPath(context.cwd);
  const root = projectRoot(cwd, context.env);
  const trust = new Trust(root, context.env, trusted);
  const leftOut = new LeftOut(root, context);
  const settings = await loadSettings(trust, cwd, warn, leftOut);
  const env = { ...context.env, ...variablesOf(settings) };
  const customRules = await loadCustomRules(trust, warn);
  return { cwd, env, secrets, signal, warn, root, trust, settings, customRules, leftOut };
}

/** The project as a server that the agent calls sees it: whatever that starts knows that no person is asking. */
export function forAgent(project: Project): Project {
  return { ...project, env: { ...project.env, [AGENT_VARIABLE]: project.settings.tier ?? DEFAULT_TIER } };
}

/** Call once everything has been loaded, so that there is one note for all of it. */
export function warnIfUntrusted({ trust, warn }: Project): void {
  if (trust.waiting.length === 0) return;
  const files = [...new Set(trust.waiting)].join(", ");
  warn(
    `Not trusted yet, so only restrictions apply from: ${files}. Review, then run 'belay trust' or pass --trust.`,
  );
}
