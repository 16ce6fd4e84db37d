import { Bash, type BashOptions, type CommandName, type ExecResult } from "just-bash";
import { EXIT } from "../../core/errors.ts";
import type { WorkspaceLimits } from "../virtual/core.ts";
import type { VirtualLine } from "../virtual/line.ts";
import type { VariableEvent } from "../virtual/policies.ts";
import type { ShellState } from "../virtual/sessions.ts";
import { asBuffer, toBytes } from "./bytes.ts";
import { GENERAL_COMMANDS, ownCommands, type Starting } from "./commands.ts";
import { Failures } from "./failures.ts";
import { ShellFileSystem } from "./filesystem.ts";
import type { Interpreter, InterpreterState, LimitError } from "./internals.ts";
import { extendInterpreter, type SharedShell } from "./interpreter.ts";
import { restoreState, saveState } from "./state.ts";
import { checkInherited, guardVariables } from "./variables.ts";

const MAX_LINE_BYTES = 16 * 2 ** 20;

/** A time limit that just-bash never reaches. The line has its own clock, which stops while a person is asked. */
const NO_DEADLINE_MS = 2 ** 31 - 1;

/** The units of work allowed for each step. just-bash charges for each file and line that a command visits, and its default stops a search of a large tree. */
const WORK_PER_STEP = 100;

export interface ShellEnd {
  stdout: Buffer;
  stderr: Buffer;
  exitCode: number;
  state: ShellState;
}

function executionLimits({ steps, outputBytes }: WorkspaceLimits): BashOptions["executionLimits"] {
  return {
    maxSourceBytes: MAX_LINE_BYTES,
    maxExecutionTimeMs: NO_DEADLINE_MS,
    maxCommandCount: steps,
    maxLoopIterations: steps,
    maxWorkUnits: steps * WORK_PER_STEP,
    maxTraversalWork: steps * WORK_PER_STEP,
    maxOutputSize: outputBytes,
    maxStringLength: outputBytes,
  };
}

function createBash(shell: SharedShell, { cwd, variables, attributes }: ShellState): Bash {
  const { line, failures } = shell;
  const customCommands = ownCommands(line, () => shell.starting as Starting);
  const names = new Set([...GENERAL_COMMANDS, ...customCommands.map(({ name }) => name)]);
  const exported = Object.entries(variables).filter(([name]) => attributes.exported?.includes(name));
  const bash = new Bash({
    ...{ cwd, customCommands, commands: GENERAL_COMMANDS as CommandName[] },
    env: Object.fromEntries(exported),
    fs: new ShellFileSystem(
      line.files,
      names,
      (error) => failures.note(error),
      () => Buffer.from(shell.input, "latin1"),
    ),
    executionLimits: executionLimits(line.core.limits),
    // It would patch the globals of the whole process, in which handlers and the host's own code run.
    defenseInDepth: false,
  });
  return Object.assign(bash, {
    interpreterFrom: (Base: typeof Interpreter, Limit: typeof LimitError) =>
      extendInterpreter(Base, Limit, shell),
    // This is where just-bash guesses whether its output is text or bytes. Here it is always text.
    logResult: (result: ExecResult) => result,
  });
}

/** Whether just-bash calls `interpreterFrom`, which it does only as Belay's build patches it. */
async function callsInterpreterHook(): Promise<boolean> {
  let isCalled = false;
  const interpreterFrom = (Base: typeof Interpreter) => {
    isCalled = true;
    return Base;
  };
  await Object.assign(new Bash({ commands: [], defenseInDepth: false }), { interpreterFrom }).exec(":");
  return isCalled;
}

let hasInterpreterHook: Promise<boolean> | undefined;

/** Throws unless the hook is there. Without it a line would run, and no command policy would be asked. */
async function requireInterpreterHook(): Promise<void> {
  hasInterpreterHook ??= callsInterpreterHook();
  if (!(await hasInterpreterHook))
    throw new Error(
      "The virtual shell cannot enforce policies without the build's patches to just-bash. Use Belay as it is built.",
    );
}

/** Runs a line from a saved state, and gives the state that it leaves. If the line is stopped, so is this. */
export async function runShell(line: VirtualLine, saved: ShellState, stdin?: Uint8Array): Promise<ShellEnd> {
  await requireInterpreterHook();
  const guard = (event: VariableEvent) => line.guardVariable(event);
  const hasVariableHooks = line.core.policies.some((policy) => policy.variable);
  let outermost: InterpreterState | undefined;
  const shell: SharedShell = {
    ...{ line, failures: new Failures(), busySince: performance.now(), isOverLimit: false },
    input: "",
    pipesIn: Number(stdin !== undefined),
    adopt(state) {
      if (!outermost) restoreState(state, saved);
      outermost ??= state;
      if (!hasVariableHooks) return;
      if (shell.starting) checkInherited(state, shell.starting.state, guard);
      guardVariables(state, guard);
    },
  };
  const input = stdin && { stdin: asBuffer(stdin).toString("latin1"), stdinKind: "bytes" as const };
  const result = await createBash(shell, saved).exec(line.text, {
    ...input,
    signal: line.signal,
    rawScript: true,
  });
  // just-bash exits 126 at a limit, which here means a refusal.
  const exitCode = shell.isOverLimit && result.exitCode === EXIT.denied ? EXIT.failed : result.exitCode;
  return {
    stdout: toBytes(result.stdout),
    stderr: toBytes(result.stderr.replace(/,? increase executionLimits\.\w+/g, "")),
    exitCode,
    state: outermost ? saveState(outermost, exitCode) : saved,
  };
}
