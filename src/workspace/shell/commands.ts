import { type Command, defineCommand, type ExecResult, getCommandNames, latin1FromBytes } from "just-bash";
import { toCLIError } from "../../core/errors.ts";
import { didYouMean } from "../../core/text.ts";
import type { Doors } from "../../program/doors.ts";
import { renderHelp } from "../../program/help.ts";
import { findChild } from "../../program/node.ts";
import { type Output, renderError } from "../../program/output.ts";
import type { VirtualLine } from "../virtual/line.ts";
import { callProgram, openIn } from "../virtual/programs.ts";
import { toText } from "./bytes.ts";
import type { InterpreterState } from "./internals.ts";
import { xargsCommand } from "./xargs.ts";

/** SQLite needs a worker and a WebAssembly file, which are not shipped. */
export const GENERAL_COMMANDS = getCommandNames().filter((name) => name !== "sqlite3");

/** What the interpreter knows of the command that is starting, and does not pass on. */
export interface Starting {
  state: InterpreterState;
  hasInput: boolean;
}

const textOf = (output: string | Uint8Array) => (typeof output === "string" ? output : toText(output));

export function toResult({ stdout, stderr, exitCode }: Output): ExecResult {
  return { stdout: textOf(stdout), stderr: textOf(stderr), exitCode };
}

const printed = (stdout: string): ExecResult => ({ stdout, stderr: "", exitCode: 0 });
const failed = (stderr: string): ExecResult => ({ stdout: "", stderr, exitCode: 1 });

function sessionView(state: InterpreterState): Doors["sessionView"] {
  function changeable(name: string): string {
    if (!/^[A-Za-z_]\w*$/.test(name)) throw new Error(`'${name}' cannot be a variable's name.`);
    if (state.readonlyVars?.has(name)) throw new Error(`${name} is a readonly variable.`);
    return name;
  }
  return {
    get: (name) => state.env.get(name),
    set: (name, value) => void state.env.set(changeable(name), String(value)),
    unset: (name) => void state.env.delete(changeable(name)),
  };
}

function programCommand(head: string, line: VirtualLine, starting: () => Starting): Command {
  return defineCommand(head, async (argv, context) => {
    const { state, hasInput } = starting();
    const input = Buffer.from(latin1FromBytes(context.stdin), "latin1");
    const call = {
      ...{ head, argv, cwd: context.cwd, env: { ...context.exportedEnv } },
      stdin: hasInput || input.length ? input : null,
      signal: state.signal ?? line.signal,
      variables: sessionView(state),
    };
    // It may fail to open: for a missing variable, or a server that does not start.
    const format = { json: argv.includes("--json"), secrets: line.core.secrets };
    return toResult(
      await callProgram(line, call).catch((error) => renderError(toCLIError(error), head, format)),
    );
  });
}

async function listPrograms({ core, files }: VirtualLine): Promise<ExecResult> {
  const heads = [...core.installs.keys()];
  if (heads.length === 0) return printed("No program is installed.\n");
  const width = Math.max(...heads.map((head) => head.length));
  const rows = heads.map(async (head) => {
    const summary = await openIn(core, head, files).then(
      ({ spec }) => spec.description ?? "",
      (error) => `(cannot be opened: ${toCLIError(error).message})`,
    );
    return `${`${head.padEnd(width)}  ${summary.split("\n")[0]}`.trimEnd()}\n`;
  });
  return printed((await Promise.all(rows)).join(""));
}

function manCommand(line: VirtualLine): Command {
  const { installs } = line.core;
  return defineCommand("man", async ([head, ...verbs]) => {
    if (head === undefined) return listPrograms(line);
    if (!installs.has(head)) {
      const advice = GENERAL_COMMANDS.includes(head)
        ? ` Try '${head} --help'.`
        : didYouMean(head, installs.keys());
      return failed(`man: no entry for ${head}.${advice}\n`);
    }
    const program = await openIn(line.core, head, line.files);
    const path = [program.spec];
    for (const verb of verbs) {
      const children = path.at(-1)?.subcommands ?? [];
      const child = findChild(children, verb);
      const names = children.map(({ name }) => name);
      if (!child)
        return failed(`man: no entry for ${[head, ...verbs].join(" ")}.${didYouMean(verb, names)}\n`);
      path.push(child);
    }
    return printed(renderHelp(program, path));
  });
}

/** A program has no file, so its name is all that there is to print. */
function whichCommand({ core: { installs } }: VirtualLine): Command {
  return defineCommand("which", async (args, context) => {
    const result = (await context.origCommand?.(args)) ?? failed("");
    const shorten = (path: string, name: string) => (installs.has(name) ? name : path);
    return { ...result, stdout: result.stdout.replace(/^(?:\/usr)?\/bin\/(.+)$/gm, shorten) };
  });
}

/** `runGit` needs nothing of the interpreter's: only words, files and somewhere to print. */
function gitCommand({ files }: VirtualLine): Command {
  return defineCommand("git", async (args, { cwd }) => {
    const { runGit } = await import("../git/run.ts");
    const [stdout, stderr]: [string[], string[]] = [[], []];
    const print = (data: string | Uint8Array) => void stdout.push(textOf(data));
    const exitCode = await runGit({ args, cwd, files, print, printError: (text) => void stderr.push(text) });
    return { stdout: stdout.join(""), stderr: stderr.join(""), exitCode };
  });
}

/** The commands that Belay adds to just-bash's, or puts in their place. */
export function ownCommands(line: VirtualLine, starting: () => Starting): Command[] {
  const programs = [...line.core.installs.keys()].map((head) => programCommand(head, line, starting));
  return [...programs, manCommand(line), whichCommand(line), xargsCommand(), gitCommand(line)];
}
