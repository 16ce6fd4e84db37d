import { delimiter, dirname, resolve } from "node:path";
import { PassThrough } from "node:stream";
import { LOST_INPUT_VARIABLE } from "../../consent/variables.ts";
import type { Env } from "../../core/host.ts";
import { shellLine } from "../../core/text.ts";
import type { ShellAction } from "../../gate/action.ts";
import type { Halt } from "../../sessions/entry.ts";
import { BASH_PATH_VARIABLE } from "../../workspace/host.ts";
import { ripgrepPath } from "../../workspace/ripgrep.ts";
import type { Plan, ToolContext, ToolOutput } from "../agent.ts";
import { jobHandlers } from "../jobs/load.ts";
import { isGuided } from "../reply.ts";
import { redactorOf } from "../secrets/learn.ts";
import { asOwnChanges } from "../tools/freshness.ts";
import { planTypedPatch } from "../tools/patch/typed.ts";
import { describeLine } from "./describe.ts";
import { describeInvocation, lineOf } from "./invocation.ts";
import { type LineOptions, MAX_TIMEOUT_MS, runAgentLine } from "./line.ts";
import { LineOutput } from "./output.ts";
import { OutputFile } from "./output-file.ts";
import { lastingVariables, lostVariablesNote, mayChangeShell, NOT_KEPT, StateCapture } from "./state.ts";

const DEFAULT_TIMEOUT_MS = 120_000;

/** Linux refuses a longer variable. */
const MAX_COMMAND_BYTES = 128_000;

const MAX_OUTPUT_BYTES = 30_000;

/** The rest is for the lines that look like failures. */
const SHARE_OF_RESULT = 0.8;

export interface BashInput {
  command: string;
  timeout?: number;
  workdir?: string;
  run_in_background?: boolean;
  terminal?: boolean;
}

const outputBytes = ({ maxResultBytes }: ToolContext) =>
  Math.min(MAX_OUTPUT_BYTES, Math.floor(maxResultBytes * SHARE_OF_RESULT));

function plainDisplay(context: ToolContext): LineOutput {
  const { workspace, caller, env } = context;
  // The tools of a virtual workspace cannot read the host's files.
  const file = workspace.isMounted ? undefined : new OutputFile(env);
  return new LineOutput(outputBytes(context), redactorOf(caller.agent).forStream(), file);
}

/** A line is never replayed. Of one that was killed at a question, only the invocation that asked can still run. */
async function planHalted(
  { invocation, report }: Halt,
  timeoutMs: number,
  context: ToolContext,
): Promise<Plan> {
  const plan = await describeInvocation(invocation, context);
  const input = invocation.input === undefined ? undefined : Buffer.from(invocation.input, "base64");
  const env = invocation.lostInput && { [LOST_INPUT_VARIABLE]: "1" };
  const earlier = `${report}\nThat one command was then allowed, and ran by itself:`;
  const line = lineOf(invocation, context.workspace.isMounted ? "" : "exec ");
  const options = { timeoutMs, action: plan.action, display: plainDisplay(context), input, env, earlier };
  return {
    ...plan,
    history: report,
    run: () => asOwnChanges(context, () => runAgentLine(line, options, context)),
  };
}

/** Belay's own ripgrep comes last, so that it serves only where the machine has none. */
async function withRipgrep({ PATH = "" }: Env): Promise<Env> {
  const path = await ripgrepPath();
  const folders = PATH.split(delimiter);
  return path && PATH && !folders.includes(dirname(path)) ? { PATH: PATH + delimiter + dirname(path) } : {};
}

/** The context in which a line really runs: with the folder and variables that earlier lines left, or in `workdir`. */
async function placed(
  workdir: string | undefined,
  isLasting: boolean,
  context: ToolContext,
): Promise<ToolContext> {
  const { workspace, session } = context;
  if (!workspace.movedTo) return context;
  const left = isLasting ? session.shell : undefined;
  const named =
    workdir &&
    resolve(
      workspace.cwd,
      workdir.replace(/^~(?=\/|$)/, () => workspace.home),
    );
  const folder = named || (left?.folder ?? workspace.cwd);
  const isThere = folder === workspace.cwd || (await workspace.stat(folder))?.kind === "directory";
  if (!isThere && named) throw new Error(`Nothing ran: workdir ${folder} is not a folder.`);
  if (!isThere && left) {
    session.append({ ...left, type: "shell", folder: undefined });
    throw new Error(`Nothing ran: Bash was in ${folder}, which is gone. It is now back in ${workspace.cwd}.`);
  }
  const variables = isLasting ? lastingVariables(session) : {};
  const bashPath = "PATH" in variables && { [BASH_PATH_VARIABLE]: workspace.env.PATH };
  const added = { ...variables, ...bashPath, ...(await withRipgrep({ ...workspace.env, ...variables })) };
  return { ...context, workspace: workspace.movedTo(folder, added) };
}

/** How a line gets its input and shows its output, and the line that sets that up. */
async function attached(
  line: string,
  input: BashInput,
  context: ToolContext,
): Promise<{ line: string } & Pick<LineOptions, "display" | "keyboard" | "hasTerminal" | "env">> {
  const isTypable = (input.terminal || input.run_in_background) && !context.workspace.isMounted;
  const keyboard = isTypable ? new PassThrough() : undefined;
  if (!input.terminal || !keyboard) return { line, keyboard, display: plainDisplay(context) };
  const { onTerminal, Screen } = await jobHandlers();
  return {
    ...onTerminal(line),
    keyboard,
    hasTerminal: true,
    display: new Screen(keyboard, outputBytes(context)),
  };
}

/** When the line is to become a job. Throws if it cannot be the job that was asked for. */
function detachment(
  { terminal, run_in_background }: BashInput,
  hasJobs: boolean,
  { workspace }: ToolContext,
): LineOptions["detaches"] {
  if (!terminal && !run_in_background) return hasJobs ? "at its limit" : undefined;
  if (hasJobs) return "at once";
  const why = workspace.isMounted
    ? "a virtual workspace has no jobs or terminals"
    : "you do not have the Job tool";
  throw new Error(`Nothing ran: ${why}. Run it in the foreground.`);
}

/** A virtual shell cannot be moved from outside, so the line itself goes there and back. */
const inVirtualFolder = (command: string, folder: string) =>
  `(cd ${shellLine([folder])} && {\n${command}\n})`;

/** What the model gets beside a line's own output. */
function withNotes(output: ToolOutput, notes: (string | undefined)[]): ToolOutput {
  return { ...output, text: [output.text, ...new Set(notes)].filter(Boolean).join("\n") };
}

/** Whether it starts a process with `&` and does not wait for it. */
const leavesProcess = ({ parts }: ShellAction) =>
  parts.some(({ isBackground }) => isBackground) && !parts.some(({ words }) => words[0] === "wait");

/** A line that `isUsersOwn` runs exactly as it was typed, in the agent's own folder, and never becomes a job. */
export async function planBash(input: BashInput, given: ToolContext, isUsersOwn = false): Promise<Plan> {
  if (Buffer.byteLength(input.command) > MAX_COMMAND_BYTES) {
    throw new Error(
      `The command is over the limit of ${MAX_COMMAND_BYTES} bytes. Write it to a file, and run that.`,
    );
  }
  const { session, caller } = given;
  const { agent } = caller;
  await given.workspace.prepare?.(given.signal);
  // A small model is led from the project's top, one finished command at a time.
  const isLasting = !isUsersOwn && !isGuided(agent) && !given.workspace.isMounted;
  const context = await placed(input.workdir, isLasting, given);
  const patch = !isUsersOwn && (await planTypedPatch(input, context));
  if (patch) return patch;
  const timeoutMs = Math.min(input.timeout || DEFAULT_TIMEOUT_MS, MAX_TIMEOUT_MS);
  const halt = session.halts.get(caller.call.id);
  if (halt) return planHalted(halt, timeoutMs, context);

  const detaches = detachment(input, isLasting && agent.tools.some(({ name }) => name === "Job"), given);
  const command =
    input.workdir && given.workspace.isMounted
      ? inVirtualFolder(input.command, input.workdir)
      : input.command;
  const { action, fingerprint, forecast, line, notes } = await describeLine(command, context, isUsersOwn);
  const changesShell = isLasting && detaches !== "at once" && mayChangeShell(action.parts);
  const capture = changesShell ? new StateCapture(!input.workdir) : undefined;
  let hasEnded = false;
  async function afterwards(isJob: boolean): Promise<string[]> {
    hasEnded = !isJob;
    const state = await capture?.collect(given.workspace);
    return capture && state && !isJob ? capture.keep(state, given.workspace.cwd, context) : [];
  }
  async function run(): Promise<ToolOutput> {
    const lost = isLasting ? lostVariablesNote(session) : undefined;
    const { line: ready, ...attachment } = await attached(capture?.around(line) ?? line, input, context);
    const options = { env: capture?.env, ...attachment, timeoutMs, action, detaches, afterwards };
    if (isLasting && detaches !== "at once" && leavesProcess(action)) agent.jobs.addUnfollowed(command);
    // A copy, since this outlasts the job that the line itself may become.
    if (leavesProcess(action) && !given.workspace.isMounted) agent.checkpoints?.noteJob({ ...action });
    const output = await runAgentLine(ready, options, context).catch(async (error) => {
      // An interrupted shell still writes its exports to a file, and they may be secret.
      if (given.signal.aborted) await capture?.collect(given.workspace);
      throw error;
    });
    // Only a line that has ended is asked what it left.
    const unkept = capture && !hasEnded ? NOT_KEPT : undefined;
    const due = notes.filter(({ about }) => about?.test(output.text) ?? true).map(({ text }) => text);
    return withNotes(output, [lost, unkept, ...due]);
  }
  const { cwd } = context.workspace;
  const isElsewhere = cwd !== given.workspace.cwd;
  const onlyReads = action.parts.every((part) => part.effect === "read");
  return {
    action,
    fingerprint: isElsewhere ? JSON.stringify([cwd, fingerprint]) : fingerprint,
    preview: isElsewhere ? async () => `In ${cwd}` : undefined,
    forecast,
    isExclusive: changesShell || detaches === "at once",
    run: onlyReads ? run : () => asOwnChanges(context, run),
  };
}
