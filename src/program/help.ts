import { ellipsize, oneLine, printable } from "../core/text.ts";
import { configFields } from "./config.ts";
import { exclusiveGroups } from "./from-env.ts";
import { findChild, isGroup, type SpecNode, slotsOf, type UsageStyle } from "./node.ts";
import {
  isNegatable,
  metavarOf,
  type Operand,
  type Option,
  spellingOf,
  spellingsOf,
  takesValue,
} from "./option.ts";
import { commandWords, globalOptionsOf, type HelpGroup, PAGE_OPTIONS, type Program } from "./program.ts";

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

const visible = <Item extends { hidden?: boolean }>(items: readonly Item[]) =>
  items.filter(({ hidden }) => !hidden);

const mustBeTyped = (option: Option) => option.required && option.default === undefined;

/** A spelling as help shows it: `--[no-]color` for a boolean that can be turned off. */
const shown = (option: Option, spelling = "") =>
  isNegatable(option) ? spelling.replace(/^--/, "--[no-]") : spelling;

function verbsUsage(node: SpecNode, style: UsageStyle): string {
  if (style !== "argparse") return style === "git" ? "<command> [<args>]" : "<COMMAND>";
  const names = visible(node.subcommands).map(({ name }) => name);
  return names.length > MAX_LISTED_VERBS ? "COMMAND ..." : `{${names.join(",")}} ...`;
}

function optionsUsage(options: readonly Option[], style: UsageStyle): string[] {
  const spelled = (option: Option) => {
    const spelling =
      option.valueOptional || style === "clap" ? (option.long ?? option.short) : spellingsOf(option)[0];
    return `${shown(option, spelling)}${valueLabel(option, style)}`;
  };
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
  const inherited = path.slice(0, -1).flatMap(({ options }) => options.filter(mustBeTyped));
  const words = [
    ...optionsUsage(visible([...inherited, ...node.options]), style),
    ...(isGroup(node) ? [verbsUsage(node, style)] : slots),
  ];
  return `${start}${wrap(words, Math.min(start.length, WIDTH / 2))}`.trimEnd();
}

function noted(description = "", notes: unknown[]): string {
  const given = notes.filter(Boolean);
  return given.length ? `${description} (${given.join("; ")})` : description;
}

function optionRow(option: Option, style: UsageStyle, rivals: Option[] = []): Row {
  const label = `${spellingsOf(option)
    .map((each) => shown(option, each))
    .join(", ")}${valueLabel(option, style)}`;
  const notes = [
    option.choices && !label.includes("{") && `one of: ${option.choices.join(", ")}`,
    option.multiple && "repeatable",
    option.env && `env: ${option.env}`,
    option.default !== undefined && !option.secret && `default: ${option.default}`,
    rivals.length > 0 && `not with ${rivals.map(spellingOf).join(" or ")}`,
  ];
  return [label, noted(option.description, notes)];
}

function slotRows(slot: Operand, style: UsageStyle): Row[] {
  const { name = "ARG", description, choices } = slot;
  const notes = [
    choices && `one of: ${choices.join(", ")}`,
    slot.default !== undefined && `default: ${slot.default}`,
  ];
  const text = noted(description, notes);
  return text ? [[operandLabel(name, style), text]] : [];
}

/** The variables that configure a program by itself, or the keys that configure an install. */
function configSection({ spec, variableOf }: Program, style: UsageStyle): string {
  const rows = (spec.configModel ? configFields(spec.configModel) : []).map((field): Row => {
    const fallback = typeof field.default === "object" ? JSON.stringify(field.default) : field.default;
    const notes = [
      field.required && "required",
      field.secret && "secret",
      fallback !== undefined && `default: ${fallback}`,
    ];
    return [variableOf?.(field) ?? field.path.join("."), noted(field.description, notes)];
  });
  return section(variableOf ? "config variables" : "config of this install", rows, style);
}

function verbRow(node: SpecNode, prefix = ""): Row {
  const label = node.aliases.length ? `${node.name} (${node.aliases.join(", ")})` : node.name;
  return [`${prefix}${label}`, ellipsize(node.description?.split("\n")[0] ?? "", 2 * WIDTH)];
}

function effectNote({ write, destructive, production, effect: byFlags, stdin }: SpecNode): string {
  const subject = byFlags ? "With some options, this command" : "This command";
  const effect = destructive ? `${subject} is destructive.` : write && `${subject} makes changes.`;
  const input =
    stdin &&
    (stdin === "required" ? "It needs standard input." : "It reads standard input, if any is piped.");
  return [effect, input, production && "On production it needs a person's confirmation."]
    .filter(Boolean)
    .join(" ");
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
  const isAbbreviation = ({ long = "" }) => taken.some((spelling) => spelling.startsWith(long));
  const paging = node.paged ? PAGE_OPTIONS.filter((each) => !isAbbreviation(each)) : [];
  const help = automatic.filter(({ long }) => long === "--help");
  const globals = automatic.filter(({ long }) => long !== "--help");
  const builtins = atRoot
    ? (program.builtins ?? []).filter(({ name }) => !findChild(spec.subcommands, name))
    : [];
  const rivalsOf = (option: Option) =>
    exclusiveGroups({ path }).flatMap((group) =>
      group.includes(option) ? visible(group).filter((each) => each !== option) : [],
    );
  const groups = (atRoot && program.helpGroups) || [];
  const isLoose = (name = "") => !groups.some(({ members }) => members.includes(name));
  const optionRows = (options: Option[]) =>
    visible(options)
      .filter(({ long }) => isLoose(long))
      .map((option) => optionRow(option, style, rivalsOf(option)));

  const opening = [usageLine(program, path), [node.description, effectNote(node)].filter(Boolean).join("\n")];
  const blocks = [
    ...(style === "clap" ? opening.toReversed() : opening),
    ...groups.map((group) => groupSection(group, node.subcommands, [...declared, ...automatic], style)),
    section(
      "commands",
      visible(node.subcommands)
        .filter(({ name }) => isLoose(name))
        .map((child) => verbRow(child)),
      style,
    ),
    section(
      "arguments",
      slotsOf(node).flatMap((slot) => slotRows(slot, style)),
      style,
    ),
    section("options", optionRows([...declared, ...paging, ...help]), style),
    section(
      "built-in commands",
      builtins.map((child) => verbRow(child, isGroup(spec) ? "" : "--")),
      style,
    ),
    atRoot ? configSection(program, style) : "",
    atRoot ? section("global options", optionRows(globals), style) : "",
    node.epilog,
  ];
  return printable(`${blocks.filter(Boolean).join("\n\n")}\n`);
}
