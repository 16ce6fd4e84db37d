// A git command of the agent's: one that reads starts no program and shows no hidden file, and one that stages takes no secret.

import { relative } from "node:path";
import { readableEntries } from "../../../core/files.ts";
import type { ShellPart } from "../../../gate/action.ts";
import { gitEffect, splitGit } from "../../../gate/shell/git.ts";
import { insertion } from "../../../gate/shell/insertions.ts";
import { aroundDenied } from "./git-confined.ts";
import { surveyPatch, trackedHidden } from "./git-patches.ts";
import { secretStaged } from "./git-staging.ts";
import type { Finding, SurveyedLine } from "./place.ts";
import { type GitCommand, inertOptions, openRepository, type Repository, withTops } from "./repository.ts";
import { isFolder } from "./walk.ts";

/** These start nothing, and would show the overrides as if they were the user's settings. */
const SHOWS_SETTINGS = /^(config|var|rev-parse|version|)$/;

/** These write out whole files, and leaving one out would spoil the result. */
const EXPORTS = /^(archive|format-patch|bundle|fast-export)$/;

/** What a reading command is taken to be if its repository's programs cannot be turned off. */
const UNVOUCHED: Partial<ShellPart> = { effect: "unknown", runsProject: true };

/** An outside program for comparing has no value that turns it off, only a flag. */
function withoutExternalDiff({ part, verb, args }: GitCommand, overrides: string[], line: string) {
  const isNamed = overrides.some((setting) => /^diff\.(external|.+\.command)=/.test(setting));
  const afterVerb = part.typed.length - args.length - (verb === "stash" ? 0 : 1);
  const compares = verb === "diff" || (verb === "stash" && args[0] === "show");
  return isNamed && compares ? [insertion(line, "after", part.typed[afterVerb], ["--no-ext-diff"])] : [];
}

function reading(command: GitCommand, { line }: SurveyedLine): Finding {
  const { part, repositories, isElsewhere } = command;
  const overrides = [...new Set(repositories.flatMap((repository) => repository.overrides ?? []))];
  const wanted = [
    insertion(line, "after", part.typed[0], inertOptions(overrides)),
    ...withoutExternalDiff(command, overrides, line),
  ];
  const insertions = wanted.filter((each) => each !== undefined);
  const isInert =
    !isElsewhere && insertions.length === wanted.length && repositories.every((each) => each.overrides);
  return { facts: isInert ? { runsProject: false } : UNVOUCHED, insertions };
}

/** Whether git itself would start nothing that came with the project. */
function startsNothing({ part, args, repositories, isElsewhere }: GitCommand): boolean {
  const hasHooks = ({ hooks }: Repository) =>
    hooks && readableEntries(hooks).some(({ name }) => !name.endsWith(".sample"));
  return (
    !isElsewhere &&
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
  const isElsewhere = part.isLost || options.some(({ known }) => !known);
  const repositories = await Promise.all(
    part.folders.filter(isFolder).map((folder) => openRepository(folder, line)),
  );
  const command = { part, verb, args, repositories, isElsewhere };
  const own = onlyReads ? reading(command, line) : await changing(command, line);
  const { facts, insertions = [], note } = await surveyPatch(command, line);
  const all = [...(await aroundDenied(command, line)), ...(own.insertions ?? []), ...insertions];
  return { facts: { ...own.facts, ...facts }, insertions: all, note };
}
