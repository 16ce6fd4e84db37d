import { ellipsize, oneLine, printable } from "../core/text.ts";
import { findChild, isGroup, type SpecNode, slotsOf, type UsageStyle } from "./node.ts";
import { metavarOf, type Operand, type Option, spellingsOf, takesValue } from "./option.ts";
import { commandWords, globalOptionsOf, type HelpGroup, type Program } from "./program.ts";

const WIDTH = 100;
const MAX_LABEL_WIDTH = 30;
const MAX_LISTED_VERBS = 12;

/** Groups share one column of text, and fit the narrowest window that is common. */
const GROUP_LAYOUT = { width: 80, labelWidth: 24 };

type Row = readonly [label: string, text: string];

/** Lays `words` out from column `indent`, which the caller has already reached on the first line. */
function wrap(words: string[], indent: number, width = WIDTH): string {
  const lines = [""];
  for (const word of words) {
    const last = lines.at(-1) ?? "";
    if (last && indent + last.length + word.length >= width) lines.push(word);
    else lines[lines.length - 1] = last ? `${last} ${word}` : word;
  }
  return lines.join(`\n${" ".repeat(indent)}`);
}

function fittedLayout(rows: Row[]) {
  const lengths = rows.map(([label]) => label.length).filter((length) => length <= MAX_LABEL_WIDTH);
  return { width: WIDTH, labelWidth: Math.max(0, ...lengths) };
}

function section(title: string, rows: Row[], style: UsageStyle, layout = fittedLayout(rows)): string {
  if (rows.length === 0) return "";
  const { width, labelWidth } = layout;
  const indent = labelWidth + 4;
  const lines = rows.map(([label, text]) => {
    const start =
      label.length > labelWidth ? `  ${label}\n${" ".repeat(indent)}` : `  ${label}`.padEnd(indent);
    return `${start}${wrap(oneLine(text).split(" "), indent, width)}`.trimEnd();
  });
  const heading = style === "clap" ? title.replace(/^./, (letter) => letter.toUpperCase()) : title;
  return [`${heading}:`, ...lines].join("\n");
}

/** What follows an option's spelling, such as ` NAME` or `[=<when>]`. */
export function valueLabel(option: Option, style: UsageStyle): string {
  if (!takesValue(option)) return "";
  const metavar = metavarOf(option);
  const choices = option.choices && !option.metavar ? `{${option.choices.join(",")}}` : "";
  const plain = choices && choices.length <= 60 ? choices : metavar;
  const name = { argparse: plain, git: `<${metavar.toLowerCase()}>`, clap: `<${metavar}>` }[style];
  if (option.valueOptional) return `[=${name}]`;
  return option.pair ? ` ${style === "argparse" ? "NAME" : "<name>"} ${name}` : ` ${name}`;
}

export function operandLabel(name: string, style: UsageStyle): string {
  return { argparse: name, git: `<${name.toLowerCase()}>`, clap: `<${name}>` }[style];
}

function slotUsage(slot: Operand, repeats: boolean, style: UsageStyle): string {
  const name = slot.name ?? "ARG";
  const label = operandLabel(name, style);
  if (style === "clap") return `${slot.required ? label : `[${name}]`}${repeats ? "..." : ""}`;
  if (style === "git")
    return slot.required ? `${label}${repeats ? "..." : ""}` : `[${label}${repeats ? "..." : ""}]`;
  if (!repeats) return slot.required ? label : `[${label}]`;
  return slot.required ? `${label} [${label} ...]` : `[${label} ...]`;
}

function verbsUsage(node: SpecNode, style: UsageStyle): string {
  if (style !== "argparse") return style === "git" ? "<command> [<args>]" : "<COMMAND>";
  const names = node.subcommands.map(({ name }) => name);
  return names.length > MAX_LISTED_VERBS ? "COMMAND ..." : `{${names.join(",")}} ...`;
}

function optionsUsage(options: readonly Option[], style: UsageStyle): string[] {
  const spelled = (option: Option) => {
    const spelling =
      option.valueOptional || style === "clap" ? (option.long ?? option.short) : spellingsOf(option)[0];
    return `${spelling}${valueLabel(option, style)}`;
  };
  const mustBeTyped = (option: Option) => option.required && option.default === undefined;
  if (style === "clap") return ["[OPTIONS]", ...options.filter(mustBeTyped).map(spelled)];
  const words = options.map((option) => (mustBeTyped(option) ? spelled(option) : `[${spelled(option)}]`));
  return style === "git" || options.some(({ short }) => short === "-h") ? words : [...words, "[-h]"];
}

export function usageLine(program: Program, path: readonly SpecNode[]): string {
  const style = program.spec.usageStyle ?? "argparse";
  const node = path.at(-1) ?? program.spec;
  const start = `${style === "clap" ? "Usage" : "usage"}: ${commandWords(program, path).join(" ")} `;
  const slots = slotsOf(node).map((slot) =>
    slotUsage(slot, slot === node.rest || Boolean(slot.remainder), style),
  );
  const words = [
    ...optionsUsage(node.options, style),
    ...(isGroup(node) ? [verbsUsage(node, style)] : slots),
  ];
  return `${start}${wrap(words, Math.min(start.length, WIDTH / 2))}`.trimEnd();
}

function optionRow(option: Option, style: UsageStyle): Row {
  const label = `${spellingsOf(option).join(", ")}${valueLabel(option, style)}`;
  const notes = [
    option.choices && !label.includes("{") && `one of: ${option.choices.join(", ")}`,
    option.multiple && "repeatable",
    option.env && `env: ${option.env}`,
    option.default !== undefined && `default: ${option.default}`,
  ].filter(Boolean);
  return [label, `${option.description ?? ""}${notes.length ? ` (${notes.join("; ")})` : ""}`];
}

function verbRow(node: SpecNode, prefix = ""): Row {
  const label = node.aliases.length ? `${node.name} (${node.aliases.join(", ")})` : node.name;
  return [`${prefix}${label}`, ellipsize(node.description?.split("\n")[0] ?? "", 2 * WIDTH)];
}

function effectNote({ write, destructive, production, effect: byFlags }: SpecNode): string {
  const subject = byFlags ? "With some options, this command" : "This command";
  const effect = destructive ? `${subject} is destructive.` : write && `${subject} makes changes.`;
  return [effect, production && "On production it needs a person's confirmation."].filter(Boolean).join(" ");
}

function groupSection(
  group: HelpGroup,
  verbs: readonly SpecNode[],
  options: Option[],
  style: UsageStyle,
): string {
  const rows = group.members.flatMap((member) => [
    ...verbs.filter(({ name }) => name === member).map((verb) => verbRow(verb)),
    ...options.filter(({ long }) => long === member).map((option) => optionRow(option, style)),
  ]);
  return section(group.title, [...(group.examples ?? []), ...rows], style, GROUP_LAYOUT);
}

/** The one renderer of `--help` and `man`. */
export function renderHelp(program: Program, fullPath: readonly SpecNode[]): string {
  const { spec, defaultLeaf } = program;
  const style = spec.usageStyle ?? "argparse";
  const path = fullPath.filter((each) => each !== defaultLeaf);
  const node = path.at(-1) ?? spec;
  const atRoot = path.length === 1;
  const declared = [...path.toReversed(), ...(atRoot && defaultLeaf ? [defaultLeaf] : [])].flatMap(
    (each) => each.options,
  );
  const taken = declared.flatMap(spellingsOf);
  const free = (spelling?: string) => (spelling && !taken.includes(spelling) ? spelling : undefined);
  const automatic = globalOptionsOf(program)
    .filter((each) => free(each.long))
    .map((each) => ({ ...each, short: free(each.short) }));
  const help = automatic.filter(({ long }) => long === "--help");
  const globals = automatic.filter(({ long }) => long !== "--help");
  const builtins = atRoot
    ? (program.builtins ?? []).filter(({ name }) => !findChild(spec.subcommands, name))
    : [];
  const described = slotsOf(node).filter((slot) => slot.description);
  const groups = (atRoot && program.helpGroups) || [];
  const isLoose = (name = "") => !groups.some(({ members }) => members.includes(name));
  const optionRows = (options: Option[]) =>
    options.filter(({ long }) => isLoose(long)).map((option) => optionRow(option, style));

  const opening = [usageLine(program, path), [node.description, effectNote(node)].filter(Boolean).join("\n")];
  const blocks = [
    ...(style === "clap" ? opening.toReversed() : opening),
    ...groups.map((group) => groupSection(group, node.subcommands, [...declared, ...automatic], style)),
    section(
      "commands",
      node.subcommands.filter(({ name }) => isLoose(name)).map((child) => verbRow(child)),
      style,
    ),
    section(
      "arguments",
      described.map((slot) => [operandLabel(slot.name ?? "ARG", style), slot.description ?? ""]),
      style,
    ),
    section("options", optionRows([...declared, ...help]), style),
    section(
      "built-in commands",
      builtins.map((child) => verbRow(child, isGroup(spec) ? "" : "--")),
      style,
    ),
    atRoot ? section("global options", optionRows(globals), style) : "",
    node.epilog,
  ];
  return printable(`${blocks.filter(Boolean).join("\n\n")}\n`);
}
