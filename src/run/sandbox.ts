import { existsSync, mkdirSync, mkdtempSync, rmSync, statSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { RELAY_VARIABLE } from "../consent/variables.ts";
import { CLIError, errorCode, messageOf } from "../core/errors.ts";
import { readText, realPath } from "../core/files.ts";
import { belayFolders, homeFolder, tempFolder, unpackedFolder } from "../core/folders.ts";
import type { Env } from "../core/host.ts";
import { userSkillsFolder } from "../project/policy.ts";
import type { Project } from "../project/project.ts";
import {
  type Confinement,
  LOGIN_SCRIPTS,
  RELAY_URL,
  type Sandbox,
  startSandbox,
} from "../workspace/sandbox.ts";

/** Changing these would run code, or loosen a setting, outside the sandbox. */
const READ_ONLY_IN_PROJECT =
  ".belay belay.yaml .claude .agents .mcp.json .vscode .idea .husky .gitmodules".split(" ");

/** The sandbox library lets commands write these unless it is told otherwise. */
const LIBRARY_DEFAULTS = ["/tmp/claude", "~/.npm/_logs", "~/.claude/debug"];

const CREDENTIALS = (
  ".ssh .aws .azure .gnupg .kube .netrc .npmrc .pypirc .git-credentials .config/gh .config/gcloud .docker/config.json " +
  ".claude/.credentials.json .codex/auth.json"
).split(" ");

/** A linked worktree keeps its git data in the main repository, which must confirm the link. */
function gitFolders(root: string): { writable: string[]; readOnly: string[] } {
  const dotGit = join(root, ".git");
  const isLink = statSync(dotGit, { throwIfNoEntry: false })?.isFile();
  const own = isLink ? resolve(root, readText(dotGit)?.replace("gitdir:", "").trim() ?? "") : dotGit;
  const isWorktree = isLink && realPath(resolve(own, readText(join(own, "gitdir"))?.trim() ?? "")) === dotGit;
  const common = isWorktree ? resolve(own, "../..") : dotGit;
  const pointers = isLink ? [dotGit, join(own, "commondir"), join(own, "gitdir")] : [];
  const isRepository =
    isWorktree && basename(dirname(own)) === "worktrees" && existsSync(join(common, "objects"));
  return {
    writable: isRepository ? [common] : [],
    readOnly: [join(common, "hooks"), join(common, "config"), ...pointers],
  };
}

function confinementOf({ root, env, settings }: Project, folder: string, relaySocket: string): Confinement {
  const [temp, empty] = [join(folder, "tmp"), join(folder, "empty")];
  for (const each of [temp, empty]) mkdirSync(each);
  const git = gitFolders(root);
  const home = homeFolder(env);
  const locate = (path: string) =>
    realPath(
      resolve(
        root,
        path.replace(/^~(?=\/|$)/, () => home),
      ),
    );
  const { allowedHosts = [], allowWrite = [] } = settings.sandbox ?? {};
  return {
    writable: [root, temp, ...git.writable, ...allowWrite].map(locate),
    readOnly: [
      ...READ_ONLY_IN_PROJECT,
      ...git.readOnly,
      ...LIBRARY_DEFAULTS,
      ...[...LOGIN_SCRIPTS, ".gitconfig"].map((name) => `~/${name}`),
    ].map(locate),
    hidden: [
      ...new Set(
        [...Object.values(belayFolders(env)), ...CREDENTIALS.map((name) => join(home, name))].map(locate),
      ),
    ],
    shown: [userSkillsFolder(env), unpackedFolder(env)].map(locate),
    hosts: allowedHosts.map((host) => host.trim().toLowerCase()),
    temp,
    empty,
    relaySocket,
  };
}

/** Undefined only for `auto`, where the system cannot do it. Asked for by name, it works or the run is refused. */
export async function openSandbox(
  project: Project,
  mode: "os" | "auto",
  env: Env,
  relaySocket: string,
): Promise<Omit<Sandbox, "warnings"> | undefined> {
  const temp = mkdtempSync(join(tempFolder(project.env), "belay-sandbox-"));
  const removeTemp = () => rmSync(temp, { recursive: true, force: true });
  try {
    const confinement = confinementOf(project, temp, relaySocket);
    const { workspace, warnings, close } = await startSandbox(
      project.cwd,
      { ...env, [RELAY_VARIABLE]: RELAY_URL },
      confinement,
      project.signal,
    );
    for (const warning of warnings) project.warn(`The sandbox is incomplete: ${warning}`);
    process.on("exit", removeTemp);
    return {
      workspace,
      async close() {
        await close();
        process.off("exit", removeTemp);
        removeTemp();
      },
    };
  } catch (error) {
    removeTemp();
    project.signal.throwIfAborted();
    const problem = `The OS sandbox is not available: ${messageOf(error)}.`;
    // `auto` is for systems that have no sandbox, and this one has.
    if (errorCode(error) === "CONFLICT")
      throw new CLIError("SANDBOX_UNAVAILABLE", `${problem} Close that one first.`);
    if (mode === "os")
      throw new CLIError(
        "SANDBOX_UNAVAILABLE",
        `${problem} Nothing ran. On Linux it needs bubblewrap and socat.`,
      );
    project.warn(`${problem} Commands run on the host.`);
    return undefined;
  }
}
