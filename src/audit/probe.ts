import type { Audit } from "./audit.ts";
import { jsonOptionOf, mentionsJson } from "./check-docs.ts";
import { hasJson } from "./check-json.ts";
import { outputOf } from "./check-output.ts";
import type { Run } from "./runner.ts";
import { type Command, childNamed, findFlag, flagsOf, type Slot } from "./tree.ts";

// Which lines the audit tries. None says "unknown" or the like, since a program may echo it.

const BAD_ID = "zz-audit-0";
const BAD_NUMBER = "987654321";
const BAD_FLAG = "--zz-audit-flag";
const BAD_VERB = "zz-audit-verb";

/** An operand that names one thing, as opposed to a query or a text, for which any word is right. */
const IDENTIFIER = /(^|[^a-z])(id|uuid|slug)$|[a-z]Id$/i;

const badValue = ({ numeric }: Slot) => (numeric ? BAD_NUMBER : BAD_ID);

/** The verb with all that it requires. Where a value cannot be known, it is one that names nothing. */
function shortestLine({ words, required, slots }: Command): string[] {
  const options = required.flatMap(({ spelling, value }) =>
    value === false ? [spelling] : [spelling, value === true ? BAD_ID : value],
  );
  return [...words, ...options, ...slots.filter((slot) => slot.required).map(badValue)];
}

const rejects = (run: Run, spelling: string) =>
  run.exitCode !== 0 && run.json === undefined && outputOf(run).includes(spelling.replace(/^--/, ""));

/** Makes a line ask for JSON. */
type WithJson = (args: string[]) => string[];

/** Tries the documented option. argparse and Click take a group's option only before the verb. */
async function tryListedJson(audit: Audit, command: Command, args: string[], isWrong: boolean) {
  const { words, owner } = jsonOptionOf(command) as NonNullable<ReturnType<typeof jsonOptionOf>>;
  const after: WithJson = (line) => [...line, ...words];
  const before: WithJson = (line) => line.toSpliced(owner.words.length, 0, ...words);
  let withJson = after;
  let run = await audit.run(command, after(args));
  if (run && owner !== command && rejects(run, words[0] ?? "")) {
    withJson = before;
    run = await audit.run(command, before(args));
  }
  if (!run) return undefined;
  const isIgnored =
    run.exitCode === 0 && run.stdout.trim() !== "" && run.json === undefined && !hasJson(run.stdout);
  if (isIgnored && owner !== command) {
    audit.findings.add(command, run.line, [
      "missing-json",
      `It ignores ${words.join(" ")}:\n${outputOf(run)}`,
    ]);
    return undefined;
  }
  audit.check(command, run, { askedForJson: true, isWrong });
  return withJson;
}

/** Tries `--json` although help does not offer it. */
async function tryUnlistedJson(audit: Audit, command: Command, plain: Run, isWrong: boolean) {
  if (plain.json !== undefined || findFlag(flagsOf(command), "--json")) return undefined;
  const withJson: WithJson = (line) => [...line, "--json"];
  const run = await audit.run(command, withJson([...plain.args]));
  if (!run) return undefined;
  const works = run.stdout !== plain.stdout && (run.json !== undefined || hasJson(run.stdout));
  audit.check(command, run, { askedForJson: works, isWrong });
  if (works && !audit.documentation.includes("--json"))
    audit.findings.add(command, run.line, ["undocumented", "--json works, but no help lists it."]);
  if (!works && (plain.exitCode === 0 || !mentionsJson(command)))
    audit.findings.add(command, run.line, ["missing-json", `It gives no JSON:\n${outputOf(run)}`]);
  return works ? withJson : undefined;
}

/** Runs a read-only command as it is, with JSON, with an id that names nothing, and with a flag that it lacks. */
export async function probeCommand(audit: Audit, command: Command, triesBadFlag: boolean): Promise<void> {
  const args = shortestLine(command);
  const [first] = command.slots;
  const takesId = first !== undefined && IDENTIFIER.test(first.name);
  const isWrong = takesId && first.required;
  const plain = await audit.probe(command, args, { isWrong });
  if (!plain) return;
  const withJson = jsonOptionOf(command)
    ? await tryListedJson(audit, command, args, isWrong)
    : await tryUnlistedJson(audit, command, plain, isWrong);

  // In a group, an operand could be taken for a verb.
  if (first && !first.required && command.children.length === 0) {
    const line = [...args, badValue(first)];
    await audit.probe(command, withJson?.(line) ?? line, {
      askedForJson: Boolean(withJson),
      isWrong: takesId,
    });
  }
  if (triesBadFlag) {
    const line = [...(withJson?.(args) ?? args), BAD_FLAG];
    await audit.probe(command, line, { askedForJson: Boolean(withJson), isWrong: true });
  }
}

async function probeVersion(audit: Audit): Promise<void> {
  const { root } = audit.tree;
  // An option that help does not list might be ignored, and the program would then run.
  if (!/--version\b/.test(root.help ?? "")) {
    if (root.help && !childNamed(root, "version"))
      audit.findings.add(root, audit.runner.lineOf(["--help"]), [
        "version",
        "Help shows no way to get the version.",
      ]);
    return;
  }
  if (findFlag(root.flags, "--version")?.value !== undefined) return;
  const run = await audit.probe(root, ["--version"], {});
  if (run && (run.exitCode !== 0 || !/\d/.test(outputOf(run))))
    audit.findings.add(root, run.line, ["version", `It gives no version:\n${outputOf(run)}`]);
}

/** Asks for the version, and for a verb that does not exist unless the program could take that for an operand. */
export async function probeProgram(audit: Audit): Promise<void> {
  const { root } = audit.tree;
  await probeVersion(audit);
  if (root.children.length > 0 && root.slots.length === 0)
    await audit.probe(root, [BAD_VERB], { isWrong: true });
}
