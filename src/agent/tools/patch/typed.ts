// OpenAI's models also type apply_patch as a command. There is no such program: the line is planned as the tool is.

import { resolve } from "node:path";
import type { Plan, ToolContext } from "../../agent.ts";
import { locate } from "../../tool.ts";
import { planPatch } from "./plan.ts";

/** A folder's name, in which the shell would expand nothing but a leading `~`. */
const FOLDER = String.raw`'(?<single>[^']+)'|"(?<double>[^"$\x60\\]+)"|(?<bare>(?:[\p{L}\p{N}_./@+,:=~-]|\\ )+)`;

const TYPED_PATCH = new RegExp(
  String.raw`^(?:cd +(?:${FOLDER}) *&&\s*)?apply_?patch *<< *(?<quote>['"]?)(?<end>\w+)\k<quote> *\r?\n(?<patch>[\s\S]*?)\n\k<end>(?<rest>\r?\n[\s\S]*)?$`,
  "u",
);

/** The first line gives the command a patch, in whatever form. */
const CALLS_PATCH = /^(?:[^\n]*(?:&&|;) *)?apply_?patch +(?:<<[^\n]*\n|['"])\s*\*\*\* Begin Patch/;

const FORM =
  "Nothing was run. apply_patch must be all of the command: apply_patch <<'EOF', the patch, and EOF. Only cd FOLDER && may come before it.";

/** Undefined if the command is not a patch. A workspace that can be moved is already in `workdir`. */
export async function planTypedPatch(
  { command, workdir = "" }: { command: string; workdir?: string },
  context: ToolContext,
): Promise<Plan | undefined> {
  const line = command.trim();
  const { single, double, bare, quote, patch, rest } = TYPED_PATCH.exec(line)?.groups ?? {};
  if (patch === undefined && !CALLS_PATCH.test(line)) return undefined;
  // Without quotes, a shell would expand these, and there is no telling whether that was meant.
  if (patch === undefined || rest || (!quote && /[$`\\]/.test(patch))) throw new Error(FORM);
  if (!context.caller.agent.tools.some(({ name }) => name === "apply_patch"))
    throw new Error("Nothing was run. apply_patch is not among the tools that you may use here.");
  const cwd = context.workspace.movedTo ? context.workspace.cwd : locate(workdir, context);
  const typed = single ?? double ?? bare?.replaceAll("\\ ", " ") ?? ".";
  const folder = bare?.startsWith("~") ? locate(typed, context) : resolve(cwd, typed);
  if ((await context.workspace.stat(folder))?.kind !== "directory")
    throw new Error(`Nothing was run. ${folder} is not a folder.`);
  return planPatch(patch, folder, context);
}
