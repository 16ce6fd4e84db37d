import { existsSync, statSync } from "node:fs";
import { basename } from "node:path";
import type { Audit } from "../../audit/audit.ts";
import { readBaseline, writeBaseline } from "../../audit/baseline.ts";
import { auditByRules } from "../../audit/by-rules.ts";
import { rendererFor } from "../../audit/document.ts";
import { explore } from "../../audit/explore.ts";
import type { Exploration } from "../../audit/report.ts";
import { renderScorecard } from "../../audit/scorecard.ts";
import { inAgentShell } from "../../consent/judge.ts";
import { askBelay } from "../../consent/relay-judge.ts";
import { CLIError, EXIT, UsageError } from "../../core/errors.ts";
import { ifExists } from "../../core/files.ts";
import { checkAtLeast } from "../../core/limits.ts";
import { shellLine } from "../../core/text.ts";
import { writeWhole } from "../../core/write-file.ts";
import { personOnlyError } from "../../program/consent.ts";
import { type CLIInvocation, IOResult } from "../../program/invocation.ts";
import { hideProviderKeys } from "../../project/models/credentials.ts";
import { providerTableOf } from "../../project/models/providers.ts";
import { policyOf } from "../../project/policy.ts";
import { openProject, warnIfUntrusted } from "../../project/project.ts";
import { openModels } from "../../run/models.ts";
import { trustFlag } from "../person.ts";
import type { AuditFlags } from "./options.ts";

type Invocation = CLIInvocation<AuditFlags>;

/** Finds the model and its credentials. Nothing is sent until the result is called. */
async function openExplorer(goal: string, inv: Invocation): Promise<(audit: Audit) => Promise<Exploration>> {
  const { env, flags, secrets, warn } = inv;
  const project = await openProject(inv, trustFlag(inv));
  const table = providerTableOf(project);
  hideProviderKeys(table, { env, secrets });
  const options = { model: flags.model, permissionMode: "dontAsk" } as const;
  const models = await openModels({ options, keys: {} }, undefined, table, project);
  warnIfUntrusted(project);
  const policy = policyOf(project, options);
  return (audit) => explore(audit, { ...models, policy, goal, maxSteps: flags.maxSteps, warn });
}

function checkLine({ argv, texts, flags }: Invocation): void {
  const start = argv.length - texts.length;
  // The gate finds the audited command by these dashes.
  if (argv[start - 1] !== "--") {
    const [first = ""] = texts;
    if (first.startsWith("-"))
      throw new UsageError(`belay audit has no option '${first}'. See 'belay audit --help'.`);
    throw new UsageError(
      `Put Belay's options first, then --, then the program: belay audit -- ${shellLine([first])}`,
    );
  }
  if (flags.goal?.trim() === "") throw new UsageError("--goal is empty. Say what the agent should find out.");
  if (flags.model !== undefined && flags.goal === undefined)
    throw new UsageError("--model chooses the agent's model, so it needs --goal.");
  if (flags.updateBaseline && !flags.baseline)
    throw new UsageError("--update-baseline needs --baseline FILE.");
  checkAtLeast("--max-steps", flags.maxSteps, 1);
  if (flags.report && ifExists(() => statSync(flags.report ?? "").isDirectory()))
    throw new UsageError(`--report: '${flags.report}' is a folder.`);
}

/** Puts a probe to the gate of the Belay whose agent started the audit, since that agent's line does not show it. */
async function askGate([program = "", ...args]: readonly string[], { env, argv, cwd, secrets }: Invocation) {
  const tool = basename(program);
  const line = secrets.redactText(shellLine([tool, ...args]));
  const action = { kind: "command", tool, line, effect: "read", production: false, cwd } as const;
  const decision = await askBelay(action, { env, argv, cwd, readPipedInput: () => "none" });
  if (!decision) throw personOnlyError("start an audit where Belay's gate cannot be reached");
  if (decision.verdict !== "allow")
    throw new CLIError("PERMISSION_DENIED", `Permission denied for \`${line}\`: ${decision.reason}`);
}

export async function runAudit(inv: Invocation): Promise<IOResult> {
  const { cwd, env, secrets, signal, flags, texts } = inv;
  checkLine(inv);
  const render = flags.report && rendererFor(flags.report);
  const { baseline, updateBaseline } = flags;
  let known =
    baseline && (!updateBaseline || existsSync(baseline)) ? await readBaseline(baseline) : undefined;
  // Before any probe, so that a missing key is reported at once.
  const explore = flags.goal && (await openExplorer(flags.goal, inv));
  async function beforeRun(argv: readonly string[]): Promise<void> {
    if (inAgentShell(env)) await askGate(argv, inv);
    inv.progress(shellLine(argv));
  }
  const options = { cwd, env, secrets, signal, timeoutSeconds: flags.timeout, beforeRun };
  const audit = await auditByRules(texts, flags.readOnly, options);
  const exploration = explore ? await explore(audit) : undefined;
  if (baseline && updateBaseline) known = writeBaseline(baseline, audit.report(exploration).findings);
  const report = audit.report(exploration, known);
  if (flags.report && render) writeWhole(flags.report, render(report));
  return new IOResult({
    stdout: renderScorecard(report),
    data: report,
    exitCode: report.passed ? EXIT.done : EXIT.failed,
  });
}
