import { textOf, typedText, type UserMessage, userMessage } from "../../models/message.ts";
import type { ToolContext } from "../tool.ts";
import type { Asker } from "./asker.ts";
import { checkNamedIn, filesNamedIn, projectFiles, usualCheck } from "./project.ts";
import { splitAtRequest } from "./steps.ts";

const KINDS = {
  fix: "fix a bug in the code",
  change: "add or change code",
  rename: "rename a function, class or variable",
  tests: "write new tests",
  shell: "create, move, delete or process files with shell commands",
  answer: "answer a question",
} as const;

type Kind = keyof typeof KINDS;

/** Plain words rule some kinds out, first match first. A small model that may choose among all six often errs. */
const CUES: [RegExp, Kind[]][] = [
  [
    /^\W*(what|which|where|who|why|how|explain|describe|tell me|is|are|does)\b(?![\s\S]*\b(fix|make|add|change|write|save)\b)/i,
    ["answer"],
  ],
  [/\b(write|add|create) (a |some |more |new |unit )*tests?\b/i, ["tests", "change"]],
  [/\brename\b[\s\S]*\b(function|method|class|variable|constant|everywhere)\b/i, ["rename"]],
  [/\brename\b/i, ["rename", "shell"]],
  [
    /\b(implement|add|support)\b[\s\S]*\b(function|method|class|option|parameter|argument|tests?)\b/i,
    ["change"],
  ],
  [/\b(bugs?|fix|fails?|failing|broken|crash(es)?|wrong|pass)\b/i, ["fix"]],
];

/** One request of the user's. Losing this, as a new process does, costs only a question asked again. */
export interface Task {
  request: UserMessage;
  text: string;
  kind: Kind;
  /** The project's files when the request came, and those of them that it names. */
  files: string[];
  named: string[];
  /** The command that shows whether the work is right. */
  check?: string;
  /** The request is to make that command pass. Otherwise it only must not break. */
  mustPass: boolean;
  /** How many times code has been asked for, and each version of a file that has been tried. */
  attempts: number;
  tried: Set<string>;
  renaming?: { from: string; to: string };
}

const tasks = new WeakMap<UserMessage, Task>();

async function kindOf(request: UserMessage, asker: Asker): Promise<Kind> {
  const { session, policy, workspace } = asker.agent;
  if (policy.agent.mode === "plan" || policy.agent.deniesWrites) return "answer";
  const scene = {
    earlier: splitAtRequest(session).earlier,
    request,
    steps: [],
    showsTestsWhole: false,
    cwd: workspace.cwd,
  };
  const [, kinds = Object.keys(KINDS) as Kind[]] = CUES.find(([cue]) => cue.test(typedText(request))) ?? [];
  const [first = KINDS.answer, ...others] = kinds.map((kind) => KINDS[kind]);
  const choice = await asker.choose(scene, "Do not do it yet. Which kind of request is that?", [
    first,
    ...others,
  ]);
  return kinds.find((kind) => KINDS[kind] === choice) ?? "answer";
}

/** Works out what the current request asks for, once. */
export async function taskOf(asker: Asker, context: ToolContext): Promise<Task> {
  const { session, until, parent } = asker.agent;
  const request = session.userMessages.at(-1) ?? userMessage("Go on.");
  const known = tasks.get(request);
  if (known) return known;
  const text = textOf(request);
  asker.agent.emit({ type: "progress", message: "Reading the request" });
  const [kind, files] = await Promise.all([kindOf(request, asker), projectFiles(context)]);
  const named = filesNamedIn(text, files);
  const changesCode = kind !== "answer" && kind !== "shell";
  const given = (parent ? undefined : until) ?? (changesCode ? checkNamedIn(text) : undefined);
  const check = given ?? (changesCode ? await usualCheck(files, named, context) : undefined);
  const mustPass = given !== undefined || kind === "fix" || (kind !== "tests" && /\btest/i.test(text));
  const task = { request, text, kind, files, named, check, mustPass, attempts: 0, tried: new Set<string>() };
  tasks.set(request, task);
  return task;
}
