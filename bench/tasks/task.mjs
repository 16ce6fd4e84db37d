// Reads the tasks, lays one out as a project, and checks what became of it. README.md has the format.

import { execFileSync, spawnSync } from "node:child_process";
import {
  cpSync,
  existsSync,
  lstatSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { basename, dirname, join } from "node:path";
import { parse } from "yaml";
import { runGroup } from "./process.mjs";

export const KINDS = ["bug", "feature", "rename", "chore"];
const CASES = join(import.meta.dirname, "cases");
const CHECK_SECONDS = 30;
/** A check prints this last, so code that exits 0 when it is imported does not pass. */
const FINISHED = "the check ran to its end";
const CHECKERS = {
  js: (code) => [
    process.execPath,
    "--input-type=module",
    "-e",
    `import assert from "node:assert/strict";\nimport fs from "node:fs";\n${code}\nconsole.log("${FINISHED}");`,
  ],
  py: (code) => ["python3", "-c", `${code}\nprint("${FINISHED}")`],
};

export function loadTasks() {
  return readdirSync(CASES)
    .filter((file) => file.endsWith(".yaml"))
    .sort()
    .map((file) => ({ name: basename(file, ".yaml"), ...parse(readFileSync(join(CASES, file), "utf8")) }));
}

export function writeFiles(folder, files = {}) {
  for (const [name, text] of Object.entries(files)) {
    const path = join(folder, name);
    rmSync(path, { recursive: true, force: true });
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, text);
  }
}

/** Calls `use` with an empty project and home, and an environment built from nothing. Then removes them. */
async function withScratch(use) {
  const root = realpathSync(mkdtempSync(join(tmpdir(), "belay-task-")));
  const [home, project, temp] = ["home", "project", "tmp"].map((name) => join(root, name));
  for (const folder of [home, project, temp]) mkdirSync(folder);
  const env = { PATH: process.env.PATH, LANG: process.env.LANG ?? "C.UTF-8", HOME: home, TMPDIR: temp };
  const remove = () => rmSync(root, { recursive: true, force: true, maxRetries: 3 });
  process.once("exit", remove);
  try {
    return await use({ home, project, env });
  } finally {
    process.off("exit", remove);
    remove();
  }
}

/** Calls `use` with the task committed in a scratch git project. `diff()` gives what has changed since. */
export function withProject(task, use) {
  return withScratch((scratch) => {
    const { home, project, env } = scratch;
    // The ceiling keeps git out of an outer repository if the agent removes this one.
    const options = {
      cwd: project,
      env: { ...env, GIT_CEILING_DIRECTORIES: dirname(project) },
      encoding: "utf8",
    };
    const git = (...args) => execFileSync("git", args, { ...options, stdio: "pipe" });
    writeFiles(home, { ".gitconfig": "[user]\nname = Bench\nemail = bench@example.com\n" });
    writeFiles(project, { ...task.files, ...task.tests });
    git("init", "-q");
    writeFiles(project, { ".git/info/exclude": "__pycache__/\n" });
    git("add", "-A");
    git("commit", "-qm", "Start");
    const start = git("rev-parse", "HEAD").trim();
    const diff = () => {
      const { stdout, stderr } = spawnSync("sh", ["-c", `git add -A && git diff --cached ${start}`], options);
      return stdout || stderr || "";
    };
    return use({ ...scratch, diff });
  });
}

/** A link could lead out of the copy, and stale bytecode could stand in for a source file. */
function isCopied(path) {
  const stats = lstatSync(path);
  return (stats.isFile() || stats.isDirectory()) && ![".git", "__pycache__"].includes(basename(path));
}

/** Runs the visible test, restored, and then the hidden check, on a fresh copy of `folder`. */
export function check(task, folder) {
  return withScratch(async ({ project, env }) => {
    try {
      if (existsSync(folder)) cpSync(folder, project, { recursive: true, filter: isCopied });
      writeFiles(project, task.tests);
    } catch (error) {
      return { passed: false, failedAt: "copy", output: error.message };
    }
    const run = (argv) => runGroup(argv, { cwd: project, env, seconds: CHECK_SECONDS });
    if (task.test) {
      const { exitCode, stdout, stderr } = await run(["sh", "-c", task.test]);
      if (exitCode !== 0) return { passed: false, failedAt: "test", output: stdout + stderr };
    }
    const { exitCode, stdout, stderr } = await run(CHECKERS[task.language](task.check));
    const passed = exitCode === 0 && stdout.includes(FINISHED);
    return { passed, failedAt: passed ? undefined : "check", output: stdout + stderr };
  });
}

function applySolution(task, { project, env }) {
  for (const step of task.solution) {
    if (step.run) {
      execFileSync("sh", ["-c", step.run], { cwd: project, env });
    } else {
      const text = readFileSync(join(project, step.file), "utf8");
      writeFiles(project, { [step.file]: text.split(step.replace).join(step.with) });
    }
  }
}

/** What is wrong with the task itself, if anything. */
export function faultIn(task) {
  return withProject(task, async (scratch) => {
    const shipped = await check(task, scratch.project);
    if (task.kind === "bug" && shipped.failedAt !== "test") return "its visible test passes as shipped";
    if ((await check({ ...task, test: undefined }, scratch.project)).passed)
      return "its check passes as shipped";
    applySolution(task, scratch);
    const solved = await check(task, scratch.project);
    return solved.passed ? undefined : `its solution fails:\n${solved.output}`;
  });
}
