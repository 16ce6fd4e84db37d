// A small model cannot plan, so it is led. The steps that need no judgement are taken for it, and the others are put
// to it as a choice among those that make sense now. Each becomes an ordinary call, which the loop puts to the gate.

import type { ToolCall } from "../../models/message.ts";
import { randomId } from "../../sessions/session.ts";
import type { Agent, Stop } from "../agent.ts";
import { toolContext } from "../context.ts";
import type { AgentReply } from "../reply.ts";
import { Asker } from "./asker.ts";
import {
  type Call,
  create,
  edit,
  read,
  rename,
  run,
  searchFor,
  type Turn,
  temperatureOf,
  undo,
} from "./moves.ts";
import { Progress } from "./progress.ts";
import { isSource, isTest } from "./project.ts";
import { splitAtRequest, standingSteps, wasRefused } from "./steps.ts";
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
}

/** What a turn comes to. No calls means that the model wrote nothing usable, and is asked again. */
type Move = Call[] | Ending;

function ending({ progress }: Turn, why = ""): Ending {
  const text = [progress.report(), why].filter(Boolean).join(" ");
  if (progress.isFailing) return { text, stop: "check_failed" };
  return { text, stop: why ? "stuck" : "end_turn" };
}

/** Edits are reported from the record. Only an answer, or what commands printed, needs the model's words. */
async function finish(turn: Turn): Promise<Ending> {
  const { asker, progress, scene } = turn;
  if (progress.changes.length) return ending(turn);
  const text =
    progress.task.kind === "answer" ? "" : "Say in one or two sentences what was done, and the result.";
  const reply = await asker.ask(scene, {
    text,
    temperature: 0,
    shownAs: "text",
    maxTokens: text ? 150 : undefined,
  });
  if (!reply.text.trim()) return ending(turn, "The model gave no answer.");
  return { text: reply.text, stop: reply.isCutOff && !text ? "max_tokens" : "end_turn" };
}

/** The moves that make sense now, by the words that the model chooses them with. The likeliest come first. */
function menuOf(turn: Turn): Map<string, () => Promise<Move>> {
  const { task, shown, changes, commands, isFailing } = turn.progress;
  const { kind } = task;
  const has = (tool: string) => turn.asker.agent.tools.some(({ name }) => name === tool);
  const menu = new Map<string, () => Promise<Move>>();
  const isCoding = kind !== "answer" && kind !== "shell";
  const hasActed = changes.length > 0 || (commands.length > 0 && !commands.at(-1)?.result.isError);
  if (!isFailing && (hasActed || kind === "answer"))
    menu.set(kind === "answer" ? "answer now" : "finish: it is done", () => finish(turn));

  // A test says what is wanted, so it is changed only where that is the task.
  const mayEditTests = kind === "tests" || kind === "rename";
  const isSettled = (path: string) => !isFailing && changes.some(({ call }) => call.input.file_path === path);
  const editable = shown.filter((path) => (mayEditTests || !isTest(path)) && !isSettled(path));
  if (isCoding && has("Edit")) for (const path of editable) menu.set(`edit ${path}`, () => edit(path, turn));
  const isFocused =
    isCoding && editable.length > 0 && (isFailing || !hasActed) && task.attempts < MAX_ATTEMPTS / 2;
  if (isCoding && has("Write") && !(isFocused && kind === "fix"))
    menu.set("create a new file", () => create(turn));
  if (isFocused) return menu;

  const unread = task.files.filter(
    (path) => !turn.progress.steps.some(({ call }) => call.input.file_path === path),
  );
  const worthReading = isCoding ? unread.filter(isSource) : unread;
  if (kind !== "shell" && has("Read"))
    for (const path of worthReading.slice(0, MAX_READ_OPTIONS))
      menu.set(`read ${path}`, async () => [read(path)]);
  if (has("Bash") && !(isCoding && isFailing))
    menu.set(commands.length ? "run more commands" : "run shell commands", () => run(turn));
  return menu;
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
async function routineStep(turn: Turn): Promise<Call[]> {
  const { progress } = turn;
  const { check, kind } = progress.task;
  const has = (tool: string) => turn.asker.agent.tools.some(({ name }) => name === tool);
  if (progress.isCheckDue && has("Bash"))
    return [
      [
        "Bash",
        check === turn.asker.agent.until ? { command: check } : { command: check, timeout: CHECK_TIMEOUT_MS },
      ],
    ];
  if (progress.toOpen.length && has("Read")) return progress.toOpen.map(read);
  if (progress.toSearch.length && has("Grep")) return [searchFor(progress.toSearch)];
  if (progress.isFailing && isDeadEnd(turn)) return undo(turn);
  return kind === "rename" && has("Grep") && has("Edit") ? rename(turn) : [];
}

async function nextMove(turn: Turn): Promise<Move> {
  const { asker, progress, scene } = turn;
  const { task, steps, changes } = progress;
  const refused = steps.find(
    (step) => wasRefused(step) && !progress.isCheck(step) && step.call.name !== "Read",
  );
  if (refused && task.kind !== "answer") return ending(turn, refused.result.text);
  if (progress.commands.filter(({ result }) => result.isError).length >= MAX_FAILED_COMMANDS)
    return ending(turn, `${MAX_FAILED_COMMANDS} of them failed.`);
  const routine = steps.length < MAX_STEPS ? await routineStep(turn) : [];
  if (routine.length) return routine;

  const isLeft = (path: string) =>
    !isTest(path) && !changes.some(({ call }) => call.input.file_path === path);
  const isProven =
    progress.failedAtFirst && task.mustPass && (task.kind === "fix" || !task.named.some(isLeft));
  if (changes.length && !progress.isFailing && (isProven || task.kind === "rename")) return ending(turn);
  const menu = menuOf(turn);
  const [first, ...others] = menu.keys();
  if (task.attempts >= MAX_ATTEMPTS || steps.length >= MAX_STEPS || first === undefined) {
    const undoing = progress.isFailing ? undo(turn) : [];
    return undoing.length ? undoing : ending(turn, `The model found no way in ${task.attempts} attempts.`);
  }
  const choice = await asker.choose(scene, "What is the next step?", [first, ...others], temperatureOf(turn));
  return menu.get(choice)?.() ?? [];
}

async function openTurn(asker: Asker): Promise<Turn> {
  const { agent, signal } = asker;
  const context = toolContext(agent, { type: "call", id: "guide", name: "Read", input: {} }, signal);
  const task = await taskOf(asker, context);
  const progress = new Progress(task, standingSteps(agent.session));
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
  const { text, stop } = move;
  if (text.startsWith(turn.progress.report())) agent.emit({ type: "text", text });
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
