// What a command that removes, replaces or moves files would do to those that the line does not name.

import { basename, dirname, join, relative } from "node:path";
import { MAX_FILE_BYTES } from "../../../checkpoints/scan/capture.ts";
import { entryAt, readableNames, realPath } from "../../../core/files.ts";
import { ancestors, isInside } from "../../../core/folders.ts";
import { IgnoreRules } from "../../../core/ignore-rules.ts";
import type { ShellPart } from "../../../gate/action.ts";
import { mayBeGuarded } from "../../../gate/agent-checks.ts";
import type { Finding, SurveyPlace } from "./place.ts";
import { isDependencyFolder } from "./walk.ts";

/** A folder with more is not looked through, and counts as a loss. */
const MAX_ENTRIES = 50_000;

/** What builds, tests and installs leave behind, and make again. */
const DISPOSABLE =
  /^(dist|build|out|target|obj|_build|coverage|htmlcov|node_modules|__pycache__|\.?venv|test-results|playwright-report|\.(next|nuxt|svelte-kit|astro|turbo|cache|parcel-cache|gradle|tox|nox|coverage|nyc_output|eslintcache|DS_Store|\w+_cache)|.*\.(log|tmp|pyc|o|class|tsbuildinfo|egg-info))$/;

/** How a path stands with the project's ignore files. What a folder is, all that it holds is too. */
type Standing = "covered" | "ignored" | "disposable";

/** Looks through what one command takes away. */
class Removal {
  readonly guarded: string[] = [];
  lost: string | undefined;
  #entries = 0;

  constructor(readonly place: SurveyPlace) {}

  /** Starts at the project's top, whose ignore files decide what a checkpoint holds. */
  look(path: string, discards: boolean): void {
    const { project } = this.place.policy.agent.places;
    let rules = new IgnoreRules(project);
    let standing: Standing = "covered";
    for (const folder of ancestors(dirname(path))
      .filter((each) => isInside(each, project))
      .reverse()) {
      if (folder !== project) standing = standingOf(folder, true, standing, rules);
      rules = rules.within(folder, readableNames(folder));
    }
    this.#visit(path, standing, rules, discards);
  }

  #visit(path: string, outer: Standing, rules: IgnoreRules, discards: boolean): void {
    const stats = entryAt(path);
    if (!stats || this.#entries > MAX_ENTRIES) return;
    if (++this.#entries > MAX_ENTRIES) this.lost ??= path;
    if (mayBeGuarded(path, stats.isDirectory(), this.place.policy.agent)) return void this.guarded.push(path);
    const isTop = path === this.place.policy.agent.places.project;
    const standing = isTop ? outer : standingOf(path, stats.isDirectory(), outer, rules);
    if (stats.isDirectory()) {
      if (standing === "disposable" && isDependencyFolder(basename(path))) return;
      const names = readableNames(path);
      const inner = rules.within(path, names);
      for (const name of names) this.#visit(join(path, name), standing, inner, discards);
    } else if (discards && standing !== "disposable" && stats.isFile() && stats.size > 0) {
      const isKept =
        this.place.isCheckpointed(path) && standing === "covered" && stats.size <= MAX_FILE_BYTES;
      if (!isKept) this.lost ??= path;
    }
  }
}

function standingOf(path: string, isFolder: boolean, outer: Standing, rules: IgnoreRules): Standing {
  if (outer === "disposable") return outer;
  if (outer === "covered" && !rules.ignores(path, isFolder)) return outer;
  return DISPOSABLE.test(basename(path)) ? "disposable" : "ignored";
}

/** `rm` takes a link away, but a redirection or a copy writes through it, so both ends count. */
const endsOf = (path: string) => [
  ...new Set([join(realPath(dirname(path)), basename(path)), realPath(path)]),
];

export function surveyLosses(part: ShellPart, place: SurveyPlace): Finding {
  const { project } = place.policy.agent.places;
  const inProject = (paths: string[]) => paths.flatMap(endsOf).filter((path) => isInside(path, project));
  const removal = new Removal(place);
  for (const path of inProject(part.replaces)) removal.look(path, true);
  for (const path of inProject(part.moves)) removal.look(path, false);
  const { guarded, lost } = removal;
  const loses = lost && relative(project, lost);
  return { facts: { reads: [...part.reads, ...guarded], writes: [...part.writes, ...guarded], loses } };
}
