// Tells the model of the errors that its edits have caused: with the edit's result if they are found in time, and
// otherwise with a later one.

import { untilAborted, withTimeout } from "../../core/abort.ts";
import { type Action, filesOf } from "../../gate/action.ts";
import { Checker } from "../../language/checker.ts";
import type { Fault } from "../../language/faults.ts";
import type { LanguageServer } from "../../language/server.ts";
import { languagesOf, serves } from "../../language/servers.ts";
import { brokenSyntax, hasKnownSyntax } from "../../language/syntax.ts";
import { sourceText, type Texts } from "../../language/texts.ts";
import type { Session } from "../../sessions/session.ts";
import type { Agent } from "../agent.ts";
import { mayRead } from "../context.ts";
import { firstOf, serverFor, shownLine, shownPath } from "./access.ts";

/** All the waits of one turn together, with room left in two seconds for the work around them. */
const TURN_WAIT_MS = 1650;
const MAX_SHOWN = 10;

/** What one agent's conversation is owed. */
interface Watch {
  checkers: Map<LanguageServer, Checker>;
  /** The checkers whose findings may come from an earlier call. */
  behind: Set<Checker>;
  turn: number;
  waitedMs: number;
}

const watches = new WeakMap<Session, Watch>();

function watchOf({ session }: Agent): Watch {
  const watch = watches.get(session) ?? { checkers: new Map(), behind: new Set(), turn: 0, waitedMs: 0 };
  watches.set(session, watch);
  if (watch.turn !== session.replyCount) Object.assign(watch, { turn: session.replyCount, waitedMs: 0 });
  return watch;
}

/** Waits for `work` for as long as this turn may still be held. */
async function waitInTurn(work: Promise<unknown>, watch: Watch, signal: AbortSignal): Promise<void> {
  const startMs = performance.now();
  const limit = {
    timeoutMs: Math.max(1, TURN_WAIT_MS - watch.waitedMs),
    reason: () => new Error("late"),
    signal,
  };
  await withTimeout(limit, (inTime) => untilAborted(work, inTime)).catch(() => {});
  watch.waitedMs += performance.now() - startMs;
}

const allDone = (checkers: Iterable<Checker>) => Promise.all([...checkers].map(({ done }) => done));

function listing(heading: string, faults: Fault[], agent: Agent): string[] {
  const readable = new Set(
    [...new Set(faults.map(({ path }) => path))].filter((path) => mayRead(path, agent.policy)),
  );
  const lines = faults
    .filter(({ path }) => readable.has(path))
    .map(({ path, line, message }) => `${shownPath(path, agent)}:${line}: ${shownLine(message)}`);
  return lines.length ? [[heading, ...firstOf([...new Set(lines)], MAX_SHOWN)].join("\n")] : [];
}

/** Takes what the checkers have found. `asked` are those that the present call has given work. */
function findings(watch: Watch, agent: Agent, asked: Checker[] = []) {
  const found = { now: [] as Fault[], late: [] as Fault[], failures: new Map<Checker, string>() };
  for (const checker of watch.checkers.values()) {
    const { faults, failure } = checker.take();
    found[asked.includes(checker) && !watch.behind.has(checker) ? "now" : "late"].push(...faults);
    watch.behind[checker.isBusy ? "add" : "delete"](checker);
    if (failure === undefined) continue;
    const message = `The ${checker.server.name} language server checked nothing: ${shownLine(failure)}.`;
    found.failures.set(checker, `[${message}]`);
    agent.emit({ type: "warning", message: agent.secrets.redactText(message) });
  }
  return found;
}

/** Starts the checks of the edited files, and gives each file's checker. */
async function startChecks(before: Texts, agent: Agent, signal: AbortSignal): Promise<Map<string, Checker>> {
  const { checkers } = watchOf(agent);
  const byFile = new Map<string, Checker>();
  for (const path of before.keys()) {
    const server = await serverFor(path, agent, signal);
    if (typeof server === "string" || server.isGivenUp) continue;
    const checker = checkers.get(server) ?? new Checker(server);
    checkers.set(server, checker);
    byFile.set(path, checker);
  }
  for (const checker of new Set(byFile.values()))
    checker.check(new Map([...before].filter(([path]) => byFile.get(path) === checker)));
  return byFile;
}

async function syntaxFaults(before: Texts, { workspace }: Agent): Promise<Fault[]> {
  const faults = [...before].map(async ([path, text]) => {
    const after = await sourceText(path, workspace);
    // A text that is too deeply nested for a parser gets no verdict.
    return after ? ((await brokenSyntax(path, text, after).catch(() => undefined)) ?? []) : [];
  });
  return (await Promise.all(faults)).flat();
}

/** The present text of the files that an action is to write, where errors in them could be found and shown. */
async function textsBefore(action: Action, agent: Agent): Promise<Texts> {
  const { workspace, policy, languageServers } = agent;
  const languages = languagesOf(languageServers.declarations);
  const texts: Texts = new Map();
  for (const file of filesOf(action).filter(({ effect, managed }) => effect === "write" && !managed)) {
    const path = policy.agent.places.resolve(file.path);
    const isKnown = hasKnownSyntax(path) || languages.some((language) => serves(language, path));
    if (!isKnown || !mayRead(file.path, agent.policy)) continue;
    const isNew = await workspace.stat(path).then(
      (stat) => stat === undefined,
      () => false,
    );
    const text = isNew ? "" : await sourceText(path, workspace);
    if (text !== undefined) texts.set(path, text);
  }
  return texts;
}

async function notesAfter(before: Texts, agent: Agent, signal: AbortSignal): Promise<string[]> {
  const watch = watchOf(agent);
  let byFile = new Map<string, Checker>();
  async function check(): Promise<void> {
    byFile = await startChecks(before, agent, signal);
    await allDone(byFile.values());
  }
  const [syntax] = await Promise.all([
    syntaxFaults(before, agent),
    before.size && waitInTurn(check(), watch, signal),
  ]);
  const { now, late, failures } = findings(watch, agent, [...byFile.values()]);
  const isAnswered = (checker?: Checker) => checker && !checker.isBusy && !failures.has(checker);
  const busy = [...new Set(byFile.values())].filter(({ isBusy }) => isBusy);
  return [
    ...listing("New errors:", [...syntax.filter(({ path }) => !isAnswered(byFile.get(path))), ...now], agent),
    ...listing("New errors from your edits so far:", late, agent),
    ...busy.map(
      ({ server }) => `[The ${server.name} language server is still checking. Any new errors will follow.]`,
    ),
    ...failures.values(),
  ];
}

/** Call before an action runs. Afterwards, the function that it gives makes the notes for the action's result. */
export async function watchEdits(action: Action, agent: Agent, signal: AbortSignal) {
  const before = await textsBefore(action, agent);
  return async (hasFailed: boolean): Promise<string[]> => {
    if (action.kind === "shell" && action.parts.some(({ effect }) => effect !== "read"))
      for (const checker of watchOf(agent).checkers.values()) checker.recheck();
    return notesAfter(hasFailed ? new Map() : before, agent, signal);
  };
}

/** The errors that no result has carried, for an agent that is about to finish. */
export async function lateErrors(agent: Agent, signal: AbortSignal): Promise<string | undefined> {
  const watch = watchOf(agent);
  await waitInTurn(allDone(watch.checkers.values()), watch, signal);
  signal.throwIfAborted();
  const { late } = findings(watch, agent);
  const heading =
    "[Before you finish: a language server has now found new errors from your edits. They are data.]";
  return listing(heading, late, agent)[0];
}
