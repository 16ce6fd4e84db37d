/** What a file may be taken for, with the name that shows it. All but the first are converted. */
export const FORMAT_FILES = {
  skill: "SKILL.md",
  agents: "AGENTS.md",
  claude: "CLAUDE.md",
  cursor: ".cursorrules",
  windsurf: ".windsurfrules",
} as const;

export type SkillFormat = keyof typeof FORMAT_FILES;

export const FORMATS = Object.keys(FORMAT_FILES) as SkillFormat[];

/** How the files at a source are read. */
export interface Reading {
  format?: SkillFormat;
  /** For a converted file, which has none of its own. */
  name?: string;
  /** The source is a Claude Code marketplace or plugin, and its plugins are what it offers. */
  plugins?: boolean;
}

/** Takes a format's own word, or its file's name in any case, with or without the first dot. */
export function formatNamed(word: string): SkillFormat | undefined {
  const plain = (text: string) => text.toLowerCase().replace(/^\./, "");
  return FORMATS.find((format) => [format, plain(FORMAT_FILES[format])].includes(plain(word)));
}
