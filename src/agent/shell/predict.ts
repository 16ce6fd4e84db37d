import type { CommandAction, ShellAction } from "../../gate/action.ts";
import { analyseShell } from "../../gate/shell/analyse.ts";
import { type ShellWord, textsOf } from "../../gate/shell/words.ts";
import { type CallContext, SILENT } from "../../program/caller.ts";
import { isGroup } from "../../program/node.ts";
import { prepare } from "../../program/prepare.ts";
import type { Program } from "../../program/program.ts";
import { scan } from "../../program/scan.ts";
import type { ToolContext } from "../agent.ts";
import { environmentFor } from "./installed.ts";

interface Call {
  head: string;
  args: ShellWord[];
  /** Where it most likely runs. If it turns out to run elsewhere, it is asked about again. */
  cwd: string;
}

/** A verb that is spelled out settles the effect, whatever the words after it turn out to be. */
function onlyReads(program: Program, args: ShellWord[]): boolean {
  const firstUnknown = args.findIndex((word) => !word.known);
  const { path, globals } = scan(program, textsOf(firstUnknown < 0 ? args : args.slice(0, firstUnknown)));
  const node = path.at(-1) ?? program.spec;
  if (firstUnknown < 0 && (isGroup(node) || globals.help)) return true;
  return !isGroup(node) && !node.write && !program.foreign;
}

/** What a call would do, if its words are enough to tell. Nothing runs but a leaf's `production` test. */
async function predictCalls(
  program: Program,
  { args, cwd }: Call,
  context: ToolContext,
): Promise<CommandAction[]> {
  const line = scan(program, textsOf(args));
  const { help, version, schema } = line.globals;
  if (help || version || schema || !args.every((word) => word.known)) return [];
  const { signal, secrets, workspace } = context;
  const env = environmentFor(line, workspace.env, context);
  const where: CallContext = {
    env,
    signal,
    secrets: secrets.base ?? secrets,
    cwd,
    readPipedInput: () => "none",
    reporter: () => SILENT,
  };
  // A mistake is the program's to report, when the line runs.
  return prepare(program, line, where).then(
    ({ action }) => [action],
    () => [],
  );
}

/** A line with what its installed programs would do, so that it can be judged whole before any of it runs. */
export async function withPrograms(
  line: string,
  context: ToolContext,
): Promise<{ action: ShellAction; fingerprint: string }> {
  const { workspace, caller } = context;
  const { heads, open } = caller.agent.programs;
  // The analysis cannot wait for a program to load, so a first pass finds out which are needed.
  const calls: Call[] = [];
  function collect(head: string, args: ShellWord[], folders: string[]): boolean {
    const cwd = caller.agent.policy.agent.places.resolve(folders.at(-1) ?? workspace.cwd);
    if (heads.includes(head)) calls.push({ head, args, cwd });
    return false;
  }
  analyseShell(line, { ...workspace, isInstalledRead: collect });

  const programs = new Map<string, Program>();
  const commands: CommandAction[] = [];
  for (const call of calls) {
    const program = await open(call.head);
    programs.set(call.head, program);
    commands.push(...(await predictCalls(program, call, context)));
  }
  function isInstalledRead(head: string, args: ShellWord[]): boolean {
    const program = programs.get(head);
    return program !== undefined && onlyReads(program, args);
  }
  const { isPersonOnly } = caller.agent.policy.agent;
  const parts = analyseShell(line, { ...workspace, isInstalledRead, isPersonOnly });
  const fingerprint = JSON.stringify([
    commands,
    [...programs.values()].map((program) => program.fingerprint),
  ]);
  return { action: { kind: "shell", tool: "Bash", line, parts, commands }, fingerprint };
}
