import { camelCase, constantCase, kebabCase } from "../../core/text.ts";
import { KEPT_OPTIONS } from "../../program/program.ts";
import { type ApiEndpoint, type ApiInput, TEMPLATE, type Verb } from "./api.ts";

/** The last two are global on `belay` itself, whose line this program's words are part of. */
const GLOBAL_WORDS = [...KEPT_OPTIONS.map(({ long = "" }) => long.slice(2)), "trust", "session-id"];

/** The words in use at one level of a command line. */
class Names {
  readonly #taken: Set<string>;

  // Options are told apart by their keys in `flags`, where `a-1` and `a1` are the same.
  constructor(taken: string[]) {
    this.#taken = new Set(taken.map(camelCase));
  }

  claim(word: string): string | undefined {
    if (!word || this.#taken.has(camelCase(word))) return undefined;
    this.#taken.add(camelCase(word));
    return word;
  }

  claimNumbered(stem: string): string {
    let word = this.claim(stem);
    for (let number = 2; !word; number++) word = this.claim(`${stem}-${number}`);
    return word;
  }
}

/** Spells the options of one operation. */
export class Labels {
  readonly #names = new Names(GLOBAL_WORDS);

  /** `--name` if that is free, else a spelling that starts with where the value goes, such as `--query-json`. */
  option(name: string, place: string): string {
    return `--${this.#names.claim(kebabCase(name)) ?? this.#names.claimNumbered(kebabCase(`${place} ${name}`))}`;
  }

  of(name: string, place: ApiInput["in"]): string {
    return place === "path" ? constantCase(name) || "VALUE" : this.option(name, place);
  }
}

export interface Unnamed {
  operationId?: string | null;
  endpoint: ApiEndpoint;
}

const idOf = ({ operationId }: Unnamed) => kebabCase(operationId ?? "");

/** `GET /pets/{petId}` becomes `get-pets-by-pet-id`. */
const routeName = ({ method, path }: ApiEndpoint) =>
  kebabCase(`${method} ${path.replace(TEMPLATE, " by $1 ")}`);

/** An author's id outranks a made-up name. The rest is by route, so that reordering a document renames nothing. */
function byPriority(left: Unnamed, right: Unnamed): number {
  const rank = (each: Unnamed) => `${idOf(each) ? 0 : 1} ${each.endpoint.path} ${each.endpoint.method}`;
  return rank(left) < rank(right) ? -1 : 1;
}

/** Names the operations of one group, or with no `group`, those at the root. They keep their order. */
export function nameVerbs(operations: Unnamed[], { group = "", taken = [] as string[] }): Verb[] {
  const names = new Names(taken);
  const ranked = operations.toSorted(byPriority);
  // Each round serves everyone before the next begins, so a fallback never takes another's own id.
  const own = new Map(ranked.map((each) => [each, names.claim(idOf(each) || routeName(each.endpoint))]));
  const full = new Map(
    ranked.map((each) => {
      const fallback = idOf(each)
        ? `${idOf(each)}-${each.endpoint.method.toLowerCase()}`
        : routeName(each.endpoint);
      return [each, own.get(each) ?? names.claimNumbered(fallback)];
    }),
  );
  return operations.map((each) => {
    const name = full.get(each) ?? "";
    const short = group && name.startsWith(`${group}-`) && names.claim(name.slice(group.length + 1));
    return { name: short || name, aliases: short ? [name] : [], endpoint: each.endpoint };
  });
}
