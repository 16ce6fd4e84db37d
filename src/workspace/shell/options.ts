import { CommandError } from "./call.ts";

/**
 * A command's options, as words such as `n|lines=`: its names, of which the first is its key, then `=` if it takes a
 * value, or `=?` if a value may be joined to it. `#` among the names takes `-5` for a value.
 */
export type OptionSpec = string;

/** An option of a spec. */
export interface KnownOption {
  key: string;
  value: "none" | "needed" | "joined";
}

/** What was typed, in order. */
export class Options {
  readonly given: [key: string, value: string][] = [];
  readonly operands: string[] = [];
  /** For each operand before any `--`, how many options came before it. */
  readonly placeOfOperand: number[] = [];

  has(...keys: string[]): boolean {
    return this.last(...keys) !== undefined;
  }

  /** Of options that override each other, the key of the one that counts. */
  last(...keys: string[]): string | undefined {
    return this.given.findLast(([key]) => keys.includes(key))?.[0];
  }

  all(key: string): string[] {
    return this.given.filter(([each]) => each === key).map(([, value]) => value);
  }

  get(key: string): string | undefined {
    return this.all(key).at(-1);
  }

  count(key: string): number | undefined {
    const typed = this.get(key);
    if (typed !== undefined && !/^\d+$/.test(typed)) throw new CommandError(`invalid number: '${typed}'`);
    return typed === undefined ? undefined : Number(typed);
  }
}

/** The options of a spec, by each of their names. */
export function tableOf(spec: OptionSpec): Map<string, KnownOption> {
  const entries = spec
    .split(/\s+/)
    .filter(Boolean)
    .flatMap((word) => {
      const [names = "", mark] = word.split("=");
      const value = mark === undefined ? "none" : mark ? "joined" : "needed";
      const known: KnownOption = { key: names.split("|")[0] ?? "", value };
      return names.split("|").map((name) => [name, known] as const);
    });
  return new Map(entries);
}

export function describeOptions(spec: OptionSpec): string {
  const names = [...tableOf(spec)].filter(([name]) => name !== "#");
  return names
    .map(([name, { value }]) => `${name.length > 1 ? "--" : "-"}${name}${value === "needed" ? " VALUE" : ""}`)
    .join(", ");
}

/** A long name may be cut short, as long as it fits only one option. */
function findLong(table: Map<string, KnownOption>, name: string): KnownOption | undefined {
  const fitting = new Set(
    [...table].filter(([each]) => each.length > 1 && each.startsWith(name)).map(([, known]) => known),
  );
  return (
    (name.length > 1 ? table.get(name) : undefined) ?? (fitting.size === 1 ? [...fitting][0] : undefined)
  );
}

/** Parses as GNU's tools do. An option that is not in `spec` is an error. With `isOrdered`, the first operand ends them. */
export function parseOptions(args: readonly string[], spec: OptionSpec, isOrdered = false): Options {
  const table = tableOf(spec);
  const options = new Options();
  const pending = args.toReversed();

  function add(shown: string, known: KnownOption | undefined, joined: string | undefined): void {
    if (!known) throw new CommandError(`unsupported option '${shown}'. Try --help.`);
    const value = joined ?? (known.value === "needed" ? pending.pop() : "");
    if (value === undefined) throw new CommandError(`option '${shown}' requires an argument`);
    if (joined && known.value === "none") throw new CommandError(`option '${shown}' takes no argument`);
    options.given.push([known.key, value]);
  }

  function addShort(letters: string): void {
    const digits = table.has("#") ? /^\d+/.exec(letters)?.[0] : undefined;
    const known = table.get(digits ? "#" : letters.charAt(0));
    const rest = letters.slice(digits?.length ?? 1);
    const takesRest = !digits && known?.value !== "none";
    add(`-${letters.charAt(0)}`, known, takesRest ? rest || undefined : digits);
    if (rest && !takesRest) addShort(rest);
  }

  for (let word = pending.pop(); word !== undefined; word = pending.pop()) {
    const [, name, value] = /^--([^=]+)(?:=(.*))?$/s.exec(word) ?? [];
    if (word === "--") break;
    if (name) add(`--${name}`, findLong(table, name), value);
    else if (/^-./s.test(word)) addShort(word.slice(1));
    else {
      options.operands.push(word);
      options.placeOfOperand.push(options.given.length);
      if (isOrdered) break;
    }
  }
  for (const word of pending.reverse()) options.operands.push(word);
  return options;
}
