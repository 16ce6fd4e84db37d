import type { ToolContext, ToolOutput } from "../../agent/agent.ts";
import { locate } from "../../agent/tool.ts";
import { findFiles } from "../../agent/tools/glob.ts";
import { readFile } from "../../agent/tools/read.ts";
import { pageAt, reachableUrl } from "../../agent/tools/web-fetch.ts";
import type { Action } from "../../gate/action.ts";
import { decide } from "../../gate/decide.ts";
import type { LineRange, Mention } from "./find.ts";

/** A mention may have been pasted, so it is no consent: what the gate would ask about is left to the agent. */
function admit(action: Action, { caller }: ToolContext): void {
  const { verdict, reason } = decide(action, caller.agent.policy);
  if (verdict === "deny") throw new Error(`Permission denied: ${reason}.`);
  if (verdict === "ask") throw new Error(`It needs approval, because ${reason}. Ask the agent to read it.`);
}

async function admitted(typed: string, context: ToolContext): Promise<string> {
  const path = locate(typed, context);
  await context.workspace.followLinks?.(path);
  admit({ kind: "file", tool: "Read", effect: "read", path }, context);
  return path;
}

export async function existingPath(
  target: string,
  context: ToolContext,
): Promise<Pick<Mention, "kind" | "target"> | undefined> {
  // Any word may follow an @, such as one that is too long to be a file's name.
  const stat = target
    ? await context.workspace.stat(locate(target, context)).catch(() => undefined)
    : undefined;
  return stat && { kind: stat.kind === "directory" ? "folder" : "file", target };
}

export async function attachFile(
  typed: string,
  range: LineRange | undefined,
  context: ToolContext,
): Promise<ToolOutput> {
  const { first = 1, last } = range ?? {};
  if (first < 1 || (last ?? first) < first)
    throw new Error("Lines count from 1, and the lower number goes first.");
  const limit = last && last - first + 1;
  const output = await readFile(await admitted(typed, context), { offset: first, limit }, context);
  if (typeof output !== "string") return output;
  // Every line of a file comes with its number. Without one, this is Read's note that the file is shorter.
  if (range && output.startsWith("(")) throw new Error(`It has no line ${first} ${output}.`);
  return { text: output };
}

export async function attachFolder(typed: string, context: ToolContext): Promise<ToolOutput> {
  const path = await admitted(typed, context);
  if ((await context.workspace.stat(path))?.kind !== "directory")
    throw new Error(`There is no folder ${path}.`);
  return { text: await findFiles({ folder: path, pattern: "**", ignoredAre: "skipped" }, context) };
}

export async function attachPage(typed: string, context: ToolContext): Promise<ToolOutput> {
  const url = reachableUrl(typed, context);
  admit({ kind: "lookup", tool: "WebFetch", url: url.href }, context);
  const page = await pageAt(url, context);
  if (typeof page !== "string")
    throw new Error(`It redirects to another host. Mention ${page} to follow it.`);
  return { text: page };
}
