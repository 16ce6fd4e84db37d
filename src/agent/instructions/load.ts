import { existsSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { messageOf } from "../../core/errors.ts";
import { childPath } from "../../core/files.ts";
import { ancestors, isInside } from "../../core/folders.ts";
import { parseFrontmatter } from "../../core/formats/frontmatter.ts";
import { markdownFiles } from "../../core/markdown-files.ts";
import { isFile } from "./imports.ts";
import { InstructionReader, type ReaderOptions } from "./reader.ts";

/** A dependency's instructions are for its maintainers, and a subagent's worktree has copies of the project's. */
const NOT_THE_PROJECTS = /(^|\/)(node_modules|\.git|\.belay\/worktrees)(\/|$)/;

/** Instructions that apply once the agent touches a matching path. */
interface ScopedRule {
  path: string;
  text: string;
  covers(file: string): boolean;
}

/** Every scoped rule that may cover one of these files. Their folders' instructions are read at the first need. */
export type ScopedRules = (files: string[]) => Promise<ScopedRule[]>;

export interface Instructions {
  always: string[];
  scoped: ScopedRules;
}

export interface InstructionSources extends ReaderOptions {
  project: string;
  cwd: string;
  /** Holds the user's own `AGENTS.md` and `rules/`, which apply in every project. */
  personalFolder: string;
}

interface InstructionFile {
  path: string;
  /** Set for a rule file: where the patterns of its `paths` start. */
  patternsFrom?: string;
  isPersonal?: boolean;
}

function ruleFiles(folder: string, patternsFrom: string): InstructionFile[] {
  const names = existsSync(folder) ? markdownFiles(folder) : [];
  return names.map((name) => ({ path: join(folder, name), patternsFrom }));
}

function personalFiles({ personalFolder, project }: InstructionSources): InstructionFile[] {
  const files = [
    { path: join(personalFolder, "AGENTS.md") },
    ...ruleFiles(join(personalFolder, "rules"), project),
  ];
  return files.map((file) => ({ ...file, isPersonal: true }));
}

/** `AGENTS.md` counts only within the project. Claude Code also reads its own files from every folder above. */
function filesIn(folder: string, { project, home }: InstructionSources): InstructionFile[] {
  const named = (...names: string[]) => names.map((name) => ({ path: childPath(folder, name) }));
  const isOwn = isInside(folder, project);
  // The home folder's `.claude` is the user's own set-up, which comes by `belay import claude`.
  if (!isOwn && folder === home) return named("CLAUDE.md", "CLAUDE.local.md");
  const agents = isFile(childPath(folder, "AGENTS.override.md")) ? "AGENTS.override.md" : "AGENTS.md";
  return [
    ...named(".claude/CLAUDE.md", ...(isOwn ? [agents, "CLAUDE.md", "INIT.md"] : ["CLAUDE.md"])),
    ...ruleFiles(childPath(folder, ".claude/rules"), folder),
    ...named("CLAUDE.local.md"),
  ];
}

/** As in an ignore file: a pattern with no slash fits at any depth, a folder covers its files, and `!` excepts. */
async function coverageOf(patterns: string[], folder: string): Promise<ScopedRule["covers"]> {
  const { anyGlobMatcher } = await import("../../workspace/globs.ts");
  const matcherOf = (some: string[]) =>
    anyGlobMatcher(
      some
        .map((pattern) => pattern.normalize().replace(/^!|\/$/g, ""))
        .map((pattern) => (pattern.includes("/") ? pattern.replace(/^\.?\//, "") : `**/${pattern}`))
        .flatMap((glob) => [glob, `${glob}/**`]),
    );
  const isWanted = matcherOf(patterns.filter((pattern) => !pattern.startsWith("!")));
  const isExcepted = matcherOf(patterns.filter((pattern) => pattern.startsWith("!")));
  return (file) => {
    const name = relative(folder, file).normalize();
    return isInside(file, folder) && isWanted(name) && !isExcepted(name);
  };
}

/** A file's instructions. They have `covers` if the file limits them to some paths. */
async function readInstructions(file: InstructionFile, reader: InstructionReader) {
  const { path, patternsFrom, isPersonal = false } = file;
  if (patternsFrom === undefined)
    return { path, text: reader.present(path, reader.source(path, isPersonal) ?? "", isPersonal) };
  const own = reader.branch();
  const { body, list } = parseFrontmatter(own.source(path, isPersonal) ?? "");
  const patterns = list("paths") ?? [];
  if (patterns.every((pattern) => pattern === "**")) {
    reader.source(path, isPersonal);
    return { path, text: reader.present(path, body, isPersonal) };
  }
  return {
    path,
    text: own.present(path, body, isPersonal),
    covers: await coverageOf(patterns, patternsFrom),
  };
}

/** The instructions of a folder that work has reached. A fault in one must not cost the call its result. */
async function nestedRules(folder: string, reader: InstructionReader, sources: InstructionSources) {
  const rules: ScopedRule[] = [];
  const skills = join(folder, ".claude/skills");
  if (existsSync(skills)) sources.leaveOut(skills, "Start Belay in their folder to use them.", "skills");
  try {
    for (const file of filesIn(folder, sources)) {
      const read = await readInstructions(file, reader).catch((error) =>
        sources.leaveOut(file.path, messageOf(error)),
      );
      if (read?.text) rules.push({ ...read, covers: read.covers ?? ((path) => isInside(path, folder)) });
    }
  } catch (error) {
    sources.leaveOut(folder, messageOf(error));
  }
  return rules;
}

/**
 * The user's instructions, then those of each folder down to the working directory. Any other folder's come with a
 * result, when work reaches it, so that the system prompt never changes.
 */
export async function loadInstructions(sources: InstructionSources): Promise<Instructions> {
  const { project, cwd } = sources;
  const reader = new InstructionReader(sources);
  const opening = ancestors(cwd).reverse();
  const always: string[] = [];
  const atStart: ScopedRule[] = [];
  for (const file of [...personalFiles(sources), ...opening.flatMap((folder) => filesIn(folder, sources))]) {
    const { path, text, covers } = await readInstructions(file, reader);
    if (text && covers) atStart.push({ path, text, covers });
    else if (text) always.push(text);
  }

  const nested = new Map<string, ScopedRule[]>();
  const isNested = (folder: string) =>
    isInside(folder, project) &&
    !opening.includes(folder) &&
    !NOT_THE_PROJECTS.test(relative(project, folder));
  async function scoped(files: string[]): Promise<ScopedRule[]> {
    const folders = [...new Set(files.flatMap((file) => ancestors(dirname(file)).reverse()))].filter(
      isNested,
    );
    for (const folder of folders)
      if (!nested.get(folder)?.length)
        nested.set(folder, await nestedRules(folder, reader.branch(), sources));
    return [...atStart, ...folders.flatMap((folder) => nested.get(folder) ?? [])];
  }
  return { always, scoped };
}
