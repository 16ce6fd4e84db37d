import { own } from "../../core/formats/json.ts";
import type { Doors } from "../../program/doors.ts";
import type { VirtualLine } from "../virtual/line.ts";
import type { ShellState } from "../virtual/sessions.ts";
import { isShellOwn, USUAL_IFS } from "./state.ts";

type Variables = Readonly<Record<string, string>>;

/** Puts changes of variables to the policies. The engine reports none, so they are found by comparison. */
export class VariableWatch {
  readonly isNeeded: boolean;
  /** The last value that was allowed for each name. */
  readonly #allowed: Map<string, string | undefined>;

  constructor(
    readonly line: VirtualLine,
    readonly first: ShellState,
  ) {
    this.isNeeded = line.core.policies.some((policy) => policy.variable);
    this.#allowed = new Map(Object.entries({ IFS: USUAL_IFS, ...first.variables }));
  }

  /** Throws if a command would see a change that is denied. To a command, what is no longer exported is unset. */
  check(env: Variables, variables: Variables): void {
    if (!this.isNeeded) return;
    const now = { ...variables, ...env };
    for (const [name, value] of Object.entries(now)) this.#put(name, value);
    for (const name of this.first.attributes.exported ?? [])
      if (own(env, name) === undefined) this.#put(name);
  }

  /** Throws if the line has left such a change. */
  checkLast({ variables, arrays, attributes }: ShellState): void {
    if (!this.isNeeded) return;
    const exported = Object.entries(variables).filter(([name]) => attributes.exported?.includes(name));
    this.check(Object.fromEntries(exported), variables);
    for (const name of Object.keys(this.first.variables))
      if (own(variables, name) === undefined) this.#put(name);
    for (const name of Object.keys({ ...this.first.arrays, ...arrays })) {
      const [before, after] = [this.first.arrays[name], arrays[name]].map((array) =>
        Object.entries(array ?? {}).sort(),
      );
      if (JSON.stringify(before) !== JSON.stringify(after)) this.line.guardVariable({ name });
    }
  }

  /** What a program sees of the shell's variables. Its changes are added to `changes`. */
  viewOf(variables: Variables, changes: Record<string, string | null>): Doors["sessionView"] {
    const change = (name: string, value?: string) => {
      if (!/^[A-Za-z_]\w*$/.test(name)) throw new Error(`'${name}' cannot be a variable's name.`);
      if (this.first.attributes.readonly?.includes(name)) throw new Error(`${name} is a readonly variable.`);
      this.#put(name, value);
      changes[name] = value ?? null;
    };
    return {
      get: (name) => own({ ...variables, ...changes }, name) ?? undefined,
      set: (name, value) => change(name, String(value)),
      unset: (name) => change(name),
    };
  }

  #put(name: string, value?: string): void {
    if (isShellOwn(name) || value === this.#allowed.get(name)) return;
    if (value !== undefined && value === own(this.first.variables, name)) return;
    this.line.guardVariable(value === undefined ? { name } : { name, value });
    this.#allowed.set(name, value);
  }
}
