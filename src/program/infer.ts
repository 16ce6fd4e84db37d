// The types that turn a declaration into the type of its handler's invocation.

import type { Operand, Option } from "./option.ts";

type Camel<
  Name extends string,
  Separator extends string,
> = Name extends `${infer Head}${Separator}${infer Tail}`
  ? `${Head}${Camel<Capitalize<Tail>, Separator>}`
  : Name;

type Key<Declared> = Declared extends { long: `--${infer Name}` }
  ? Camel<Camel<Name, "-">, "_">
  : Declared extends { short: `-${infer Letter}` }
    ? Letter
    : string;

type Scalar<Declared> = Declared extends { type: "int" | "float" }
  ? number
  : Declared extends { type: "str"; choices: readonly (infer Choice extends string | number)[] }
    ? `${Choice}`
    : string;

type Single<Declared> = Scalar<Declared> | (Declared extends { valueOptional: true } ? true : never);

type Valued<Declared> = Declared extends { pair: true }
  ? (string | Scalar<Declared>)[]
  : Declared extends { multiple: true }
    ? Single<Declared>[]
    : Declared extends { required: true } | { default: string | number }
      ? Single<Declared>
      : Single<Declared> | undefined;

export type FlagValue = string | number | boolean | (string | number | true)[] | undefined;

type Value<Declared> =
  string extends Key<Declared>
    ? FlagValue
    : Declared extends { type: "str" | "int" | "float" | "path" }
      ? Valued<Declared>
      : Declared extends { count: true }
        ? number
        : Declared extends { default: boolean }
          ? boolean
          : boolean | (Declared extends { negatable: true } ? undefined : never);

/** The type of `inv.flags` for these options. */
export type FlagsOf<Options extends readonly Option[]> = {
  readonly [Declared in Options[number] as Key<Declared>]: Value<Declared>;
};

export type ArgValue = string | number | (string | number)[] | undefined;

type ArgKey<Declared> = Declared extends { name: infer Name extends string }
  ? Camel<Camel<Camel<Name extends Uppercase<Name> ? Lowercase<Name> : Uncapitalize<Name>, "-">, "_">, " ">
  : "arg";

type Arg<Declared> = Declared extends { remainder: true }
  ? Scalar<Declared>[]
  : Declared extends ({ required: true } | { default: string | number }) & {
        providedBy?: undefined;
      } & Operand
    ? Scalar<Declared>
    : Scalar<Declared> | undefined;

/** The type of `inv.args` for these slots. `Rest` is `never` where there is no repeating one. */
export type ArgsOf<Slots extends readonly Operand[], Rest extends Operand = never> = {
  readonly [Declared in Slots[number] as ArgKey<Declared>]: Arg<Declared>;
} & { readonly [Declared in Rest as ArgKey<Declared>]: Scalar<Declared>[] };

type Kind<Declared> = Declared extends { type: "str" | "int" | "float" } ? "text" : "path";

/** The type of `inv.texts` or `inv.paths`: one string for each leading required operand, then any more. */
export type OperandsOf<Slots extends readonly Operand[], Wanted> = Slots extends readonly [
  infer First extends { required: true; providedBy?: undefined; textWhen?: undefined } & Operand,
  ...infer Others extends readonly Operand[],
]
  ? Kind<First> extends Wanted
    ? [string, ...OperandsOf<Others, Wanted>]
    : OperandsOf<Others, Wanted>
  : string[];

/** The part of a zod object that Belay uses. Belay does not import zod for it, so a program need not. */
export interface ConfigModel<Output = unknown> {
  readonly _zod: { readonly output: Output; readonly def: { readonly type: "object" } };
}

/** The config of a leaf that does not know its root's model. */
export type UnknownConfig = Readonly<Record<string, unknown>> | null;
