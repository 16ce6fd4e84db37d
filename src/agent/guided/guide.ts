// A small model cannot plan, so it is led. The steps that need no judgement are taken for it, and the others are put
// to it as a choice among those that make sense now. Each becomes an ordinary call, which the loop puts to the gate.

import type { ToolCall } from "../../models/message.ts";
import { randomId } from "../../sessions/session.ts";
import type { Agent } from "../agent.ts";
import { toolContext } from "../context.ts";
import type { AgentReply, Stop } from "../outcome.ts";
import { Asker } from "./asker.ts";
import {
  create,
  edit,
  type PlannedCall,
  read,
  rename,
  run,
  searchFor,
  type Turn,
  temperatureOf,
  undo,
} from "./moves.ts";
import { TaskProgress } from "./progress.ts";
import { isSource, isTest } from "./project.ts";
import { isCallOf, splitAtRequest, standingSteps, wasRefused } from "./steps.ts";
import { taskOf } from "./task.ts";

const MAX_ATTEMPTS = 8;
const MAX_FAILED_COMMANDS = 3;
const MAX_STEPS = 60;
const MAX_READ_OPTIONS = 12;

/** A bug is often an endless loop, and the check then runs once for each attempt. */
const CHECK_TIMEOUT_MS = 60_000;

interface Ending {
  text: string;
  stop: Stop;
  /** It has been streamed already. */
  isShown?: boolean;
}

/** What a turn comes to. No calls means that the model wrote nothing usable, and is asked again. */
type Move = PlannedCall[] | Ending;

/** The report comes from the record, so it never claims what did not happen. */
function ending({ progress }: Turn, why = ""): Ending {
  const output = progress.commands.at(-1)?.result.text.trim();
  const text = [[progress.report(), why].filter(Boolean).join(" "), output].filter(Boolean).join("\n");
  if (progress.isFailing) return { text, stop: "check_failed" };
  return { text, stop: why ? "stuck" : "end_turn" };
}

async function answer(turn: Turn): Promise<Ending> {
  const reply = await turn.asker.ask(turn.scene, {
    text: "Now answer the request.",
    temperature: 0,
    shownAs: "text",
  });
  if (!reply.text.trim()) return ending(turn, "The model gave no answer.");
  return { text: reply.text.trim(), stop: reply.isCutOff ? "max_tokens" : "end_turn", isShown: true };
}

const has = ({ asker }: Turn, tool: string) => asker.agent.tools.some(({ name }) => name === tool);

/** The moves that make sense now, by the words that the model chooses them with. */
function menuOf(turn: Turn): Map<string, () => Promise<Move>> {
  const { progress } = turn;
  const { task, shown, isFailing } = progress;
  const menu = new Map<string, () => Promise<Move>>();
  function offerReads(wanted: (path: string) => boolean): void {
    const paths = has(turn, "Read") ? progress.unread.filter(wanted).slice(0, MAX_READ_OPTIONS) : [];
    for (const path of paths) menu.set(`read ${path}`, async () => [read(path)]);
  }
  if (task.kind === "shell") return has(turn, "Bash") ? menu.set("run a command", () => run(turn)) : menu;
  if (task.kind === "answer") {
    menu.set("answer now", () => answer(turn));
    if (!progress.steps.some(isCallOf("Read"))) offerReads(() => true);
    return menu;
  }
  // A test says what is wanted, so it is changed only where that is the task.
  const isSubject = (path: string) =>
    task.kind === "tests" ? isTest(path) : task.kind === "rename" || !isTest(path);
  const editable = has(turn, "Edit") ? (isFailing ? shown : progress.untouched(shown)).filter(isSubject) : [];
  // A fault may be in any of them. New code goes where the model says, among the files that the request names.
  const sources = editable.filter(isSource);
  const named = editable.filter((path) => task.named.includes(path));
  if (task.kind === "fix" && sources.length)
    menu.set(`edit ${sources.join(" or ")}`, () => edit(sources, turn));
  else
    for (const path of named.length && !isFailing ? named : editable)
      menu.set(`edit ${path}`, () => edit([path], turn));
  const isLost = editable.length === 0 || task.attempts >= MAX_ATTEMPTS / 2;
  if (isLost && task.kind !== "tests") offerReads(isSource);
  const namesFile = task.named.some((path) => editable.includes(path)) && !task.namesNewFile;
  if (has(turn, "Write") && task.kind !== "fix" && !namesFile)
    menu.set("create a new file", () => create(turn));
  return menu;
}

/** Whether the work is done. A small model that is asked seldom says so, and goes on to spoil it. */
function isDone({ progress }: Turn): boolean {
  const { task, changes, commands, isFailing, isCureWanted } = progress;
  if (task.kind === "shell") return commands.length > 0 && !commands.at(-1)?.result.isError;
  if (changes.length === 0 || isFailing) return false;
  const left = progress.untouched(task.named).filter((path) => !isTest(path));
  const hasSpentTries = task.attempts >= changes.length + left.length;
  return isCureWanted || task.kind !== "change" || left.length === 0 || hasSpentTries;
}

/** A failed edit gets one more on top if the failure has changed. After that the model starts afresh, which works better. */
function isDeadEnd({ progress }: Turn): boolean {
  const { unprovenEdits, checks, task } = progress;
  const [before, now] = checks
    .slice(-2)
    .map(({ result }) =>
      result.text.replace(/\d+(\.\d+)?/g, (number) => (number.includes(".") ? "" : number)),
    );
  if (task.kind === "rename" || unprovenEdits.length === 0) return false;
  return (
    task.attempts >= MAX_ATTEMPTS ||
    unprovenEdits.length >= (task.kind === "fix" ? 2 : 3) ||
    (task.kind === "fix" && before === now)
  );
}

/** The step that needs no judgement, if one is due. */
async function routineStep(turn: Turn): Promise<PlannedCall[]> {
  const { progress } = turn;
  const { check, kind } = progress.task;
  if (progress.isCheckDue && has(turn, "Bash"))
    return [
      [
        "Bash",
        check === turn.asker.agent.until ? { command: check } : { command: check, timeout: CHECK_TIMEOUT_MS },
      ],
    ];
  if (progress.toOpen.length && has(turn, "Read")) return progress.toOpen.map(read);
  if (progress.toSearch.length && has(turn, "Grep")) return [searchFor(progress.toSearch)];
  if (progress.isFailing && isDeadEnd(turn)) return undo(turn);
  return kind === "rename" && has(turn, "Grep") && has(turn, "Edit") ? rename(turn) : [];
}

async function nextMove(turn: Turn): Promise<Move> {
  const { asker, progress, scene } = turn;
  const { task, steps } = progress;
  const refused = steps.find(
    (step) => wasRefused(step) && !progress.isCheck(step) && step.call.name !== "Read",
  );
  if (refused && task.kind !== "answer") return ending(turn, refused.result.text);
  if (progress.commands.filter(({ result }) => result.isError).length >= MAX_FAILED_COMMANDS)
    return ending(turn, `${MAX_FAILED_COMMANDS} of them failed.`);
  const routine = steps.length < MAX_STEPS ? await routineStep(turn) : [];
  if (routine.length) return routine;

  if (isDone(turn)) return ending(turn);
  const menu = menuOf(turn);
  const [first, ...others] = menu.keys();
  if (task.attempts >= MAX_ATTEMPTS || steps.length >= MAX_STEPS || first === undefined) {
    const undoing = progress.isFailing ? await undo(turn) : [];
    return undoing.length ? undoing : ending(turn, `The model found no way in ${task.attempts} attempts.`);
  }
  const choice = await asker.choose(scene, "What is the next step?", [first, ...others], temperatureOf(turn));
  return menu.get(choice)?.() ?? [];
}

async function openTurn(asker: Asker): Promise<Turn> {
  const { agent, signal } = asker;
  const context = toolContext(agent, { type: "call", id: "guide", name: "Read", input: {} }, signal);
  const task = await taskOf(asker, context);
  const progress = new TaskProgress(task, standingSteps(agent.session));
  const scene = {
    earlier: splitAtRequest(agent.session).earlier,
    request: task.request,
    listing:
      task.kind === "shell" || task.kind === "answer" || !progress.shown.some(isSource)
        ? task.files
        : undefined,
    steps: progress.steps,
    check: task.check,
    showsTestsWhole: task.kind === "tests" || task.kind === "rename" || task.kind === "answer",
    cwd: agent.workspace.cwd,
  };
  return { asker, progress, scene, context };
}

/** The next reply of a guided model: calls, or the end of the task. */
export async function guidedReply(agent: Agent, signal: AbortSignal): Promise<AgentReply> {
  const asker = new Asker(agent, signal);
  const turn = await openTurn(asker);
  let move = await nextMove(turn);
  // Each empty move uses up an attempt, so this ends.
  while (Array.isArray(move) && move.length === 0) move = await nextMove(turn);
  const { usage, thoughts } = asker;
  const origin = { provider: agent.model.provider.id, model: agent.model.name };
  if (Array.isArray(move)) {
    const calls = move.map(([name, input]): ToolCall => ({ type: "call", id: randomId(9), name, input }));
    return {
      message: { role: "assistant", content: [...thoughts, ...calls], origin },
      usage,
      stop: "end_turn",
    };
  }
  const { text, stop, isShown } = move;
  if (!isShown) agent.emit({ type: "text", text });
  return {
    message: { role: "assistant", content: [...thoughts, { type: "text", text }], origin },
    usage,
    stop,
  };
}

/** How a guided task stands, for a run that has met a limit. */
export async function guidedReport(agent: Agent, signal: AbortSignal): Promise<string> {
  return (await openTurn(new Asker(agent, signal))).progress.report();
}
