import { type Command, CommandError } from "../../call.ts";
import { Pattern } from "../../patterns/pattern.ts";
import { translate } from "../../patterns/translate.ts";

/** The operators, from those that bind least to those that bind most. */
const LEVELS = [["|"], ["&"], ["<", "<=", "=", "==", "!=", ">=", ">"], ["+", "-"], ["*", "/", "%"], [":"]];

const isInteger = (value: string) => /^-?\d+$/.test(value);
const isNull = (value: string) => /^(-?0+)?$/.test(value);

function match(text: string, typed: string): string {
  const pattern = new Pattern(`^(?:${translate(typed, "basic").source})`);
  const found = pattern.find(text, 0);
  return pattern.groupCount ? (found?.groups[1] ?? "") : String([...text.slice(0, found?.end ?? 0)].length);
}

function calculate(operator: string, left: string, right: string): bigint {
  if (!isInteger(left) || !isInteger(right)) throw new CommandError("non-integer argument");
  const [a, b] = [BigInt(left), BigInt(right)];
  if (operator === "+") return a + b;
  if (operator === "-") return a - b;
  if (operator === "*") return a * b;
  if (b === 0n) throw new CommandError("division by zero");
  return operator === "/" ? a / b : a % b;
}

function apply(operator: string, left: string, right: string): string {
  if (operator === "|") return [left, right].find((value) => !isNull(value)) ?? "0";
  if (operator === "&") return isNull(left) || isNull(right) ? "0" : left;
  if (operator === ":") return match(left, right);
  if (!/[<=>]/.test(operator)) return String(calculate(operator, left, right));
  const [a, b] = isInteger(left) && isInteger(right) ? [BigInt(left), BigInt(right)] : [left, right];
  const relation = a === b ? "=" : a < b ? "<" : ">";
  return String(Number(operator === "!=" ? relation !== "=" : operator.includes(relation)));
}

function evaluate(words: string[]): string {
  function next(): string {
    const word = words.shift();
    if (word === undefined) throw new CommandError("syntax error: missing argument");
    return word;
  }

  function operand(): string {
    const word = next();
    switch (word) {
      case "+":
        return next();
      case "(": {
        const value = expression(0);
        if (next() !== ")") throw new CommandError("syntax error: expecting ')'");
        return value;
      }
      case "length":
        return String([...operand()].length);
      case "match":
        return match(operand(), operand());
      case "index": {
        const [text, wanted] = [operand(), operand()];
        return String([...text].findIndex((character) => wanted.includes(character)) + 1);
      }
      case "substr": {
        const [text, start, length] = [operand(), Number(operand()) - 1, Number(operand())];
        return start >= 0 && length > 0 ? [...text].slice(start, start + length).join("") : "";
      }
      default:
        return word;
    }
  }

  function expression(level: number): string {
    const operators = LEVELS[level];
    if (!operators) return operand();
    let value = expression(level + 1);
    while (operators.includes(words[0] ?? "")) value = apply(next(), value, expression(level + 1));
    return value;
  }

  const value = expression(0);
  if (words.length) throw new CommandError(`syntax error: unexpected argument '${words[0]}'`);
  return value;
}

export const expr: Command = {
  failureStatus: 2,
  usage: "EXPRESSION",
  async run({ args, print }) {
    const value = evaluate(args.slice(Number(args[0] === "--")));
    await print(`${value}\n`);
    return Number(isNull(value));
  },
};
