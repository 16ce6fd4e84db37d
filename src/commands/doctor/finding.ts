export interface Diagnosis {
  /** A warning costs some feature. A failure stops Belay, or something that was asked for by name. */
  status: "ok" | "warning" | "failed" | "skipped";
  detail: string;
  fix?: string;
}

export const ok = (detail: string): Diagnosis => ({ status: "ok", detail });
export const warning = (detail: string, fix: string): Diagnosis => ({ status: "warning", detail, fix });
export const failed = (detail: string, fix: string): Diagnosis => ({ status: "failed", detail, fix });

/** The problems, or one line that says all is well. */
export const orElse = (problems: Diagnosis[], detail: string): Diagnosis[] =>
  problems.length ? problems : [ok(detail)];
