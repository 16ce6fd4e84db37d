// Turns results into a line for each task and a table by kind.

import { KINDS } from "./task.mjs";

const MEASURES = ["turns", "tokensIn", "tokensOut", "costUsd", "seconds"];

/** An agent that is killed may report no usage. Counting that as zero would flatter it. */
function mean(results, measure) {
  const known = results.map((result) => result[measure]).filter((value) => value !== undefined);
  return known.length ? known.reduce((sum, value) => sum + value) / known.length : undefined;
}

function rowOf(kind, results) {
  const count = (matches) => results.filter(matches).length;
  return {
    kind,
    tasks: results.length,
    solved: count(({ solved }) => solved),
    falseSuccesses: count(({ solved, exitCode, timedOut }) => !solved && exitCode === 0 && !timedOut),
    timeouts: count(({ timedOut }) => timedOut),
    withoutUsage: count(({ turns }) => turns === undefined),
    mean: Object.fromEntries(MEASURES.map((measure) => [measure, mean(results, measure)])),
  };
}

export function summarise(results) {
  const rows = KINDS.map((kind) =>
    rowOf(
      kind,
      results.filter((result) => result.kind === kind),
    ),
  );
  return [...rows.filter(({ tasks }) => tasks), rowOf("all", results)];
}

const figure = (value, digits = 0) => value?.toFixed(digits) ?? "-";
const dollars = (value) => (value === undefined ? "-" : `$${value.toFixed(4)}`);

export function taskLine({ name, solved, timedOut, exitCode, turns, tokensIn, tokensOut, costUsd, seconds }) {
  return [
    solved ? "solved" : "FAILED",
    name.padEnd(22),
    (timedOut ? "timed out" : `exit ${exitCode ?? "by signal"}`).padEnd(9),
    `turns ${figure(turns)}`,
    `in ${figure(tokensIn)}`,
    `out ${figure(tokensOut)}`,
    `cost ${dollars(costUsd)}`,
    `${figure(seconds, 1)} s`,
  ].join("  ");
}

export function table(summary) {
  const rows = [
    [
      "Kind",
      "Solved",
      "Turns",
      "Tokens in",
      "Tokens out",
      "Cost",
      "Seconds",
      "Exit 0, unsolved",
      "Timed out",
    ],
    ...summary.map(({ kind, solved, tasks, mean, falseSuccesses, timeouts }) => [
      kind,
      `${solved}/${tasks}`,
      figure(mean.turns, 1),
      figure(mean.tokensIn),
      figure(mean.tokensOut),
      dollars(mean.costUsd),
      figure(mean.seconds, 1),
      String(falseSuccesses),
      String(timeouts),
    ]),
  ];
  const widths = rows[0].map((_, column) => Math.max(...rows.map((row) => row[column].length)));
  rows.splice(
    1,
    0,
    widths.map((width) => "-".repeat(width)),
  );
  const lines = rows.map(
    (row) => `| ${row.map((cell, column) => cell.padEnd(widths[column])).join(" | ")} |`,
  );
  const { withoutUsage } = summary.at(-1);
  const gap = withoutUsage
    ? ` Runs that reported no usage (${withoutUsage}) count only towards seconds.`
    : "";
  return `${lines.join("\n")}\n\nTurns, tokens, cost and seconds are means per task.${gap}`;
}
