import { basename } from "node:path";
import { wholeLines } from "../../../../core/hunks.ts";
import { shellLine } from "../../../../core/text.ts";
import type { FileInfo } from "../../../../program/doors.ts";
import { toText } from "../../bytes.ts";
import { type Call, CommandError, isStream } from "../../call.ts";
import type { Options } from "../../options.ts";
import { Pattern, wildcardTest } from "../../patterns/pattern.ts";
import { translate } from "../../patterns/translate.ts";
import { below, defineCommand, unsupported } from "../define.ts";
import { fitted } from "../files/facts.ts";
import { formatTime } from "../times.ts";
import { changesOf } from "./diff-changes.ts";
import {
  byGroup,
  byLine,
  type Change,
  type Comparison,
  forEd,
  normal,
  sideBySide,
  unified,
  withContext,
} from "./diff-formats.ts";

const LINE_FORMATS = { same: "unchanged-line-format", removed: "old-line-format", added: "new-line-format" };
const GROUP_FORMATS = ["unchanged", "old", "new", "changed"].map((kind) => `${kind}-group-format`);
const CONTEXT_STYLES = ["u", "U", "unified", "c", "C", "context"];
/** The options of each way to show a difference. */
const STYLES = [["u", "U", "unified"], ["c", "C", "context"], ["normal"], ["y"], ["e"]];
const OPTIONS = `u U= unified=? c C= context=? normal y|side-by-side W|width= suppress-common-lines q|brief
  s|report-identical-files r|recursive N|new-file x|exclude= i|ignore-case w|ignore-all-space b|ignore-space-change
  Z|ignore-trailing-space B|ignore-blank-lines strip-trailing-cr a|text I|ignore-matching-lines= d|minimal L|label= color=?
  p|show-c-function e|ed left-column
  ${[...Object.values(LINE_FORMATS), ...GROUP_FORMATS].join("= ")}=`;

/** One side. It has no `info` if it is missing, which `-N` takes for empty. */
interface Side {
  name: string;
  info?: FileInfo;
}

/** What of a line counts. */
function keyOf(line: string, options: Options): string {
  let key = options.has("i") ? line.toLowerCase() : line;
  if (options.has("w")) key = key.replace(/\s+/g, "");
  if (options.has("b", "Z")) key = key.trimEnd();
  return options.has("b") ? key.replace(/\s+/g, " ") : key;
}

function compare(contents: Buffer[], options: Options): Comparison {
  const [old = [], fresh = []] = contents.map((content) => {
    const text = options.has("strip-trailing-cr")
      ? toText(content).replaceAll("\r\n", "\n")
      : toText(content);
    return wholeLines(text);
  });
  const [oldKeys = [], newKeys = []] = [old, fresh].map((lines) => lines.map((line) => keyOf(line, options)));
  const isBlank = (change: Change) =>
    [
      ...oldKeys.slice(change.oldStart, change.oldEnd),
      ...newKeys.slice(change.newStart, change.newEnd),
    ].every((key) => /^\n?$/.test(key));
  const changes = changesOf(oldKeys, newKeys, options.has(...CONTEXT_STYLES, "p") ? contextOf(options) : 0);
  const ignored = options.all("I").map((typed) => new Pattern(translate(typed, "basic").source));
  const isIgnored = (change: Change) =>
    [...old.slice(change.oldStart, change.oldEnd), ...fresh.slice(change.newStart, change.newEnd)].every(
      (line) => ignored.some((pattern) => pattern.test(line.replace(/\n$/, ""))),
    );
  for (const change of changes) change.isIgnored = (options.has("B") && isBlank(change)) || isIgnored(change);
  const counted = changes.filter((change) => !change.isIgnored);
  const showsContext = options.has(...CONTEXT_STYLES, "p", "y");
  return {
    old,
    new: fresh,
    changes: counted.length && showsContext ? changes : counted,
    namesFunctions: options.has("p"),
  };
}

function lineFormatter(format = "%L"): (line: string, number: number) => string {
  return (line, number) =>
    format.replace(/%([-0]*\d*)dn|%./gs, (directive, layout?: string) => {
      if (layout !== undefined) return fitted(String(number), layout);
      return { "%L": line, "%l": line.replace(/\n$/, ""), "%%": "%" }[directive] ?? unsupported(directive);
    });
}

function inGroups(comparison: Comparison, options: Options): string {
  if (options.has(...Object.values(LINE_FORMATS)))
    throw new CommandError("line and group formats cannot be combined here");
  const given = (kind: string) => options.get(`${kind}-group-format`);
  const [old, fresh] = [given("old") ?? given("changed") ?? "%<", given("new") ?? given("changed") ?? "%>"];
  const formats = {
    unchanged: given("unchanged") ?? "%=",
    old,
    new: fresh,
    changed: given("changed") ?? old + fresh,
  };
  return byGroup(comparison, (kind, removed, added) => {
    const fields: Record<string, string> = {
      "%<": removed,
      "%>": added,
      "%=": kind === "unchanged" ? added : "",
      "%%": "%",
    };
    return formats[kind].replace(/%./gs, (directive) => fields[directive] ?? unsupported(directive));
  });
}

/** The most lines of context that any option asks for. */
function contextOf({ given }: Options): number {
  const typed = given.filter(([key]) => CONTEXT_STYLES.includes(key)).map(([, value]) => value || "3");
  const invalid = typed.find((value) => !/^\d+$/.test(value));
  if (invalid) throw new CommandError(`invalid context length '${invalid}'`);
  return typed.length ? Math.max(...typed.map(Number)) : 3;
}

function render(call: Call, options: Options, sides: Side[], comparison: Comparison): string {
  if (options.has("y")) {
    const common = options.has("left-column") ? "left" : "both";
    return sideBySide(
      comparison,
      options.count("W") ?? 130,
      options.has("suppress-common-lines") ? "nowhere" : common,
    );
  }
  if (options.has(...GROUP_FORMATS)) return inGroups(comparison, options);
  if (options.has(...Object.values(LINE_FORMATS))) {
    const show = (kind: keyof typeof LINE_FORMATS) => lineFormatter(options.get(LINE_FORMATS[kind]));
    return byLine(comparison, { same: show("same"), removed: show("removed"), added: show("added") });
  }
  if (options.has("e")) return forEd(comparison);
  const style = options.last(...CONTEXT_STYLES) ?? (options.has("p") ? "c" : undefined);
  if (!style || comparison.changes.length === 0) return normal(comparison);
  const context = contextOf(options);
  const isUnified = /^u/i.test(style);
  const headings = sides.map(({ name, info }, index) => {
    const time = formatTime("%F %T.%N %z", info ? (info.modifiedMs ?? Date.now()) : 0, call);
    return `${(isUnified ? ["---", "+++"] : ["***", "---"])[index]} ${options.all("L")[index] ?? `${name}\t${time}`}\n`;
  });
  return headings.join("") + (isUnified ? unified : withContext)(comparison, context);
}

class Differ {
  differs = false;

  constructor(
    readonly call: Call,
    readonly options: Options,
  ) {}

  async describe(name: string): Promise<Side> {
    return {
      name,
      info: isStream(name) ? { kind: "file" } : await this.call.files.stat(await this.call.locate(name)),
    };
  }

  async note(difference: string): Promise<void> {
    this.differs = true;
    await this.call.print(`${difference}\n`);
  }

  async files(sides: Side[], isNested: boolean): Promise<void> {
    const { call, options } = this;
    const contents: Buffer[] = [];
    for (const { name, info } of sides) contents.push(info ? await call.read(name) : Buffer.of());
    const names = sides.map(({ name }, index) => options.all("L")[index] ?? name).join(" and ");
    const isSame = contents.every((content) => contents[0]?.equals(content));
    const isBinary = !options.has("a") && contents.some((content) => content.includes(0));
    const isExact = !options.has("i", "w", "b", "Z", "B", "I", "strip-trailing-cr");
    const comparison = isBinary || (options.has("q") && isExact) ? undefined : compare(contents, options);
    const differs = comparison ? comparison.changes.length > 0 : !isSame;
    if (differs && (options.has("q") || !comparison))
      return this.note(`${options.has("q") ? "Files" : "Binary files"} ${names} differ`);
    this.differs ||= differs;
    const flags = call.args.filter((word) => !options.operands.includes(word));
    if (differs && isNested)
      await call.print(
        `${["diff", shellLine(flags), ...sides.map(({ name }) => name)].filter(Boolean).join(" ")}\n`,
      );
    if (comparison && !options.has("q")) await call.print(render(call, options, sides, comparison));
    if (!differs && options.has("s")) await call.print(`Files ${names} are identical\n`);
  }

  async folders(old: Side, fresh: Side): Promise<void> {
    const { call, options } = this;
    const isExcluded = wildcardTest(options.all("x"));
    const names = new Set<string>();
    for (const { name, info } of [old, fresh])
      for (const entry of info ? await call.files.list(await call.locate(name)) : []) names.add(entry.name);
    await call.each([...names].filter((name) => !isExcluded(name)).sort(), async (name) => {
      const [a, b] = [
        await this.describe(below(old.name, name)),
        await this.describe(below(fresh.name, name)),
      ];
      const kinds = [a.info ?? b.info, b.info ?? a.info].map((info) =>
        info?.kind === "directory" ? "directory" : "regular file",
      );
      if ((!a.info || !b.info) && !options.has("N"))
        await this.note(`Only in ${(a.info ? old : fresh).name}: ${name}`);
      else if (kinds[0] !== kinds[1])
        await this.note(`File ${a.name} is a ${kinds[0]} while file ${b.name} is a ${kinds[1]}`);
      else if (kinds[0] !== "directory") await this.files([a, b], true);
      else if (options.has("r")) await this.folders(a, b);
      else await call.print(`Common subdirectories: ${a.name} and ${b.name}\n`);
    });
  }
}

export const diff = defineCommand(
  { options: OPTIONS, operands: "OLD NEW", failureStatus: 2 },
  async (call, options) => {
    if (options.operands.length !== 2) throw new CommandError("give two files or folders");
    if (options.get("color") === "always") throw new CommandError("colours are not supported");
    if (STYLES.filter((keys) => options.has(...keys)).length > 1)
      throw new CommandError("conflicting output style options");
    const differ = new Differ(call, options);
    const [old, fresh] = (await Promise.all(options.operands.map((name) => differ.describe(name)))) as [
      Side,
      Side,
    ];
    const isFolder = (side: Side, other: Side) => (side.info ?? other.info)?.kind === "directory";
    const asFile = async (side: Side, other: Side) =>
      isFolder(side, other) ? differ.describe(below(side.name, basename(other.name))) : side;
    const areFolders = isFolder(old, fresh) && isFolder(fresh, old);
    const sides = areFolders ? [old, fresh] : [await asFile(old, fresh), await asFile(fresh, old)];
    const missing = sides.filter(({ info }) => !info);
    if (missing.length > (options.has("N") ? 1 : 0))
      throw new CommandError(`${missing[0]?.name}: No such file or directory`);
    await (areFolders ? differ.folders(old, fresh) : differ.files(sides, false));
    return call.status || Number(differ.differs);
  },
);

export const sdiff = defineCommand(
  { options: "s|suppress-common-lines w|width= i|ignore-case b B", operands: "OLD NEW", failureStatus: 2 },
  (call, options) => {
    const flags = options.given.map(
      ([key, value]) => ({ s: "--suppress-common-lines", w: `--width=${value}` })[key] ?? `-${key}`,
    );
    return call.run(["diff", "-y", ...flags, "--", ...options.operands], { input: call.input });
  },
);
