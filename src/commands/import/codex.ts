import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { parse, TomlError } from "smol-toml";
import { configError } from "../../core/errors.ts";
import { realPath } from "../../core/files.ts";
import { userSettingsFile } from "../../core/folders.ts";
import { readConfigText } from "../../core/formats/config-file.ts";
import { asObject, isObject, type JsonObject, objectsIn } from "../../core/formats/json.ts";
import { writeWhole } from "../../core/write-file.ts";
import { projectMark } from "../../project/other-agents.ts";
import { currentRoot } from "../../project/place.ts";
import { claudePieces } from "./claude-settings.ts";
import { permissionsIn } from "./codex-rules.ts";
import { codexHookPieces, codexPieces } from "./codex-settings.ts";
import { importInstructions, importMarkdown, importSkills, ownFolder, putText, textOf } from "./files.ts";
import { type ImportJob, type ImportOutcome, namesIn, readable, skipped } from "./job.ts";
import { localSettings, MergedFile, mergeFile } from "./settings.ts";
import { type Piece, refusedPiece } from "./settings-pieces.ts";

/** The keys of a subagent's file that come over. */
const AGENT_KEYS = ["name", "description", "developer_instructions", "model", "sandbox_mode"];

/** Undefined if the file is missing. The library's message quotes the source, which may hold a secret. */
function readToml(path: string): JsonObject | undefined {
  const text = readConfigText(readable(path));
  try {
    return text === undefined ? undefined : parse(text);
  } catch (error) {
    throw error instanceof TomlError ? configError(`${path}:${error.line}`, "is not valid TOML.") : error;
  }
}

function rulePieces(text: unknown, path: string): Piece[] {
  const { permissions, unused } = permissionsIn(String(text), path);
  const refused = unused.map((rule) => refusedPiece([rule], rule, "Belay has no such rule."));
  return [...claudePieces({ permissions }, path), ...refused];
}

/** Gives the folder's `config.toml`, for the keys that are not settings. */
async function importSettings(folder: string, destination: MergedFile): Promise<JsonObject> {
  let config: JsonObject | undefined;
  const read = (path: string) => {
    config = readToml(path);
    return config;
  };
  await mergeFile(join(folder, "config.toml"), destination, codexPieces, read);
  await mergeFile(join(folder, "hooks.json"), destination, (file, path) =>
    codexHookPieces(isObject(file) && file.hooks, path),
  );
  for (const name of namesIn(join(folder, "rules")).filter((each) => each.endsWith(".rules")))
    await mergeFile(join(folder, "rules", name), destination, rulePieces, textOf);
  return config ?? {};
}

/**
 * Codex counts a prompt's arguments from 1, or names them in capitals. Only the user starts one, and it runs no
 * command, so a mark that would is parted from its backtick.
 */
function asCommand(prompt: string): string {
  const names = new Set<string>();
  const body = prompt
    .replace(/\$\$(\d?)|\$(\d)|\$([A-Z][A-Z\d_]*)/g, (whole, digit, place, name) => {
      if (name && name !== "ARGUMENTS") names.add(name);
      if (place) return place === "0" ? "\\$0" : `$ARGUMENTS[${place - 1}]`;
      return name ? whole : `${digit && "\\"}$${digit}`;
    })
    .replace(/(?<=^|\s)!`/gm, "! `")
    .replace(/^```!/gm, "``` !");
  const keys = `disable-model-invocation: true\n${names.size ? `arguments: [${[...names].join(", ")}]\n` : ""}`;
  const opening = /^---[ \t]*\r?\n/;
  return opening.test(body) ? body.replace(opening, `$&${keys}`) : `---\n${keys}---\n${body}`;
}

function importAgent(job: ImportJob, source: string, copy: string): ImportOutcome {
  const agent = readToml(source) ?? {};
  const { name, description, developer_instructions: role = "", model, sandbox_mode } = agent;
  const fields = { name, description, model, read_only: sandbox_mode === "read-only" || undefined };
  const header = Object.entries(fields).flatMap(([key, value]) =>
    value ? `${key}: ${JSON.stringify(value)}\n` : [],
  );
  const unused = Object.keys(agent).filter((key) => !AGENT_KEYS.includes(key));
  const notes = unused.length ? [`Left out: ${unused.join(", ")}.`] : [];
  return putText(job, source, `---\n${header.join("")}---\n${role}\n`, copy, notes);
}

/** Why the skill in a folder stays behind, if the config turns it off. */
function switchedOff({ skills }: JsonObject): (folder: string) => string | undefined {
  const off = objectsIn(asObject(skills).config).filter(({ enabled }) => enabled === false);
  const folders = off.flatMap(({ path }) =>
    typeof path === "string" ? [realPath(path), dirname(realPath(path))] : [],
  );
  const isOff = (folder: string) =>
    folders.includes(realPath(folder)) || off.some(({ name }) => folder.endsWith(`/${name}`));
  return (folder) => (isOff(folder) ? "It is turned off in Codex." : undefined);
}

/** One of Codex's folders, the user's or a project's, into the one of Belay's that does the same job. */
async function importFolder(
  job: ImportJob,
  theirs: string,
  ours: string,
  settings: MergedFile,
): Promise<JsonObject> {
  const config = await importSettings(theirs, settings);
  await importMarkdown(job, "command", [join(theirs, "prompts"), join(ours, "commands")], asCommand);
  for (const name of namesIn(join(theirs, "agents")).filter((each) => each.endsWith(".toml")))
    await job.attempt({ kind: "agent", name }, () =>
      importAgent(job, join(theirs, "agents", name), join(ours, "agents", name.replace(/toml$/, "md"))),
    );
  await importSkills(job, [join(theirs, "skills"), join(ours, "skills")], switchedOff(config));
  return config;
}

/** Brings over the user's own set-up of Codex, and the current project's `.codex`. */
export async function importCodex(job: ImportJob): Promise<void> {
  const settings = new MergedFile(userSettingsFile(job.site.env), job);
  const config = await importFolder(job, job.config, ownFolder(job, "."), settings);
  const override = join(job.config, "AGENTS.override.md");
  await importInstructions(job, existsSync(override) ? override : join(job.config, "AGENTS.md"), "codex.md");
  const { developer_instructions: added } = config;
  if (typeof added === "string")
    await job.attempt({ kind: "rules", name: "developer_instructions" }, () =>
      putText(job, "developer_instructions", added, ownFolder(job, "rules/codex-developer.md")),
    );
  await importSkills(job, [join(job.data, "skills"), ownFolder(job, "skills")], switchedOff(config));

  const root = currentRoot(job.site);
  const project = join(root, ".codex");
  if (!existsSync(project) || realPath(project) === realPath(job.config)) return;
  const own = await importFolder(job, project, join(root, ".belay"), localSettings(job));
  if (!job.dryRun) writeWhole(projectMark(root, job.site.env), "");
  if (own.developer_instructions)
    job.report(
      { kind: "rules", name: "developer_instructions", project: root },
      skipped("Put them in AGENTS.md."),
    );
}
