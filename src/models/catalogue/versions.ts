import type { ModelFacts } from "../facts.ts";

/** A name's version, as numbers that can be compared. `5p3`, `5-3` and `5.3` are the same. */
export const versionOf = (name: string): number[] => (name.match(/\d+/g) ?? []).map(Number);

export function compareVersions(left: number[], right: number[]): number {
  const differences = [...left, ...right].map((_, index) => (left[index] ?? 0) - (right[index] ?? 0));
  return differences.find(Boolean) ?? 0;
}

/** OpenAI's Chat refuses tools to its newer models, and has never served the Pro and Codex ones. */
export function responsesNeed(id: string): ModelFacts["needsResponses"] {
  if (/^(gpt-|o\d).*-(pro|codex)/.test(id)) return "always";
  const [, number] = /^gpt-(\d+(\.\d+)?)/.exec(id) ?? [];
  const isFrom = (version: number[]) => compareVersions(versionOf(number ?? ""), version) >= 0;
  if (isFrom([5, 6])) return "always";
  return isFrom([5, 4]) ? "withEffort" : undefined;
}
