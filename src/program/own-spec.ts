import type { UnknownConfig } from "./infer.ts";
import type { SpecNode } from "./node.ts";
import { type SpecConstructor, withDefaults } from "./spec.ts";

export type BuiltinSpec = SpecNode;

/**
 * `CLISpec` for Belay's own commands, which never vary. A test validates them, because doing so at every start would
 * add a tenth to the time before the first request.
 */
export const BuiltinSpec = class {
  constructor(declaration: SpecNode) {
    // biome-ignore lint/correctness/noConstructorReturn: copying each field once more costs half a millisecond in all
    return Object.freeze(withDefaults(declaration));
  }
} as unknown as SpecConstructor<[], UnknownConfig>;
