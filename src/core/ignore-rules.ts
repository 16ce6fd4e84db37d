import { lstatSync } from "node:fs";
import { relative } from "node:path";
import ignore, { type Ignore } from "ignore";
import { digest } from "./digest.ts";
import { readText } from "./files.ts";

/** Like git, this follows no link, and goes without a file that it cannot read. */
export function readRules(path: string): string {
  try {
    return (lstatSync(path).isFile() && readText(path)) || "";
  } catch {
    return "";
  }
}

/** A line of the ignore file in `folder`, as it would be written at the top. */
function fromTop(line: string, folder: string): string {
  if (!folder || !line.trim() || line.startsWith("#")) return line;
  const negation = line.startsWith("!") ? "!" : "";
  const pattern = line.slice(negation.length);
  const isAnchored = pattern.trimEnd().slice(0, -1).includes("/");
  const prefix = folder.replace(/[\\*?[\]]/g, "\\$&");
  return `${negation}/${prefix}/${isAnchored ? pattern.replace(/^\//, "") : `**/${pattern}`}`;
}

/** The files of git's rules in a folder that holds `names`. A later one overrides an earlier. */
export const gitRuleFiles = (names: readonly string[]): string[] => [
  ...(names.includes(".git") ? [".git/info/exclude"] : []),
  ...(names.includes(".gitignore") ? [".gitignore"] : []),
];

/** What git would ignore in one folder. Nothing is compiled until a path is tested. */
export class IgnoreRules {
  /** Differs whenever the rules do. */
  readonly key: string;
  #matcher: Ignore | undefined;

  constructor(
    private readonly top: string,
    private readonly lines: string[] = [],
    private readonly outer?: IgnoreRules,
  ) {
    this.key = digest(JSON.stringify([top, outer?.key, lines]));
  }

  /**
   * The rules inside `folder`, which holds `names`. A nested repository starts afresh.
   * `texts` are those of its files of rules, and by default git's, from the host's disk.
   */
  within(
    folder: string,
    names: readonly string[],
    texts = gitRuleFiles(names).map((file) => readRules(`${folder}/${file}`)),
  ): IgnoreRules {
    const outer = names.includes(".git") ? new IgnoreRules(folder) : this;
    return texts.reduce<IgnoreRules>((rules, text) => rules.#with(folder, text), outer);
  }

  ignores(path: string, isFolder: boolean): boolean {
    const name = path.slice(this.top === "/" ? 1 : this.top.length + 1);
    return this.#compiled().ignores(isFolder ? `${name}/` : name);
  }

  #with(folder: string, text: string): IgnoreRules {
    const below = relative(this.top, folder);
    const lines = text.replace(/^\ufeff/, "").split(/\r?\n/);
    return new IgnoreRules(
      this.top,
      lines.map((line) => fromTop(line, below)),
      this,
    );
  }

  #compiled(): Ignore {
    this.#matcher ??= ignore({ ignorecase: false, allowRelativePaths: true })
      .add(this.outer ? this.outer.#compiled() : [])
      .add(this.lines);
    return this.#matcher;
  }
}
