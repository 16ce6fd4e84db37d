import { kebabCase } from "../core/text.ts";
import type { Audit, LineIntent } from "./audit.ts";
import { type JsonOption, jsonOptionOf, mentionsJson } from "./check-docs.ts";
import { hasJson } from "./check-json.ts";
import { outputOf } from "./check-output.ts";
import type { AuditFault } from "./rules.ts";
import type { ProgramRun } from "./runner.ts";
import { type AuditedCommand, childNamed, findLong, flagsOf, type Slot, withOptions } from "./tree.ts";

// Which lines the audit tries. None says "unknown" or the like, since a program may echo it.

const BAD_ID = "zz-audit-0";
const BAD_NUMBER = "987654321";
const BAD_FLAG = "--zz-audit-flag";
const BAD_VERB = "zz-audit-verb";

/** Its folder is missing too, so that a program which creates the file it opens leaves nothing behind. */
const BAD_PATH = "zz-audit-0/missing";

const IDENTIFIER = /(^|[^a-z])(id|uuid|slug)$/i;
const FREE_TEXT = /query|pattern|text|term|filter|search|word|line|message/i;

function badValue({ name, numeric }: Slot): string {
  if (numeric) return BAD_NUMBER;
  return /path|file|dir|folder|database|^db$/i.test(name) ? BAD_PATH : BAD_ID;
}

function inputFor({ name }: Slot): LineIntent["input"] {
  if (IDENTIFIER.test(kebabCase(name))) return "wrong";
  return FREE_TEXT.test(name) ? undefined : "invented";
}

/** The verb with all that it requires. Where a value cannot be known, it is one that names nothing. */
function shortestLine({ words, required, slots }: AuditedCommand): string[] {
  const options = required.flatMap(({ spelling, value }) =>
    value === false ? [spelling] : [spelling, value === true ? BAD_ID : value],
  );
  return [...words, ...options, ...slots.filter((slot) => slot.required).map(badValue)];
}

const rejects = (run: ProgramRun, spelling: string) =>
  run.exitCode !== 0 && run.json === undefined && outputOf(run).includes(spelling.replace(/^--?/, ""));

const givesJson = (run: ProgramRun) => run.json !== undefined || hasJson(run.stdout);

/** Makes a line ask for JSON. */
type WithJson = (args: readonly string[]) => string[];

/** A command that has run as it is. */
interface Subject {
  audit: Audit;
  command: AuditedCommand;
  plain: ProgramRun;
  input: LineIntent["input"];
}

/** Tries the documented option. argparse and Click take a group's option only before the verb. */
async function tryListedJson({ audit, command, plain, input }: Subject, { words, owner }: JsonOption) {
  let withJson: WithJson = (args) => withOptions(command, args, words);
  let run = await audit.run(command, withJson(plain.args));
  if (run && owner !== command && rejects(run, words[0] ?? "")) {
    withJson = (args) => args.toSpliced(owner.words.length, 0, ...words);
    run = await audit.run(command, withJson(plain.args));
  }
  if (!run) return undefined;
  // Unless the command's own help promises JSON, plain text is a gap and not a breakage.
  const isIgnored = owner !== command && run.exitCode === 0 && run.stdout === plain.stdout && !givesJson(run);
  const fault: AuditFault = ["missing-json", `It ignores ${words.join(" ")}:\n${outputOf(run)}`];
  if (isIgnored) audit.findings.add(command, run.line, fault);
  else audit.check(command, run, { askedForJson: true, input });
  return isIgnored ? undefined : withJson;
}

/** Tries `--json` although help does not offer it. */
async function tryUnlistedJson({ audit, command, plain, input }: Subject) {
  if (plain.json !== undefined || findLong(flagsOf(command), "json")) return undefined;
  const withJson: WithJson = (args) => withOptions(command, args, ["--json"]);
  const run = await audit.run(command, withJson(plain.args));
  if (!run) return undefined;
  const works = run.stdout !== plain.stdout && givesJson(run);
  audit.check(command, run, { askedForJson: works, input });
  const note = (fault: AuditFault) => audit.findings.add(command, run.line, fault);
  if (works && !audit.documentation.includes("-json"))
    note(["undocumented", "--json works, but no help lists it."]);
  // A command that fails anyway shows nothing, unless it is the option that it objects to.
  const lacksJson = plain.exitCode === 0 || (rejects(run, "--json") && !mentionsJson(command));
  if (!works && lacksJson) note(["missing-json", `It gives no JSON:\n${outputOf(run)}`]);
  return works ? withJson : undefined;
}

/** Runs a read-only command as it is, with JSON, with an id that names nothing, and with a flag that it lacks. */
export async function probeCommand(
  audit: Audit,
  command: AuditedCommand,
  triesBadFlag: boolean,
): Promise<void> {
  const args = shortestLine(command);
  const [first] = command.slots;
  const input = first?.required ? inputFor(first) : undefined;
  const plain = await audit.probe(command, args, { input });
  if (!plain) return;
  const subject = { audit, command, plain, input };
  const listed = jsonOptionOf(command);
  const withJson = await (listed ? tryListedJson(subject, listed) : tryUnlistedJson(subject));
  const askedForJson = withJson !== undefined;
  const line = withJson?.(args) ?? args;

  // In a group, an operand could be taken for a verb.
  if (first && !first.required && command.children.length === 0)
    await audit.probe(command, [...line, badValue(first)], { askedForJson, input: inputFor(first) });
  if (triesBadFlag)
    await audit.probe(command, withOptions(command, line, [BAD_FLAG]), { askedForJson, input: "wrong" });
}

async function probeVersion(audit: Audit): Promise<void> {
  const { root } = audit.tree;
  // An option that help does not list might be ignored, and the program would then run.
  const listed = findLong(root.flags, "version");
  if (!listed && !/--version\b/.test(root.help ?? "")) {
    const fault: AuditFault = ["version", "Help shows no way to get the version."];
    if (root.help && !childNamed(root, "version"))
      audit.findings.add(root, audit.runner.lineOf(["--help"]), fault);
    return;
  }
  if (listed?.flag.value !== undefined) return;
  const run = await audit.probe(root, [listed?.spelling ?? "--version"], { isHelp: true });
  if (run && (run.exitCode !== 0 || !/\d/.test(outputOf(run))))
    audit.findings.add(root, run.line, ["version", `It gives no version:\n${outputOf(run)}`]);
}

export async function probeProgram(audit: Audit): Promise<void> {
  const { root, source } = audit.tree;
  await probeVersion(audit);
  // Help does not show whether a word that is no verb goes to some default command.
  if (source === "schema" && root.children.length > 0)
    await audit.probe(root, [BAD_VERB, "--json"], { askedForJson: true, input: "wrong" });
}
