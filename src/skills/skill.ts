import { existsSync, statSync } from "node:fs";
import { basename, join } from "node:path";
import { configError } from "../core/errors.ts";
import { ifExists, isFinderFile, realPath } from "../core/files.ts";
import { type FolderEntry, listFiles } from "../core/folder-entries.ts";
import { isInside } from "../core/folders.ts";
import { readConfigText } from "../core/formats/config-file.ts";
import { type Frontmatter, parseFrontmatter } from "../core/formats/frontmatter.ts";
import { ellipsize, kebabCase, oneLine } from "../core/text.ts";
import { splitRuleList } from "../gate/rules.ts";

export const SKILL_FILE = "SKILL.md";
export const MAX_SKILL_FILE_KIB = 256;

export const MAX_DESCRIPTION_LENGTH = 1024;

/** What a search or a listing shows. */
export interface SkillSummary {
  /** Its name, which is safe as a folder's name and as a word in a command. */
  id: string;
  displayName: string;
  description: string;
  version?: string;
  /** `disable-model-invocation`: the agent neither finds nor loads it, and a person starts it with `/NAME`. */
  personOnly?: boolean;
}

/** A parsed SKILL.md. */
export interface Skill extends SkillSummary {
  body: string;
  author?: string;
  license?: string;
  /** Permission rules, as written. */
  allowedTools?: string[];
  /** Deny rules, as written. */
  disallowedTools?: string[];
  /** The YAML of its `hooks` key. */
  hooks?: string;
  /** `user-invocable: false`: no `/NAME` starts it. */
  agentOnly?: boolean;
  /** Present if `$0`, `$1` and so on are its arguments, and not text such as a price or awk's. */
  argumentNames?: string[];
  /** For the rest of the turn. */
  model?: string;
  /** `context: fork`: the type of subagent that follows it. */
  subagent?: string;
  /** It is one file, in a folder of commands. */
  isCommand?: boolean;
  /** Its keys that do something in Claude Code, and nothing here. */
  unusedKeys?: string[];
}

const UNCLOSED = "its frontmatter has no closing '---'";

const UNUSED_KEYS = ["effort", "paths", "shell", "background"];

/** A switch that restricts is on unless it is plainly off, so that a slip in it does not lift the restriction. */
const isOn = (value: string | undefined) => value !== undefined && !/^(false|no|off|0)$/i.test(value);
const isOff = (value: string | undefined) => value !== undefined && !/^(true|yes|on|1)$/i.test(value);

export const isSkillId = (name: string): boolean => /^[\p{L}\p{N}][\p{L}\p{N}_-]{0,63}$/u.test(name);

/** The format asks for `pdf-tools`, but published skills also say `PDF Tools` and `pdf/tools`. */
function idOf(name: string, where: string): string {
  const id = isSkillId(name) || name.includes("..") ? name : kebabCase(name);
  if (isSkillId(id)) return id;
  const advice = "Use up to 64 letters, digits and hyphens.";
  throw configError(where, `'${ellipsize(name, 80)}' cannot be a skill's name. ${advice}`);
}

function skillOf(header: Frontmatter, description: string, where: string, folderName?: string): Skill {
  const { keys, body, text, list, section, nested } = header;
  const name = folderName === undefined ? "command" : oneLine(text("name") ?? folderName).normalize();
  const metadata = nested("metadata");
  const rules = (...spellings: string[]) => {
    const lists = spellings.map(list).filter((each) => each !== undefined);
    return lists.length ? lists.flat().flatMap(splitRuleList) : undefined;
  };
  const takesArguments = keys.includes("arguments") || keys.includes("argument-hint");
  const purpose = [description, text("when_to_use")].filter(Boolean).join(" ");
  return {
    id: idOf(name, where),
    displayName: ellipsize(/^\s*# +(.+)/.exec(body)?.[1]?.trim() ?? name, 80),
    description: ellipsize(oneLine(purpose), MAX_DESCRIPTION_LENGTH),
    version: text("version") ?? metadata.text("version"),
    personOnly: isOn(text("disable-model-invocation") ?? text("disable_model_invocation")) || undefined,
    agentOnly: isOff(text("user-invocable")) || undefined,
    body: body.trim(),
    author: text("author") ?? metadata.text("author"),
    license: text("license"),
    argumentNames: takesArguments
      ? (list("arguments")?.flatMap((each) => each.split(/\s+/)) ?? [])
      : undefined,
    allowedTools: rules("allowed-tools", "allowed_tools"),
    disallowedTools: rules("disallowed-tools", "disallowed_tools", "disallowedTools"),
    hooks: section("hooks"),
    model: text("model") === "inherit" ? undefined : text("model"),
    subagent: text("context") === "fork" ? (text("agent") ?? "general-purpose") : undefined,
    unusedKeys: UNUSED_KEYS.filter((key) => keys.includes(key)),
  };
}

/** `where` names the file in errors. `folderName` stands in for a missing `name`. */
export function parseSkill(source: string, where: string, folderName: string): Skill {
  const header = parseFrontmatter(source);
  if (!header.found) {
    const problem = /^\s*---/.test(header.body) ? UNCLOSED : "it has no frontmatter";
    throw configError(`${where}:1`, `${problem}. Put 'name:' and 'description:' between two '---' lines.`);
  }
  const description = header.text("description");
  if (!description)
    throw configError(`${where}:1`, "it has no description. Say what the skill does, and when to use it.");
  return skillOf(header, description, where, folderName);
}

/**
 * As Claude Code reads one: the first line stands in for a description, and `$0` is always an argument.
 * A command has no `folderName`, and its caller names it.
 */
export function parseLooseSkill(source: string, where: string, folderName?: string): Skill {
  const header = parseFrontmatter(source);
  if (!header.found && /^\s*---/.test(header.body)) throw configError(`${where}:1`, `${UNCLOSED}.`);
  const description = header.text("description") ?? /[^#\s].*/.exec(header.body)?.[0];
  if (!description) throw configError(where, "is empty.");
  const skill = skillOf(header, description, where, folderName);
  return { ...skill, argumentNames: skill.argumentNames ?? [] };
}

export function summaryOf({ id, displayName, description, version, personOnly }: SkillSummary): SkillSummary {
  return { id, displayName, description, version, personOnly };
}

/** Reads a folder's SKILL.md, and nothing else in it. */
export function readSkill(folder: string, parse = parseSkill): Skill {
  const path = join(folder, SKILL_FILE);
  const stats = ifExists(() => statSync(path));
  if (!stats?.isFile()) throw configError(folder, `is not a skill: it has no ${SKILL_FILE}.`);
  if (stats.size > MAX_SKILL_FILE_KIB * 1024) {
    const advice = "Move the detail to files under references/.";
    throw configError(path, `is over the limit of ${MAX_SKILL_FILE_KIB} KiB. ${advice}`);
  }
  if (!isInside(realPath(path), realPath(folder)))
    throw configError(path, "is a link that leads out of the skill's folder. Link the folder instead.");
  const skill = parse(readConfigText(path) ?? "", path, basename(folder));
  return isExplicitOnly(folder) ? { ...skill, personOnly: true } : skill;
}

/** Codex's way to say `disable-model-invocation`. */
function isExplicitOnly(folder: string): boolean {
  const path = join(folder, "agents/openai.yaml");
  if (!existsSync(path) || !statSync(path).isFile()) return false;
  return /^[^#\n]*\ballow_implicit_invocation["']?\s*:\s*["']?false/im.test(readConfigText(path) ?? "");
}

/** What using a skill leaves in its folder, such as the packages that its scripts need. It is no part of the skill. */
export const isLitter = (name: string): boolean =>
  isFinderFile(name) || ["__pycache__", "node_modules", ".venv"].includes(name);

/** Everything in a skill's folder but litter. Throws, naming it, if it is too large or holds a link that leaves it. */
export function skillFiles(folder: string, isSkipped = (_path: string) => false): FolderEntry[] {
  return listFiles(realPath(folder), (path) => isLitter(basename(path)) || isSkipped(path), "skill");
}
