import { foldName } from "../core/text.ts";
import type { AgentPolicy } from "./policy.ts";
import { namesTool, pathGlobs, wildcardTest } from "./rules.ts";
import { anyGlob, SAMPLE_NAMES, SECRET_NAMES, SECRET_PLACES } from "./secret-files.ts";

/** Files that Read would hide, or would show after all. */
export interface PathClass {
  /** A `name` glob is about a file's own name. A `path` glob is absolute, covers what is below it, and its `*` crosses folders. */
  on: "name" | "path";
  globs: string[];
  hides: boolean;
}

/**
 * What Read would not open unasked, as globs, for a command that finds its files only as it runs. The first class that
 * has a file decides.
 */
export function unreadable({ mode, rules, places }: AgentPolicy): PathClass[] {
  const asks = mode !== "bypassPermissions";
  const ruled = [...rules.deny, ...(asks ? rules.ask : [])].flatMap((rule) =>
    rule.pattern !== undefined && namesTool(rule, "Read") ? pathGlobs(rule.pattern, places) : [],
  );
  // In a subagent's worktree, a rule about the project holds for the copy too.
  const { anchor, project } = places;
  const copied = anchor ? ruled.map((glob) => glob.replace(`${anchor}/`, () => `${project}/`)) : [];
  const byRule: PathClass = { on: "path", globs: [...new Set([...ruled, ...copied])], hides: true };
  const secrets: PathClass[] = [
    { on: "path", globs: SECRET_PLACES.map((place) => `*/${place}`), hides: true },
    { on: "name", globs: SAMPLE_NAMES, hides: false },
    { on: "name", globs: SECRET_NAMES, hides: true },
    { on: "path", globs: [...(places.memory ?? []), ...(places.skills ?? [])], hides: false },
    { on: "path", globs: places.own, hides: true },
  ];
  return [byRule, ...(asks ? secrets : [])].filter(({ globs }) => globs.length > 0);
}

function testOf({ on, globs, hides }: PathClass): (text: string) => boolean {
  if (on === "name") return anyGlob(globs);
  const fold = (text: string) => (hides ? foldName(text) : text.normalize());
  const withBelow = globs.map((glob) => wildcardTest(fold(`${glob}/*`)));
  return (path) => withBelow.some((matches) => matches(fold(`${path}/`)));
}

/** A quick test of real paths, for a walk over many. A folder's own name does not hide it: `.env` may be a Python environment. */
export function hiddenBy(classes: PathClass[]): (path: string, isFolder: boolean) => boolean {
  const compiled = classes.map((each) => ({ ...each, has: testOf(each) }));
  return (spelled, isFolder) => {
    const path = spelled.normalize();
    const name = path.slice(path.lastIndexOf("/") + 1);
    const found = compiled.find(({ on, has }) => (on === "path" ? has(path) : !isFolder && has(name)));
    return found?.hides ?? false;
  };
}
