import { readdirSync, statSync } from "node:fs";
import { dirname, join, relative, resolve } from "node:path";
import { configError } from "../core/errors.ts";
import { ifExists, realPath } from "../core/files.ts";
import { ancestors, isInside } from "../core/folders.ts";
import { readConfigText } from "../core/formats/config-file.ts";
import { parseFrontmatter } from "../core/formats/frontmatter.ts";

const FILE_NAMES = ["AGENTS.md", "CLAUDE.md", "INIT.md"];
const MAX_IMPORT_DEPTH = 3;
const MAX_FILE_BYTES = 256 * 1024;

/** A code fence, which is left alone, or a line that is only `@path`. */
const IMPORT = /^(```|~~~)[\s\S]*?^\1|^@((?:\.{0,2}|~)\/[^\n]*?|\S+\.md)[ \t]*$/gm;

/** A rule file that applies once the agent touches a matching path. */
export interface ScopedRule {
  path: string;
  text: string;
  covers(file: string): boolean;
}

export interface Instructions {
  always: string[];
  scoped: ScopedRule[];
}

export interface InstructionSources {
  project: string;
  cwd: string;
  home: string;
  /** The user's own file, which holds in every project. */
  personalFile: string;
  /** Whether a project's file may bring this real path to the model. */
  mayInclude(path: string): boolean;
  warn(message: string): void;
}

/** Reads each file once, and each text once, however many names it has. */
class Reader {
  readonly #paths = new Set<string>();
  readonly #texts = new Set<string>();

  constructor(readonly sources: InstructionSources) {}

  read(path: string, depth = 0, personal = false): string | undefined {
    const stats = ifExists(() => statSync(path));
    if (!stats?.isFile()) return undefined;
    const real = realPath(path);
    if (this.#paths.has(real)) return "";
    this.#paths.add(real);
    if (!personal && !this.sources.mayInclude(real)) {
      this.sources.warn(
        `${path} is left out of the instructions: it is outside the project, secret or denied.`,
      );
      return undefined;
    }
    if (stats.size > MAX_FILE_BYTES)
      throw configError(path, "is over the limit of 256 KiB for instructions. Shorten it.");
    const text = (readConfigText(path) ?? "").replace(/\r\n?/g, "\n").trim();
    if (this.#texts.has(text)) return "";
    this.#texts.add(text);
    return text.replace(IMPORT, (line, _fence, target?: string) => {
      if (!target || depth === MAX_IMPORT_DEPTH) return line;
      const imported = resolve(
        dirname(path),
        target.replace(/^~/, () => this.sources.home),
      );
      return this.read(imported, depth + 1, personal) ?? line;
    });
  }
}

const labelled = (path: string, text: string) =>
  `<instructions from="${path}">\n${text.trim()}\n</instructions>`;

async function addRuleFile(path: string, reader: Reader, into: Instructions): Promise<void> {
  const { body, list } = parseFrontmatter(reader.read(path) ?? "");
  if (!body.trim()) return;
  const text = labelled(path, body);
  const patterns = list("paths")?.map((pattern) => pattern.normalize()) ?? [];
  if (patterns.length === 0) {
    into.always.push(text);
    return;
  }
  const matches = (await import("../workspace/globs.ts")).anyGlobMatcher(patterns);
  const covers = (file: string) => matches(relative(reader.sources.project, file).normalize());
  into.scoped.push({ path, text, covers });
}

/** The user's instructions, then the project's from its root down to the working directory. */
export async function loadInstructions(sources: InstructionSources): Promise<Instructions> {
  const { project, cwd, personalFile } = sources;
  const reader = new Reader(sources);
  const folders = ancestors(cwd)
    .filter((folder) => isInside(folder, project))
    .reverse();
  const files = [
    personalFile,
    join(project, ".claude/CLAUDE.md"),
    ...folders.flatMap((folder) => FILE_NAMES.map((name) => join(folder, name))),
  ];
  const instructions: Instructions = { always: [], scoped: [] };
  for (const path of files) {
    const text = reader.read(path, 0, path === personalFile);
    if (text?.trim()) instructions.always.push(labelled(path, text));
  }
  const rules = join(project, ".claude/rules");
  const names = ifExists(() => readdirSync(rules, { recursive: true, encoding: "utf8" })) ?? [];
  for (const name of names.filter((each) => each.endsWith(".md")).sort())
    await addRuleFile(join(rules, name), reader, instructions);
  return instructions;
}
