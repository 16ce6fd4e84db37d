import { lstatSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import type { SurveyPlace } from "../../agent/shell/survey/place.ts";
import { surveyLine } from "../../agent/shell/survey/survey.ts";
import { UsageError } from "../../core/errors.ts";
import { readableNames } from "../../core/files.ts";
import { homeFolder } from "../../core/folders.ts";
import { readConfigText } from "../../core/formats/config-file.ts";
import { pipedText } from "../../core/formats/encoding.ts";
import { type NamedBlock, worstEffect } from "../../gate/action.ts";
import { EXCEPTIONS } from "../../gate/blocks/exceptions.ts";
import { BLOCK_RULES } from "../../gate/blocks/rules.ts";
import { decide } from "../../gate/decide.ts";
import { type Decision, deny, type Places } from "../../gate/policy.ts";
import { isOffered, splitRuleList } from "../../gate/rules.ts";
import { analyseShell } from "../../gate/shell/analyse.ts";
import type { LinePlace } from "../../gate/shell/scope.ts";
import type { CLIInvocation } from "../../program/invocation.ts";
import { personOnlyTest } from "../../program/person-only.ts";
import type { Program } from "../../program/program.ts";
import { withAllowedRules } from "../../project/allowed.ts";
import { modeOfFlags, policyOf } from "../../project/policy.ts";
import { openProject, warnIfUntrusted } from "../../project/project.ts";
import { sandboxProgram } from "../../run/sandbox.ts";
import { wantsSandbox } from "../../run/shell-place.ts";
import { trustFlag } from "../person.ts";
import type { PolicyFlags } from "./options.ts";

export { tier } from "./tier.ts";

/** The policy that `belay -p` would have here, given the same flags. */
async function policyFor(inv: CLIInvocation<PolicyFlags>) {
  const { flags, globals } = inv;
  const permissionMode = modeOfFlags(globals.yes, flags.permissionMode);
  const project = await withAllowedRules(await openProject(inv, trustFlag(inv)));
  warnIfUntrusted(project);
  const allowedTools = flags.allowedTools.flatMap(splitRuleList);
  const disallowedTools = flags.disallowedTools.flatMap(splitRuleList);
  return {
    project,
    allowedTools,
    policy: policyOf(project, { permissionMode, allowedTools, disallowedTools }),
  };
}

const rowsOf = (rules: readonly NamedBlock[], source: string) =>
  rules.map(({ name, desc }) => ({ name, source, desc }));

export async function show(inv: CLIInvocation<PolicyFlags>): Promise<object> {
  const { tier, agent } = (await policyFor(inv)).policy;
  const { mode, rules, custom } = agent;
  const texts = (kind: keyof typeof rules) => rules[kind].map(({ text }) => text);
  return {
    mode,
    tier,
    deny: texts("deny"),
    ask: texts("ask"),
    allow: texts("allow"),
    blocks: [...rowsOf(custom?.blocks ?? [], "custom"), ...rowsOf(BLOCK_RULES, "built-in")],
    exceptions: [...rowsOf(custom?.exceptions ?? [], "custom"), ...rowsOf(EXCEPTIONS, "built-in")],
  };
}

type Invocation = CLIInvocation<PolicyFlags & { file?: string }>;

function fileText(file: string, inv: Invocation): string {
  const text = file === "-" ? pipedText(inv.stdin) : readConfigText(file);
  if (text === undefined) throw new UsageError(`--file: there is no file ${file}.`);
  return text;
}

function linesOf(inv: Invocation, line: string | undefined): string[] {
  const { file } = inv.flags;
  if (file === undefined && line?.trim()) return [line];
  if (file === undefined || line !== undefined) {
    throw new UsageError(
      "Give either one line in quotes, as in: belay permissions check 'git status', or --file FILE.",
    );
  }
  return fileText(file, inv)
    .split(/\r\n?|\n/)
    .filter((each) => each.trim());
}

/** Caches a look-up in the file system. Nothing runs between two lines, so its answers stay true. */
function remembering<Answer>(lookUp: (path: string) => Answer): (path: string) => Answer {
  const answers = new Map<string, Answer>();
  return (path) => {
    const answer = answers.get(path) ?? lookUp(path);
    answers.set(path, answer);
    return answer;
  };
}

function isMissing(path: string): boolean {
  try {
    return lstatSync(path, { throwIfNoEntry: false }) === undefined;
  } catch {
    return false;
  }
}

/** `follow`, with a short cut for paths that name no file, each missing folder of which would cost two thrown errors. */
function quickly(follow: Places["resolve"]): Places["resolve"] {
  const resolve: Places["resolve"] = remembering((path) =>
    !path.includes("/..") && isMissing(path) ? join(resolve(dirname(path)), basename(path)) : follow(path),
  );
  return resolve;
}

async function explain(command: string, where: LinePlace, place: SurveyPlace, settled: Decision | undefined) {
  const { policy } = place;
  const { parts } = await surveyLine(command, analyseShell(command, where), place);
  const decision = settled ?? decide({ kind: "shell", tool: "Bash", line: command, parts }, policy);
  const classified = decision.verdict === "ask" && decision.classifiable;
  return {
    command,
    effect: worstEffect(parts),
    decision: decision.verdict,
    reason: classified ? `${decision.reason}, so the classifier would be asked` : decision.reason,
  };
}

export async function check(inv: Invocation, line: string | undefined, belay: Program): Promise<object[]> {
  const lines = linesOf(inv, line);
  const { project, policy, allowedTools } = await policyFor(inv);
  const { places } = policy.agent;
  // Whether it would really start, only a run or `belay doctor` finds out.
  const hasSandbox =
    wantsSandbox(project.settings.sandbox?.mode, policy.agent, inv.env) && sandboxProgram(project);
  const isConfined = () => Boolean(hasSandbox);
  const agent = { ...policy.agent, isConfined, places: { ...places, resolve: quickly(places.resolve) } };
  const where = {
    cwd: project.cwd,
    home: homeFolder(inv.env),
    namesIn: remembering(readableNames),
    isPersonOnly: personOnlyTest(belay),
  };
  const settled = isOffered(allowedTools, "Bash") ? undefined : deny("--allowed-tools leaves out Bash");
  const place: SurveyPlace = {
    policy: { ...policy, agent },
    env: inv.env,
    signal: inv.signal,
    isCheckpointed: () => project.settings.checkpoints !== false,
    // The line is not run, so nothing will read it.
    keep: async () => "/dev/null",
    memo: new Map(),
  };
  const items: object[] = [];
  for (const each of lines) items.push(await explain(each, where, place, settled));
  return items;
}
