// Measures how many small tasks an agent finishes, on any model. README.md has the method.

import { join } from "node:path";
import { parseArgs } from "node:util";
import { AGENTS } from "./agents.mjs";
import { endAll, runGroup } from "./process.mjs";
import { summarise, table, taskLine } from "./report.mjs";
import { check, faultIn, KINDS, loadTasks, withProject, writeFiles } from "./task.mjs";

const USAGE = `node bench/tasks/run.mjs [--kind ${KINDS.join("|")}] [--only REGEX] [--timeout SECONDS] [--env NAME]...
    [--agent belay|pi] [--bin FILE] [--url URL --model NAME] [--keep DIR] [--json] [--verify] -- AGENT_FLAGS...`;

const OPTIONS = {
  kind: { type: "string" },
  only: { type: "string", default: "" },
  timeout: { type: "string", default: "420" },
  env: { type: "string", multiple: true, default: [] },
  agent: { type: "string", default: "belay" },
  bin: { type: "string" },
  url: { type: "string" },
  model: { type: "string" },
  keep: { type: "string" },
  json: { type: "boolean" },
  verify: { type: "boolean" },
  help: { type: "boolean", short: "h" },
};

function readOptions(args) {
  const split = args.includes("--") ? args.indexOf("--") : args.length;
  const { values } = parseArgs({ args: args.slice(0, split), options: OPTIONS });
  const seconds = Number(values.timeout);
  if (!(seconds > 0 && seconds <= 86_400)) throw new Error("--timeout takes seconds, up to a day.");
  if (!Object.hasOwn(AGENTS, values.agent)) throw new Error("--agent is belay or pi.");
  return { ...values, seconds, env: namedVariables(values.env), flags: args.slice(split + 1) };
}

function namedVariables(names) {
  const unset = names.find((name) => process.env[name] === undefined);
  // Only the name is shown, in case a key was typed after it.
  if (unset !== undefined)
    throw new Error(`--env takes the name of a variable that is set: ${unset.split("=")[0]}`);
  return Object.fromEntries(names.map((name) => [name, process.env[name]]));
}

function chooseTasks({ kind, only }) {
  const pattern = new RegExp(only);
  const tasks = loadTasks().filter((task) => (!kind || task.kind === kind) && pattern.test(task.name));
  if (!tasks.length) throw new Error(`No task matches. The kinds are ${KINDS.join(", ")}.`);
  return tasks;
}

function runTask(task, agent, { env, seconds, keep }) {
  return withProject(task, async (scratch) => {
    writeFiles(scratch.home, agent.homeFiles);
    const { stdout, stderr, ...ending } = await runGroup(agent.argv(task.prompt.trim()), {
      cwd: scratch.project,
      env: { ...scratch.env, ...agent.env, ...env },
      seconds,
    });
    const { passed, failedAt, output } = await check(task, scratch.project);
    if (keep) writeFiles(join(keep, task.name), { stdout, stderr, diff: scratch.diff(), check: output });
    return { name: task.name, kind: task.kind, solved: passed, failedAt, ...ending, ...agent.usage(stdout) };
  });
}

async function measure(tasks, options) {
  const agent = AGENTS[options.agent](options);
  const progress = options.json ? console.error : console.log;
  const results = [];
  for (const task of tasks) {
    results.push(await runTask(task, agent, options));
    progress(taskLine(results.at(-1)));
  }
  const summary = summarise(results);
  console.log(
    options.json ? JSON.stringify({ agent: options.agent, results, summary }) : `\n${table(summary)}`,
  );
}

async function verify(tasks) {
  for (const task of tasks) {
    const fault = await faultIn(task);
    console.log(fault ? `BROKEN  ${task.name}: ${fault}` : `ok  ${task.name}`);
    if (fault) process.exitCode = 1;
  }
}

process.on("exit", endAll);
for (const [signal, code] of Object.entries({ SIGHUP: 129, SIGINT: 130, SIGTERM: 143 }))
  process.on(signal, () => process.exit(code));

try {
  const options = readOptions(process.argv.slice(2));
  if (options.help) console.log(USAGE);
  else if (options.verify) await verify(chooseTasks(options));
  else await measure(chooseTasks(options), options);
} catch (error) {
  console.error(`${error.message}\n\n${USAGE}`);
  process.exitCode = 2;
}
