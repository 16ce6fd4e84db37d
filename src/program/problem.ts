import type { SpecNode } from "./node.ts";
import type { Option } from "./option.ts";

/** What is wrong with a line, before a usage style puts it into words. */
export type Mistake =
  | { kind: "unknownOption"; spelling: string }
  | { kind: "ambiguousOption"; spelling: string; candidates: string[] }
  | { kind: "missingValue"; spelling: string; option: Option }
  | { kind: "unexpectedValue"; spelling: string; value: string }
  | { kind: "pairWithEquals"; spelling: string }
  | { kind: "badNumber"; name: string; type: string; value: string }
  | { kind: "badChoice"; name: string; choices: readonly (string | number)[]; option?: Option; value: string }
  | { kind: "exclusiveOptions"; options: [Option, Option] }
  | { kind: "missingOption"; option: Option }
  | { kind: "missingOperands"; names: string[] }
  | { kind: "surplusOperands"; words: string[] }
  | { kind: "unknownVerb"; word: string; known: string[] }
  | { kind: "missingVerb" };

/** Thrown while a line is read. `path` leads to the node at which the mistake was made. */
export class Problem extends Error {
  constructor(
    readonly mistake: Mistake,
    readonly path: readonly SpecNode[],
  ) {
    super(mistake.kind);
  }
}
