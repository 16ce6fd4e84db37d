import type { UnknownConfig } from "../program/infer.ts";
import type { SpecNode } from "../program/node.ts";
import { type SpecConstructor, withDefaults } from "../program/spec.ts";

export type BuiltinSpec = SpecNode;

/**
 * `CLISpec` for Belay's own commands, which never vary. A test validates them, because doing so at every start would
 * add a tenth to the time before the first request.
 */
export const BuiltinSpec = class {
  constructor(declaration: SpecNode) {
    Object.freeze(Object.assign(this, withDefaults(declaration)));
  }
} as unknown as SpecConstructor<[], UnknownConfig>;
