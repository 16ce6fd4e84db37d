import { resolve } from "node:path";
import type { JsonObject } from "../core/formats/json.ts";
import type { Agent, Plan, Tool, ToolContext } from "./agent.ts";
import type { Question } from "./outcome.ts";

/** Thrown by a running call that has met a question which nobody is there to answer. The call stays open. */
export class Parked extends Error {
  constructor(readonly question: Question) {
    super(question.reason);
  }
}

/** A path that the model gave, made absolute. */
export function locate(path: string, { workspace }: ToolContext): string {
  return resolve(
    workspace.cwd,
    path.replace(/^~(?=\/|$)/, () => workspace.home),
  );
}

/** What was last offered of each list of tools. It is kept, since a list is measured and encoded only once. */
const lastOffered = new WeakMap<readonly Tool[], readonly Tool[]>();

/** The tools that the model is told of. It may still call the others, as one does that takes over from another. */
export function offeredTools({ tools, model }: Agent): readonly Tool[] {
  const suited = tools.filter(({ offer }) => !offer || model.facts[offer.to]);
  const replaced = suited.map(({ offer }) => offer?.inPlaceOf);
  const offered = suited.filter(({ name }) => !replaced.includes(name));
  const last = lastOffered.get(tools);
  if (last?.length === offered.length && last.every((tool, index) => tool === offered[index])) return last;
  lastOffered.set(tools, offered);
  return offered;
}

interface Property {
  type: "string" | "integer" | "boolean" | "array";
  items?: { type: "string" } | { type: "object"; properties: Record<string, Property> };
  description?: string;
  enum?: readonly string[];
  minimum?: number;
}

type ValueOf<Declared extends Property> = Declared extends { enum: readonly (infer Choice)[] }
  ? Choice
  : Declared extends { items: { type: "object" } }
    ? JsonObject[]
    : { string: string; integer: number; boolean: boolean; array: string[] }[Declared["type"]];

type Properties = Record<string, Property>;

type Input<Required extends Properties, Optional extends Properties> = {
  [Key in keyof Required]: ValueOf<Required[Key]>;
} & { [Key in keyof Optional]?: ValueOf<Optional[Key]> };

/** Declares a built-in tool, whose input type follows from its schema. The loop validates before it plans. */
export function defineTool<
  const Required extends Properties,
  const Optional extends Properties,
>(declaration: {
  name: string;
  description: string;
  required: Required;
  optional: Optional;
  /** Arguments that models send out of habit, and that ask for nothing. */
  ignored?: string[];
  streamsInput?: boolean;
  plan(input: Input<Required, Optional>, context: ToolContext): Plan | Promise<Plan>;
}): Tool {
  const { name, description, required, optional, ignored = [], streamsInput, plan } = declaration;
  const properties = { ...required, ...optional };
  return {
    name,
    description,
    schema: { type: "object", properties, required: Object.keys(required) },
    streamsInput,
    accepts: (argument) => Object.hasOwn(properties, argument) || ignored.includes(argument),
    plan: async (input, context) => plan(input as Input<Required, Optional>, context),
  };
}
