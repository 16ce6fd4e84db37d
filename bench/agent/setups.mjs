// Who is timed, and where: the floor, Belay, and the projects that they run in, with the target of each figure.

import { existsSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { HOOKS } from "./repository.mjs";

export const FLOOR = {
  name: "floor",
  command: "{node}",
  versionArgs: ["{bench}/floor.mjs", "--version"],
  args: ["{bench}/floor.mjs", "{url}", "{prompt}"],
  shell: { name: "shell", input: { command: "{command}" } },
  read: { name: "read", input: { path: "{file}" } },
  edit: { name: "edit", input: { path: "{file}", from: "{old}", to: "{new}" } },
};

/** Shows how much of a turn is the project's hooks, which no agent can save. */
const FLOOR_WITH_HOOKS = { ...FLOOR, name: "floor + hooks", args: [...FLOOR.args, JSON.stringify(HOOKS)] };

/** Belay, as the words of `start` run it. */
export function belay(name, [command, ...start]) {
  return {
    name,
    command,
    versionArgs: [...start, "--version"],
    trustArgs: [...start, "trust"],
    args: [...start, "-m", "claude-sonnet-4-6", "--max-turns", "5000", "-p", "{prompt}"],
    env: { ANTHROPIC_API_KEY: "dummy", ANTHROPIC_BASE_URL: "{url}" },
    shell: { name: "Bash", input: { command: "{command}" } },
    read: { name: "Read", input: { file_path: "{file}" } },
    edit: { name: "Edit", input: { file_path: "{file}", old_string: "{old}", new_string: "{new}" } },
  };
}

/** The caller's bubblewrap, if there is one. */
export const BUBBLEWRAP = process.env.PATH.split(delimiter)
  .map((folder) => join(folder, "bwrap"))
  .find((path) => existsSync(path));

const sandboxed = (agent, ...flags) => ({
  ...agent,
  sandboxed: true,
  args: [...agent.args, ...flags],
  env: { ...agent.env, PATH: `{PATH}:${dirname(BUBBLEWRAP)}` },
});

const LABELS = {
  firstRequestMs: "Start to first request, ms",
  oneShotOwnMb: "One-shot memory of its own process, MB",
  readRunSeconds: "200 reads, s",
  readGapMs: "A read turn, ms",
  shellGapMs: "A shell turn, ms",
  firstShellGapMs: "The first shell turn, ms",
  shellExitMs: "From the answer after them to the exit, ms",
  editGapMs: "A turn that edits a file, ms",
  firstEditGapMs: "The first edit, ms",
  changeGapMs: "A command that changes files, ms",
  firstChangeGapMs: "The first such command, ms",
};

/** Every figure, with its target as times the floor where it has one. */
const figures = (targets) =>
  Object.entries(LABELS).map(([key, label]) => ({ key, label, target: targets[key] }));

/** `adapt` makes a build of Belay ready for the set-up, and `others` are timed beside it. */
export const SETUPS = {
  empty: {
    title: "An empty project, with commands on the host",
    scenarios: ["version", "oneShot", "shell", "reads"],
    figures: figures({ firstRequestMs: 1.4, oneShotOwnMb: 1.3, readRunSeconds: 1.1, shellGapMs: 1.5 }),
    detailed: true,
    trusted: true,
    adapt: (agent) => agent,
  },
  sandbox: {
    title: "An empty project, with --sandbox os",
    scenarios: ["oneShot", "shell"],
    figures: figures({ firstRequestMs: 2, shellGapMs: 3 }),
    needsBubblewrap: true,
    adapt: (agent) => sandboxed(agent, "--sandbox", "os"),
  },
  repository: {
    title:
      "A trusted repository of 20,000 files, in auto mode, with instructions, 20 skills, an MCP server,\n" +
      "and hooks at SessionStart, PreToolUse (Bash) and PostToolUse (Edit and Write)",
    scenarios: ["oneShot", "sourceReads", "shell", "edits", "changes"],
    figures: figures({ firstRequestMs: 2 }),
    inRepository: true,
    trusted: true,
    others: [FLOOR_WITH_HOOKS],
    adapt: (agent) => ({
      ...agent,
      mentions: ["Working in the shop", "procedure-19", "Open the shop", "tracker"],
    }),
  },
  untrusted: {
    title:
      "The same repository before it is trusted: commands run in the sandbox, and hooks and the server wait",
    scenarios: ["oneShot", "shell"],
    figures: figures({ firstRequestMs: 2, shellGapMs: 3 }),
    inRepository: true,
    needsBubblewrap: true,
    adapt: (agent) => sandboxed(agent),
  },
};
