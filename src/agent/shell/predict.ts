import { messageOf } from "../../core/errors.ts";
import type { ShellAction } from "../../gate/action.ts";
import { analyseShell } from "../../gate/shell/analyse.ts";
import { type ShellWord, textsOf } from "../../gate/shell/words.ts";
import { type CallContext, type Preview, SILENT } from "../../program/caller.ts";
import type { Doors } from "../../program/doors.ts";
import { isGroup } from "../../program/node.ts";
import { type Prepared, prepare } from "../../program/prepare.ts";
import type { Program } from "../../program/program.ts";
import { scan } from "../../program/scan.ts";
import type { ToolContext } from "../agent.ts";
import { readWhole } from "../tools/read.ts";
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

/** A virtual workspace's files, for a handler's questions before its line has started. They change nothing. */
function filesBeforeLine({ workspace }: ToolContext): Pick<Doors, "dispatch"> {
  async function dispatch(name: string, path: string) {
    if (name === "read") return readWhole(path, workspace);
    if (name === "stat") return workspace.stat(path);
    throw new Error(`files.${name} works only once the line runs`);
  }
  return { dispatch: dispatch as Doors["dispatch"] };
}

type Prediction = Pick<Prepared, "action" | "preview">;

/** What a call would do, if its words are enough to tell. Nothing runs but what a leaf is asked before the gate. */
async function predictCalls(
  program: Program,
  { args, cwd }: Call,
  isFed: boolean,
  context: ToolContext,
): Promise<Prediction[]> {
  const line = scan(program, textsOf(args));
  const { help, version, schema } = line.globals;
  if (help || version || schema || !args.every((word) => word.known)) return [];
  const { signal, secrets, workspace } = context;
  const env = environmentFor(line, workspace.env, context);
  let isPreviewing = false;
  const where: CallContext = {
    env,
    signal,
    secrets: secrets.base ?? secrets,
    cwd,
    files: workspace.isMounted && filesBeforeLine(context),
    checkPath(path) {
      if (workspace.isMounted?.(path) === false) throw new Error(`${path} is in no mount`);
    },
    readPipedInput() {
      if (isPreviewing && isFed) throw new Error("it depends on input that is not there until the line runs");
      return "none";
    },
    reporter: () => SILENT,
    printer: () => () => {},
  };
  // A mistake is the program's to report, when the line runs.
  return prepare(program, line, where).then(
    ({ action, preview }) => {
      isPreviewing = true;
      return [{ action, preview: action.change ? async () => String(action.change) : preview }];
    },
    () => [],
  );
}

/** The previews of a line's calls, each under its command. */
function forecastOf(predictions: Prediction[]): Preview {
  return async () => {
    const texts = predictions.map(async ({ action, preview }) => {
      if (!preview || (action.effect === "read" && !action.production)) return [];
      const text = await preview().catch((error) => `No preview: ${messageOf(error)}`);
      return predictions.length > 1 ? `${action.line}:\n${text}` : text;
    });
    return (await Promise.all(texts)).flat().join("\n");
  };
}

/** A line with what its installed programs would do, so that it can be judged whole before any of it runs. */
export async function withPrograms(
  line: string,
  context: ToolContext,
): Promise<{ action: ShellAction; fingerprint: string; forecast: Preview }> {
  const { workspace, caller } = context;
  const { heads, open } = caller.agent.programs;
  // The analysis cannot wait for a program to load, so a first pass finds out which are needed.
  const calls: Call[] = [];
  function collect(head: string, args: ShellWord[], folders: string[]): boolean {
    const cwd = caller.agent.policy.agent.places.resolve(folders.at(-1) ?? workspace.cwd);
    if (heads.includes(head)) calls.push({ head, args, cwd });
    return false;
  }
  const fed = analyseShell(line, { ...workspace, isInstalledRead: collect }).filter(
    ({ isFed, hasComputedInput }) => isFed || hasComputedInput || line.includes("<"),
  );

  const programs = new Map<string, Program>();
  const predictions: Prediction[] = [];
  for (const call of calls) {
    const program = await open(call.head);
    programs.set(call.head, program);
    const isFed = fed.some(({ words }) => words[0] === call.head);
    predictions.push(...(await predictCalls(program, call, isFed, context)));
  }
  const commands = predictions.map(({ action }) => action);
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
  return {
    action: { kind: "shell", tool: "Bash", line, parts, commands },
    fingerprint,
    forecast: forecastOf(predictions),
  };
}
