import { rankTools } from "../../core/keyword-search.ts";
import { didYouMean } from "../../core/text.ts";
import type { ToolSpec } from "../../models/model.ts";
import type { Tool } from "../agent.ts";

/** Definitions that total less than this are cheaper to send than to search for. */
const BUDGET_BYTES = 8192;

const MAX_DEFINITIONS = 5;
const MAX_OTHER_NAMES = 40;

const definitionOf = ({ name, description, schema }: ToolSpec) =>
  JSON.stringify({ name, description, input_schema: schema });

export const definitionBytes = (tools: readonly ToolSpec[]): number =>
  tools.reduce((total, tool) => total + Buffer.byteLength(definitionOf(tool)), 0);

export const fitsBudget = (tools: readonly ToolSpec[]): boolean => definitionBytes(tools) < BUDGET_BYTES;

const namesOf = (tools: readonly Tool[]) => tools.map(({ name }) => name);

/** Whole definitions only, since a cut one cannot be called. The rest are named. */
function show(found: Tool[], most: number, maxBytes: number): string[] {
  let count = Math.min(found.length, most);
  while (count > 1 && definitionBytes(found.slice(0, count)) > maxBytes) count--;
  const others = namesOf(found.slice(count, count + MAX_OTHER_NAMES));
  const unnamed = found.length - count - others.length;
  return [
    ...found.slice(0, count).map(definitionOf),
    ...(others.length ? [`Also: ${others.join(", ")}${unnamed ? `, and ${unnamed} more` : ""}.`] : []),
  ];
}

export const unknownTool = (name: string, tools: readonly Tool[]): string =>
  `There is no tool '${name}' to find.${didYouMean(name, namesOf(tools))}`;

export function search(tools: readonly Tool[], query: string, maxBytes: number): string[] {
  if (/^\*?$/.test(query)) return namesOf(tools);
  const [, list] = /^select:(.*)$/is.exec(query) ?? [];
  if (list === undefined) return show(rankTools(tools, query), MAX_DEFINITIONS, maxBytes);
  const wanted = [...new Set(list.split(/[\s,]+/).filter(Boolean))];
  const found = wanted.flatMap((name) => tools.filter((tool) => tool.name === name));
  const unknown = wanted.filter((name) => !namesOf(found).includes(name));
  return [...show(found, Infinity, maxBytes), ...unknown.map((name) => unknownTool(name, tools))];
}
