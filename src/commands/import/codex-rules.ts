import { configError } from "../../core/errors.ts";
import { own, parseJson } from "../../core/formats/json.ts";
import { shellLine } from "../../core/text.ts";

// Codex's `.rules` files are Starlark. Those that it writes, and nearly all that people do, are calls with literal values.

const TOKEN = /\s+|#.*|("""[\s\S]*?"""|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|\w+|[\s\S])/g;

const LISTS = { allow: "allow", prompt: "ask", forbidden: "deny" } as const;

const MAX_RULES_OF_A_PATTERN = 1000;

type Literal = string | Literal[];

export type PermissionLists = Record<(typeof LISTS)[keyof typeof LISTS], string[]>;

/** Reads calls such as `name(key = ["a", ["b"]])`, and throws at anything else. */
class CallReader {
  readonly #tokens: RegExpExecArray[];
  #place = 0;

  constructor(
    readonly text: string,
    readonly path: string,
  ) {
    this.#tokens = [...text.matchAll(TOKEN)].filter(([, token]) => token !== undefined);
  }

  *calls(): Generator<[name: string, fields: Map<string, Literal>]> {
    while (this.#place < this.#tokens.length) {
      const name = this.#take(/^(prefix_rule|host_executable|network_rule)$/);
      this.#take(/^\($/);
      const places = name === "prefix_rule" ? ["pattern", "decision"] : [];
      yield [name, new Map(this.#until(")", () => this.#field(places)))];
    }
  }

  fault(): Error {
    const line = this.text.slice(0, this.#tokens[this.#place]?.index).split("\n").length;
    return configError(
      `${this.path}:${line}`,
      "is not a rule with plain values. Write this file's rules by hand.",
    );
  }

  /** `places` has the keys of the values that may still come without one. */
  #field(places: string[]): [string, Literal] {
    const implied = this.#tokens[this.#place + 1]?.[0] === "=" ? undefined : places.shift();
    if (implied) return [implied, this.#literal()];
    const key = this.#take(/^\w+$/);
    this.#take(/^=$/);
    return [key, this.#literal()];
  }

  #literal(): Literal {
    const token = this.#take(/^(\[|".*"|'.*')$/s);
    if (token === "[") return this.#until("]", () => this.#literal());
    if (token.startsWith('"""')) return token.slice(3, -3);
    return token.startsWith('"') ? String(parseJson(token) ?? token.slice(1, -1)) : token.slice(1, -1);
  }

  #until<Item>(end: string, read: () => Item): Item[] {
    const items: Item[] = [];
    while (this.#tokens[this.#place]?.[0] !== end) {
      items.push(read());
      if (this.#tokens[this.#place]?.[0] !== end) this.#take(/^,$/);
    }
    this.#place++;
    return items;
  }

  #take(wanted: RegExp): string {
    const [token = ""] = this.#tokens[this.#place] ?? [];
    if (!wanted.test(token)) throw this.fault();
    this.#place++;
    return token;
  }
}

/** Every command that a pattern stands for. A list among its words is a choice. */
function commandsOf(pattern: Literal | undefined, reader: CallReader): string[][] {
  if (!Array.isArray(pattern) || pattern.length === 0) throw reader.fault();
  return pattern.reduce<string[][]>(
    (starts, word) => {
      const choices = [word].flat().map(String);
      if (starts.length * choices.length > MAX_RULES_OF_A_PATTERN) throw reader.fault();
      return starts.flatMap((start) => choices.map((choice) => [...start, choice]));
    },
    [[]],
  );
}

/** The permission rules that a file amounts to. `unused` has what would allow more here than it does there. */
export function permissionsIn(
  text: string,
  path: string,
): { permissions: PermissionLists; unused: string[] } {
  const permissions: PermissionLists = { allow: [], ask: [], deny: [] };
  const unused: string[] = [];
  const reader = new CallReader(text, path);
  for (const [name, fields] of reader.calls()) {
    const decision = String(fields.get("decision") ?? "allow");
    const list = own(LISTS, decision === "deny" ? "forbidden" : decision);
    if (!list) throw reader.fault();
    if (name === "network_rule" && list !== "allow")
      permissions[list].push(`WebFetch(domain:${fields.get("host")})`);
    else if (name !== "prefix_rule") unused.push(`${name} ${fields.get("name") ?? fields.get("host")}`);
    for (const words of name === "prefix_rule" ? commandsOf(fields.get("pattern"), reader) : []) {
      if (list === "allow" && words.some((word) => word.includes("*")))
        unused.push(`allow ${shellLine(words)}`);
      else permissions[list].push(`Bash(${shellLine(words)} *)`);
    }
  }
  return { permissions, unused };
}
