import { UsageError } from "../core/errors.ts";
import { asObject, type JsonObject } from "../core/formats/json.ts";
import { rankTools } from "../core/keyword-search.ts";
import { didYouMean, plural, toolName } from "../core/text.ts";
import type { Program } from "../program/program.ts";
import { CLISpec } from "../program/spec.ts";
import { type McpOffer, type ServedTool, servedTools, toServedTool } from "./mcp-tools.ts";

/** Some clients take no more tools than this, and all of them pay for each in every request. */
const MAX_LISTED_TOOLS = 40;

const MAX_DEFINITIONS = 5;
const MAX_OTHER_NAMES = 40;

type Tools = Map<string, ServedTool>;

function search(operations: Tools, query: string): object {
  const all = [...operations.values()].map(({ definition, schema }) => ({ ...definition, schema }));
  const exact = all.filter(({ name }) => name === query);
  const found = exact.length > 0 ? exact : rankTools(all, query);
  const items = found.slice(0, MAX_DEFINITIONS).map(({ schema: _same, ...definition }) => definition);
  const others = found.slice(MAX_DEFINITIONS, MAX_DEFINITIONS + MAX_OTHER_NAMES).map(({ name }) => name);
  const message = items.length === 0 ? "No operation matches. Try other words." : undefined;
  return { count: items.length, items, matches: found.length, others, message };
}

function searchTool(name: string, operations: Tools, { head, spec }: Program): ServedTool {
  const groups = spec.subcommands
    .filter(({ subcommands }) => subcommands.length > 0)
    .map((group) => group.name);
  const subjects = groups.length > 0 ? ` They cover: ${groups.join(", ")}.` : "";
  const leaf = new CLISpec({
    name: "search",
    description: `Find among the ${plural(operations.size, "operation")} of ${spec.description ?? head}, each with its input schema.${subjects}`,
    options: [
      { long: "--query", type: "str", required: true, description: "Keywords, or an operation's name" },
    ],
    fn: ({ flags }) => search(operations, flags.query.trim()),
  });
  return toServedTool(name, [leaf], { head, spec: leaf });
}

/** It has no effect of its own: the gate judges the operation that it names. */
function callTool(name: string, operations: Tools, finder: ServedTool): ServedTool {
  const schema = {
    type: "object" as const,
    properties: {
      name: { type: "string", description: "The operation's name" },
      input: { type: "object", description: "The operation's own input, fitting its schema" },
    },
    required: ["name"],
    additionalProperties: false,
  };
  const hints = [...operations.values()].map(({ definition }) => definition.annotations);
  const annotations = {
    readOnlyHint: hints.every((hint) => hint?.readOnlyHint),
    destructiveHint: hints.some((hint) => hint?.destructiveHint),
  };
  function standsFor({ name: wanted, input }: JsonObject) {
    const tool = operations.get(String(wanted));
    if (tool) return { tool, input: asObject(input) };
    const advice = didYouMean(String(wanted), operations.keys()) || ` Use ${finder.definition.name}.`;
    throw new UsageError(`There is no operation '${wanted}'.${advice}`);
  }
  const description = `Run an operation that ${finder.definition.name} found.`;
  return {
    ...finder,
    schema,
    standsFor,
    definition: { name, description, inputSchema: schema, annotations },
  };
}

/**
 * The tools to list for a program: one for each leaf or, for a large API, two that stand for them all.
 * `prefix` starts their names, which are not `taken`. `fit` makes a leaf's tool ready for its server.
 */
export function listedTools(
  program: Program,
  { prefix = [] as string[], taken = [] as string[], fit = (tool: ServedTool) => tool } = {},
): Tools {
  const tools = new Map([...servedTools(program, prefix, taken)].map(([name, tool]) => [name, fit(tool)]));
  if (!program.isApi || tools.size <= MAX_LISTED_TOOLS) return tools;
  const named = (verb: string) => toolName([...prefix, verb].join("_"));
  const finder = searchTool(named("search"), tools, program);
  return new Map([
    [named("search"), finder],
    [named("call"), callTool(named("call"), tools, finder)],
  ]);
}

export function offerOf(program: Program): McpOffer {
  const { head, spec } = program;
  return { name: head, version: spec.version, instructions: spec.description, tools: listedTools(program) };
}
