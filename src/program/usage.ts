import { type CLIError, UsageError } from "../core/errors.ts";
import { didYouMean, nearest, shellLine } from "../core/text.ts";
import { operandLabel, renderHelp, usageLine, valueLabel } from "./help.ts";
import { type Option, spellingOf } from "./option.ts";
import type { Mistake, Problem } from "./problem.ts";
import { commandWords, type Program } from "./program.ts";

const GIT_USAGE_EXIT = 129;

interface Place {
  /** The head and the canonical verbs. */
  prog: string;
  usage: string;
}

type Wording = (mistake: Exclude<Mistake, { kind: "missingVerb" }>, place: Place) => string;

const isLong = (spelling: string) => spelling.startsWith("--");

const argparse: Wording = (mistake, { prog, usage }) => {
  const gnu = (text: string) => `${prog}: ${text}\nTry '${prog} --help' for more information.`;
  switch (mistake.kind) {
    case "unknownOption":
      if (isLong(mistake.spelling)) return gnu(`unrecognized option '${mistake.spelling}'`);
      return gnu(`invalid option -- '${mistake.spelling.slice(1)}'`);
    case "ambiguousOption":
      return gnu(
        `option '${mistake.spelling}' is ambiguous; possibilities: '${mistake.candidates.join("' '")}'`,
      );
    case "missingValue":
      if (mistake.option.pair) return gnu(`option '${mistake.spelling}' requires two arguments`);
      if (isLong(mistake.spelling)) return gnu(`option '${mistake.spelling}' requires an argument`);
      return gnu(`option requires an argument -- '${mistake.spelling.slice(1)}'`);
    case "unexpectedValue":
      return gnu(`option '${mistake.spelling}' doesn't allow an argument`);
    case "pairWithEquals":
      return gnu(`option '${mistake.spelling}' takes two separate arguments, without '='`);
    case "badNumber":
      return gnu(`invalid ${mistake.type} value: '${mistake.value}' for '${mistake.name}'`);
    case "badChoice": {
      const choices = mistake.choices.map((choice) => `\n  - '${choice}'`).join("");
      return gnu(`invalid argument '${mistake.value}' for '${mistake.name}'\nValid arguments are:${choices}`);
    }
    case "exclusiveOptions":
      return gnu(`options '${mistake.options.map(spellingOf).join("' and '")}' cannot be used together`);
    case "missingOption":
      return gnu(`option '${spellingOf(mistake.option)}' is required`);
    case "missingOperands":
      return `${usage}\n${prog}: error: the following arguments are required: ${mistake.names.join(", ")}`;
    case "surplusOperands":
      return `${usage}\n${prog}: error: unrecognized arguments: ${shellLine(mistake.words)}`;
    case "unknownVerb":
      return gnu(`unknown command '${mistake.word}'.${didYouMean(mistake.word, mistake.known)}`);
  }
};

const git: Wording = (mistake, { prog, usage }) => {
  const error = (text: string) => `error: ${text}\n${usage}`;
  const named = (spelling: string) =>
    `${isLong(spelling) ? "option" : "switch"} \`${spelling.replace(/^--?/, "")}'`;
  switch (mistake.kind) {
    case "unknownOption":
      return error(`unknown ${named(mistake.spelling)}`);
    case "ambiguousOption":
      return error(
        `ambiguous option: ${mistake.spelling.slice(2)} (could be ${mistake.candidates.join(" or ")})`,
      );
    case "missingValue":
      return error(`${named(mistake.spelling)} requires ${mistake.option.pair ? "two values" : "a value"}`);
    case "unexpectedValue":
      return error(`${named(mistake.spelling)} takes no value`);
    case "pairWithEquals":
      return error(`${named(mistake.spelling)} requires two separate values`);
    case "badNumber": {
      const subject = mistake.name.startsWith("-") ? named(mistake.name) : operandLabel(mistake.name, "git");
      return error(`${subject} expects a numerical value, not '${mistake.value}'`);
    }
    case "badChoice": {
      const { name, option, choices, value } = mistake;
      const subject = option ? named(name) : operandLabel(name, "git");
      return error(`${subject} expects one of ${choices.join(", ")}, not '${value}'`);
    }
    case "exclusiveOptions":
      return error(`options '${mistake.options.map(spellingOf).join("' and '")}' cannot be used together`);
    case "missingOption":
      return error(`${named(spellingOf(mistake.option))} is required`);
    case "missingOperands":
      return `fatal: missing ${mistake.names.map((name) => operandLabel(name, "git")).join(" ")}\n\n${usage}`;
    case "surplusOperands":
      return `fatal: too many arguments: ${shellLine(mistake.words)}\n\n${usage}`;
    case "unknownVerb": {
      const similar = nearest(mistake.word, mistake.known);
      const tip = similar ? `\n\nThe most similar command is\n\t${similar}` : "";
      return `${prog}: '${mistake.word}' is not a ${prog} command. See '${prog} --help'.${tip}`;
    }
  }
};

const clap: Wording = (mistake, { usage }) => {
  const error = (text: string) => `error: ${text}\n\n${usage}\n\nFor more information, try '--help'.`;
  const named = (option: Option) => `${spellingOf(option)}${valueLabel(option, "clap")}`;
  const missing = (names: string[]) =>
    error(`the following required arguments were not provided:\n  ${names.join("\n  ")}`);
  switch (mistake.kind) {
    case "unknownOption":
      return error(`unexpected argument '${mistake.spelling}' found`);
    case "ambiguousOption":
      return error(
        `unexpected argument '${mistake.spelling}' found\n\n  tip: some similar arguments exist: '${mistake.candidates.join("', '")}'`,
      );
    case "missingValue":
      return error(`a value is required for '${named(mistake.option)}' but none was supplied`);
    case "unexpectedValue":
      return error(
        `unexpected value '${mistake.value}' for '${mistake.spelling}' found; no more were expected`,
      );
    case "pairWithEquals":
      return error(`2 values required for '${mistake.spelling}' but 1 was provided`);
    case "badNumber": {
      const cause = mistake.type === "int" ? "invalid digit found in string" : "invalid float literal";
      return error(`invalid value '${mistake.value}' for '${mistake.name}': ${cause}`);
    }
    case "badChoice": {
      const { name, option, choices, value } = mistake;
      const subject = option ? named(option) : operandLabel(name, "clap");
      return error(`invalid value '${value}' for '${subject}'\n  [possible values: ${choices.join(", ")}]`);
    }
    case "exclusiveOptions":
      return error(`the argument '${mistake.options.map(named).join("' cannot be used with '")}'`);
    case "missingOption":
      return missing([named(mistake.option)]);
    case "missingOperands":
      return missing(mistake.names.map((name) => operandLabel(name, "clap")));
    case "surplusOperands":
      return error(`unexpected argument '${mistake.words[0]}' found`);
    case "unknownVerb": {
      const similar = nearest(mistake.word, mistake.known);
      const tip = similar ? `\n\n  tip: a similar subcommand exists: '${similar}'` : "";
      return error(`unrecognized subcommand '${mistake.word}'${tip}`);
    }
  }
};

/** A mistake in the words of the program's usage style. */
export function usageError(program: Program, { mistake, path }: Problem): CLIError {
  const style = program.spec.usageStyle ?? "argparse";
  const place = { prog: commandWords(program, path).join(" "), usage: usageLine(program, path) };
  const message =
    mistake.kind === "missingVerb"
      ? renderHelp(program, path).trimEnd()
      : { argparse, git, clap }[style](mistake, place);
  return new UsageError(message, { exitCode: style === "git" ? GIT_USAGE_EXIT : undefined });
}
