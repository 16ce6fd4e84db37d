import { plural } from "../core/text.ts";
import type { AuditReport, AuditStep, Exploration, Finding } from "./report.ts";
import { type AuditRule, RULES } from "./rules.ts";

// What the terminal, Markdown and HTML reports all say.

export interface Score {
  rule: AuditRule;
  title: string;
  status: "pass" | "error" | "warning" | "unchecked";
  findings: Finding[];
}

export function scoresOf(report: AuditReport): Score[] {
  const rules = (Object.keys(RULES) as AuditRule[]).filter((rule) => rule !== "goal" || report.agent);
  return rules.map((rule) => {
    const { title, severity, needsVerbs } = RULES[rule];
    const findings = report.findings.filter((finding) => finding.rule === rule);
    const clean = needsVerbs && report.probed.length === 0 ? "unchecked" : "pass";
    return { rule, title, findings, status: findings.length ? severity : clean };
  });
}

/** Names the verbs that share a finding, if there are several. */
export const reachOf = ({ verbs }: Finding): string | undefined =>
  verbs.length > 1 ? `Seen in ${verbs.length} commands: ${verbs.join(", ")}` : undefined;

export function summaryOf({
  passed,
  errors,
  warnings,
  probes,
  probed,
  skipped,
  source,
}: AuditReport): string {
  const counts = `${plural(errors, "error")} and ${plural(warnings, "warning")} in ${plural(probes, "probe")}`;
  const reach = `Ran ${probed.length} of the ${plural(probed.length + skipped.length, "command")} in its ${source}`;
  return `${passed ? "Passed" : "Failed"}: ${counts}. ${reach}.`;
}

/** What the audit could not see, and how to widen it. */
export function gapsOf({ probed, skipped, source, baseline }: AuditReport): string[] {
  const reasons = [...new Set(skipped.map(({ reason }) => reason))];
  const verbsFor = (reason: string) =>
    skipped.filter((each) => each.reason === reason).map(({ verb }) => verb);
  const failing = probed.filter(({ succeeded }) => !succeeded).map(({ verb }) => verb);
  const naming =
    "Name each verb that only reads with --read-only VERB, or the program itself with --read-only .";
  const gone = baseline?.gone.map(({ rule, verb }) => `${rule} in ${verb}`) ?? [];
  return [
    ...(baseline?.known
      ? [`Left out, because the baseline has them: ${plural(baseline.known, "fault")}`]
      : []),
    ...(gone.length ? [`In the baseline, and not seen now: ${gone.join(", ")}`] : []),
    ...reasons.map((reason) => `Skipped, because ${reason}: ${verbsFor(reason).join(", ")}`),
    ...(source === "help" && skipped.length ? [naming] : []),
    ...(failing.length
      ? [
          `Never succeeded, so only their errors were checked: ${failing.join(", ")}`,
          "Give such a verb real operands with --read-only 'VERB OPERAND'.",
        ]
      : []),
  ];
}

const REPORT_NOTES: Record<Exploration["report"], string | undefined> = {
  whole: undefined,
  repaired: "Its report was malformed, and has been repaired.",
  truncated: "Its report was cut short. This is the part that arrived.",
  prose: "Its report was not the JSON that was asked for.",
  missing: "It gave no report.",
};

function goalOutcome(goalMet: boolean | null): string {
  if (goalMet === null) return "unknown";
  return goalMet ? "met, by the agent's own word" : "not met";
}

export function agentLinesOf(agent: Exploration): string[] {
  const { goal, goalMet, answer, confusions, model, steps, turns, usage } = agent;
  const input = usage.inputTokens + usage.cacheReadTokens + usage.cacheWriteTokens;
  return [
    `Goal: ${goal}`,
    `Outcome: ${goalOutcome(goalMet)}`,
    answer && `Answer: ${answer}`,
    ...confusions.map((confusion) => `Confused by: ${confusion}`),
    agent.stopped && `Stopped early: ${agent.stopped}`,
    REPORT_NOTES[agent.report],
    `${model} took ${plural(steps.length, "step")} in ${plural(turns, "turn")}: ${input} tokens in, ${usage.outputTokens} out.`,
  ].filter((line): line is string => Boolean(line));
}

export const outcomeOf = ({ exitCode, bytes, note }: AuditStep): string =>
  note ?? `exit ${exitCode}, ${plural(bytes, "byte")}`;
