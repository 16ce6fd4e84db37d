import { outputOf } from "./check-output.ts";
import type { AuditFault } from "./rules.ts";
import type { ProgramRun } from "./runner.ts";
import { type AuditedCommand, type AuditedTree, allCommands, findLong, flagsOf, lineageOf } from "./tree.ts";

// Checks of what the help says, and of output against it.

const FORMAT_FLAG = /^--?(output|format|output-format|fmt)$/;

const ASKS_TO_SIGN_IN =
  /\b(log ?in|sign[ -]?in|(logged|signed) in|authenticate[d]?|open .{0,60}browser|(device|one-time) code)\b/i;

/** A variable, an option or a pipe through which a credential can come without a person. */
const HEADLESS_CREDENTIAL =
  /\b[A-Z][A-Z\d]*(_[A-Z\d]+)*_(TOKEN|KEY|PAT|SECRET|PASSWORD|CREDENTIALS?)\b|--[\w-]*(token|key|pat|password|credentials?)\b/;

const ADVISED_FLAG = /\b(?:use|pass|add|try|with|specify)(?: the)? ['"`]?(--[a-z][\w-]+)/gi;

/** All that an agent can read about the program without running a verb. */
export function documentationOf({ root }: AuditedTree): string {
  const texts = allCommands(root).flatMap(({ help, flags }) => [
    help,
    ...flags.flatMap(({ spellings }) => spellings),
  ]);
  return [...new Set(texts)].join("\n");
}

/** The documented words that ask for JSON, and the command whose help lists them. */
export interface JsonOption {
  words: string[];
  owner: AuditedCommand;
}

export function jsonOptionOf(command: AuditedCommand): JsonOption | undefined {
  for (const owner of lineageOf(command)) {
    const json = findLong(owner.flags, "json");
    if (json && json.flag.value === undefined) return { words: [json.spelling], owner };
    for (const { spellings, value, description = "" } of owner.flags) {
      const spelling = spellings.find((each) => FORMAT_FLAG.test(each));
      const about = `${value} ${description}`;
      // Where it takes a file's name, the probe would write a file.
      if (spelling && value && /\bjson\b/i.test(about) && !/file|path|dir|write|save/i.test(about))
        return { words: [spelling, "json"], owner };
    }
  }
  return undefined;
}

/** Whether there is any sign of JSON, even in a form that cannot be probed. */
export function mentionsJson(command: AuditedCommand): boolean {
  const { help = "", description } = command;
  return (
    /json/i.test(help + description) || Boolean(jsonOptionOf(command) ?? findLong(flagsOf(command), "json"))
  );
}

export function checkDescriptions({ flags, children }: AuditedCommand): AuditFault | undefined {
  const bare = [
    ...flags.filter(({ description }) => description === "").map(({ spellings }) => spellings.join("/")),
    ...children.filter(({ description }) => description === "").map(({ words }) => words.at(-1)),
  ];
  return bare.length ? ["undocumented", `These have no description: ${bare.join(", ")}`] : undefined;
}

export function checkSignInError(run: ProgramRun, documentation: string): AuditFault | undefined {
  const output = outputOf(run);
  const asks = output
    .split("\n")
    .find((line) => ASKS_TO_SIGN_IN.test(line) && !documentation.includes(line.trim()));
  if (!asks || HEADLESS_CREDENTIAL.test(`${output}\n${documentation}`)) return undefined;
  return ["interactive-auth", `It asks for a sign-in, and nothing names another way: ${asks}`];
}

export function checkAdvice(run: ProgramRun, documentation: string): AuditFault | undefined {
  const advised = [...outputOf(run).matchAll(ADVISED_FLAG)].map(([, spelling = ""]) => spelling);
  const known = `${documentation} ${run.args.join(" ")} --help`;
  const hidden = advised.find((spelling) => !known.includes(spelling));
  return hidden ? ["undocumented", `The error advises ${hidden}, which no help lists.`] : undefined;
}
