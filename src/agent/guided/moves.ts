// What a guided model can do. Each move asks it one or two small questions, and makes ordinary calls of the answers.

import type { JsonObject } from "../../core/formats/json.ts";
import { escapeRegExp, oneLine } from "../../core/text.ts";
import type { ToolContext } from "../agent.ts";
import { inputAsWritten } from "../secrets/arguments.ts";
import { withHiddenLines } from "../secrets/markers.ts";
import { locate } from "../tool.ts";
import type { Asker } from "./asker.ts";
import { editBetween, mergeCode, shareOut } from "./merge.ts";
import type { TaskProgress } from "./progress.ts";
import { contentOf, isSource, isTest } from "./project.ts";
import { isCallOf, pathOf } from "./steps.ts";
import type { GuidedTask } from "./task.ts";
import { editRequest, type Scene } from "./transcript.ts";

/** A first try is the model's best guess. Later ones are sampled, or they would all be the same. */
const RETRY_TEMPERATURE = 0.8;
const MAX_NEW_FILE_TOKENS = 2048;
const MAX_RENAMED_FILES = 50;

export type PlannedCall = [tool: string, input: JsonObject];

/** All that a move works with. */
export interface Turn {
  asker: Asker;
  progress: TaskProgress;
  scene: Scene;
  context: ToolContext;
}

export const temperatureOf = ({ progress }: Turn): number =>
  progress.task.attempts > 1 ? RETRY_TEMPERATURE : 0;

export const searchFor = (names: string[]): PlannedCall => [
  "Grep",
  { pattern: String.raw`\b(${names.map(escapeRegExp).join("|")})\b` },
];

export const read = (path: string): PlannedCall => ["Read", { file_path: path }];

function change(file_path: string, before: string, after: string): PlannedCall {
  return before.trim()
    ? ["Edit", { file_path, ...editBetween(before, after) }]
    : ["Write", { file_path, content: after }];
}

/** Tries take turns in how they ask, since each way finds other faults: at once, after a diagnosis, and from scratch. */
async function editQuestion(
  paths: string[],
  turn: Turn,
): Promise<{ text: string; after?: [string, string] }> {
  const { attempts } = turn.progress.task;
  const [text, where] = [editRequest(paths), paths.join(" or ")];
  if (attempts % 3 === 0 || !paths.every(isSource)) return { text };
  if (attempts % 3 === 2) {
    const again =
      "Write the faulty function again from scratch, in a different way. Reply with only one code block.";
    return { text: `The code in ${where} is wrong, so do not copy it. ${again}` };
  }
  const question = `In one or two sentences, and with no code: what is wrong in ${where}, and what must change?`;
  return { text, after: [question, await turn.asker.think(turn.scene, question, temperatureOf(turn))] };
}

/** A file's code, without the comments and blank lines in which two tries at the same thing differ. */
const essenceOf = (text: string) =>
  text
    .replace(/\s+(#|\/\/) .*/g, "")
    .replace(/\n\s*\n/g, "\n")
    .trim();

/** The call that puts `code` into one file. There is none if that changes nothing, or has been tried. */
function placed(
  path: string,
  before: string,
  code: string,
  { asker, progress, context }: Turn,
): PlannedCall[] {
  const { tried } = progress.task;
  const merged = mergeCode(
    before,
    withHiddenLines(code, before, asker.agent),
    before.length < context.maxResultBytes / 2,
  );
  if (!merged || merged.text.trim() === before.trim()) return [];
  const essence = essenceOf(merged.text);
  if (tried.has(path + essence) || (progress.isFailing && essence === essenceOf(before))) return [];
  tried.add(path + essence);
  if (merged.leftOut.length)
    asker.agent.emit({ type: "progress", message: `Not put into ${path}: ${merged.leftOut.join("; ")}` });
  return [change(path, before, merged.text)];
}

/** The model is not asked which of `paths` to change. It finds a fault more surely than it names the file. */
export async function edit(paths: string[], turn: Turn): Promise<PlannedCall[]> {
  const { asker, progress, scene, context } = turn;
  const { task } = progress;
  asker.agent.emit({
    type: "progress",
    message: `Working on ${paths.join(", ")} (attempt ${task.attempts + 1})`,
  });
  const files = new Map<string, string>();
  for (const path of paths) files.set(path, await contentOf(path, context));
  const question = { ...(await editQuestion(paths, turn)), temperature: temperatureOf(turn) };
  task.attempts++;
  const maxTokens = 300 + Math.ceil([...files.values()].join("").length / 2);
  const code = await asker.write(scene, { ...question, maxTokens });
  if (code === undefined) return [];
  return [...shareOut(code, files)].flatMap(([path, share]) =>
    placed(path, files.get(path) ?? "", share, turn),
  );
}

export async function create(turn: Turn): Promise<PlannedCall[]> {
  const { asker, progress, scene } = turn;
  const temperature = temperatureOf(turn);
  progress.task.attempts++;
  const form = await asker.fillIn(
    scene,
    'Name the new file. Answer in JSON: {"path": "..."}',
    { path: { type: "string" } },
    temperature,
  );
  const path = form("path").replace(/^\.\//, "");
  if (!path || progress.shown.includes(path)) return path ? edit([path], turn) : [];
  // A file that is already there is not written over unseen.
  if (await turn.context.workspace.stat(locate(path, turn.context))) return [read(path)];
  const text = `Write the whole of ${path}. Reply with only its content, in one code block.`;
  const code = await asker.write(scene, { text, temperature, maxTokens: MAX_NEW_FILE_TOKENS });
  return code === undefined ? [] : [["Write", { file_path: path, content: `${code.trimEnd()}\n` }]];
}

/** A small model that is lost starts to write files out again from memory. */
function overwritesUnasked(command: string, { files, named }: GuidedTask): boolean {
  const targets = [...command.matchAll(/(?<![>&])>\s*["']?(?:\.\/)?([^\s"';&|>]+)/g)].map(
    ([, path = ""]) => path,
  );
  return targets.some(
    (path) => files.includes(path) && (!named.includes(path) || isSource(path) || isTest(path)),
  );
}

export async function run(turn: Turn): Promise<PlannedCall[]> {
  const { asker, progress, scene } = turn;
  const text =
    "Write the shortest Bash command that does it, run from this folder. Reply with only that, in one code block.";
  const question = { text, temperature: temperatureOf(turn), maxTokens: 250 };
  progress.task.attempts++;
  const written = await asker.write(scene, question);
  const lines = written?.replace(/^(#.*\n?|\$ )/gm, "").trim();
  // Otherwise the last command's success would hide an earlier one's failure.
  const command = lines && /[\n;]/.test(lines) ? `set -e\n${lines}` : lines;
  const isRepeat = progress.commands.some(({ call }) => call.input.command === command);
  if (!command || isRepeat) return [];
  if (!overwritesUnasked(command, progress.task)) return [["Bash", { command }]];
  asker.agent.emit({
    type: "warning",
    message: `Not run, since it would write over a file: ${oneLine(command)}`,
  });
  return [];
}

/** Replaces a whole word in every file that has it: first a search, then reads, then edits. No calls once it is done. */
export async function rename({ asker, progress, scene, context }: Turn): Promise<PlannedCall[]> {
  const { steps, task } = progress;
  const words = { type: "string", enum: [...new Set(task.text.match(/[A-Za-z_$][\w$]*/g))] };
  const question =
    'Which name must change, and to what? Answer in JSON: {"old_name": "...", "new_name": "..."}';
  if (!task.renaming) {
    const form = await asker.fillIn({ ...scene, steps: [] }, question, { old_name: words, new_name: words });
    task.renaming = { from: form("old_name"), to: form("new_name") };
  }
  const { from, to } = task.renaming;
  const search = steps.find(isCallOf("Grep"));
  if (!from || !to || from === to || progress.changes.length) return [];
  if (!search) return [searchFor([from])];
  const paths = search.result.text.split("\n").filter((path) => task.files.includes(path));
  const unread = paths.filter((path) => !steps.some((step) => pathOf(step) === path));
  if (paths.length > MAX_RENAMED_FILES) return [];
  if (unread.length) return unread.map(read);
  // A module of the same name keeps its file, so a path to it stays as it is.
  const name = new RegExp(String.raw`(?<![\w$/]|^from [\w.]*)${escapeRegExp(from)}(?![\w$])`, "gm");
  const edits = paths
    .filter((path) => progress.shown.includes(path))
    .map(async (path) => {
      const before = await contentOf(path, context);
      const after = before.replace(name, () => to);
      return after === before ? [] : [change(path, before, after)];
    });
  return (await Promise.all(edits)).flat();
}

/** Takes back the edits that did not help, the last first. */
export function undo({ progress, context }: Turn): Promise<PlannedCall[]> {
  const calls = progress.unprovenEdits.toReversed().map(async ({ call }): Promise<PlannedCall> => {
    const { file_path, old_string, new_string } = await inputAsWritten(call, context);
    return ["Edit", { file_path, old_string: new_string, new_string: old_string }];
  });
  return Promise.all(calls);
}
