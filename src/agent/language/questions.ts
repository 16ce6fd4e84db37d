// The operations of the LSP tool.

import { relative } from "node:path";
import type { SymbolInformation } from "vscode-languageserver-protocol";
import { untilAborted, withTimeout } from "../../core/abort.ts";
import { messageOf } from "../../core/errors.ts";
import { encodeLike, exactText } from "../../core/formats/encoding.ts";
import { escapeRegExp, plural } from "../../core/text.ts";
import { showUsersOf } from "../../language/dependents.ts";
import { type Renaming, renamingOf } from "../../language/rename.ts";
import type { ServerView } from "../../language/server.ts";
import {
  type Declared,
  declaredBy,
  definitionsOf,
  locateSymbol,
  type NamedSymbol,
  outlineOf,
  QuestionError,
  referencesTo,
  type Spot,
} from "../../language/symbols.ts";
import { comparePositions, linesOf, placesOf, sourceText } from "../../language/texts.ts";
import type { SearchHit } from "../../workspace/workspace.ts";
import type { Plan, ToolContext } from "../agent.ts";
import type { ToolUse } from "../hooks/events.ts";
import { locate } from "../tool.ts";
import { type FileChange, planChanges } from "../tools/change.ts";
import { editUse } from "../tools/edit-input.ts";
import { statFile } from "../tools/read.ts";
import { firstOf, serverFor, shownLine, shownPath } from "./access.ts";

const WAIT_SECONDS = { usual: 2, advised: 60, most: 600 };
const MAX_PLACES = 200;
const MAX_LEFTOVERS = 10;

const INSTALLED = /(^|\/)(node_modules|site-packages)\//;
const NAME = /^#?[\p{ID_Start}_$][\p{ID_Continue}$]*$/u;

interface CodeQuestion {
  operation: "definition" | "references" | "symbols" | "rename";
  file_path: string;
  symbol?: string;
  line?: number;
  new_name?: string;
  wait_seconds?: number;
}

/** Gives `work` the file's server, once that has seen the file. If time runs out, the server goes on loading. */
async function withServer<Result>(
  { path, seconds }: { path: string; seconds: number },
  context: ToolContext,
  work: (view: ServerView) => Promise<Result>,
): Promise<Result> {
  const { workspace, caller, signal } = context;
  if (!(await statFile(path, workspace))) throw new Error(`${path} does not exist.`);
  const server = await serverFor(path, caller.agent, signal);
  if (typeof server === "string") throw new Error(`${server} Use Grep and Edit instead.`);
  const answer = server
    .use(async (view) => {
      const text = await sourceText(path, workspace);
      if (text === undefined) throw new QuestionError(`${path} is over 2 MiB, or is not Unicode text.`);
      view.showOnly(new Map([[path, text]]));
      await view.connection.until();
      return work(view);
    })
    .catch((error) => {
      if (error instanceof QuestionError) throw error;
      throw new Error(`The ${server.name} language server could not do that: ${shownLine(messageOf(error))}`);
    });
  const advice =
    seconds < WAIT_SECONDS.advised ? `Call again with wait_seconds: ${WAIT_SECONDS.advised}` : "Use Grep";
  const reason = () =>
    new Error(`The ${server.name} language server gave no answer in ${seconds} s. ${advice}.`);
  return withTimeout({ timeoutMs: seconds * 1000, reason, signal }, (inTime) => untilAborted(answer, inTime));
}

/** Each place with the text of its line, under its file's name. */
async function showSpots(spots: Spot[], context: ToolContext): Promise<string> {
  const paths = [...new Set(spots.map(({ path }) => path))].sort();
  const readable = paths.filter(context.mayRead);
  const lines: string[] = [];
  let room = MAX_PLACES;
  for (const path of readable) {
    const positions = spots.flatMap((spot) => (spot.path === path ? spot.position : []));
    const numbers = [...new Set(positions.sort(comparePositions).map(({ line }) => line))];
    const name = shownPath(path, context.caller.agent);
    const text = linesOf((room > 0 && (await sourceText(path, context.workspace))) || "");
    const shown = numbers.map((line) => `${line + 1}: ${shownLine(text[line] ?? "")}`);
    lines.push(
      ...(room > 0 ? [name, ...firstOf(shown, room)] : [`${name} (${plural(shown.length, "line")})`]),
    );
    room -= shown.length;
  }
  const closed = paths.length - readable.length;
  return [...lines, ...(closed ? [`[Left out: ${plural(closed, "file")} that you may not read.]`] : [])].join(
    "\n",
  );
}

async function showSymbols(
  view: ServerView,
  path: string,
  query: string,
  context: ToolContext,
): Promise<string> {
  const described = ({ kind, names }: Declared) => shownLine(`${kind} ${names.join(".")}`);
  // A server loads a project when it is first asked about one of its files.
  const outline = await outlineOf(view, path);
  if (!query) {
    const lines = outline
      .filter(({ isLocal }) => !isLocal)
      .map((each) => `${each.range.start.line + 1}-${each.range.end.line + 1}: ${described(each)}`);
    return firstOf(lines, MAX_PLACES).join("\n") || "The server knows no symbols in that file.";
  }
  await showUsersOf(view, query);
  const found = await view.connection.request<SymbolInformation[] | null>("workspace/symbol", { query });
  // Servers match scattered letters too.
  const lines = (found ?? [])
    .filter(({ name }) => name.toLowerCase().includes(query.toLowerCase()))
    .map(declaredBy)
    .filter((each) => context.mayRead(each.path))
    .map(
      (each) => `${shownPath(each.path, context.caller.agent)}:${each.position.line + 1}: ${described(each)}`,
    );
  return firstOf(lines, MAX_PLACES).join("\n") || `No symbol's name holds '${query}'.`;
}

/** Where the old name still stands: in comments, strings and documents, or for something else. */
async function leftovers(oldName: string, context: ToolContext): Promise<string> {
  const { workspace, caller, signal } = context;
  const lines: string[] = [];
  function visit({ path, number, text = "" }: SearchHit): boolean {
    if (context.mayRead(path)) lines.push(`${shownPath(path, caller.agent)}:${number}: ${shownLine(text)}`);
    return lines.length <= MAX_LEFTOVERS;
  }
  const pattern = `(^|\\W)${escapeRegExp(oldName)}(\\W|$)`;
  await workspace.search(
    { pattern, path: caller.agent.policy.agent.places.project, want: "lines" },
    visit,
    signal,
  );
  if (lines.length === 0) return "";
  const more = lines.length > MAX_LEFTOVERS ? ["… and more, which Grep finds"] : [];
  return ["", "", `'${oldName}' is still in:`, ...lines.slice(0, MAX_LEFTOVERS).sort(), ...more].join("\n");
}

function changeOf(path: string, { oldName, before, after }: Renaming, newName: string): FileChange {
  const [from = "", to = ""] = [before.get(path), after.get(path)];
  const count = placesOf(newName, to).length - placesOf(newName, from).length;
  return ({ bytes }) => {
    if (!bytes || exactText(bytes) !== from)
      throw new Error(`Nothing was renamed, because ${path} has changed meanwhile. Call again.`);
    return {
      content: encodeLike(bytes, to),
      summary: `Renamed ${plural(count, "use")} of ${oldName} in`,
      own: "edit",
    };
  };
}

/** What hooks see of one file of a rename: an Edit of each line that changes. */
function useOf(path: string, { before, after }: Renaming): ToolUse {
  const old = linesOf(before.get(path) ?? "");
  const edits = linesOf(after.get(path) ?? "")
    .map((new_string, index) => ({ old_string: old[index] ?? "", new_string }))
    .filter(({ old_string, new_string }) => old_string !== new_string);
  return { ...editUse(path, edits), called_as: "LSP" };
}

async function planRename(
  named: NamedSymbol,
  newName: string,
  seconds: number,
  context: ToolContext,
): Promise<Plan> {
  const { agent } = context.caller;
  if (!agent.tools.some(({ name }) => name === "Edit"))
    throw new Error("A rename is an edit, and you may not use Edit.");
  if (!NAME.test(newName)) throw new Error("rename needs new_name: one name, without dots or spaces.");
  // The server is asked before the gate is, since only it knows which files will change.
  const checkReadable = (path: string) => {
    if (!context.mayRead(path)) throw new Error(`Nothing was renamed, because you may not read ${path}.`);
  };
  checkReadable(named.path);
  const renaming = await withServer({ path: named.path, seconds }, context, async (view) => {
    const spot = await locateSymbol(view, named);
    await showUsersOf(view, spot.name);
    return renamingOf(view, spot, spot.name, newName);
  });
  const paths = [...renaming.after]
    .flatMap(([path, text]) => (text === renaming.before.get(path) ? [] : path))
    .sort();
  if (paths.length === 0)
    throw new Error(
      `The language server finds nothing to rename. '${named.symbol}' may be a library's, or no symbol.`,
    );
  const installed = paths.find((path) => INSTALLED.test(relative(agent.policy.agent.places.project, path)));
  if (installed)
    throw new Error(`Nothing was renamed, because ${installed} is part of an installed package.`);
  for (const path of paths) checkReadable(path);
  const changes = paths.map((path) => ({ path, change: changeOf(path, renaming, newName) }));
  // As Edit, so that whatever allows or holds back edits does the same to a rename.
  const plan = planChanges("Edit", changes, context);
  return {
    ...plan,
    uses: paths.map((path) => useOf(path, renaming)),
    run: async (decision) =>
      `${await plan.run(decision)}${await leftovers(renaming.oldName, context).catch(() => "")}`,
  };
}

function checkArguments({ operation, symbol, line, new_name }: CodeQuestion): void {
  if (operation !== "symbols" && !symbol?.trim())
    throw new Error(`${operation} needs symbol, the name to look up.`);
  if (operation !== "rename" && new_name) throw new Error("new_name is only for rename.");
  if (operation === "symbols" && line) throw new Error("symbols takes no line.");
}

export async function planQuestion(question: CodeQuestion, context: ToolContext): Promise<Plan> {
  checkArguments(question);
  const {
    operation,
    file_path,
    symbol = "",
    line,
    new_name = "",
    wait_seconds = WAIT_SECONDS.usual,
  } = question;
  const { session, caller } = context;
  const given = locate(file_path, context);
  const named = { path: caller.agent.policy.agent.places.resolve(given), symbol: symbol.trim(), line };
  // A rename that was parked is worked out again in a new process, whose server has yet to load.
  const least = session.lastParked?.callId === caller.call.id ? WAIT_SECONDS.advised : 0;
  const seconds = Math.min(Math.max(wait_seconds, least), WAIT_SECONDS.most);
  if (operation === "rename") return planRename(named, new_name, seconds, context);

  async function answer(view: ServerView): Promise<string> {
    if (operation === "symbols") return showSymbols(view, named.path, named.symbol, context);
    const spot = await locateSymbol(view, named);
    if (operation === "references") await showUsersOf(view, spot.name);
    const spots = await (operation === "definition" ? definitionsOf : referencesTo)(view, spot);
    return (await showSpots(spots, context)) || `The language server finds no ${operation} for '${symbol}'.`;
  }
  return {
    action: { kind: "file", tool: "LSP", effect: "read", path: given },
    run: () => withServer({ path: named.path, seconds }, context, answer),
  };
}
