import { plural, printable } from "../../core/text.ts";

const MAX_LISTED = 40;

export interface FileRemark {
  file: string;
  reason: string;
}

/** What a rewind would do. Paths are from the project's root, or else absolute. */
export interface RewindPreview {
  sessionId: string;
  checkpoint: { id: string; time: string; message?: number; prompt: string };
  /** Since the checkpoint, so the rewind removes them. */
  created: string[];
  /** Since the checkpoint, so the rewind brings them back. */
  deleted: string[];
  restored: string[];
  /** The files in doubt. What others may have put in them stays, unless the rewind is `forced`. */
  conflicts: FileRemark[];
  forced: boolean;
  unrestorable: FileRemark[];
  /** Changed only by others, and left as they are. */
  kept: string[];
  /** What the checkpoints do not cover. */
  notes: string[];
  /** The lines that the rewind adds and removes. */
  insertions: number;
  deletions: number;
}

export interface RewindResult {
  /** The checkpoint that undoes it, and the command that rewinds to that. Absent if there was nothing to do. */
  undoId?: string;
  undo?: string;
  failed: FileRemark[];
}

/** A name with a line break must not pass for two. */
const shown = (file: string) => (/[\n\r\t]/.test(file) ? JSON.stringify(file) : file);

const remarked = ({ file, reason }: FileRemark) => `${shown(file)}: ${reason}`;

function section(heading: string, lines: string[], limit = MAX_LISTED): string[] {
  if (lines.length === 0) return [];
  const more = lines.length > limit ? [`… and ${lines.length - limit} more`] : [];
  return [`${heading}:`, ...[...lines.slice(0, limit), ...more].map((line) => `  ${line}`)];
}

export function describeRewind(preview: RewindPreview): string {
  const { checkpoint, created, deleted, restored, insertions, deletions } = preview;
  const count = created.length + deleted.length + restored.length;
  const size = count ? `${plural(count, "file")}, +${insertions} -${deletions}` : "nothing to rewind";
  const lines = [
    `Checkpoint ${checkpoint.id}, ${checkpoint.time.slice(0, 16).replace("T", " ")} UTC: ${checkpoint.prompt}`,
    `Changes: ${size}`,
    ...section("Restore", restored.map(shown)),
    ...section("Bring back", deleted.map(shown)),
    ...section("Remove", created.map(shown)),
    ...(preview.forced
      ? section("In doubt, and rewound all the same", preview.conflicts.map(remarked), Infinity)
      : section("In doubt, and kept unless you add --force", preview.conflicts.map(remarked))),
    ...section("Cannot be rewound", preview.unrestorable.map(remarked)),
    ...section(
      "Left alone, since you, another program or a background job changed them",
      preview.kept.map(shown),
    ),
    ...preview.notes,
  ];
  return printable(lines.join("\n"));
}

export function describeRewound({ undo, failed }: RewindResult): string {
  if (!undo) return "No file was changed.";
  const outcome = failed.length ? "Rewound in part" : "Rewound";
  return printable([...section("Failed", failed.map(remarked)), `${outcome}. To undo: ${undo}`].join("\n"));
}
