// A git command of the agent's: one that reads starts no program and shows no hidden file, and one that stages takes no secret.

import { join, relative } from "node:path";
import type { ShellPart } from "../../../gate/action.ts";
import { isCredentialFile } from "../../../gate/secret-files.ts";
import { gitEffect, splitGit } from "../../../gate/shell/git.ts";
import { insertion } from "../../../gate/shell/insertions.ts";
import { withoutText } from "../../../gate/shell/operands.ts";
import { hidingAttributes, hidingPathspecs, outranksAttributes, trackedHidden } from "./git-patches.ts";
import type { Finding, SurveyedLine } from "./place.ts";
import { inertOptions, openRepository, type Repository } from "./repository.ts";
import { entriesOf, hiddenBelow, isFolder } from "./walk.ts";

/** These start nothing, and would show the overrides as if they were the user's settings. */
const SHOWS_SETTINGS = /^(config|var|rev-parse|version|)$/;

/** Commands, from the verb on, that may print what files hold. */
const SHOWS_CONTENT =
  /^(diff(-files|-index|-tree)?|show|grep|range-diff|stash (show|list))( |$)|^(log|whatchanged|reflog) (.* )?(-\d*[a-z]*[pucLU]|--(patch|unified|cc|dd|diff-merges|remerge|word-diff|color-words|binary))|^status (.* )?(-[a-z]*v|--verbose)/;

/** With these, git shows even a binary file. */
const IGNORES_ATTRIBUTES = / (-[a-zA-Z]*a[a-zA-Z]*|--(text|binary))( |$)/;

/** It names its one file, which the gate judges, or it takes no pathspec. */
const TAKES_NO_PATHSPEC = / (--follow|-L)|^(stash|range-diff) /;

/** These write out whole files, and leaving one out would spoil the result. */
const EXPORTS = /^(archive|format-patch|bundle|fast-export)$/;

/** What a command that may not be vouched for is taken to be. */
const UNVOUCHED: Finding = { facts: { effect: "unknown", runsProject: true } };

const NOTE = "[Secret and denied files are left out.]";

/** One git command, and the repositories that it may run in. */
interface GitCommand {
  part: ShellPart;
  verb: string;
  args: string[];
  repositories: Repository[];
}

const withTops = ({ repositories }: GitCommand) =>
  repositories.flatMap((repository) => (repository.top ? [{ repository, top: repository.top }] : []));

/** What hides files from a patch: git's own options, and pathspecs where those are not enough. */
async function hiding(
  command: GitCommand,
  line: SurveyedLine,
): Promise<{ options: string[]; pathspecs: string[] }> {
  const text = [command.verb, ...command.args].join(" ");
  // Of the folders that a line may have reached, the last is the likeliest.
  const { repository, top } = withTops(command).at(-1) ?? {};
  if (!repository || !top || !SHOWS_CONTENT.test(text)) return { options: [], pathspecs: [] };
  const file = await line.keep(hidingAttributes(repository, top, line));
  const isShown =
    !TAKES_NO_PATHSPEC.test(text) &&
    (IGNORES_ATTRIBUTES.test(text) || (await outranksAttributes(repository, top, line)));
  return {
    options: ["-c", `core.attributesFile=${file}`],
    pathspecs: isShown ? hidingPathspecs(top, line) : [],
  };
}

/** An outside program for comparing has no value that turns it off, only a flag. */
function withoutExternalDiff({ part, verb, args }: GitCommand, overrides: string[], line: string) {
  const isNamed = overrides.some((setting) => /^diff\.(external|.+\.command)=/.test(setting));
  const afterVerb = part.typed.length - args.length - (verb === "stash" ? 0 : 1);
  const compares = verb === "diff" || (verb === "stash" && args[0] === "show");
  return isNamed && compares ? [insertion(line, "after", part.typed[afterVerb], ["--no-ext-diff"])] : [];
}

async function reading(command: GitCommand, line: SurveyedLine): Promise<Finding> {
  const { part, repositories } = command;
  if (repositories.some(({ overrides }) => !overrides)) return UNVOUCHED;
  const overrides = [...new Set(repositories.flatMap((repository) => repository.overrides ?? []))];
  const { options, pathspecs } = await hiding(command, line);
  const added = [
    insertion(line.line, "after", part.typed[0], [...inertOptions(overrides), ...options]),
    ...withoutExternalDiff(command, overrides, line.line),
    ...(pathspecs.length
      ? [
          insertion(
            line.line,
            "after",
            part.typed.findLast(({ spot }) => spot),
            pathspecs,
          ),
        ]
      : []),
  ];
  const insertions = added.filter((each) => each !== undefined);
  if (insertions.length < added.length) return UNVOUCHED;
  return { facts: { runsProject: false }, insertions, note: pathspecs.length ? NOTE : undefined };
}

/** The files, from the repository's top, that the command would stage or commit. */
async function stagedBy({ part, verb, args }: GitCommand, repository: Repository): Promise<string[]> {
  const words = withoutText("git", args).filter((word, index) => word === args[index]);
  const flags = words.filter((word) => word.startsWith("-")).join(" ");
  const operands = words.filter((word) => !word.startsWith("-"));
  const isComputed = part.typed.slice(-args.length).some(({ text, known }) => !known && words.includes(text));
  const pathspecs = isComputed || operands.length === 0 ? [":/"] : operands;
  const changed = (...kinds: string[]) =>
    repository.list(["ls-files", "-z", "--full-name", ...kinds, "--", ...pathspecs]);
  const has = (letter: string, name: string) =>
    new RegExp(`(^| )(-[a-zA-Z]*${letter}|--${name})`).test(flags);
  if (verb !== "commit") {
    if (has("u", "update")) return changed("--modified");
    return changed("--modified", "--others", ...(has("f", "force") ? [] : ["--exclude-standard"]));
  }
  const staged = await repository.list([
    "diff",
    "--cached",
    "--name-only",
    "--no-relative",
    "--diff-filter=d",
    "-z",
  ]);
  return has("a", "all") || operands.length > 0 ? [...staged, ...(await changed("--modified"))] : staged;
}

async function secretStaged(command: GitCommand, line: SurveyedLine): Promise<string | undefined> {
  if (!/^(add|stage|commit)$/.test(command.verb)) return undefined;
  const repositories = withTops(command);
  const staged = await Promise.all(
    repositories.map(async ({ repository, top }) =>
      (await stagedBy(command, repository)).map((name) => join(top, name)),
    ),
  );
  // After `git init` in the same line, there is no repository to ask yet.
  const willExist = repositories.length === 0 && line.parts.some(({ gist }) => gist.startsWith("git init"));
  const present = willExist ? await hiddenBelow(command.part.folders, false, line) : [];
  return [...staged.flat(), ...(present ?? []).map(({ path }) => path)].find(isCredentialFile);
}

/** Whether git itself would start nothing that came with the project. */
function startsNothing({ part, args, repositories }: GitCommand): boolean {
  const hasHooks = ({ hooks }: Repository) =>
    hooks && entriesOf(hooks).some(({ name }) => !name.endsWith(".sample"));
  return (
    part.effect !== "unknown" &&
    !args.some((arg) => /^(-x|--(exec|upload-pack|receive-pack))/.test(arg)) &&
    repositories.every((repository) => repository.overrides?.length === 0 && !hasHooks(repository))
  );
}

async function changing(command: GitCommand, line: SurveyedLine): Promise<Finding> {
  const { part, verb } = command;
  const secret = await secretStaged(command, line);
  const { project } = line.policy.agent.places;
  const exported = EXPORTS.test(verb)
    ? withTops(command).map(({ repository, top }) => trackedHidden(repository, top, line))
    : [];
  return {
    facts: {
      runsProject: !startsNothing(command),
      exposes: secret && `it would commit ${relative(project, secret)}, which may hold secrets`,
      reads: [...part.reads, ...(await Promise.all(exported)).flat()],
    },
  };
}

export async function surveyGit(part: ShellPart, line: SurveyedLine): Promise<Finding> {
  const words = part.words.slice(1);
  const [verb = "", ...args] = splitGit(words).command;
  const onlyReads = gitEffect(words) === "read";
  if (onlyReads && SHOWS_SETTINGS.test(verb)) return {};
  const options = part.typed.slice(1, part.typed.length - args.length);
  // Another repository has other settings.
  if (part.isLost || options.some(({ known }) => !known)) return onlyReads ? UNVOUCHED : {};
  const repositories = await Promise.all(
    part.folders.filter(isFolder).map((folder) => openRepository(folder, line)),
  );
  const command = { part, verb, args, repositories };
  return onlyReads ? reading(command, line) : changing(command, line);
}
