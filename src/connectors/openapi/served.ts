import { UsageError } from "../../core/errors.ts";
import { own, parseJson } from "../../core/formats/json.ts";
import type { SpecNode } from "../../program/node.ts";
import { keyOf, type Option } from "../../program/option.ts";
import type { LeafTool } from "../../program/program.ts";

/** On a line, no word means no list, and a lone JSON array is the whole list. */
function listWords(option: Option, list: unknown[]): unknown[] {
  const isMisread = list.length === 0 || (list.length === 1 && Array.isArray(parseJson(`${list[0]}`)));
  if (!isMisread) return list;
  const takesAnyWord = option.type === "str" && !option.choices;
  if (takesAnyWord && (list.length === 0 || option.metavar === undefined)) return [JSON.stringify(list)];
  if (list.length > 0) return list;
  throw new UsageError(`${keyOf(option)} cannot be an empty list. Leave it out, or give the whole body.`);
}

/** An operation as an MCP tool whose lists arrive as they were given. */
export function keepingLists(leaf: SpecNode, derived: LeafTool): LeafTool {
  return {
    schema: derived.schema,
    toArgv(input, env) {
      const lists = leaf.options.flatMap((option) => {
        const value = own(input, keyOf(option));
        return Array.isArray(value) ? [[keyOf(option), listWords(option, value)]] : [];
      });
      return derived.toArgv({ ...input, ...Object.fromEntries(lists) }, env);
    },
  };
}
