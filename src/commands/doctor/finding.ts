export interface Finding {
  /** A warning costs some feature. A failure stops Belay, or something that was asked for by name. */
  status: "ok" | "warning" | "failed" | "skipped";
  detail: string;
  fix?: string;
}

export const ok = (detail: string): Finding => ({ status: "ok", detail });
export const warning = (detail: string, fix: string): Finding => ({ status: "warning", detail, fix });
export const failed = (detail: string, fix: string): Finding => ({ status: "failed", detail, fix });

/** The problems, or one line that says all is well. */
export const orElse = (problems: Finding[], detail: string): Finding[] =>
  problems.length ? problems : [ok(detail)];
