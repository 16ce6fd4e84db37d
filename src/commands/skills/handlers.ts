import { inAgentShell } from "../../consent/judge.ts";
import type { Context } from "../../core/context.ts";
import { CLIError } from "../../core/errors.ts";
import { checkAtLeast } from "../../core/limits.ts";
import { ellipsize, printable, shellLine } from "../../core/text.ts";
import { type CLIInvocation, IOResult } from "../../program/invocation.ts";
import { renderTable } from "../../program/table.ts";
import { openProject } from "../../project/project.ts";
import { openSkills } from "../../project/skills.ts";
import { type ListedSkill, readResource, SkillLibrary } from "../../skills/library.ts";
import { asText, FULL_TEXT_NOTE, resourceNote } from "../../skills/present.ts";
import { summaryOf } from "../../skills/skill.ts";
import { listing } from "../listing.ts";
import { trustFlag } from "../person.ts";
import { folderFlags, loadLine } from "./create.ts";

export { create } from "./create.ts";

type Invocation = Context & Pick<CLIInvocation, "globals" | "progress" | "terminal" | "overMcp">;

export async function libraryFor(inv: Invocation): Promise<SkillLibrary> {
  const project = await openProject(inv, trustFlag(inv));
  return openSkills(project, {}, (done, total) => inv.progress(`Embedding skills: ${done} of ${total}`));
}

/** Over MCP an outdated registry is only left out, so that those tools can stand in for the commands. */
async function browsedLibrary(verb: string[], isLocal: boolean, inv: Invocation): Promise<SkillLibrary> {
  const { options } = await libraryFor(inv);
  const flags = ["--local", ...(inv.globals.json ? ["--json"] : []), ...folderFlags(inv)];
  const retryIfOutdated = inv.overMcp
    ? undefined
    : shellLine(["belay", "skills", ...verb.toSpliced(1, 0, ...flags)]);
  return new SkillLibrary({ ...options, remote: isLocal ? undefined : options.remote, retryIfOutdated });
}

const isForAgent = ({ overMcp, env }: Invocation) => overMcp || inAgentShell(env);

function tableOf(items: ListedSkill[], message: string | undefined): string {
  const rows = items.map(({ id, source, description }) => ({
    id,
    source,
    description: ellipsize(description, 100),
  }));
  return renderTable({ count: rows.length, items: rows, message });
}

export async function search(
  query: string,
  { limit, local }: { limit: number; local: boolean },
  inv: Invocation,
): Promise<IOResult> {
  checkAtLeast("--limit", limit, 1);
  const library = await browsedLibrary(["search", "--limit", String(limit), "--", query], local, inv);
  const { items, model, incomplete } = await library.search(query, { limit, forAgent: isForAgent(inv) });
  const [best] = items;
  const message = best ? undefined : "No skill matches.";
  const note = model ? undefined : FULL_TEXT_NOTE;
  const next = best && loadLine(best.id, inv);
  const data = {
    count: items.length,
    items,
    ranking: model ? "meaning" : "full-text",
    model,
    message,
    note,
    incomplete,
    next,
  };
  return new IOResult({ stdout: tableOf(items, message) + (note ? `\n${note}\n` : ""), data });
}

export async function list({ local }: { local: boolean }, inv: Invocation): Promise<IOResult> {
  const items = await (await browsedLibrary(["list"], local, inv)).list();
  const data = listing(items, "There are no skills. Write one with 'belay skills create'.");
  return new IOResult({ stdout: tableOf(items, data.message), data });
}

export async function load(id: string, inv: Invocation): Promise<IOResult> {
  const skill = await (await libraryFor(inv)).load(id);
  if (skill.personOnly && isForAgent(inv))
    throw new CLIError(
      "PERMISSION_DENIED",
      `Only the user can start this skill, with /${skill.id} in Belay.`,
    );
  const { source, folder, resources, body } = skill;
  const data = { ...summaryOf(skill), source, folder, resources, content: body };
  const where = folder ? ` They are in ${folder}, where its relative paths start.` : "";
  const note = resourceNote(skill, `Print one with 'belay skills resource ${skill.id} PATH'.${where}`);
  return new IOResult({ stdout: printable(`${[body, note].filter(Boolean).join("\n\n")}\n`), data });
}

export async function info(id: string, inv: Invocation): Promise<object> {
  const skill = await (await libraryFor(inv)).load(id);
  const { source, folder, author, license, resources, allowedTools, hooks } = skill;
  const hasHooks = hooks === undefined ? undefined : true;
  return { ...summaryOf(skill), source, folder, author, license, resources, allowedTools, hasHooks };
}

export async function resource(id: string, path: string, inv: Invocation): Promise<IOResult> {
  const skill = await (await libraryFor(inv)).load(id);
  const bytes = readResource(skill, path);
  const content = asText(bytes);
  const base64 = content === undefined ? Buffer.from(bytes).toString("base64") : undefined;
  const shown = () => printable(content ?? `${path} is not text. Redirect the output to a file.\n`);
  return new IOResult({
    stdout: inv.terminal ? shown() : bytes,
    data: { id: skill.id, path, content, base64 },
  });
}
