import type { Skill, SkillSummary } from "./skill.ts";

/** A skill, with the files that come with it. */
export interface OpenSkill extends Skill {
  /** Absent for a skill that is not on this machine. */
  folder?: string;
  /** Its SKILL.md, or the one file of a command. */
  file?: string;
  /** The folder of the plugin that it came with. */
  plugin?: string;
  /** The paths of its other files, such as `references/api.md`. */
  resources: string[];
  /** Reads SKILL.md, or one of `resources`. The library refuses any other path before it gets here. */
  read(path: string): Uint8Array;
}

/** Skills that are fetched on demand, such as a registry's. The local folders come first. */
export interface SkillSource {
  /** Shown as a skill's `source`. */
  readonly name: string;
  list(): Promise<SkillSummary[]>;
  /** Best first. */
  search(query: string, limit: number): Promise<SkillSummary[]>;
  /** Undefined if it has no such skill. */
  open(id: string): Promise<OpenSkill | undefined>;
}

/** A folder that holds one folder for each skill, or one file for each command. */
export interface SkillFolder {
  /** Shown as a skill's `source`. */
  name: string;
  path: string;
  /** What it holds. A `loose` skill is read as Claude Code would. Default: skills in the open format. */
  holds?: "commands" | "loose skills";
  /** The folder of the plugin that it belongs to, whose name comes before each of its own. */
  plugin?: string;
  /** Whether a file here, with its links followed, may be shown. Default: any. */
  mayRead?(path: string): boolean;
}
