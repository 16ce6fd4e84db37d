// Parses the language of GNU's `bc`, but for arrays as parameters, `void` functions and `read()`.

import { CommandError } from "../../call.ts";

export interface Variable {
  kind: "variable";
  name: string;
  index?: Expression;
}

export type Expression =
  | Variable
  | { kind: "number"; typed: string }
  | { kind: "group" | "not" | "negate"; operand: Expression }
  | { kind: "binary"; operator: string; left: Expression; right: Expression }
  /** `operator` is empty for `=`, and `+` for `+=`. */
  | { kind: "assign"; target: Variable; operator: string; value: Expression }
  | { kind: "step"; target: Variable; operator: string; givesOld: boolean }
  | { kind: "call"; name: string; args: Expression[] };

export interface Definition {
  kind: "define";
  name: string;
  parameters: string[];
  locals: string[];
  body: Statement;
}

export interface Loop {
  kind: "loop";
  first?: Expression;
  test?: Expression;
  step?: Expression;
  body: Statement;
}

export type Statement =
  | Definition
  | Loop
  | { kind: "expression"; value: Expression }
  | { kind: "print"; items: (string | Expression)[] }
  | { kind: "block"; body: Statement[] }
  | { kind: "if"; test: Expression; body: Statement; otherwise?: Statement }
  | { kind: "return"; value?: Expression }
  | { kind: "break" | "continue" | "halt" };

const TOKEN = /"[^"]*"|\/\*.*?\*\/|#[^\n]*|[\dA-F.]+|[a-z][a-z\d_]*|[-+*/%^<>=!]=|&&|\|\||\+\+|--|\n|\S/gs;
const KEYWORD =
  /^(auto|break|continue|define|else|for|halt|if|limits|print|quit|read|return|warranty|while)$/;

/** From the loosest to the tightest. */
const LEVELS = [["||"], ["&&"], ["<", "<=", ">", ">=", "==", "!="], ["+", "-"], ["*", "/", "%"]];
/** Where `!` and an assignment take their operands: `a = 3 < 5` sets `a` to 3. */
const [COMPARISON, SUM] = [2, 3];
const MAX_NESTING = 200;

const ESCAPES: Record<string, string> = {
  a: "\x07",
  b: "\b",
  f: "\f",
  n: "\n",
  q: '"',
  r: "\r",
  t: "\t",
  "\\": "\\",
};

export class Parser {
  /** Last first. */
  readonly #tokens: string[];
  #depth = 0;

  constructor(text: string) {
    const tokens = text.replaceAll("\\\n", "").match(TOKEN) ?? [];
    this.#tokens = tokens.filter((token) => !/^(#|\/\*)/.test(token)).reverse();
  }

  /** The next statement, or undefined at the end. */
  next(): Statement | undefined {
    while (this.#skip(";", "\n"));
    if (this.#tokens.length === 0) return undefined;
    const statement = this.#skip("define") ? this.#definition() : this.#statement();
    if (statement.kind !== "define" && !/^[;\n]?$/.test(this.#ahead)) this.#fail();
    return statement;
  }

  get #ahead(): string {
    return this.#tokens.at(-1) ?? "";
  }

  #fail(): never {
    throw new CommandError(`syntax error, or unsupported, at ${this.#ahead.trim() || "the end of the line"}`);
  }

  #skip(...wanted: string[]): string | undefined {
    return wanted.includes(this.#ahead) ? this.#tokens.pop() : undefined;
  }

  #expect(wanted: string): void {
    if (!this.#skip(wanted)) this.#fail();
  }

  #take(pattern: RegExp): string | undefined {
    return pattern.test(this.#ahead) && !KEYWORD.test(this.#ahead) ? this.#tokens.pop() : undefined;
  }

  #name(): string {
    return this.#take(/^[a-z]/) ?? this.#fail();
  }

  #nested<T>(parse: () => T): T {
    if (++this.#depth > MAX_NESTING) throw new CommandError(`the program nests over ${MAX_NESTING} deep`);
    const parsed = parse();
    this.#depth--;
    return parsed;
  }

  #list<T>(item: () => T): T[] {
    const items = [item()];
    while (this.#skip(",")) items.push(item());
    return items;
  }

  /** What follows an opening parenthesis. */
  #arguments<T>(item: () => T): T[] {
    const items = this.#ahead === ")" ? [] : this.#list(item);
    this.#expect(")");
    return items;
  }

  /** An expression, and the token that ends it. */
  #upTo(end: string): Expression {
    const value = this.#level(0);
    this.#expect(end);
    return value;
  }

  #definition(): Definition {
    const name = this.#name();
    this.#expect("(");
    const parameters = this.#arguments(() => this.#name());
    this.#skip("\n");
    this.#expect("{");
    while (this.#skip("\n"));
    const locals = this.#skip("auto") ? this.#list(() => this.#name()) : [];
    return { kind: "define", name, parameters, locals, body: this.#block() };
  }

  /** What follows an opening brace. */
  #block(): Statement {
    const body: Statement[] = [];
    while (!this.#skip("}")) {
      if (this.#skip(";", "\n")) continue;
      body.push(this.#body());
      if (!/^[;\n}]$/.test(this.#ahead)) this.#fail();
    }
    return { kind: "block", body };
  }

  /** A statement within another. GNU's ends as soon as it reads `quit` there, whether or not it would be run. */
  #body(): Statement {
    this.#skip("\n");
    return this.#ahead === "quit" ? this.#fail() : this.#nested(() => this.#statement());
  }

  #statement(): Statement {
    const text = this.#take(/^".*"$/s);
    if (text) return { kind: "print", items: [text.slice(1, -1)] };
    if (this.#skip("{")) return this.#block();
    if (this.#skip("print")) return { kind: "print", items: this.#list(() => this.#printed()) };
    if (this.#skip("halt", "quit")) return { kind: "halt" };
    if (this.#skip("break")) return { kind: "break" };
    if (this.#skip("continue")) return { kind: "continue" };
    if (this.#skip("return"))
      return { kind: "return", value: /^([;\n}]|else)$/.test(this.#ahead) ? undefined : this.#level(0) };
    const keyword = this.#skip("if", "while", "for");
    return keyword ? this.#controlled(keyword) : { kind: "expression", value: this.#level(0) };
  }

  #controlled(keyword: string): Statement {
    this.#expect("(");
    if (keyword === "for") {
      const [first, test, step] = [";", ";", ")"].map((end) =>
        this.#skip(end) ? undefined : this.#upTo(end),
      );
      return { kind: "loop", first, test, step, body: this.#body() };
    }
    const [test, body] = [this.#upTo(")"), this.#body()];
    if (keyword === "while") return { kind: "loop", test, body };
    return { kind: "if", test, body, otherwise: this.#skip("else") ? this.#body() : undefined };
  }

  #printed(): string | Expression {
    const text = this.#take(/^".*"$/s)?.slice(1, -1);
    return text?.replace(/\\(.)/gs, (_, letter: string) => ESCAPES[letter] ?? "") ?? this.#level(0);
  }

  #level(index: number): Expression {
    const operators = LEVELS[index];
    if (!operators) return this.#power();
    let left = this.#level(index + 1);
    for (let operator = this.#skip(...operators); operator; operator = this.#skip(...operators))
      left = { kind: "binary", operator, left, right: this.#level(index + 1) };
    return left;
  }

  #power(): Expression {
    const left = this.#nested(() => this.#operand());
    if (!this.#skip("^")) return left;
    return { kind: "binary", operator: "^", left, right: this.#nested(() => this.#power()) };
  }

  #operand(): Expression {
    if (this.#skip("-")) return { kind: "negate", operand: this.#nested(() => this.#operand()) };
    if (this.#skip("!")) return { kind: "not", operand: this.#level(COMPARISON) };
    if (this.#skip("(")) return { kind: "group", operand: this.#upTo(")") };
    if (this.#skip(".")) return { kind: "variable", name: "last" };
    const operator = this.#skip("++", "--")?.charAt(0);
    if (operator) return { kind: "step", target: this.#variable(this.#name()), operator, givesOld: false };
    const typed = this.#take(/^[\dA-F.]/);
    if (typed) return { kind: "number", typed };
    const name = this.#name();
    if (this.#skip("(")) return { kind: "call", name, args: this.#arguments(() => this.#level(0)) };
    return this.#changed(this.#variable(name));
  }

  #variable(name: string): Variable {
    return { kind: "variable", name, index: this.#skip("[") ? this.#upTo("]") : undefined };
  }

  /** A variable, with whatever follows to change it. */
  #changed(target: Variable): Expression {
    const step = this.#skip("++", "--")?.charAt(0);
    if (step) return { kind: "step", target, operator: step, givesOld: true };
    const operator = this.#take(/^[-+*/%^]?=$/)?.slice(0, -1);
    return operator === undefined ? target : { kind: "assign", target, operator, value: this.#level(SUM) };
  }
}
