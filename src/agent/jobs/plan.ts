import { shellLine } from "../../core/text.ts";
import type { Action, ShellAction, ShellPart } from "../../gate/action.ts";
import type { Plan, ToolContext } from "../agent.ts";
import { describeLine } from "../shell/describe.ts";
import { MAX_TIMEOUT_MS } from "../shell/line.ts";
import { asOwnChanges } from "../tools/freshness.ts";
import type { Job } from "./job.ts";
import { patternTest, waitFor, waitForAnswer } from "./watch.ts";

const DEFAULT_WAIT_MS = 60_000;

/** Ctrl+C and Ctrl+D only end something, as `stop` does. */
const isOnlyEnding = (input: string) => [...input].every((key) => key === "\x03" || key === "\x04");

/** More than a single key, and with neither Enter nor another control key. */
const UNSENT_LINE = /^\P{Cc}{2,}$/u;

const LOOKING: Action = { kind: "lookup", tool: "Job" };

export interface JobInput {
  id?: string;
  input?: string;
  wait_for?: string;
  timeout?: number;
  stop?: boolean;
}

function listing({ caller }: ToolContext): string {
  const rows = caller.agent.jobs.list().map(({ id, status, command }) => `${id}, ${status}: ${command}`);
  return rows.join("\n") || "There are no jobs. Bash starts one with run_in_background.";
}

/**
 * Typing is judged as the job's own line, fed that text: so it has the program's effect, and the gate reads what is typed
 * into a shell or a database client as it would in a pipe.
 */
async function describeTyping(job: Job, input: string, context: ToolContext): Promise<ShellAction> {
  const text = (job.unfinishedInput + input).replaceAll("\r", "\n");
  const fed = `echo ${shellLine([text])} | {\n${job.action.line}\n}`;
  const { action } = await describeLine(fed, { ...context, workspace: job.workspace });
  // On a terminal even a pager can start any program.
  const isOpenEnded = job.hasTerminal && action.parts.every(({ effect }) => effect === "read");
  const unvouched = (part: ShellPart): ShellPart => ({ ...part, effect: "unknown", runsProject: true });
  return { ...action, parts: isOpenEnded ? action.parts.map(unvouched) : action.parts };
}

function checkTypable(job: Job, id: string): void {
  if (job.ending) throw new Error(`Nothing was typed: job ${id} ${job.ending}.`);
  if (!job.keyboard?.writable)
    throw new Error(`Job ${id} has no input. To type, start it again with run_in_background or terminal.`);
}

function type(job: Job, input: string): void {
  job.unfinishedInput = (job.unfinishedInput + input).split(/[\r\n]/).at(-1) ?? "";
  if (job.hasTerminal) return void job.keyboard?.write(input.replace(/\r?\n/g, "\r"));
  // A pipe has no keys, so these two are given their usual meaning here.
  if (input === "\x03") void job.stop();
  else if (input.endsWith("\x04")) job.keyboard?.end(input.slice(0, -1));
  else job.keyboard?.write(input);
}

/** A job's new output, and how it stands. */
async function reportOn(job: Job, id: string, { caller }: ToolContext, remark = ""): Promise<string> {
  // Read first, so that an end is never reported ahead of the last output.
  const { ending } = job;
  const output = (await job.display.take()).trimEnd() || "(no new output)";
  if (ending) caller.agent.jobs.close(id);
  return [output, ...job.notes.splice(0), `[Job ${id} ${ending ?? "is running"}.${remark}]`].join("\n");
}

export async function planJob(
  { id, input, wait_for, timeout, stop }: JobInput,
  context: ToolContext,
): Promise<Plan> {
  if (!id && !input && !wait_for && !stop) return { action: LOOKING, run: async () => listing(context) };
  const job = context.caller.agent.jobs.get(id ?? "");
  if (!id || !job)
    throw new Error(`Give the id of a job. A pause in the run ends them all.\n${listing(context)}`);
  if (stop && (input || wait_for)) throw new Error("stop goes alone. Type or wait in an earlier call.");
  const matches = wait_for ? patternTest(wait_for) : undefined;
  const limitMs = Math.min(timeout || (matches ? DEFAULT_WAIT_MS : 0), MAX_TIMEOUT_MS);
  if (input) checkTypable(job, id);

  const act = async (): Promise<string> => {
    const before = await job.display.peek();
    if (stop) await job.stop();
    if (input) checkTypable(job, id);
    if (input) type(job, input);
    if (input && !limitMs) await waitForAnswer(job, before, context.signal);
    const isLate = limitMs > 0 && !(await waitFor(job, limitMs, matches, context.signal));
    const remarks = [
      isLate && matches ? ` Nothing matched in ${limitMs} ms.` : "",
      input && !job.ending && UNSENT_LINE.test(input)
        ? " No Enter was typed: a line break sends the line."
        : "",
    ];
    return reportOn(job, id, context, remarks.join(""));
  };
  const awaits = limitMs > 0 && !job.ending ? job.action : undefined;
  if (!input || isOnlyEnding(input)) return { action: LOOKING, awaits, isExclusive: true, run: act };
  const action = await describeTyping(job, input, context);
  return {
    action,
    input: { command: action.line },
    isExclusive: true,
    preview: async () => `Types into job ${id}, which is already running:\n${input}`,
    run: () => asOwnChanges(context, act),
  };
}
