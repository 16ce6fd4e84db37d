import { CLIError } from "../../core/errors.ts";
import { printable } from "../../core/text.ts";

/** Something that an archive cannot supply, or may not decide, so that the caller of `load` must. */
export interface LoadNeed {
  /** The option that supplies it, such as `clis["pager"]`. */
  option: string;
  problem: string;
  /** The redacted fields of its config. */
  fields?: string[];
}

export const optionName = (group: "clis" | "mounts", key: string): string =>
  `${group}[${JSON.stringify(key)}]`;

export function freshConfigNeed(option: string, fields: string[]): LoadNeed[] {
  if (fields.length === 0) return [];
  return [{ option, fields, problem: `give a fresh config, since these are redacted: ${fields.join(", ")}` }];
}

/** Names them all at once, so that one more try is enough. */
export function checkNeeds(needs: readonly LoadNeed[], file: string): void {
  if (needs.length === 0) return;
  const lines = needs.map(({ option, problem }) => `  ${option}: ${problem}`);
  const message = printable([`${file} cannot be loaded with these options:`, ...lines].join("\n"));
  throw new CLIError("INVALID_CONFIG", message, { details: { needs } });
}
