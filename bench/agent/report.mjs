// The benchmark's tables.

// [key, heading, decimals]
const COLUMNS = [
  ["versionMs", "version ms", 0],
  ["firstRequestMs", "1st request ms", 0],
  ["oneShotMs", "one-shot ms", 0],
  ["oneShotCpuMs", "CPU ms", 0],
  ["oneShotRssMb", "RSS MB", 0],
  ["firstRequestBytes", "1st request bytes", 0],
  ["readGapEarlyMs", "read gap 1-20", 1],
  ["readGapLateMs", "read gap 181-200", 1],
  ["readRunSeconds", "200 reads s", 1],
  ["readRunRssMb", "200 reads RSS MB", 0],
  ["shellGapMs", "shell gap", 1],
  ["stablePrefixPercent", "prefix %", 1],
];

function markdownTable([headings, ...rows]) {
  const widths = headings.map((_, i) => Math.max(...[headings, ...rows].map((row) => row[i].length)));
  const line = (row) =>
    `| ${row.map((cell, i) => (i ? cell.padStart(widths[i]) : cell.padEnd(widths[i]))).join(" | ")} |`;
  return [headings, widths.map((width) => "-".repeat(width)), ...rows].map(line).join("\n");
}

/** Every figure of every agent. */
function detailTable(agents) {
  return markdownTable([
    ["agent", ...COLUMNS.map(([, heading]) => heading)],
    ...agents.map(({ name, medians }) => [
      name,
      ...COLUMNS.map(([key, , decimals]) => medians[key]?.toFixed(decimals) ?? "-"),
    ]),
  ]);
}

/** A set-up's figures, with Belay's as times the floor, beside the target. */
function targetTable(figures, agents) {
  const [floor, belay] = ["floor", "belay"].map(
    (name) => agents.find((agent) => agent.name === name).medians,
  );
  const row = ({ key, label, target }) => {
    const ratio = (belay[key] / floor[key]).toFixed(2);
    const values = agents.map(({ medians }) => medians[key]?.toFixed(medians[key] < 10 ? 2 : 0) ?? "-");
    return [
      label,
      ...values,
      ratio,
      target ? `${target}, ${Number(ratio) <= target ? "met" : "missed"}` : "",
    ];
  };
  return markdownTable([
    ["figure", ...agents.map(({ name }) => name), "times the floor", "target"],
    ...figures.filter(({ key }) => key in belay && key in floor).map(row),
  ]);
}

export function formatSetup({ title, figures, detailed }, agents) {
  return [
    title,
    ...(detailed ? [detailTable(agents)] : []),
    targetTable(figures, agents),
    ...agents.flatMap(({ name, failures }) => failures.map((failure) => `FAILED ${name} ${failure}`)),
  ].join("\n\n");
}
