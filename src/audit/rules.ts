export type Severity = "error" | "warning";

interface RuleText {
  severity: Severity;
  /** What holds when the rule passes. */
  title: string;
  fix: string;
  /** Help alone cannot show that it holds. */
  needsVerbs?: true;
  /** It is the same fault wherever it shows, whatever the output. */
  hasOneCause?: true;
}

const TABLE = {
  "no-help": {
    severity: "error",
    title: "--help explains the program",
    fix: "Print the usage, commands and options for --help. An agent has nothing else to start from.",
  },
  "no-commands": {
    severity: "error",
    title: "It has commands to check",
    fix: "List the commands in help under a heading such as 'Commands:'. Or name what may run with --read-only VERB, or --read-only . for the program itself.",
  },
  "broken-json": {
    severity: "error",
    title: "JSON output is exactly one document",
    fix: "Print one JSON document on stdout. Send banners, progress and logs to stderr.",
    needsVerbs: true,
  },
  "blank-result": {
    severity: "error",
    title: "No result is blank",
    fix: 'Say that there is nothing, as in "No results." or {"count": 0, "items": []}. For an unknown id, fail.',
    needsVerbs: true,
  },
  hang: {
    severity: "error",
    title: "Nothing hangs",
    fix: "Finish or fail by itself, and put a time limit on whatever it waits for.",
    needsVerbs: true,
  },
  prompt: {
    severity: "error",
    title: "Nothing prompts without a terminal",
    fix: "Without a terminal, fail and name the option that gives the answer. On an open pipe this would hang.",
    needsVerbs: true,
  },
  "unreadable-error": {
    severity: "error",
    title: "Errors are readable",
    fix: "Print a sentence that names the input and the cause. Serialise an object before it goes into text.",
    needsVerbs: true,
  },
  "stack-trace": {
    severity: "error",
    title: "No stack traces",
    fix: "Catch the error and print its cause in a sentence. Keep the trace behind a debug option.",
    needsVerbs: true,
  },
  "exit-code": {
    severity: "error",
    title: "Failures exit non-zero",
    fix: "Exit non-zero whenever the command did not do what was asked.",
    needsVerbs: true,
  },
  help: {
    severity: "warning",
    title: "Every command has help",
    fix: "Answer --help after every command with its usage, run nothing, and exit 0.",
  },
  version: {
    severity: "warning",
    title: "It tells its version",
    fix: "Print the version for --version, and list that option in help.",
  },
  "missing-json": {
    severity: "warning",
    hasOneCause: true,
    title: "Every command offers JSON",
    fix: "Accept --json, and print the result as one JSON object.",
    needsVerbs: true,
  },
  "json-error": {
    severity: "warning",
    hasOneCause: true,
    title: "Failures are JSON when JSON is asked for",
    fix: 'Print {"error": {"code", "message"}} on stdout, for usage errors too.',
    needsVerbs: true,
  },
  shape: {
    severity: "warning",
    title: "JSON shapes are consistent",
    fix: 'Use one shape in every command: an object, with lists as {"count", "items"} and keys in one style.',
    needsVerbs: true,
  },
  "empty-state": {
    severity: "warning",
    hasOneCause: true,
    title: "Empty lists say that they are empty",
    fix: "Give an empty list a zero count and a message, so that it cannot be taken for a fault.",
    needsVerbs: true,
  },
  "bad-input": {
    severity: "warning",
    title: "Unknown flags and ids are refused",
    fix: "Fail, and name the word that is wrong. Otherwise a typing mistake looks like success.",
    needsVerbs: true,
  },
  colour: {
    severity: "warning",
    hasOneCause: true,
    title: "No colour codes in pipes",
    fix: "Write escape codes only to a terminal.",
  },
  "interactive-auth": {
    severity: "warning",
    hasOneCause: true,
    title: "It can authenticate without a person",
    fix: "Accept a token from an environment variable, and name that variable in help and in the error.",
    needsVerbs: true,
  },
  "too-large": {
    severity: "warning",
    hasOneCause: true,
    title: "Output is small enough to read",
    fix: "Print a page or a summary by default, and say how to get the rest.",
    needsVerbs: true,
  },
  undocumented: {
    severity: "warning",
    title: "Commands and options are documented",
    fix: "List every command and option in help, each with a description.",
  },
  goal: {
    severity: "warning",
    title: "The agent met its goal",
    fix: "Read the agent's steps, and mend the help or the error at which it went wrong.",
  },
} satisfies Record<string, RuleText>;

export type AuditRule = keyof typeof TABLE;

/** In the order of the report. */
export const RULES: Readonly<Record<AuditRule, RuleText>> = TABLE;

/** What a check saw. */
export type AuditFault = [rule: AuditRule, evidence: string];
