import { posix } from "node:path";
import { configError, UsageError } from "../../core/errors.ts";
import { parseFrontmatter } from "../../core/formats/frontmatter.ts";
import { parseJsonc } from "../../core/formats/jsonc.ts";
import { ellipsize, kebabCase, oneLine } from "../../core/text.ts";
import { bundleOf, type SkillBundle, singleFile } from "../bundle.ts";
import { fromDocument } from "../document.ts";
import { asText } from "../present.ts";
import { isSkillId } from "../skill.ts";
import { FORMATS, formatNamed, type Reading, type SkillFormat } from "./formats.ts";

/** One file, from a disk or a server. */
export interface SourceFile {
  content: Buffer;
  /** Names it in errors. */
  where: string;
  /** Its path or a URL's, whose last two parts hint at its format and its name. */
  path: string;
}

function formatOf({ path }: SourceFile, text: string): SkillFormat | undefined {
  const name = posix.basename(path);
  const named = name.includes(".") ? formatNamed(name) : undefined;
  if (named) return named;
  if (name.endsWith(".mdc")) return "cursor";
  return parseFrontmatter(text).found ? "skill" : undefined;
}

/** A file with a fixed name, such as AGENTS.md, is known by its folder. */
function nameOf({ path }: SourceFile, suffix = ""): string {
  const { dir, base, name } = posix.parse(path);
  return formatNamed(base) ? `${posix.basename(dir)}${suffix}` : name;
}

/** Instructions that another agent always loads, as a skill that loads when it is wanted. */
function convert(file: SourceFile, text: string, chosenName: string | undefined): SkillBundle {
  const { body, text: field } = parseFrontmatter(text);
  if (!body.trim()) throw configError(file.where, "is empty, so there is nothing to convert.");
  const name = chosenName ?? kebabCase(nameOf(file, "-rules")).slice(0, 64);
  if (!isSkillId(name))
    throw new UsageError(`'${name}' cannot name a skill. Give --name up to 64 letters, digits and hyphens.`);
  const opening = ellipsize(oneLine(body.slice(0, 1000).replace(/^[#>*-]+ /gm, "")), 200);
  const description =
    field("description") ?? `Rules and conventions from ${posix.basename(file.path)}: ${opening}`;
  const header = `---\nname: ${name}\ndescription: ${JSON.stringify(description)}\n---`;
  return bundleOf(singleFile(`${header}\n\n${body.trim()}\n`), file.where, name);
}

/** The skill that one file is, or becomes. */
export function fileBundle(file: SourceFile, reading: Reading): SkillBundle {
  const { content, where } = file;
  const text = asText(content);
  if (text === undefined)
    throw configError(
      where,
      "is not UTF-8 text. Unpack it if it is an archive, and otherwise save it as UTF-8.",
    );
  if (file.path.endsWith(".json") || /^\s*\{/.test(text)) return fromDocument(parseJsonc(text, where), where);
  if (/^\s*<(!doctype|html)/i.test(text))
    throw configError(where, "is a web page. Give the address of the raw file.");
  const format = reading.format ?? formatOf(file, text);
  if (!format) {
    const advice = `To convert plain instructions, pass --format ${FORMATS.slice(1).join("|")}.`;
    throw configError(where, `is not a skill: it has no frontmatter. ${advice}`);
  }
  return format === "skill"
    ? bundleOf(singleFile(content), where, nameOf(file))
    : convert(file, text, reading.name);
}
