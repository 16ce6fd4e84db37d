import { extname } from "node:path";
import { UsageError } from "../core/errors.ts";
import { oneLine, printable } from "../core/text.ts";
import { escapeMarkdown } from "../memory/shares/markdown.ts";
import { escapeMarkup, MONO, themed } from "../memory/shares/markup.ts";
import { fenced } from "../sessions/fence.ts";
import { agentLinesOf, gapsOf, outcomeOf, reachOf, scoresOf, summaryOf } from "./outline.ts";
import type { AuditReport } from "./report.ts";

/** Each part takes plain text, and is the only place where it is escaped. */
interface Format {
  heading(level: number, text: string): string;
  paragraph(text: string): string;
  code(text: string): string;
  table(header: string[], rows: string[][]): string;
  page(title: string, parts: string[]): string;
}

const markdownRow = (cells: string[]) =>
  `| ${cells.map((cell) => escapeMarkdown(oneLine(cell))).join(" | ")} |`;

const MARKDOWN: Format = {
  heading: (level, text) => `${"#".repeat(level)} ${escapeMarkdown(oneLine(text))}`,
  paragraph: (text) => escapeMarkdown(oneLine(text)),
  code: (text) => fenced(text, "text"),
  table: (header, rows) =>
    [markdownRow(header), `|${" --- |".repeat(header.length)}`, ...rows.map(markdownRow)].join("\n"),
  page: (_title, parts) => `${parts.join("\n\n")}\n`,
};

const STYLE = `body { max-width: 56rem; margin: 2rem auto; padding: 0 1rem; font: 16px/1.5 system-ui, sans-serif }
pre { padding: .75rem 1rem; border-radius: 6px; font: 14px/1.4 ${MONO}; white-space: pre-wrap; overflow-wrap: anywhere }
table { width: 100%; border-collapse: collapse }
th, td { padding: .25rem .75rem .25rem 0; text-align: left }
${themed(
  ({ page, ink, card, line, good, bad, accent, muted }) => `body { background: ${page}; color: ${ink} }
pre { background: ${card}; border: 1px solid ${line} } tr { border-bottom: 1px solid ${line} }
.pass { color: ${good} } .error { color: ${bad} } .warning { color: ${accent} } .unchecked { color: ${muted} }`,
)}`;

const element = (tag: string, text: string) => `<${tag}>${escapeMarkup(text)}</${tag}>`;

const htmlCell = (text: string) =>
  /^(pass|error|warning|unchecked)$/.test(text) ? `<td class="${text}">${text}</td>` : element("td", text);

const HTML: Format = {
  heading: (level, text) => element(`h${level}`, text),
  paragraph: (text) => element("p", text),
  code: (text) => element("pre", text),
  table(header, rows) {
    const lines = [header.map((text) => element("th", text)), ...rows.map((row) => row.map(htmlCell))];
    return `<table>\n${lines.map((cells) => `<tr>${cells.join("")}</tr>\n`).join("")}</table>`;
  },
  page: (title, parts) => `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
${element("title", title)}
<style>
${STYLE}
</style>
${parts.join("\n")}
</html>
`,
};

const FORMATS = new Map([
  [".md", MARKDOWN],
  [".markdown", MARKDOWN],
  [".html", HTML],
  [".htm", HTML],
]);

function render(report: AuditReport, { heading, paragraph, code, table, page }: Format): string {
  const { agent } = report;
  const title = `Audit of ${report.command}`;
  const scores = scoresOf(report);
  const gaps = gapsOf(report);
  const scorecard = scores.map(({ status, rule, title, findings }) => [
    status,
    rule,
    title,
    `${findings.length}`,
  ]);
  const details = scores.flatMap(({ status, rule, findings }) =>
    findings[0]
      ? [
          heading(2, `${status}: ${rule}`),
          ...findings.map((each) =>
            code([`$ ${each.command}`, each.evidence, reachOf(each) ?? []].flat().join("\n")),
          ),
          paragraph(`Fix: ${findings[0].fix}`),
        ]
      : [],
  );
  const steps =
    agent?.steps.map((step, index) => `${index + 1}. ${step.command}\n   ${outcomeOf(step)}`) ?? [];
  const parts = [
    heading(1, title),
    paragraph(summaryOf(report)),
    table(["Result", "Rule", "Check", "Findings"], scorecard),
    ...details,
    ...(agent
      ? [heading(2, "Agent"), code([...agentLinesOf(agent), "", ...steps].join("\n").trimEnd())]
      : []),
    ...(gaps.length ? [heading(2, "Not checked"), ...gaps.map(paragraph)] : []),
  ];
  return printable(page(title, parts));
}

/** Chooses by the file's name, so that a wrong one is refused before anything runs. */
export function rendererFor(file: string): (report: AuditReport) => string {
  const format = FORMATS.get(extname(file).toLowerCase());
  if (!format) throw new UsageError(`--report: '${file}' must end in .md or .html.`);
  return (report) => render(report, format);
}
