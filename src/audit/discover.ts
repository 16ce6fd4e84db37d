import { basename } from "node:path";
import { checkEnd, checkPresentation, outputOf } from "./check-output.ts";
import type { Findings } from "./findings.ts";
import { type Help, parseHelp } from "./help-text.ts";
import { forEachInParallel, hadToBeStopped, type ProgramRun, type ProgramRunner } from "./runner.ts";
import { readSchema } from "./schema-tree.ts";
import {
  type AuditedCommand,
  type AuditedTree,
  childNamed,
  findFlag,
  helpArgs,
  lineageOf,
  newCommand,
  startsWith,
} from "./tree.ts";

const MAX_DEPTH = 5;
const MAX_HELP_PAGES = 500;

/** A framework's own words for `--help`, a `help` verb, or advice to put `--help` after a command. */
const PROMISES_HELP =
  /display help for command|show this (help )?message and exit|^ +help\b|command[\]>]? (--help|-h)\b|\bhelp [[<]?command/im;

export interface Discovery {
  runner: ProgramRunner;
  findings: Findings;
  /** The verbs that a person has named as read-only, as words. */
  named: string[][];
  /** Gains the commands that had to be stopped. */
  hung: Set<AuditedCommand>;
}

/** git answers `VERB --help` with a manual page, or fails to find one, and gives its usage for `-h`. */
const MANUAL = /^[A-Z][A-Z-]*\(\d\) |no manual entry|no man viewer|to exec 'man'|has been minimized/i;

/** Advice to put `help` before a command. */
const ADVISES_HELP_VERB = /\bhelp [[<]command/i;

/** What git exits with after a usage. */
const GIT_USAGE_STATUS = 129;

type HelpStyle = Pick<AuditedTree, "helpWord">;

async function runHelp(
  command: AuditedCommand,
  style: HelpStyle,
  runner: ProgramRunner,
): Promise<ProgramRun> {
  const { helpWord } = style;
  const run = await runner.run(helpArgs(command, helpWord));
  if (helpWord || !command.parent || !MANUAL.test(outputOf(run).slice(0, 300))) return run;
  style.helpWord = "-h";
  return runHelp(command, style, runner);
}

/** Asks for a command's help. Some programs print it on stderr. */
async function askHelp(command: AuditedCommand, style: HelpStyle, { runner, findings, hung }: Discovery) {
  const run = await runHelp(command, style, runner);
  if (hadToBeStopped(run)) hung.add(command);
  const text = run.stdout.trim() ? run.stdout : run.stderr;
  const help = run.end === "exited" ? parseHelp(text, command.words.at(-1)) : undefined;
  findings.add(command, run.line, checkEnd(run, runner.options), ...checkPresentation(run));
  const isUsual = run.exitCode === 0 || (style.helpWord === "-h" && run.exitCode === GIT_USAGE_STATUS);
  if (help && !isUsual) findings.add(command, run.line, ["help", `Help exits ${run.exitCode}.`]);
  if (!help) {
    const evidence = `It prints no usage, commands or options.\n${outputOf(run)}`;
    findings.add(command, run.line, [command.parent ? "help" : "no-help", evidence]);
  }
  return { run, text, help };
}

function learn(command: AuditedCommand, { flags, slots, required, verbs }: Help, text: string): void {
  Object.assign(command, { flags, slots, required, help: text });
  if (command.words.length >= MAX_DEPTH) return;
  command.children = verbs
    .filter(({ name }) => name !== "help")
    .map(({ name, ...known }) => newCommand(command, [name], known));
}

/** Whether a verb did something else than give help, or refuse to. */
const ignoredHelp = (run: ProgramRun) => run.exitCode === 0 || hadToBeStopped(run);

async function readVerb(command: AuditedCommand, tree: AuditedTree, discovery: Discovery): Promise<void> {
  const { run, text, help } = await askHelp(command, tree, discovery);
  if (!help) {
    if (ignoredHelp(run)) tree.honoursHelp = false;
    return;
  }
  tree.honoursHelp ??= true;
  // A program with one page of help gives it for every verb.
  if (lineageOf(command).some((above) => above.help === text)) command.help = text;
  else learn(command, help, text);
}

/** Level by level. The harmless verbs go first, so that one of them shows whether `--help` is safe on the others. */
async function readVerbs(tree: AuditedTree, discovery: Discovery): Promise<void> {
  const leadsToNamed = ({ words }: AuditedCommand) =>
    discovery.named.some((named) => startsWith(named, words));

  let room = MAX_HELP_PAGES;
  for (let level = tree.root.children; level.length > 0; level = level.flatMap(({ children }) => children)) {
    const harmless = level.filter(leadsToNamed);
    const others = level.filter((command) => !leadsToNamed(command)).slice(0, Math.max(room, 0));
    room -= others.length;
    await forEachInParallel(harmless, (command) => readVerb(command, tree, discovery));
    await forEachInParallel(others, async (command) => {
      if (tree.honoursHelp) await readVerb(command, tree, discovery);
    });
  }
}

/** In another program, `--schema` may be an ordinary option that makes it run. */
function offersSchema({ flags, children }: AuditedCommand): boolean {
  const flag = findFlag(flags, "--schema");
  if (!flag || flag.value !== undefined) return false;
  return children.length > 0 || /command tree/i.test(flag.description ?? "");
}

async function schemaTree(
  described: AuditedCommand,
  runner: ProgramRunner,
): Promise<AuditedTree | undefined> {
  const schema = offersSchema(described) ? readSchema((await runner.run(["--schema"])).json) : undefined;
  if (!schema) return undefined;
  const { root } = schema;
  // The schema leaves out the global flags and the built-in manual.
  root.help = described.help;
  root.flags.push(...described.flags.filter(({ spellings }) => !findFlag(root.flags, spellings[0] ?? "")));
  const manual = childNamed(described, "docs");
  if (manual && !childNamed(root, "docs")) {
    const slots = [{ name: "TOPIC", required: false }];
    root.children.push(newCommand(root, ["docs"], { ...manual, slots, effect: "read" }));
  }
  return { ...schema, source: "schema", honoursHelp: true };
}

/** The program's commands, from `--schema` or else from its help. Nothing else is run. */
export async function discover(discovery: Discovery): Promise<AuditedTree> {
  const { runner } = discovery;
  const root = newCommand(undefined, []);
  const { text, help } = await askHelp(root, {}, discovery);
  if (help) learn(root, help, text);
  const declared = await schemaTree(root, runner);
  if (declared) return declared;
  const name = help?.name || basename(runner.command.at(-1) ?? "");
  const tree: AuditedTree = {
    name,
    source: "help",
    root,
    honoursHelp: PROMISES_HELP.test(text) || undefined,
    helpWord: ADVISES_HELP_VERB.test(text) && !/-help\b/.test(text) ? "help" : undefined,
  };
  await readVerbs(tree, discovery);
  return tree;
}
