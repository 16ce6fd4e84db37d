import type { FileInfo } from "../../../program/doors.ts";

export interface OverlayChange {
  /** Relative to the root. One that became another kind of thing is listed twice: deleted, then added. */
  path: string;
  change: "added" | "modified" | "deleted";
  kind: FileInfo["kind"];
}

export interface OverlayDiff {
  changes: OverlayChange[];
  /** For `git apply`, or if it has no binary file, `patch -p1`. A file over 64 MiB is only named, at its top. */
  patch: string;
}
