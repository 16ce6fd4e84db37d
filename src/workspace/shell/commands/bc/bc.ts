import { plural } from "../../../../core/text.ts";
import { type Call, CommandError, PrintBuffer } from "../../call.ts";
import { defineCommand } from "../define.ts";
import { Calculator, type Decimal, digitsAt, whole } from "./numbers.ts";
import {
  type Definition,
  type Expression,
  type Loop,
  Parser,
  type Statement,
  type Variable,
} from "./parser.ts";

/** It counts the backslash and the line break that end a line which goes on. */
const LINE_LENGTH = 70;
const MAX_CALL_DEPTH = 10_000;
const MAX_VARIABLES = 2 ** 16;

/** Why the statements that follow are not run: `break`, `continue`, or a function's result. */
type Jump = "break" | "continue" | Decimal;

/** Ends the program, from however deep a call. */
class Halt extends Error {}

function lineLengthOf({ env }: Call): number {
  const length = Number.parseInt(env.BC_LINE_LENGTH ?? "1", 10) || Infinity;
  return length < 3 ? LINE_LENGTH : length;
}

class Machine {
  readonly output: PrintBuffer;
  readonly #functions = new Map<string, Definition>();
  readonly #lineLength: number;
  #column = 0;
  #depth = 0;
  #rounds = 0;

  constructor(
    readonly call: Call,
    readonly calculator: Calculator,
  ) {
    this.output = new PrintBuffer(call.print);
    this.#lineLength = lineLengthOf(call);
  }

  async runProgram(text: string): Promise<void> {
    const parser = new Parser(text);
    for (let statement = parser.next(); statement; statement = parser.next()) {
      if (await this.#run(statement)) throw new CommandError("break, continue or return is out of place");
      await this.#pause();
    }
  }

  async #pause(): Promise<void> {
    if (this.output.isFull) await this.output.flush();
    await this.call.line.pace(this.call.signal);
  }

  /** Counts a round of a loop, or a call, against the line's limit. */
  #countRound(): Promise<void> {
    const { steps } = this.call.line.core.limits;
    if (++this.#rounds > steps)
      throw new CommandError(`the program is over its limit of ${plural(steps, "step")}`);
    return this.#pause();
  }

  #write(text: string): void {
    for (const character of text) {
      this.#column = character === "\n" ? 0 : this.#column + 1;
      const wraps = this.#column === this.#lineLength - 1;
      if (wraps) this.#column = 1;
      this.output.add(wraps ? `\\\n${character}` : character);
    }
  }

  async #print(items: readonly (string | Expression)[]): Promise<undefined> {
    for (const item of items) {
      const value = typeof item === "string" ? item : await this.#evaluate(item);
      if (typeof value !== "string") this.#set("last", value);
      this.#write(typeof value === "string" ? value : this.calculator.shown(value));
    }
  }

  async #run(statement: Statement): Promise<Jump | undefined> {
    switch (statement.kind) {
      case "expression":
        if (statement.value.kind !== "assign") return this.#print([statement.value, "\n"]);
        return void (await this.#evaluate(statement.value));
      case "print":
        return this.#print(statement.items);
      case "block":
        return this.#runAll(statement.body);
      case "if": {
        const chosen = (await this.#holds(statement.test)) ? statement.body : statement.otherwise;
        return chosen && this.#run(chosen);
      }
      case "loop":
        return this.#loop(statement);
      case "define":
        return void this.#functions.set(statement.name, statement);
      case "return":
        return statement.value ? this.#evaluate(statement.value) : whole(0);
      case "halt":
        throw new Halt();
      default:
        return statement.kind;
    }
  }

  async #runAll(statements: readonly Statement[]): Promise<Jump | undefined> {
    for (const statement of statements) {
      const jump = await this.#run(statement);
      if (jump) return jump;
    }
    return undefined;
  }

  async #loop({ first, test, step, body }: Loop): Promise<Jump | undefined> {
    if (first) await this.#evaluate(first);
    while (!test || (await this.#holds(test))) {
      await this.#countRound();
      const jump = await this.#run(body);
      if (jump === "break") break;
      if (typeof jump === "object") return jump;
      if (step) await this.#evaluate(step);
    }
    return undefined;
  }

  async #holds(test: Expression): Promise<boolean> {
    return (await this.#evaluate(test)).digits !== 0n;
  }

  /** The name under which a variable or an array's element is kept. */
  async #keyOf({ name, index }: Variable): Promise<string> {
    if (!index) return name;
    const place = digitsAt(await this.#evaluate(index), 0);
    if (place < 0n) throw new CommandError(`array ${name} subscript out of bounds`);
    return `${name}[${place}]`;
  }

  #get(key: string): Decimal {
    return this.calculator.variables.get(key) ?? whole(0);
  }

  #set(key: string, value: Decimal): Decimal {
    if (this.calculator.variables.set(key, value).size > MAX_VARIABLES)
      throw new CommandError(`there are over ${MAX_VARIABLES} variables and elements`);
    return value;
  }

  async #evaluate(expression: Expression): Promise<Decimal> {
    const { calculator } = this;
    switch (expression.kind) {
      case "number":
        return calculator.read(expression.typed);
      case "variable":
        return this.#get(await this.#keyOf(expression));
      case "group":
        return this.#evaluate(expression.operand);
      case "not":
        return whole(!(await this.#holds(expression.operand)));
      case "negate":
        return calculator.apply("-", whole(0), await this.#evaluate(expression.operand));
      case "binary":
        return this.#chain(expression);
      case "call":
        return this.#invoke(expression.name, expression.args);
      default: {
        const { operator, target } = expression;
        const key = await this.#keyOf(target);
        const old = this.#get(key);
        const given = expression.kind === "step" ? whole(1) : await this.#evaluate(expression.value);
        const value = this.#set(key, operator ? calculator.apply(operator, old, given) : given);
        return expression.kind === "step" && expression.givesOld ? old : value;
      }
    }
  }

  /** Operations from left to right. It does not recurse on the left, since a sum may have as many terms as a file has lines. */
  async #chain(last: Expression): Promise<Decimal> {
    const steps: { operator: string; right: Expression }[] = [];
    let first = last;
    for (; first.kind === "binary"; first = first.left) steps.push(first);
    let value = await this.#evaluate(first);
    for (const { operator, right } of steps.reverse()) {
      const isDecided = operator === (value.digits === 0n ? "&&" : "||");
      value = this.calculator.apply(operator, value, isDecided ? value : await this.#evaluate(right));
    }
    return value;
  }

  async #invoke(name: string, args: readonly Expression[]): Promise<Decimal> {
    const definition = this.#functions.get(name);
    const values: Decimal[] = [];
    for (const each of args) values.push(await this.#evaluate(each));
    if (values.length !== (definition?.parameters.length ?? 1))
      throw new CommandError(`no function ${name} takes ${plural(values.length, "argument")}`);
    await this.#countRound();
    return definition
      ? this.#runFunction(definition, values)
      : this.calculator.call(name, values[0] ?? whole(0));
  }

  /** Its own variables hide the others of their names until it returns, from the functions that it calls too. */
  async #runFunction({ parameters, locals, body }: Definition, values: Decimal[]): Promise<Decimal> {
    if (++this.#depth > MAX_CALL_DEPTH) throw new CommandError(`calls nest over ${MAX_CALL_DEPTH} deep`);
    const hidden = [...parameters, ...locals].map((name) => [name, this.#get(name)] as const);
    for (const [index, [name]] of hidden.entries()) this.#set(name, values[index] ?? whole(0));
    const result = await this.#run(body);
    if (typeof result === "string") throw new CommandError(`${result} is outside a loop`);
    for (const [name, value] of hidden) this.#set(name, value);
    this.#depth--;
    return result ?? whole(0);
  }
}

export const bc = defineCommand(
  { options: "l|mathlib q|quiet", operands: "[FILE]..." },
  async (call, options) => {
    const machine = new Machine(call, new Calculator(options.has("l")));
    try {
      for (const name of [...options.operands, "-"]) await machine.runProgram(String(await call.read(name)));
    } catch (thrown) {
      if (!(thrown instanceof Halt)) throw thrown;
    } finally {
      await machine.output.flush();
    }
  },
);
