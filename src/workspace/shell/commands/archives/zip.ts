// `zip` and `unzip`. They hold the archive whole.

import { basename, dirname, normalize, resolve } from "node:path";
import { plural } from "../../../../core/text.ts";
import { LEADS_OUTSIDE } from "../../../resources/resource.ts";
import { toBytes, toText } from "../../bytes.ts";
import { type Call, CommandError, isStream } from "../../call.ts";
import { modeOf } from "../../engine-files.ts";
import { splitLines } from "../../input.ts";
import type { Options } from "../../options.ts";
import { wildcardTest } from "../../patterns/pattern.ts";
import { below, defineCommand, requireOperands } from "../define.ts";
import { TYPE_BITS } from "../files/modes.ts";
import { contentOf, METHOD, packContent, readZip, writeZip, type ZipMember } from "./zip-format.ts";

const ZIP_OPTIONS =
  "r|recurse-paths q|quiet j|junk-paths y|symlinks D|no-dir-entries X @ x|exclude i|include #=";
const UNZIP_OPTIONS = "l t p o n q j x d=";
const NOTHING_TO_DO = 12;
const NO_MATCH = 11;

/** `-x` and `-i` take the words after them, up to the next option. The other words are listed under "". */
function operandsByList(options: Options): (key: "" | "x" | "i") => string[] {
  const listOf = (index: number) => {
    const [key = ""] = options.given[(options.placeOfOperand[index] ?? 0) - 1] ?? [];
    return key === "x" || key === "i" ? key : "";
  };
  return (key) => options.operands.filter((_, index) => listOf(index) === key);
}

const storedName = (name: string) => normalize(name).replace(/^(\.\.?(\/|$)|\/)+/, "");

function describePacking({ method, size, packed }: ZipMember): string {
  return method === METHOD.stored
    ? "stored 0%"
    : `deflated ${Math.round(100 - (100 * packed.length) / size)}%`;
}

export const zip = defineCommand(
  { options: ZIP_OPTIONS, operands: "ARCHIVE FILE..." },
  async (call, options) => {
    requireOperands(options);
    const listed = operandsByList(options);
    const [typed = "", ...named] = listed("");
    if (isStream(typed) || named.some(isStream))
      throw new CommandError("streams are not supported. Name files.");
    const archive = basename(typed).includes(".") ? typed : `${typed}.zip`;
    const archivePath = await call.locate(archive);
    const earlier = (await call.files.stat(archivePath)) ? readZip(await call.read(archive), archive) : [];
    const members = new Map(earlier.map((member) => [member.name, member]));
    const isExcluded = wildcardTest(listed("x").map(storedName));
    const isIncluded = wildcardTest(options.has("i") ? listed("i").map(storedName) : ["*"]);
    /** The path of each member that this run adds. */
    const sources = new Map<string, string>();
    let report = "";

    async function add(name: string): Promise<void> {
      const [path, info] = [
        await call.locate(name),
        await call.describe(name, options.has("y") ? "lstat" : "stat"),
      ];
      const isFolder = info.kind === "directory";
      const whole = storedName(isFolder ? below(name, "") : name);
      const stored = options.has("j") ? basename(whole) : whole;
      const isWanted = whole && path !== archivePath && isIncluded(whole) && !isExcluded(whole);
      if (isWanted && !(isFolder && options.has("j", "D")) && sources.get(stored) !== path) {
        if (sources.has(stored)) throw new CommandError(`cannot repeat names in zip file: ${stored}`);
        if (info.kind === "link" && !info.target) throw new CommandError(`${name}: ${LEADS_OUTSIDE}`);
        const content = info.kind === "file" ? await call.read(name) : toBytes(info.target ?? "");
        const member = {
          name: stored,
          mode: TYPE_BITS[info.kind] | modeOf(info),
          modifiedMs: info.modifiedMs ?? Date.now(),
          ...(await packContent(content, Math.min(9, options.count("#") ?? 6))),
        };
        report += `${members.has(stored) ? "updating" : "  adding"}: ${stored} (${describePacking(member)})\n`;
        members.set(stored, member);
        sources.set(stored, path);
      }
      if (isFolder && options.has("r"))
        await call.each(
          (await call.files.list(path)).map((entry) => below(name, entry.name)),
          add,
        );
    }

    await call.each(
      [...named, ...(options.has("@") ? splitLines(toText(await call.readAllInput())) : [])],
      add,
    );
    if (sources.size === 0) throw new CommandError("nothing to do", NOTHING_TO_DO);
    await call.write(archive, writeZip([...members.values()]));
    if (!options.has("q")) await call.print(report);
  },
);

function listing(members: ZipMember[], isBare: boolean): string {
  const rows = members.map(({ size, modifiedMs, name }) => {
    const time = new Date(modifiedMs).toISOString().slice(0, 16).replace("T", " ");
    return `${String(size).padStart(9)}  ${time}   ${name}\n`;
  });
  if (isBare) return rows.join("");
  const total = members.reduce((sum, { size }) => sum + size, 0);
  return [
    "  Length      Date    Time    Name\n---------  ---------- -----   ----\n",
    ...rows,
    `---------${" ".repeat(21)}-------\n${String(total).padStart(9).padEnd(30)}${plural(members.length, "file")}\n`,
  ].join("");
}

const isLink = ({ mode }: ZipMember) => (mode & 0o170000) === TYPE_BITS.link;

/** Gives the line that says what it did, if anything. */
async function extract(call: Call, options: Options, member: ZipMember): Promise<string> {
  const { files } = call;
  const parts = member.name.split("/").filter(Boolean);
  if (parts.includes("..")) throw new CommandError(`${member.name}: its name contains '..'`);
  const [name, folder] = [parts.slice(options.has("j") ? -1 : 0).join("/"), options.get("d")];
  const shown = folder ? below(folder, name) : name;
  const path = resolve(call.cwd, shown);
  const existing = await files.lstat(path);
  if (member.name.endsWith("/")) {
    if (existing || options.has("j")) return "";
    await files.mkdir(path, { recursive: true });
    return `   creating: ${shown}/\n`;
  }
  if (existing && options.has("n")) return "";
  if (existing && !options.has("o"))
    throw new CommandError(`${shown} exists. Use -o to replace it, or -n to keep it.`);
  const content = await contentOf(member);
  if (existing && (existing.kind === "link" || isLink(member))) await files.remove(path);
  if (!(await files.stat(dirname(path)))) await files.mkdir(dirname(path), { recursive: true });
  if (isLink(member)) {
    await files.link(path, toText(content));
    return `    linking: ${shown.padEnd(22)}  -> ${toText(content)} \n`;
  }
  await files.write(path, content);
  await files.setInfo(path, { mode: member.mode & 0o755 || 0o644, modifiedMs: member.modifiedMs });
  return `${member.method === METHOD.stored ? " extracting" : "  inflating"}: ${shown.padEnd(22)}  \n`;
}

export const unzip = defineCommand(
  { options: UNZIP_OPTIONS, operands: "ARCHIVE [MEMBER]..." },
  async (call, options) => {
    requireOperands(options);
    const listed = operandsByList(options);
    const [typed = "", ...patterns] = listed("");
    const isWhole = isStream(typed) || (await call.files.stat(await call.locate(typed)))?.kind === "file";
    const archive = isWhole || typed.endsWith(".zip") ? typed : `${typed}.zip`;
    const [isNamed, isExcluded] = [
      wildcardTest(patterns.length ? patterns : ["*"]),
      wildcardTest(listed("x")),
    ];
    const all = readZip(await call.read(archive), archive);
    const members = all.filter(({ name }) => isNamed(name) && !isExcluded(name));
    for (const pattern of patterns.filter((each) => !all.map(({ name }) => name).some(wildcardTest([each]))))
      await call.report(new CommandError(`filename not matched: ${pattern}`, NO_MATCH));
    const say = async (text: string) => (text && !options.has("q", "p") ? call.print(text) : undefined);
    await say(`Archive:  ${archive}\n`);
    if (options.has("l")) return call.print(listing(members, options.all("q").length > 1));

    async function unpack(member: ZipMember): Promise<void> {
      if (options.has("p")) return call.print(await contentOf(member));
      if (!options.has("t")) return say(await extract(call, options, member));
      await contentOf(member);
      await say(`    testing: ${member.name.padEnd(22)}   OK\n`);
    }

    // Links come after files, so that none is written through.
    for (const member of members.toSorted((a, b) => Number(isLink(a)) - Number(isLink(b))))
      await call.each([member.name], () => unpack(member));
    if (options.has("t") && !call.status)
      await call.print(`No errors detected in compressed data of ${archive}.\n`);
  },
);
