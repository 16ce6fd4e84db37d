// In the sandbox a denied file cannot be opened, and git gives up at the first such file. This has git pass over them.

import { join } from "node:path";
import { shellLine } from "../../../core/text.ts";
import { type Insertion, insertion } from "../../../gate/shell/insertions.ts";
import { hiddenBy, unreadable } from "../../../gate/unreadable.ts";
import { ownLines, patternsOf } from "./git-patches.ts";
import type { SurveyedLine } from "./place.ts";
import { type GitCommand, inertOptions, withTops } from "./repository.ts";

/** These compare the whole working tree with the index, and work in no other repository. */
const READS_TREE = /^(status|diff|grep|add|stage|commit|stash)$/;
const CHANGES_INDEX = /^(add|stage|commit|stash)$/;

const LOCK_INDEX = `if ! (set -C; : > "$index.lock") 2> /dev/null; then
  echo "fatal: $index.lock exists. Another git process seems to be running." >&2
  exit 128
fi
trap 'rm -f "$copy" "$index.lock"' EXIT`;

const RUN_AND_KEEP_INDEX = `"$@"
status=$?
mark --no-skip-worktree
mv -f "$copy" "$index" || exit
exit $status`;

/**
 * Takes a git command, and runs it on a copy of the index in which the files that `list` names count as unchanged. The
 * real index never has that mark, which would hide the user's own changes if the command were killed.
 */
const indexScript = (top: string, git: string[], list: string, verb: string) => `top=${shellLine([top])}
# Another repository must never be given this one's index, so git is asked where its options lead.
for ((count = 1; count < $#; count++)); do [[ \${@:count+1:1} == ${verb} ]] && break; done
[[ -z $GIT_INDEX_FILE && $("\${@:1:count}" rev-parse --show-toplevel 2> /dev/null) == "$top" ]] || exec "$@"
own_git() { ${shellLine(git)} -C "$top" "$@"; }
list=${shellLine([list])}
mark() {
  own_git update-index "$1" -z --stdin < "$list" && return
  # One that has left the index stops the whole list.
  while IFS= read -r -d '' name; do own_git update-index "$1" -- "$name"; done < "$list"
} 2> /dev/null
index=$("\${@:1:count}" rev-parse --absolute-git-dir)/index
copy=$(mktemp "$index.XXXXXX") || exec "$@"
trap 'rm -f "$copy"' EXIT
${CHANGES_INDEX.test(verb) ? LOCK_INDEX : ""}
cp -p "$index" "$copy" || exit
export GIT_INDEX_FILE=$copy
mark --skip-worktree
${CHANGES_INDEX.test(verb) ? RUN_AND_KEEP_INDEX : '"$@"'}
`;

/** The words with which a git command in the sandbox leaves denied files as they are, tracked or not. */
export async function aroundDenied(command: GitCommand, line: SurveyedLine): Promise<Insertion[]> {
  const { agent } = line.policy;
  const { part, verb } = command;
  const { repository, top } = withTops(command).at(-1) ?? {};
  if (!agent.isConfined?.() || !READS_TREE.test(verb) || !repository || !top) return [];
  // Only deny rules hold in this mode, and only they hide a file in the sandbox.
  const denied = unreadable({ ...agent, mode: "bypassPermissions" });
  const patterns = denied.flatMap((each) => patternsOf(each, top)).map((pattern) => `/${pattern}`);
  if (patterns.length === 0) return [];
  const ignored = [ownLines("ignore", repository.excludesFile, line), ...patterns, ""].join("\n");
  const options = ["-c", `core.excludesFile=${await line.keep(ignored)}`];
  const added = [insertion(line.line, "after", part.typed[0], options)];

  const isDenied = hiddenBy(denied);
  const entries = await repository.list(["-C", top, "ls-files", "-z", "-t"]);
  const names = entries.filter((entry) => entry.startsWith("H ")).map((entry) => entry.slice(2));
  const tracked = names.filter((name) => isDenied(join(top, name), false));
  if (tracked.length > 0) {
    const git = ["git", ...inertOptions(repository.overrides ?? [])];
    const list = await line.keep(tracked.map((name) => `${name}\0`).join(""));
    const script = await line.keep(indexScript(top, git, list, verb));
    added.push(insertion(line.line, "before", part.typed[0], ["bash", "--norc", script]));
  }
  return added.filter((each) => each !== undefined);
}
