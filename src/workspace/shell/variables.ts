import type { VariableEvent } from "../virtual/policies.ts";
import type { InterpreterState } from "./internals.ts";
import { isShellOwn } from "./state.ts";

/** Throws to refuse a change. */
export type VariableGuard = (event: VariableEvent) => void;

class GuardedMap<Value> extends Map<string, Value> {
  readonly #guard: VariableGuard;

  constructor(entries: Map<string, Value> | undefined, guard: VariableGuard) {
    super();
    this.#guard = guard;
    for (const [name, value] of entries ?? []) super.set(name, value);
  }

  override set(name: string, value: Value): this {
    if (value !== this.get(name) && !isShellOwn(name))
      this.#guard({ name, value: typeof value === "string" ? value : undefined });
    return super.set(name, value);
  }

  override delete(name: string): boolean {
    if (this.has(name) && !isShellOwn(name)) this.#guard({ name });
    return super.delete(name);
  }
}

/** Puts every later change to the guard. A subshell swaps in a copy of each table, so the copy is guarded too. */
export function guardVariables(state: InterpreterState, guard: VariableGuard): void {
  for (const key of ["env", "arrays"] as const) {
    let table = new GuardedMap<unknown>(state[key], guard);
    Object.defineProperty(state, key, {
      get: () => table,
      set(next: Map<string, unknown>) {
        table = next instanceof GuardedMap ? next : new GuardedMap(next, guard);
      },
    });
  }
}

/** `env NAME=value COMMAND` starts a new shell that already holds the change. */
export function checkInherited(
  child: InterpreterState,
  parent: InterpreterState,
  guard: VariableGuard,
): void {
  for (const [name, value] of child.env)
    if (!isShellOwn(name) && value !== parent.env.get(name)) guard({ name, value });
}
