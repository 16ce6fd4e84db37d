import type { PersonOnlyTest } from "../gate/policy.ts";
import { bind } from "./bind.ts";
import type { CLIInvocation } from "./invocation.ts";
import { type Arguments, leafPaths, type SpecNode } from "./node.ts";
import { Problem } from "./problem.ts";
import type { Program } from "./program.ts";
import { type ParsedCommand, scan } from "./scan.ts";

/** Marks a word that the shell will replace: a variable, a substitution, braces or a glob. */
const EXPANDS = /[$`{*?[]/;

/** What a leaf's `personOnly` says about one invocation. */
export function isPersonOnly({ personOnly }: SpecNode, given: Arguments<CLIInvocation>): boolean {
  return Boolean(typeof personOnly === "function" ? personOnly(given) : personOnly);
}

/** Whether words with a mistake in them may yet be a person's command, once the shell has filled them in. */
function mayBecomePersonOnly(program: Program, { path, uses }: ParsedCommand, { mistake }: Problem): boolean {
  const node = path.at(-1) as SpecNode;
  // The program's name may be just a word of another command, as in `npm install belay --save-dev`.
  if (node === program.defaultLeaf && !node.options.some((option) => uses.has(option))) return false;
  if (node.personOnly) return true;
  const isOpenVerb = path.length > 1 && mistake.kind === "unknownVerb" && EXPANDS.test(mistake.word);
  return isOpenVerb && leafPaths(node).some((below) => below.at(-1)?.personOnly);
}

/** Reads a program's `personOnly` fields for the gate, which has only a shell line's words. No handler is loaded. */
export function personOnlyTest(program: Program): PersonOnlyTest {
  return (args) => {
    const line = scan(program, args);
    const { help, version, schema } = line.globals;
    if (help || version || schema) return false;
    try {
      return isPersonOnly(line.path.at(-1) as SpecNode, bind(line, { env: {}, cwd: "/" }));
    } catch (error) {
      if (!(error instanceof Problem)) throw error;
      return mayBecomePersonOnly(program, line, error);
    }
  };
}
