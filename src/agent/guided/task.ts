import { plural } from "../../core/text.ts";
import { textOf, typedText, type UserMessage, userMessage } from "../../models/message.ts";
import type { Agent, ToolContext } from "../agent.ts";
import type { Asker } from "./asker.ts";
import { KINDS, possibleKinds, type RequestKind } from "./kinds.ts";
import { checkNamedIn, filesNamedIn, isSource, projectFiles, usualCheck } from "./project.ts";
import { splitAtRequest } from "./steps.ts";

/** One request of the user's. Losing this, as a new process does, costs only a question asked again. */
export interface GuidedTask {
  request: UserMessage;
  text: string;
  kind: RequestKind;
  /** The project's files when the request came, and those of them that it names. */
  files: string[];
  named: string[];
  /** It also names a file that is not there yet. */
  namesNewFile: boolean;
  /** The command that shows whether the work is right. */
  check?: string;
  /** The request is to make that command pass. Otherwise it only must not break. */
  mustPass: boolean;
  /** How many times code has been asked for, and each version of a file that has been tried. */
  attempts: number;
  tried: Set<string>;
  renaming?: { from: string; to: string };
}

const OWN_TOOLS =
  /^(Bash|Job|Read|Write|Edit|apply_patch|Glob|Grep|Web(Fetch|Search)|Agent|Skill|AskUserQuestion|TodoWrite|ToolSearch|LSP|Memory\w+)$/;

const tasks = new WeakMap<UserMessage, GuidedTask>();

async function kindOf(request: UserMessage, named: string[], asker: Asker): Promise<RequestKind> {
  const { session, policy, workspace } = asker.agent;
  if (policy.agent.mode === "plan" || policy.agent.deniesWrites) return "answer";
  const { earlier } = splitAtRequest(session);
  const scene = { earlier, request, steps: [], showsTestsWhole: false, cwd: workspace.cwd };
  const kinds = possibleKinds(typedText(request), named);
  const [first, ...others] = kinds;
  const question = "Do not do it yet. Which kind of request is that?";
  const choice = await asker.choose(scene, question, [KINDS[first], ...others.map((kind) => KINDS[kind])]);
  return kinds.find((kind) => KINDS[kind] === choice) ?? first;
}

/** Tools that the user added, such as an MCP server's, would otherwise go unused without a word. */
function warnOfUnusedTools({ tools, model, emit }: Agent): void {
  const added = tools.flatMap((tool) => tool.deferred ?? [tool]).filter(({ name }) => !OWN_TOOLS.test(name));
  if (added.length === 0) return;
  const fix = `To offer them, set "providers.${model.provider.id}.guided" to false.`;
  const message = `${model.name} is guided step by step, so it cannot use ${plural(added.length, "added tool")}. ${fix}`;
  emit({ type: "warning", message });
}

/** Works out what the current request asks for, once. */
export async function taskOf(asker: Asker, context: ToolContext): Promise<GuidedTask> {
  const { session, until, parent } = asker.agent;
  const request = session.userMessages.at(-1) ?? userMessage("Go on.");
  const known = tasks.get(request);
  if (known) return known;
  const text = textOf(request);
  asker.agent.emit({ type: "progress", message: "Reading the request" });
  warnOfUnusedTools(asker.agent);
  const files = await projectFiles(context);
  const named = filesNamedIn(text, files);
  const kind = await kindOf(request, named, asker);
  const changesCode = kind !== "answer" && kind !== "shell";
  const given = (parent ? undefined : until) ?? (changesCode ? checkNamedIn(text) : undefined);
  const check = given ?? (changesCode ? await usualCheck(files, named, context) : undefined);
  const mustPass = given !== undefined || kind === "fix" || (kind !== "tests" && /\btest/i.test(text));
  const namesNewFile = (text.match(/[\w/-]+\.\w+/g) ?? []).some(
    (word) => isSource(word) && !files.some((path) => path.endsWith(word)),
  );
  const task = {
    request,
    text,
    kind,
    files,
    named,
    namesNewFile,
    check,
    mustPass,
    attempts: 0,
    tried: new Set<string>(),
  };
  tasks.set(request, task);
  return task;
}
