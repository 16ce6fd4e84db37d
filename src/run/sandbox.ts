import { accessSync, constants, existsSync } from "node:fs";
import { delimiter, dirname, isAbsolute, join, resolve } from "node:path";
import { makeFolder, readableNames, realPath } from "../core/files.ts";
import { belayFolders, homeFolder, isInside, unpackedFolder } from "../core/folders.ts";
import type { Env } from "../core/host.ts";
import { packageFile } from "../core/package.ts";
import { WORKTREES, withAliases } from "../gate/paths.ts";
import type { AgentPolicy } from "../gate/policy.ts";
import { absolutePatterns, namesTool, pathGlobs, pathTest, wildcardTest } from "../gate/rules.ts";
import { locateSetting, userSkillsFolder } from "../project/policy.ts";
import type { Project } from "../project/project.ts";
import type { Confinement, PathRules } from "../workspace/sandbox/confinement.ts";
import type { OpenSandbox } from "../workspace/sandbox/workspace.ts";

/** Changing these would run code, or loosen a setting, outside the sandbox. */
const GUARDED_IN_PROJECT = "belay.yaml .claude .agents .mcp.json .vscode .idea .husky .gitmodules".split(" ");

const SEALED_IN_HOME =
  ".bashrc .bash_profile .bash_login .profile .zshrc .zshenv .zprofile .zlogin .zlogout .gitconfig .config/git".split(
    " ",
  );

const CREDENTIALS = (
  ".ssh .aws .azure .gnupg .kube .netrc .npmrc .pypirc .git-credentials .config/gh .config/gcloud .docker/config.json " +
  ".cargo/credentials .cargo/credentials.toml .cache/huggingface/token .claude/.credentials.json .codex/auth.json"
).split(" ");

const SEATBELT = "/usr/bin/sandbox-exec";

/** What a run brings to its sandbox. */
export interface SandboxRequest {
  project: Project;
  policy: AgentPolicy;
  /** What lines start with. */
  env: Env;
  relaySocket: string;
}

function isProgram(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}

/** The system's sandbox program, if it is installed. A project cannot bring its own. */
export function sandboxProgram({ env, root }: Project): string | undefined {
  if (process.platform === "darwin") return [SEATBELT].find(isProgram);
  if (process.platform !== "linux") return undefined;
  const folders = (env.PATH ?? "").split(delimiter).filter(isAbsolute);
  const installed = folders.map((folder) => join(folder, "bwrap")).filter(isProgram);
  // A run in the home folder, or above it, has all of the user's programs in its project.
  const isProjects = (path: string) => isInside(path, root) && !isInside(realPath(homeFolder(env)), root);
  return installed.map((path) => realPath(path)).find((path) => !isProjects(path));
}

function deniedTo(tools: string[], { rules, places }: AgentPolicy): PathRules {
  const denying = rules.deny.filter((rule) => tools.some((tool) => namesTool(rule, tool)));
  const patterns = denying.flatMap(({ pattern }) => pattern ?? []);
  const paths = patterns
    .flatMap((each) => absolutePatterns(each, places))
    .map((each) => each.replace(/\/\*\*$/, ""));
  const [literal, wild] = [
    paths.filter((each) => !each.includes("*")),
    patterns.flatMap((each) => pathGlobs(each, places)).filter((each) => each.includes("*")),
  ];
  const tests = patterns.map((pattern) => pathTest(pattern, places));
  const matches = (name: string) => tests.some((fits) => fits(name));
  return {
    literal: literal.map((path) => realPath(resolve("/", path))),
    searched: wild.map((pattern) => realPath(dirname(pattern.slice(0, pattern.indexOf("*") + 1)))),
    covers: (path) => patterns.length > 0 && withAliases(path, places).some(matches),
  };
}

/** Whether an allowed host, or one below it, is also denied or asked about. Such hosts are left to the gate. */
function meetsRule(host: string, { rules }: AgentPolicy): boolean {
  const name = host.replace(/:\d+$/, "");
  return [...rules.deny, ...rules.ask].some((rule) => {
    const domain =
      namesTool(rule, "WebFetch") && /^domain:\s*(.+)/.exec(rule.pattern ?? "")?.[1]?.toLowerCase();
    return (
      domain && (wildcardTest(name)(domain) || wildcardTest(domain)(name) || name.endsWith(`.${domain}`))
    );
  });
}

/** Subagents' worktrees are in `.belay`, and must stay writable. */
function guardedIn(root: string): string[] {
  const worktrees = join(root, WORKTREES);
  const own = dirname(worktrees);
  const ofBelay = existsSync(worktrees) ? readableNames(own).map((name) => join(own, name)) : [own];
  const paths = [...ofBelay, ...GUARDED_IN_PROJECT.map((name) => join(root, name))];
  // A project may hold the very Belay that confines it.
  paths.push(packageFile("dist"), process.execPath);
  return paths.filter((path) => path !== worktrees && existsSync(path)).map((path) => realPath(path));
}

export function confinementOf({ project, policy, relaySocket }: SandboxRequest): Confinement {
  const { root, env, settings } = project;
  const { home, additional = [] } = policy.places;
  const locate = (path: string) => locateSetting(path, project);
  const inHome = (names: string[]) => names.map((name) => realPath(join(home, name)));
  const own = Object.values(belayFolders(env)).map(locate);
  // Only a folder that exists can be kept from commands.
  for (const folder of own) if (isInside(folder, root)) makeFolder(folder, 0o700);
  const { allowedHosts = [], allowWrite = [] } = settings.sandbox ?? {};
  return {
    project: root,
    home,
    writable: [root, ...additional, ...allowWrite].map(locate),
    guarded: () => guardedIn(root),
    sealed: inHome(SEALED_IN_HOME),
    emptied: [...new Set([...own, ...inHome(CREDENTIALS)])],
    shown: [userSkillsFolder(env), unpackedFolder(env)].map(locate),
    unreadable: deniedTo(["Read"], policy),
    unwritable: deniedTo(["Edit", "Write"], policy),
    hosts: allowedHosts.map((host) => host.trim().toLowerCase()).filter((host) => !meetsRule(host, policy)),
    relaySocket,
  };
}

/** Throws, with the reason, where the system cannot do it. */
export async function openSandbox(request: SandboxRequest): Promise<OpenSandbox> {
  const { project, env } = request;
  const program = sandboxProgram(project);
  if (!program)
    throw new Error(process.platform === "linux" ? "bubblewrap is not installed" : "this system has none");
  const { startSandbox } = await import("../workspace/sandbox/workspace.ts");
  return startSandbox(confinementOf(request), { program, env, warn: project.warn });
}
