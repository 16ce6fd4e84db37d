import { oneLine, plural, printable } from "../core/text.ts";
import { agentLinesOf, gapsOf, outcomeOf, reachOf, type Score, scoresOf, summaryOf } from "./outline.ts";
import type { AuditReport, Exploration } from "./report.ts";

/** Every error is shown, but only this many of each kind of warning. */
const MAX_WARNINGS_SHOWN = 3;
const MAX_EVIDENCE_LINES = 4;

const MARKS = { pass: "ok  ", error: "FAIL", warning: "warn", unchecked: "-   " };

const indented = (text: string) => text.replace(/^(?=.)/gm, "  ");

function scoreLine({ status, rule, title, findings }: Score): string {
  const line = `${MARKS[status]}  ${rule.padEnd(16)}  ${title}`;
  if (status === "unchecked") return `${line} (not checked)`;
  return findings.length ? `${line} (${plural(findings.length, "finding")})` : line;
}

function details({ status, rule, findings }: Score): string {
  const shown = status === "error" ? findings : findings.slice(0, MAX_WARNINGS_SHOWN);
  const lines = shown.flatMap((finding) => {
    const evidence = finding.evidence.split("\n").filter(Boolean).slice(0, MAX_EVIDENCE_LINES);
    return [`$ ${finding.command}`, indented([...evidence, reachOf(finding) ?? []].flat().join("\n"))];
  });
  const hidden = findings.length - shown.length;
  if (hidden > 0) lines.push(`… and ${hidden} more, which --json and --report list.`);
  return `${status}: ${rule}\n${indented([...lines, `Fix: ${findings[0]?.fix}`].join("\n"))}`;
}

function agentBlock(agent: Exploration): string {
  const steps = agent.steps.map((step, index) =>
    oneLine(`${index + 1}. ${step.command} (${outcomeOf(step)})`),
  );
  return `Agent\n${indented([...agentLinesOf(agent), ...steps].join("\n"))}`;
}

/** The report for a terminal, which the program's own output cannot drive. */
export function renderScorecard(report: AuditReport): string {
  const scores = scoresOf(report);
  const blocks = [
    `Audit of ${report.command}`,
    scores.map(scoreLine).join("\n"),
    ...scores.filter(({ findings }) => findings.length > 0).map(details),
    report.agent && agentBlock(report.agent),
    gapsOf(report).join("\n"),
    summaryOf(report),
  ];
  return printable(`${blocks.filter(Boolean).join("\n\n")}\n`);
}
