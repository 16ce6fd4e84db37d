import { configError } from "../../core/errors.ts";
import { isObject } from "../../core/formats/json.ts";
import { didYouMean, escapeRegExp, kebabCase } from "../../core/text.ts";
import type { Effect } from "../../gate/action.ts";
import { effectOf, isGroup, leafPaths, type SpecNode } from "../../program/node.ts";
import type { Program } from "../../program/program.ts";
import type { ManifestEntry } from "../manifest.ts";

const EFFECTS: readonly Effect[] = ["read", "write", "destructive"];

/** What an entry of `belay.yaml` changes in its program's commands. A selector names some of them. */
export interface Adjustments {
  where: string;
  production: boolean;
  include?: string[];
  exclude: string[];
  effects: [selector: string, effect: Effect][];
}

function readSelectors({ fields, where }: ManifestEntry, key: string): string[] | undefined {
  if (fields[key] === undefined) return undefined;
  const list = [fields[key]].flat();
  if (list.every((each) => typeof each === "string" || typeof each === "number")) return list.map(String);
  throw configError(where, `"${key}" must be a list of commands, such as [issue, "repo get-*"].`);
}

function readEffects({ fields, where }: ManifestEntry): Adjustments["effects"] {
  // A key whose entries are all commented out is null.
  const effects = fields.effects ?? {};
  if (!isObject(effects))
    throw configError(where, '"effects" must be a map, such as { purge: destructive }.');
  return Object.entries(effects).map(([selector, given]) => {
    const effect = EFFECTS.find((each) => each === given);
    if (!effect) throw configError(where, `"effects.${selector}" must be one of: ${EFFECTS.join(", ")}.`);
    return [selector, effect];
  });
}

export function readAdjustments(entry: ManifestEntry): Adjustments {
  const { where, fields } = entry;
  const { production = false } = fields;
  if (typeof production !== "boolean") throw configError(where, '"production" must be true or false.');
  const include = readSelectors(entry, "include");
  return {
    where,
    production,
    include,
    exclude: readSelectors(entry, "exclude") ?? [],
    effects: readEffects(entry),
  };
}

const ROUTE = /^([A-Za-z]+|\*) +\//;

/** A selector's pattern. Its words may be spelled as the document spells a tag or an id. */
function patternOf(selector: string): RegExp {
  const parts = selector.trim().split("*");
  if (ROUTE.test(selector)) return new RegExp(`^${parts.map(escapeRegExp).join(".*")}$`, "i");
  // A space or dash beside a star still parts two words.
  const spell = (part: string) =>
    `${/^\W/.test(part) ? "-" : ""}${kebabCase(part)}${/\w\W+$/.test(part) ? "-" : ""}`;
  return new RegExp(`^${parts.map(spell).join("[^/]*")}$`);
}

/** All that selects a leaf: its verbs, each group above it, its own name, and an operation's route. */
function namesOf(path: readonly SpecNode[], { isApi }: Program): string[] {
  const leaf = path.at(-1) as SpecNode;
  const groups = path.slice(1, -1).map(({ name }) => name);
  const own = [leaf.name, ...leaf.aliases].flatMap((name) => [name, [...groups, name].join(" ")]);
  const above = groups.map((_name, index) => groups.slice(0, index + 1).join(" "));
  const route = isApi ? (leaf.epilog?.split("\n", 1) ?? []) : [];
  return [...[...own, ...above].map(kebabCase), ...route];
}

/** Finds the leaves that a selector names. One that names none is refused: it may be a mistyped restriction. */
function selectorFor(program: Program, where: string) {
  const leaves = leafPaths(program.spec).map((path) => ({
    leaf: path.at(-1) as SpecNode,
    names: namesOf(path, program),
  }));
  return (key: string, selector: string): SpecNode[] => {
    const pattern = patternOf(selector);
    const found = leaves.filter(({ names }) => names.some((name) => pattern.test(name)));
    if (found.length > 0) return found.map(({ leaf }) => leaf);
    const advice = didYouMean(kebabCase(selector), new Set(leaves.flatMap(({ names }) => names)));
    throw configError(where, `"${key}" has '${selector}', which names no command.${advice}`);
  };
}

const withEffect = (leaf: SpecNode, effect: Effect): SpecNode => ({
  ...leaf,
  write: effect !== "read",
  destructive: effect === "destructive",
  effect: undefined,
});

/** A leaf whose every change touches production. A read still runs, if it is known to be one. */
function inProduction(leaf: SpecNode, isKnown: boolean): SpecNode {
  const { effect, production } = leaf;
  if (!isKnown) return { ...leaf, production: true };
  if (!effect) return effectOf(leaf) === "read" ? leaf : { ...leaf, production: true };
  return {
    ...leaf,
    production: async (inv) =>
      (await effect(inv)) !== "read" ||
      (typeof production === "function" ? production(inv) : production === true),
  };
}

/** The tree with each leaf replaced, less the leaves that `change` drops and the groups that this empties. */
function mapLeaves(node: SpecNode, change: (leaf: SpecNode) => SpecNode | undefined): SpecNode | undefined {
  if (!isGroup(node)) return Object.freeze(change(node));
  const subcommands = node.subcommands.flatMap((child) => mapLeaves(child, change) ?? []);
  return subcommands.length > 0 ? Object.freeze({ ...node, subcommands }) : undefined;
}

/** The program as its entry wants it. Every route gets this tree, so what is left out cannot be called at all. */
export function adjust(program: Program, adjustments: Adjustments): Program {
  const { where, production, include, exclude, effects } = adjustments;
  if (!production && !include && exclude.length === 0 && effects.length === 0) return program;
  const select = selectorFor(program, where);
  const included = include && new Set(include.flatMap((selector) => select("include", selector)));
  const excluded = new Set(exclude.flatMap((selector) => select("exclude", selector)));
  const corrected = new Map(
    effects.flatMap(([selector, effect]) =>
      select("effects", selector).map((leaf) => [leaf, effect] as const),
    ),
  );
  // A server's word is only a claim, and a script has given none.
  const declaresEffects = !program.foreign && program.spec.script === undefined;
  const originals = new Map<SpecNode, SpecNode>();
  const spec = mapLeaves(program.spec, (leaf) => {
    if (excluded.has(leaf) || included?.has(leaf) === false) return undefined;
    const effect = corrected.get(leaf);
    const right = effect ? withEffect(leaf, effect) : leaf;
    const changed = production ? inProduction(right, declaresEffects || effect !== undefined) : right;
    originals.set(changed, leaf);
    return changed;
  });
  if (!spec) throw configError(where, '"include" and "exclude" leave no command.');
  const serveAs: Program["serveAs"] = (leaf, derived) =>
    program.serveAs?.(originals.get(leaf) ?? leaf, derived) ?? derived;
  return { ...program, spec, serveAs };
}
