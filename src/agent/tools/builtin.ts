import type { FileAction } from "../../gate/action.ts";
import type { Agent, Tool } from "../agent.ts";
import { jobHandlers } from "../jobs/load.ts";
import { defineTool, locate } from "../tool.ts";
import { checklistTool } from "./checklist.ts";
import type { SearchService } from "./web-search.ts";

export const handlers = () => import("./handlers.ts");

const text = { type: "string" } as const;
const flag = { type: "boolean" } as const;
const count = { type: "integer", minimum: 0 } as const;

const reading = (tool: string, path: string): FileAction => ({ kind: "file", tool, effect: "read", path });

const bash = defineTool({
  name: "Bash",
  description:
    "Run a Bash command, with no input. cd and exports last. At its timeout it goes on as a job. Use Read, Edit, Glob and Grep for files.",
  required: { command: text },
  optional: {
    timeout: { ...count, description: "Milliseconds. Default 120000, at most 600000" },
    workdir: text,
    run_in_background: { ...flag, description: "Start as a job: for servers" },
    terminal: { ...flag, description: "Start as a job on a terminal: for a REPL, debugger or editor" },
  },
  ignored: ["description"],
  plan: async (input, context) => (await handlers()).planBash(input, context),
});

const job = defineTool({
  name: "Job",
  description: "Give a job's new output, after any typing, waiting or stopping. Without id, list the jobs.",
  required: {},
  optional: {
    id: text,
    input: { ...text, description: "Keys to type. Enter is a newline" },
    wait_for: { ...text, description: "Regex to wait for" },
    timeout: { ...count, description: "Milliseconds to wait, for that or the end" },
    stop: flag,
  },
  plan: async (input, context) => (await jobHandlers()).planJob(input, context),
});

const read = defineTool({
  name: "Read",
  description: "Read text with line numbers, an image, a notebook or a PDF. Gives up to 2000 lines.",
  required: { file_path: text },
  optional: {
    offset: { ...count, description: "First line, cell or page, from 1" },
    limit: { ...count, description: "How many" },
  },
  plan({ file_path, ...range }, context) {
    const path = locate(file_path, context);
    return {
      action: reading("Read", path),
      run: async () => (await handlers()).readFile(path, range, context),
    };
  },
});

const write = defineTool({
  name: "Write",
  description: "Create a file and its folders, or replace one you have fully read. For a part, use Edit.",
  required: { file_path: text, content: text },
  optional: {},
  streamsInput: true,
  async plan({ file_path, content }, context) {
    const { planChanges, replaceFile } = await handlers();
    return planChanges(
      "Write",
      [{ path: locate(file_path, context), change: replaceFile(content) }],
      context,
    );
  },
});

const replacement = { old_string: text, new_string: text };

const edit = defineTool({
  name: "Edit",
  description:
    "Replace text in a file. old_string must occur once, unless replace_all is set. Copy it from Read, without the line numbers. For several changes give edits: all are made, in order, or none.",
  required: { file_path: text },
  optional: {
    ...replacement,
    replace_all: flag,
    edits: { type: "array", items: { type: "object", properties: replacement } },
    cell: count,
    cell_action: { ...text, enum: ["insert_code", "insert_markdown", "delete"] },
  },
  plan: async (input, context) => (await handlers()).planEdit(input, context),
});

const applyPatch: Tool = {
  ...defineTool({
    name: "apply_patch",
    description:
      "Add, change, move or delete files, all or none.\n*** Begin Patch\n*** Add File: a\n+line\n*** Update File: b\n*** Move to: c\n@@\n context\n-old\n+new\n*** Delete File: d\n*** End Patch",
    required: { input: text },
    optional: {},
    plan: async ({ input }, context) => (await handlers()).planPatch(input, context.workspace.cwd, context),
  }),
  standsFor: ["Edit", "Write"],
  offer: { to: "takesPatches", inPlaceOf: "Write" },
};

const glob = defineTool({
  name: "Glob",
  description: "List the files that match a pattern such as src/**/*.ts, newest first. Skips ignored files.",
  required: { pattern: text },
  optional: { path: text, no_ignore: flag },
  async plan({ pattern, path = ".", no_ignore }, context) {
    const { findFiles, splitPattern } = await handlers();
    const { base, rest } = splitPattern(pattern);
    const folder = locate(/^[/~]/.test(base) ? base : `${path || "."}/${base}`, context);
    const ignoredAre = no_ignore ? "listed" : "noted";
    return {
      action: reading("Glob", folder),
      run: () => findFiles({ folder, pattern: rest, ignoredAre }, context),
    };
  },
});

const grep = defineTool({
  name: "Grep",
  description: "Search a file or folder with ripgrep's regular expressions and flags. Skips ignored files.",
  required: { pattern: text },
  optional: {
    path: text,
    glob: { ...text, description: "Only files like *.ts" },
    include: text,
    type: { ...text, description: "Such as py" },
    multiline: flag,
    no_ignore: flag,
    output_mode: {
      ...text,
      enum: ["files_with_matches", "content", "count"],
      description: "Default files_with_matches",
    },
    "-i": flag,
    "-n": flag,
    "-A": count,
    "-B": count,
    "-C": count,
    head_limit: { ...count, description: "Most results. Default 250" },
  },
  plan(input, context) {
    const path = locate(input.path ?? ".", context);
    return {
      action: reading("Grep", path),
      run: async () => (await handlers()).grep({ ...input, path }, context),
    };
  },
});

const webFetch = defineTool({
  name: "WebFetch",
  description: "Fetch a web page and answer a question about it.",
  required: { url: text, prompt: { ...text, description: "What you need from the page" } },
  optional: {},
  plan: async (input, context) => (await handlers()).planFetch(input, context),
});

function webSearch(service: SearchService): Tool {
  return defineTool({
    name: "WebSearch",
    description: "Search the web. Gives titles, URLs and extracts.",
    required: { query: text },
    optional: { max_results: count },
    plan: async (input, context) => (await handlers()).planSearch(input, service, context),
  });
}

const agent = defineTool({
  name: "Agent",
  description:
    "Hand a long search, review or other task to a subagent, and get its report. Without subagent_type it sees this conversation; with one, only your prompt. Calls in one reply run in parallel.",
  required: { description: { ...text, description: "A few words" }, prompt: text },
  optional: {
    subagent_type: {
      ...text,
      description:
        "general-purpose, verification, orchestrator; read-only Explore, Plan, code-reviewer, security-reviewer; or the user's own, which ? lists",
    },
    model: { ...text, description: "Default: yours" },
    provider: text,
    run_in_background: flag,
    isolation: { ...text, enum: ["worktree"], description: "Work on a new git branch, from HEAD" },
    wait: { ...text, description: "Instead, wait for this background id. Leave prompt empty" },
    stop: { ...text, description: "Likewise, stop it" },
  },
  plan: async (input, context) => (await handlers()).planSubagent(input, context),
});

/** One fixed tool, however many skills there are. */
const skillTool = defineTool({
  name: "Skill",
  description:
    "Skills are the user's and the project's instructions for kinds of task. Search before any that is not a plain edit, such as a release, review, audit or file format. Give query to search, skill to load, or skill and resource to read its file.",
  required: {},
  optional: { query: text, skill: text, args: text, resource: text },
  plan: async (input, context) => (await handlers()).planSkill(input, context),
});

const askUserQuestion = defineTool({
  name: "AskUserQuestion",
  description: "Ask the user to make a choice that only they can. The answer is no permission for any call.",
  required: { question: text },
  optional: { options: { type: "array", items: text } },
  plan({ question, options = [] }, { caller, secrets, signal }) {
    if (!question.trim()) throw new Error("The question is empty.");
    async function run() {
      const shown = secrets.redact({ question, options });
      const answer = await caller.agent.askUser?.(shown.question, shown.options, signal);
      return answer?.trim() ? `The user answered: ${answer}` : "The user gave no answer.";
    }
    return { action: { kind: "lookup", tool: "AskUserQuestion" }, run };
  },
});

/** What a face has for the tools that need a person. */
export type Audience = Pick<Agent, "askUser" | "isWatched">;

export function builtinTools(search: SearchService, { askUser, isWatched }: Audience = {}): Tool[] {
  const tools = [
    bash,
    job,
    read,
    write,
    edit,
    applyPatch,
    glob,
    grep,
    webFetch,
    webSearch(search),
    agent,
    skillTool,
  ];
  return [...tools, ...(askUser ? [askUserQuestion] : []), ...(isWatched ? [checklistTool] : [])];
}
