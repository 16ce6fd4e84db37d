import { UsageError } from "../core/errors.ts";
import { IOResult } from "../program/invocation.ts";
import { BuiltinSpec } from "../program/own-spec.ts";
import type { Program } from "../program/program.ts";
import type { Topics } from "./manual.ts";

const manual = () => import("./manual.ts");

// These take a function because each is part of the program that it describes.

export function completionsCommand(program: () => Program): BuiltinSpec {
  return new BuiltinSpec({
    name: "completions",
    description: "Print the completion script for bash, zsh or fish",
    positional: [{ name: "SHELL", type: "str", required: true }],
    options: [{ long: "--for", description: "print the completions of the WORDs, as the script does" }],
    rest: { name: "WORD", type: "str" },
    async fn({ texts: [name, ...words], flags }) {
      const { SHELLS, complete, completionScript } = await import("../program/completions.ts");
      const shell = SHELLS.find((each) => each === name);
      if (!shell || (words.length && !flags.for))
        throw new UsageError(`Name one shell: ${SHELLS.join(", ")}.`);
      const lines = () => complete(program(), words).map((word) => `${word}\n`);
      return new IOResult({ stdout: flags.for ? lines().join("") : completionScript(program(), shell) });
    },
  });
}

export function docsCommand(loadTopics: () => Promise<Topics>): BuiltinSpec {
  return new BuiltinSpec({
    name: "docs",
    description: "Print the manual, or one topic of it",
    positional: [{ name: "TOPIC", type: "str" }],
    options: [{ long: "--list", description: "list the topics" }],
    served: true,
    async fn({ texts: [topic], flags }) {
      return (await manual()).showManual(await loadTopics(), topic, flags.list);
    },
  });
}

/** The program with the verbs that every command line gets. */
export function withBuiltins(bare: Program): Program {
  const loadTopics = async () => (await manual()).programTopics(program);
  const program: Program = {
    ...bare,
    builtins: [...(bare.builtins ?? []), completionsCommand(() => program), docsCommand(loadTopics)],
  };
  return program;
}
