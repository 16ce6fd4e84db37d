// Instructions, commands, subagents and skills, which come over as files.

import { existsSync, readFileSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { replaceMentions } from "../../agent/instructions/imports.ts";
import { configError } from "../../core/errors.ts";
import { realPath } from "../../core/files.ts";
import { belayFolders, homeFolder } from "../../core/folders.ts";
import { readConfigText } from "../../core/formats/config-file.ts";
import { parseFrontmatter } from "../../core/formats/frontmatter.ts";
import { markdownFiles } from "../../core/markdown-files.ts";
import { writeWhole } from "../../core/write-file.ts";
import { isCredentialFile } from "../../gate/secret-files.ts";
import { type BundleFile, readFiles } from "../../skills/bundle.ts";
import { changesBetween, digestsOf, isTaken, writeFolder } from "../../skills/installs.ts";
import { asText } from "../../skills/present.ts";
import { secretIn } from "../../skills/scan/secrets.ts";
import { MAX_SKILL_FILE_KIB, parseLooseSkill, SKILL_FILE } from "../../skills/skill.ts";
import {
  type ImportItem,
  type ImportJob,
  type ImportOutcome,
  imported,
  KEPT,
  namesIn,
  notesOnCredentials,
  PRESENT,
  readable,
  skipped,
} from "./job.ts";
import { secretsIn } from "./secrets.ts";

export const ownFolder = ({ site }: ImportJob, name: string): string =>
  join(belayFolders(site.env).config, name);

/** Throws, naming the line, if a text holds a credential by its form, or one that the settings held. */
function refuseSecrets(text: string, path: string, { site }: ImportJob): void {
  const lines = text.split(/\r?\n/);
  // A subagent's header may declare servers, with their keys. In prose, such words are examples.
  const headerEnd = lines[0] === "---" ? lines.indexOf("---", 1) : 0;
  const servers = lines.findIndex((line) => line.startsWith("mcpServers:"));
  const index = lines.findIndex(
    (line, at) =>
      (servers > 0 && at > servers && at < headerEnd && secretsIn(line).length > 0) ||
      site.secrets.redactText(line) !== line ||
      secretIn(path, line, lines[at + 1] ?? "")?.isSample === false,
  );
  if (index >= 0)
    throw configError(
      `${path}:${index + 1}`,
      "holds a secret, and secrets are not copied. Remove it, and import again.",
    );
}

/** Throws for a file that Belay would refuse at every start. */
export function textOf(path: string): string {
  const stats = statSync(readable(path));
  if (!stats.isFile() || stats.size > MAX_SKILL_FILE_KIB * 1024)
    throw configError(path, `is not a plain file of up to ${MAX_SKILL_FILE_KIB} KiB.`);
  return readConfigText(path) ?? "";
}

/** Writes a new file. One that is there already stays as it is. */
export function putText(
  job: ImportJob,
  source: string,
  text: string,
  copy: string,
  notes: string[] = [],
): ImportOutcome {
  refuseSecrets(text, source, job);
  if (isTaken(copy)) return existsSync(copy) && readFileSync(copy, "utf8") === text ? PRESENT : KEPT;
  job.change(copy, () => writeWhole(copy, text, 0o600));
  return imported(notes);
}

/** Its imports go on naming the files that they name now. */
export async function importInstructions(job: ImportJob, source: string, name: string): Promise<void> {
  if (!existsSync(source)) return;
  await job.attempt({ kind: "rules", name: source }, () => {
    const named: string[] = [];
    const base = { folder: dirname(source), home: homeFolder(job.site.env) };
    const text = replaceMentions(textOf(source), base, ({ path }) => {
      named.push(path);
      return `@${path.replaceAll(" ", "\\ ")}`;
    });
    const notes = named.length ? [`It imports ${named.join(", ")}, which must stay there.`] : [];
    return putText(job, source, text, join(ownFolder(job, "rules"), name), notes);
  });
}

/** Copies each Markdown file in and below a folder, through `convert` if it is in another dialect. */
export async function importMarkdown(
  job: ImportJob,
  kind: ImportItem["kind"],
  [theirs, ours]: [string, string],
  convert = (text: string) => text,
): Promise<void> {
  for (const name of markdownFiles(theirs)) {
    const source = join(theirs, name);
    await job.attempt({ kind, name: name.replace(/\.md$/, "") }, () =>
      putText(job, source, convert(textOf(source)), join(ours, name)),
    );
  }
}

/** Adds the keys by which a skill means among the user's what it meant under `.claude`. */
function spelledOut(source: string, where: string, name: string): string {
  const { description } = parseLooseSkill(source, where, name);
  const { found, keys, body } = parseFrontmatter(source);
  const numbersArguments = /\$\d/.test(body) && !keys.some((key) => key.startsWith("argument"));
  const added = [
    ...(keys.includes("description") ? [] : [`description: ${JSON.stringify(description)}\n`]),
    ...(numbersArguments ? ["arguments: []\n"] : []),
  ].join("");
  return found
    ? source.replace(/---[ \t]*\r?\n/, (opening) => opening + added)
    : `---\n${added}---\n${source}`;
}

const withoutCredentials = (files: BundleFile[]) => files.filter(({ path }) => !isCredentialFile(`/${path}`));

export const holdsSame = (folder: string, files: BundleFile[]): boolean =>
  existsSync(folder) &&
  changesBetween(digestsOf(withoutCredentials(readFiles(folder))), digestsOf(withoutCredentials(files)))
    .length === 0;

function importSkill(job: ImportJob, folder: string, name: string, copy: string): ImportOutcome {
  const main = join(folder, SKILL_FILE);
  if (!existsSync(main)) return skipped(`It has no ${SKILL_FILE}.`);
  const source = textOf(main);
  const content = Buffer.from(job.agent === "claude" ? spelledOut(source, main, name) : source);
  const all = readFiles(folder).map((file) => (file.path === SKILL_FILE ? { ...file, content } : file));
  // A link to a file of credentials would become a copy of it.
  const secret = all.filter(({ path }) => [`/${path}`, realPath(join(folder, path))].some(isCredentialFile));
  const files = all.filter((file) => !secret.includes(file));
  for (const file of files) refuseSecrets(asText(file.content) ?? "", join(folder, file.path), job);
  if (isTaken(copy)) return realPath(copy) === realPath(folder) || holdsSame(copy, files) ? PRESENT : KEPT;
  job.change(copy, () => writeFolder(files, copy));
  return imported(notesOnCredentials(secret.map(({ path }) => path)));
}

/** `whyNot` says why the skill in a folder stays behind, if it does. */
export async function importSkills(
  job: ImportJob,
  [theirs, ours]: [string, string],
  whyNot: (folder: string) => string | undefined = () => undefined,
): Promise<void> {
  for (const name of namesIn(theirs))
    await job.attempt({ kind: "skill", name }, () => {
      const reason = whyNot(join(theirs, name));
      return reason ? skipped(reason) : importSkill(job, join(theirs, name), name, join(ours, name));
    });
}
