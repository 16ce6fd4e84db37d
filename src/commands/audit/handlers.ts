import { statSync } from "node:fs";
import { basename } from "node:path";
import { auditByRules } from "../../audit/by-rules.ts";
import { renderScorecard } from "../../audit/scorecard.ts";
import { inAgentShell } from "../../consent/judge.ts";
import { CLIError, EXIT, UsageError } from "../../core/errors.ts";
import { ifExists } from "../../core/files.ts";
import { shellLine } from "../../core/text.ts";
import { writeWhole } from "../../core/write-file.ts";
import { personOnlyError } from "../../program/consent.ts";
import { type CLIInvocation, IOResult } from "../../program/invocation.ts";
import type { AuditFlags } from "./options.ts";

type Invocation = CLIInvocation<AuditFlags>;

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
  if (flags.maxSteps < 1) throw new UsageError(`--max-steps must be 1 or more, not ${flags.maxSteps}.`);
  if (flags.report && ifExists(() => statSync(flags.report ?? "").isDirectory()))
    throw new UsageError(`--report: '${flags.report}' is a folder.`);
}

/** The agent's line does not show the probes, so each is put to the gate of the Belay that runs that agent. */
async function askGate([program = "", ...args]: readonly string[], { env, argv, cwd, secrets }: Invocation) {
  const tool = basename(program);
  const line = secrets.redactText(shellLine([tool, ...args]));
  const action = { kind: "command", tool, line, effect: "read", production: false, cwd } as const;
  const { askBelay } = await import("../../consent/relay-judge.ts");
  const decision = await askBelay(action, { env, argv, cwd, readPipedInput: () => "none" });
  if (!decision) throw personOnlyError("start an audit where Belay's gate cannot be reached");
  if (decision?.verdict !== "allow")
    throw new CLIError("PERMISSION_DENIED", `Permission denied for \`${line}\`: ${decision?.reason}`);
}

export async function runAudit(inv: Invocation): Promise<IOResult> {
  const { cwd, env, secrets, signal, flags, texts } = inv;
  checkLine(inv);
  const render = flags.report && (await import("../../audit/document.ts")).rendererFor(flags.report);
  // Before any probe, so that a missing key is reported at once.
  const explore = flags.goal && (await (await import("./agent.ts")).openExplorer(flags.goal, inv));
  async function beforeRun(argv: readonly string[]): Promise<void> {
    if (inAgentShell(env)) await askGate(argv, inv);
    inv.progress(shellLine(argv));
  }
  const options = { cwd, env, secrets, signal, timeoutSeconds: flags.timeout, beforeRun };
  const audit = await auditByRules(texts, flags.readOnly, options);
  const report = audit.report(explore ? await explore(audit) : undefined);
  if (flags.report && render) writeWhole(flags.report, render(report));
  return new IOResult({
    stdout: renderScorecard(report),
    data: report,
    exitCode: report.passed ? EXIT.done : EXIT.failed,
  });
}
