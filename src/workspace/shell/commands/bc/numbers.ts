// The arithmetic of `bc`: decimals of any length, cut off at `scale` places.

import { CommandError } from "../../call.ts";

/** `digits` over ten to the power of `scale`. */
export interface Decimal {
  digits: bigint;
  scale: number;
}

/** The arithmetic holds up the whole process, so a number may not grow past this. */
const MAX_DIGITS = 20_000;
/** The places beyond `scale` to which a series is summed. */
const GUARD_PLACES = 20;

const tenTo = (power: number) => 10n ** BigInt(power);
export const whole = (value: number | bigint | boolean): Decimal => ({ digits: BigInt(value), scale: 0 });
export const digitsAt = ({ digits, scale }: Decimal, places: number) =>
  places >= scale ? digits * tenTo(places - scale) : digits / tenTo(scale - places);
const cut = (value: Decimal, scale: number): Decimal => ({ digits: digitsAt(value, scale), scale });
const lengthOf = ({ digits, scale }: Decimal) => Math.max(String(digits).replace("-", "").length, scale);

function unsupportedText(token: string): never {
  throw new CommandError(`syntax error, or unsupported, at ${token}`);
}

function squareRoot(square: bigint): bigint {
  if (square === 0n) return 0n;
  let root = 1n << BigInt((square.toString(2).length >> 1) + 1);
  for (let next = (root + square / root) / 2n; next < root; next = (root + square / root) / 2n) root = next;
  return root;
}

/** Sums terms until they vanish. Each is `next` of the one before, over its divisor. */
function series(
  first: bigint,
  next: (term: bigint, index: bigint) => bigint,
  divisor = (_index: bigint) => 1n,
): bigint {
  let sum = 0n;
  for (let [term, index] = [first, 0n]; term !== 0n; term = next(term, ++index)) sum += term / divisor(index);
  return sum;
}

/** The functions of `bc -l`, on numbers in which `one` stands for 1. */
const LIBRARY: Record<string, (x: bigint, one: bigint) => bigint> = {
  e: (x, one) => series(one, (term, n) => (term * x) / one / n),
  s: (x, one) => series(x, (term, n) => (-term * x * x) / one / one / (2n * n * (2n * n + 1n))),
  c: (x, one) => series(one, (term, n) => (-term * x * x) / one / one / (2n * n * (2n * n - 1n))),
  a(x, one) {
    if (x > one / 4n || x < -one / 4n)
      return 2n * (LIBRARY.a?.((x * one) / (one + squareRoot(one * one + x * x)), one) ?? 0n);
    return series(
      x,
      (term) => (-term * x * x) / one / one,
      (n) => 2n * n + 1n,
    );
  },
  l(x, one) {
    if (x <= 0n) throw new CommandError("logarithm of a number that is not positive");
    if (x > 2n * one || x < one / 2n) return 2n * (LIBRARY.l?.(squareRoot(x * one), one) ?? 0n);
    const ratio = ((x - one) * one) / (x + one);
    return (
      2n *
      series(
        ratio,
        (term) => (term * ratio * ratio) / one / one,
        (n) => 2n * n + 1n,
      )
    );
  },
};

export class Calculator {
  readonly variables = new Map(Object.entries({ scale: whole(0), ibase: whole(10), obase: whole(10) }));

  constructor(readonly hasLibrary: boolean) {
    if (hasLibrary) this.variables.set("scale", whole(20));
  }

  #setting(name: string): number {
    const value = Number(digitsAt(this.variables.get(name) ?? whole(0), 0));
    const isValid = name === "scale" ? value >= 0 && value <= MAX_DIGITS / 10 : value >= 2 && value <= 16;
    if (!isValid) throw new CommandError(`unsupported ${name}: ${value}`);
    return value;
  }

  shown(value: Decimal): string {
    const { digits, scale } = value;
    if (digits < 0n) return `-${this.shown({ digits: -digits, scale })}`;
    if (scale === 0 || digits === 0n) return digits.toString(this.#setting("obase")).toUpperCase();
    if (this.#setting("obase") !== 10) throw new CommandError("fractions are supported only in base 10");
    const text = String(digits).padStart(scale, "0");
    return `${text.slice(0, -scale)}.${text.slice(-scale)}`;
  }

  /** A number as it is typed, in the base `ibase`. */
  read(token: string): Decimal {
    const base = token.length === 1 ? 16 : this.#setting("ibase");
    const [, integer = "", fraction = ""] =
      (base === 10 ? /^(?=.*\d)(\d*)\.?(\d*)$/ : /^([\dA-F]+)$/).exec(token) ?? unsupportedText(token);
    const digits = [...(integer + fraction)].reduce(
      (sum, digit) => sum * BigInt(base) + BigInt(Math.min(base - 1, Number.parseInt(digit, 16))),
      0n,
    );
    return { digits, scale: fraction.length };
  }

  /** Calls a function that is built in. */
  call(name: string, value: Decimal): Decimal {
    const scale = this.#setting("scale");
    if (name === "length" || name === "scale") return whole(name === "scale" ? value.scale : lengthOf(value));
    if (name === "sqrt") {
      if (value.digits < 0n) throw new CommandError("square root of a negative number");
      const places = Math.max(scale, value.scale);
      return digitsAt(value, value.scale) === tenTo(value.scale)
        ? whole(1)
        : { digits: squareRoot(digitsAt(value, 2 * places)), scale: places };
    }
    const size = /^[esc]$/.test(name) ? Math.abs(Number(digitsAt(value, 0))) : 0;
    const work = this.hasLibrary && Object.hasOwn(LIBRARY, name) && size < 1000 ? LIBRARY[name] : undefined;
    if (!work) return unsupportedText(name);
    const places = scale + GUARD_PLACES + size + value.scale;
    return cut({ digits: work(digitsAt(value, places), tenTo(places)), scale: places }, scale);
  }

  #power(base: Decimal, exponent: Decimal): Decimal {
    const count = Math.abs(Number(digitsAt(exponent, 0)));
    if (exponent.digits % tenTo(exponent.scale)) throw new CommandError("non-zero scale in exponent");
    if (count * lengthOf(base) > MAX_DIGITS)
      throw new CommandError(`the result is over ${MAX_DIGITS} digits`);
    const exact = { digits: base.digits ** BigInt(count), scale: base.scale * count };
    if (exponent.digits < 0n) return this.apply("/", whole(1), exact);
    return cut(exact, Math.min(exact.scale, Math.max(this.#setting("scale"), base.scale)));
  }

  apply(operator: string, a: Decimal, b: Decimal): Decimal {
    if (lengthOf(a) + lengthOf(b) > MAX_DIGITS)
      throw new CommandError(`a number is over ${MAX_DIGITS} digits`);
    const [scale, wider] = [this.#setting("scale"), Math.max(a.scale, b.scale)];
    const [x, y] = [digitsAt(a, wider), digitsAt(b, wider)];
    if (operator === "+" || operator === "-")
      return { digits: operator === "+" ? x + y : x - y, scale: wider };
    if (operator === "*")
      return cut(
        { digits: a.digits * b.digits, scale: a.scale + b.scale },
        Math.min(a.scale + b.scale, Math.max(scale, wider)),
      );
    if (operator === "^") return this.#power(a, b);
    if (operator === "/" || operator === "%") {
      if (y === 0n) throw new CommandError("divide by zero");
      const quotient = { digits: (x * tenTo(scale)) / y, scale };
      return operator === "/"
        ? quotient
        : this.apply("-", a, { digits: quotient.digits * b.digits, scale: scale + b.scale });
    }
    const truths = {
      "<": x < y,
      "<=": x <= y,
      ">": x > y,
      ">=": x >= y,
      "==": x === y,
      "!=": x !== y,
      "&&": x && y,
      "||": x || y,
    };
    return whole(Boolean(truths[operator as keyof typeof truths]));
  }
}
