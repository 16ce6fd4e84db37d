import { resolve } from "node:path";
import { runProcess } from "../../../core/process/run.ts";
import type { ShellPart } from "../../../gate/action.ts";
import { once, type SurveyPlace } from "./place.ts";

const TIMEOUT_MS = 20_000;

/** The settings that name a program which even a reading command may start, and a value for each that starts none. */
const INERT_VALUES: [RegExp, string][] = [
  [/^core\.fsmonitor$|^filter\..+\.required$|^hook\..+\.enabled$/, "false"],
  [/^filter\..+\.(clean|smudge|process)$|^hook\..+\.event$/, ""],
  [/^diff\..+\.textconv$/, "cat"],
  [
    /^diff\.(external|.+\.command)$|^gpg\.(.+\.)?program$|^merge\..+\.driver$|^core\.alternaterefscommand$/,
    "false",
  ],
];

/** These name a program for reaching a remote. Not all can be overridden, so with one of them git reaches none. */
const TRANSPORT_SETTING =
  /^core\.(sshcommand|gitproxy|askpass)$|^credential\.(.+\.)?helper$|^remote\..+\.(uploadpack|receivepack|vcs)$|^protocol\.(.+\.)?allow$/;

const NO_TRANSPORT = ["", "file.", "git.", "http.", "https.", "ssh.", "ext."].map(
  (name) => `protocol.${name}allow=never`,
);

/** A repository, as far as the gate must know it before git runs there. */
export interface Repository {
  /** Undefined where the folder is in none. */
  top?: string;
  hooks?: string;
  /** The user's own attributes file, if a setting names one. */
  attributesFile?: string;
  /** The same for the files that git ignores. */
  excludesFile?: string;
  /** Each `KEY=VALUE` that turns off a program which its configuration names. Undefined if `-c` cannot spell one. */
  overrides?: string[];
  /** Runs a reading command with those programs off, and gives its NUL-separated output. Empty if it fails. */
  list(args: string[]): Promise<string[]>;
}

async function runGit(
  args: string[],
  cwd: string,
  { env: lasting, startingPath = lasting.PATH, signal }: SurveyPlace,
): Promise<string> {
  // This runs before the gate has spoken, so it must not be a git that an earlier line put on the path.
  const env = { ...lasting, PATH: startingPath };
  const chunks: Buffer[] = [];
  const options = {
    cwd,
    env,
    signal,
    timeoutMs: TIMEOUT_MS,
    onStdout: (chunk: Buffer) => chunks.push(chunk),
    onStderr() {},
  };
  // Without git, or without the folder, the line itself will say so.
  await runProcess(["git", ...args], options).catch(() => signal.throwIfAborted());
  return Buffer.concat(chunks).toString();
}

const gitOutput = (args: string[], cwd: string, place: SurveyPlace) =>
  once(place, ["git", cwd, args], () => runGit(args, cwd, place));

interface Setting {
  isLocal: boolean;
  key: string;
  value: string;
}

async function settingsIn(cwd: string, place: SurveyPlace): Promise<Setting[]> {
  const listing = ["config", "--list", "--show-scope", "-z"];
  const own = await gitOutput(listing, cwd, place);
  // Git runs itself in each submodule, under that one's configuration.
  const each = [
    "-c",
    "core.fsmonitor=false",
    "submodule",
    "foreach",
    "--quiet",
    "--recursive",
    `git ${listing.join(" ")}`,
  ];
  const nested = own.includes("\0submodule.") ? await gitOutput(each, cwd, place) : "";
  return [...(own + nested).matchAll(/(\w+)\0([^\n\0]+)\n?([^\0]*)\0/g)].map(
    ([, scope, key = "", value = ""]) => ({
      isLocal: scope === "local" || scope === "worktree",
      key,
      value,
    }),
  );
}

function overridesOf(settings: Setting[]): string[] | undefined {
  // Git's own file monitor is turned on with a plain `true`.
  const keys = settings
    .filter(({ isLocal, key, value }) => isLocal && `${key}=${value}` !== "core.fsmonitor=true")
    .map(({ key }) => key);
  const overridden = keys.flatMap((key) =>
    INERT_VALUES.filter(([pattern]) => pattern.test(key)).map(([, value]) => ({ key, value })),
  );
  if (overridden.some(({ key }) => key.includes("="))) return undefined;
  const transport = keys.some((key) => TRANSPORT_SETTING.test(key)) ? NO_TRANSPORT : [];
  return [...new Set(overridden.map(({ key, value }) => `${key}=${value}`)), ...transport];
}

/** Git's options for these settings. Even `git status` runs a hook, when it refreshes the index. */
export const inertOptions = (overrides: string[]): string[] =>
  ["core.hooksPath=/dev/null", ...overrides].flatMap((setting) => ["-c", setting]);

export async function openRepository(folder: string, place: SurveyPlace): Promise<Repository> {
  const [settings, paths] = await Promise.all([
    settingsIn(folder, place),
    gitOutput(["rev-parse", "--show-toplevel", "--git-path", "hooks"], folder, place),
  ]);
  const [top, hooks] = paths.split("\n");
  const overrides = overridesOf(settings);
  return {
    top: top || undefined,
    hooks: hooks ? resolve(folder, hooks) : undefined,
    attributesFile: settings.findLast(({ key }) => key === "core.attributesfile")?.value,
    excludesFile: settings.findLast(({ key }) => key === "core.excludesfile")?.value,
    overrides,
    async list(args) {
      const output =
        overrides && top ? await gitOutput([...inertOptions(overrides), ...args], folder, place) : "";
      return output.split("\0").filter(Boolean);
    },
  };
}

/** One git command, and the repositories that it may run in. */
export interface GitCommand {
  part: ShellPart;
  verb: string;
  args: string[];
  repositories: Repository[];
  /** It may run in another, which the text does not show. */
  isElsewhere: boolean;
}

export const withTops = ({ repositories }: GitCommand) =>
  repositories.flatMap((repository) => (repository.top ? [{ repository, top: repository.top }] : []));
