import { textOf, type UserMessage, userMessage } from "../../models/message.ts";
import type { ToolContext } from "../tool.ts";
import type { Asker } from "./asker.ts";
import { checkNamedIn, filesNamedIn, projectFiles, usualCheck } from "./project.ts";
import { splitAtRequest } from "./steps.ts";

const KINDS = {
  "fix a bug in the code": "fix",
  "add or change code": "change",
  "rename a function, class or variable": "rename",
  "write new tests": "tests",
  "create, move, delete or process files with shell commands": "shell",
  "answer a question, and change nothing": "answer",
} as const;

/** One request of the user's. Losing this, as a new process does, costs only a question asked again. */
export interface Task {
  request: UserMessage;
  text: string;
  kind: (typeof KINDS)[keyof typeof KINDS];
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

async function kindOf(request: UserMessage, asker: Asker): Promise<Task["kind"]> {
  const { session, policy, workspace } = asker.agent;
  if (policy.agent.mode === "plan" || policy.agent.deniesWrites) return "answer";
  const scene = {
    earlier: splitAtRequest(session).earlier,
    request,
    steps: [],
    showsTestsWhole: false,
    cwd: workspace.cwd,
  };
  const options = Object.keys(KINDS) as [keyof typeof KINDS, ...(keyof typeof KINDS)[]];
  return KINDS[await asker.choose(scene, "Do not do it yet. Which kind of request is that?", options)];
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
