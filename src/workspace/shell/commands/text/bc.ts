// A calculator with the arithmetic of `bc`: decimals of any length, cut off at `scale` places. It has no loops or functions.

import { CommandError } from "../../call.ts";
import { defineCommand } from "../define.ts";

/** `digits` over ten to the power of `scale`. */
interface Decimal {
  digits: bigint;
  scale: number;
}

/** The arithmetic holds up the whole process, so a number may not grow past this. */
const MAX_DIGITS = 20_000;
/** The places beyond `scale` to which a series is summed. */
const GUARD_PLACES = 20;
const LINE_LENGTH = 68;

/** From the loosest to the tightest. */
const LEVELS = [["||"], ["&&"], ["<", "<=", ">", ">=", "==", "!="], ["+", "-"], ["*", "/", "%"]];

const tenTo = (power: number) => 10n ** BigInt(power);
const whole = (value: number | bigint | boolean): Decimal => ({ digits: BigInt(value), scale: 0 });
const digitsAt = ({ digits, scale }: Decimal, places: number) =>
  places >= scale ? digits * tenTo(places - scale) : digits / tenTo(scale - places);
const cut = (value: Decimal, scale: number): Decimal => ({ digits: digitsAt(value, scale), scale });
const lengthOf = ({ digits, scale }: Decimal) => Math.max(String(digits).replace("-", "").length, scale);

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

class Calculator {
  readonly variables = new Map(Object.entries({ scale: whole(0), ibase: whole(10), obase: whole(10) }));
  #tokens: string[] = [];

  constructor(readonly hasLibrary: boolean) {
    if (hasLibrary) this.variables.set("scale", whole(20));
  }

  /** What a statement prints. */
  run(statement: string): string {
    this.#tokens = (statement.match(/[\dA-F.]+|[a-z]\w*|[-+*/%^<>=!]=|&&|\|\||\+\+|--|\S/g) ?? []).reverse();
    const isAssignment = /^[-+*/%^]?=$/.test(this.#tokens.at(-2) ?? "");
    const value = this.#expression();
    if (this.#tokens.length) this.#fail();
    if (isAssignment) return "";
    this.variables.set("last", value);
    return `${this.#shown(value).replace(new RegExp(`.{${LINE_LENGTH}}(?=.)`, "g"), "$&\\\n")}\n`;
  }

  #setting(name: string): number {
    const value = Number(digitsAt(this.variables.get(name) ?? whole(0), 0));
    const isValid = name === "scale" ? value >= 0 && value <= MAX_DIGITS / 10 : value >= 2 && value <= 16;
    if (!isValid) throw new CommandError(`unsupported ${name}: ${value}`);
    return value;
  }

  #shown(value: Decimal): string {
    const { digits, scale } = value;
    if (digits < 0n) return `-${this.#shown({ digits: -digits, scale })}`;
    if (scale === 0 || digits === 0n) return digits.toString(this.#setting("obase")).toUpperCase();
    if (this.#setting("obase") !== 10) throw new CommandError("fractions are supported only in base 10");
    const text = String(digits).padStart(scale, "0");
    return `${text.slice(0, -scale)}.${text.slice(-scale)}`;
  }

  #fail(token = this.#tokens.at(-1) ?? "the end of the line"): never {
    throw new CommandError(`syntax error, or unsupported, at ${token}`);
  }

  #skip(...wanted: string[]): string | undefined {
    return wanted.includes(this.#tokens.at(-1) ?? "") ? this.#tokens.pop() : undefined;
  }

  #expression(): Decimal {
    const [operator = "", name = ""] = this.#tokens.slice(-2);
    if (!/^[-+*/%^]?=$/.test(operator) || !/^[a-z]/.test(name)) return this.#level(0);
    this.#tokens.length -= 2;
    const given = this.#expression();
    const value =
      operator === "=" ? given : this.#apply(operator.charAt(0), this.variables.get(name) ?? whole(0), given);
    this.variables.set(name, value);
    return value;
  }

  #level(index: number): Decimal {
    const operators = LEVELS[index];
    if (!operators) {
      const base = this.#operand();
      return this.#skip("^") ? this.#apply("^", base, this.#level(index)) : base;
    }
    let value = this.#level(index + 1);
    for (let operator = this.#skip(...operators); operator; operator = this.#skip(...operators))
      value = this.#apply(operator, value, this.#level(index + 1));
    return value;
  }

  #operand(): Decimal {
    const token = this.#tokens.pop() ?? this.#fail();
    if (token === "-") return this.#apply("-", whole(0), this.#operand());
    if (token === "(") return this.#rest();
    if (/^[a-z]/.test(token))
      return this.#skip("(") ? this.#call(token, this.#rest()) : (this.variables.get(token) ?? whole(0));
    const base = token.length === 1 ? 16 : this.#setting("ibase");
    const [, integer = "", fraction = ""] =
      (base === 10 ? /^(?=.*\d)(\d*)\.?(\d*)$/ : /^([\dA-F]+)$/).exec(token) ?? this.#fail(token);
    const digits = [...(integer + fraction)].reduce(
      (sum, digit) => sum * BigInt(base) + BigInt(Math.min(base - 1, Number.parseInt(digit, 16))),
      0n,
    );
    return { digits, scale: fraction.length };
  }

  /** An expression and its closing parenthesis. */
  #rest(): Decimal {
    const value = this.#expression();
    return this.#skip(")") ? value : this.#fail();
  }

  #call(name: string, value: Decimal): Decimal {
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
    if (!work) return this.#fail(name);
    const places = scale + GUARD_PLACES + size + value.scale;
    return cut({ digits: work(digitsAt(value, places), tenTo(places)), scale: places }, scale);
  }

  #power(base: Decimal, exponent: Decimal): Decimal {
    const count = Math.abs(Number(digitsAt(exponent, 0)));
    if (exponent.digits % tenTo(exponent.scale)) throw new CommandError("non-zero scale in exponent");
    if (count * lengthOf(base) > MAX_DIGITS)
      throw new CommandError(`the result is over ${MAX_DIGITS} digits`);
    const exact = { digits: base.digits ** BigInt(count), scale: base.scale * count };
    if (exponent.digits < 0n) return this.#apply("/", whole(1), exact);
    return cut(exact, Math.min(exact.scale, Math.max(this.#setting("scale"), base.scale)));
  }

  #apply(operator: string, a: Decimal, b: Decimal): Decimal {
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
        : this.#apply("-", a, { digits: quotient.digits * b.digits, scale: scale + b.scale });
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

export const bc = defineCommand(
  { options: "l|mathlib q|quiet", operands: "[FILE]..." },
  async (call, options) => {
    const calculator = new Calculator(options.has("l"));
    for (const name of [...options.operands, "-"]) {
      const text = String(await call.read(name)).replace(/\/\*.*?\*\/|#[^\n]*|\\\n/gs, "");
      for (const statement of text.split(/[;\n]/).map((each) => each.trim())) {
        if (statement === "quit") return;
        if (statement) await call.print(calculator.run(statement));
      }
    }
  },
);
