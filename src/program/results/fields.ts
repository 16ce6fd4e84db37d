import { UsageError } from "../../core/errors.ts";
import { asObject, isObject, type JsonObject, own } from "../../core/formats/json.ts";
import { didYouMean } from "../../core/text.ts";

/** What follows `key` in each of the paths that go through it. A key may have dots of its own. */
const below = (paths: string[], key: string) =>
  paths.flatMap((path) => (path.startsWith(`${key}.`) ? [path.slice(key.length + 1)] : []));

/** The value at a dotted path. Through a list, it is a list. */
function valueAt(value: unknown, path: string): unknown {
  if (Array.isArray(value)) return value.map((item) => valueAt(item, path));
  if (!isObject(value)) return undefined;
  if (Object.hasOwn(value, path)) return value[path];
  const key = Object.keys(value).find((each) => path.startsWith(`${each}.`));
  return key === undefined ? undefined : valueAt(value[key], path.slice(key.length + 1));
}

/** Whether a path leads somewhere. What is empty on the way, such as a null assignee, proves no mistake. */
function leadsSomewhere(value: unknown, path: string): boolean {
  if (Array.isArray(value)) return value.length === 0 || value.some((item) => leadsSomewhere(item, path));
  if (!isObject(value)) return value === null;
  return Object.entries(value).some(
    ([key, item]) => key === path || below([path], key).some((rest) => leadsSomewhere(item, rest)),
  );
}

/** A value with only these paths, in their order and nested as they were. */
function pick(value: unknown, paths: string[]): unknown {
  if (Array.isArray(value)) return value.map((item) => pick(item, paths));
  if (!isObject(value)) return value;
  const keys = Object.keys(value);
  const wanted = paths.flatMap((path) => keys.filter((key) => path === key || path.startsWith(`${key}.`)));
  return Object.fromEntries(
    wanted.map((key) => [key, paths.includes(key) ? value[key] : pick(value[key], below(paths, key))]),
  );
}

/** The paths that a person could have meant: the keys, and those one level down. */
function pathsIn(row: unknown): string[] {
  return Object.entries(asObject(row)).flatMap(([key, value]) => {
    const [inner] = [value].flat();
    return [key, ...Object.keys(asObject(inner)).map((name) => `${key}.${name}`)];
  });
}

/** The fields that `--fields` names. It remembers which of them it has met, so that a mistyped one is reported. */
export class Fields {
  readonly #paths: string[];
  readonly #unmet: Set<string>;
  #known: string[] | undefined;

  /** For a table, `isFlat` makes each path a column of its own. */
  constructor(
    list: string,
    readonly isFlat: boolean,
  ) {
    this.#paths = list.split(",").flatMap((path) => path.trim() || []);
    this.#unmet = new Set(this.#paths);
    if (this.#paths.length === 0) throw new UsageError("--fields needs names, as in --fields id,owner.name");
  }

  ofRow(row: unknown): unknown {
    this.#known ??= pathsIn(row);
    for (const path of this.#unmet) if (leadsSomewhere(row, path)) this.#unmet.delete(path);
    if (!this.isFlat || !isObject(row)) return pick(row, this.#paths);
    return Object.fromEntries(this.#paths.map((path) => [path, valueAt(row, path) ?? null]));
  }

  /** A list's fields are those of its items, and what stands beside the list is kept. */
  ofDocument(document: JsonObject): JsonObject {
    const { items } = document;
    if (!Array.isArray(items)) return this.ofRow(document) as JsonObject;
    const isBeside = (path: string) =>
      leadsSomewhere(document, path) && !items.some((item) => own(item, path) !== undefined);
    if (this.#paths.every(isBeside)) return this.ofRow(document) as JsonObject;
    return { ...document, items: items.map((item) => this.ofRow(item)) };
  }

  get metNone(): boolean {
    return this.#known !== undefined && this.#paths.every((path) => this.#unmet.has(path));
  }

  /** What to say of the fields that no row had. */
  get complaint(): string | undefined {
    const [first] = this.#unmet;
    if (first === undefined || !this.#known) return undefined;
    const top = this.#known.filter((path) => !path.includes("."));
    const advice = `${didYouMean(first, this.#known)}${top.length ? ` It has: ${top.join(", ")}.` : ""}`;
    return `The result has no field '${[...this.#unmet].join("' or '")}'.${advice}`;
  }
}
