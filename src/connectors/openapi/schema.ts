import { asList, asObject, isObject, type JsonObject, own } from "../../core/formats/json.ts";
import type { Shape } from "./api.ts";
import type { Document } from "./document.ts";
import { jsonTypeOf } from "./values.ts";

const JSON_TYPES = ["string", "integer", "number", "boolean", "object", "array"];

const membersOf = (part: JsonObject) => (part.const === undefined ? asList(part.enum) : [part.const]);
const branchesOf = (part: JsonObject) => [...asList(part.oneOf), ...asList(part.anyOf)];

function impliedTypes(part: JsonObject): unknown[] {
  if (part.type) return [part.type].flat();
  if (part.properties) return ["object"];
  return part.items ? ["array"] : membersOf(part).map(jsonTypeOf);
}

const typesOf = (part: JsonObject) => JSON_TYPES.filter((type) => impliedTypes(part).includes(type));

/** One level of a schema, with its references and combinations laid flat. It never descends by itself. */
export class Schema {
  /** The parts that every value fits: the schema, its `$ref` and its `allOf`. */
  readonly #always: JsonObject[];
  /** The parts that only some values fit, through `oneOf` and `anyOf`. */
  readonly #sometimes: JsonObject[];

  constructor(
    readonly document: Document,
    schema: unknown,
    readonly at: string,
  ) {
    this.#always = this.#reach([schema], () => []);
    this.#sometimes = this.#reach(this.#always.flatMap(branchesOf), branchesOf);
  }

  #reach(starts: unknown[], further: (part: JsonObject) => unknown[]): JsonObject[] {
    // A set visits what is added to it, once each, which ends any cycle.
    const parts = new Set(starts.filter(isObject));
    for (const part of parts) {
      const target = typeof part.$ref === "string" ? this.document.target(part.$ref, this.at) : undefined;
      for (const next of [target, ...asList(part.allOf), ...further(part)]) {
        if (isObject(next)) parts.add(next);
      }
    }
    return [...parts];
  }

  /** The nearest value of a keyword such as `description`. */
  keyword(name: string): unknown {
    return this.#always.find((part) => part[name] !== undefined)?.[name];
  }

  types(): string[] {
    const fixed = this.#always.map(typesOf).find((types) => types.length);
    return fixed ?? [...new Set(this.#sometimes.flatMap(typesOf))];
  }

  #choices(types: string[]): (string | number)[] | undefined {
    const fixed = this.#always.find((part) => membersOf(part).length);
    const parts = fixed ? [fixed] : this.#sometimes.filter((part) => typesOf(part).length);
    if (types.length !== 1 || !parts.every((part) => membersOf(part).length)) return undefined;
    const members = [...new Set(parts.flatMap(membersOf))];
    const numbers = members.filter((member) => typeof member === "number");
    const byType: Record<string, (string | number)[]> = {
      // Unquoted in YAML, a member such as 1 or true loses its type.
      string: members.filter((member) => typeof member !== "object").map(String),
      integer: numbers.every(Number.isSafeInteger) ? numbers : [],
      number: numbers.filter(Number.isFinite),
    };
    const choices = byType[types[0] ?? ""];
    return choices?.length ? choices : undefined;
  }

  #scalarShape(): Shape {
    const types = this.types();
    const format = this.keyword("format");
    const isMedia = this.keyword("contentMediaType") !== undefined && !this.keyword("contentEncoding");
    return {
      types,
      choices: this.#choices(types),
      wide: format === "int64" || format === "uint64" || undefined,
      file: format === "binary" || isMedia || undefined,
    };
  }

  shape(): Shape {
    if (this.types().join() !== "array") return this.#scalarShape();
    const items = this.#child((part) => part.items);
    return { ...items.#scalarShape(), list: true };
  }

  #child(pick: (part: JsonObject) => unknown, at = this.at): Schema {
    const allOf = this.#always.map(pick).filter(isObject);
    // What a branch adds to a common definition holds for that branch alone, so it may only widen.
    const anyOf = allOf.length ? [] : this.#sometimes.map(pick);
    return new Schema(this.document, { allOf, anyOf }, at);
  }

  /** Every top-level property that a request may set, whichever branch declares it. */
  properties(): { name: string; schema: Schema; required: boolean }[] {
    const declared = (part: JsonObject) => asObject(part.properties);
    const names = new Set(
      [...this.#always, ...this.#sometimes].flatMap((part) => Object.keys(declared(part))),
    );
    const required = new Set(this.#always.flatMap((part) => asList(part.required)));
    return [...names]
      .map((name) => {
        const schema = this.#child((part) => own(declared(part), name), `${this.at}.properties.${name}`);
        return { name, schema, required: required.has(name) };
      })
      .filter(({ schema }) => schema.keyword("readOnly") !== true);
  }

  description(): unknown {
    return this.keyword("description") ?? this.#sometimes.find((part) => part.description)?.description;
  }
}
