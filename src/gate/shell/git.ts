import type { CommandEffect } from "../action.ts";

const words = (list: string) => new Set(list.split(" "));

const VALUED_OPTIONS = words("-C -c --git-dir --work-tree --namespace --config-env");
const HARMLESS_OPTIONS = words("-C -P --no-pager --no-optional-locks");

const READERS = words(
  "blame cat-file check-ignore count-objects describe diff diff-tree for-each-ref grep log ls-files ls-tree " +
    "merge-base name-rev rev-list rev-parse shortlog show show-ref status version",
);

const WRITERS = words(
  "am apply branch checkout cherry-pick clone config fetch init merge mv pull push rebase remote reset " +
    "restore revert rm stash switch tag worktree",
);

/** Verbs that only list, when their arguments look like this. */
const LISTINGS = new Map([
  [
    "branch",
    /^(( (-[arv]+|--(all|remotes|verbose|show-current|list)))*| (--list|--contains|--merged) [^- ]\S*)$/,
  ],
  ["config", /^( --(global|local))? (--get(-all|-regexp)? \S+|--list|-l)$/],
  ["reflog", /^( show)?( -n \d+| -\d+)?$/],
  ["remote", /^( -v| get-url \S+)?$/],
  ["stash", /^ (list|show( -p)?)$/],
  ["tag", /^( (-l|--list)( [^- ]\S*)?)?$/],
  ["worktree", /^ list$/],
]);

/** Verbs that lose work or history, when their arguments look like this. */
const LOSSES = new Map([
  ["branch", / -\w*[DMf]| --force/],
  ["checkout", / (--|\.|-f|--force)( |$)/],
  ["clean", /^/],
  ["filter-branch", /^/],
  ["push", / (-\w*[fd]|--force|--delete|--mirror|--prune|[+:])/],
  ["reflog", / (expire|delete)/],
  ["reset", / --hard/],
  ["restore", /^(?!.* --staged)|--worktree/],
  ["stash", /^ (drop|clear)/],
]);

/** Splits git's own options, such as `-C DIR`, from the verb and its arguments. */
export function splitGit(args: string[]): { options: string[]; folders: string[]; command: string[] } {
  const command = [...args];
  const options: string[] = [];
  const folders: string[] = [];
  while (command[0]?.startsWith("-")) {
    const option = command.shift() ?? "";
    const value = VALUED_OPTIONS.has(option) ? command.shift() : undefined;
    options.push(option);
    if (option === "-C" && value) folders.push(value);
  }
  return { options, folders, command };
}

export function gitEffect(args: string[]): CommandEffect {
  const { options, command } = splitGit(args);
  const [verb = "", ...rest] = command;
  const tail = rest.map((arg) => ` ${arg}`).join("");
  if (LOSSES.get(verb)?.test(tail)) return "destructive";
  // Configuration can name a program to run, and so can these options.
  if (!options.every((option) => HARMLESS_OPTIONS.has(option))) return "unknown";
  if (rest.some((arg) => /^(-\w*O|--op|--ext-d)/.test(arg))) return "unknown";
  if (READERS.has(verb)) return rest.some((arg) => arg.startsWith("--ou")) ? "write" : "read";
  if (LISTINGS.get(verb)?.test(tail)) return "read";
  if (verb === "add" || verb === "commit") return "routine";
  return WRITERS.has(verb) ? "write" : "unknown";
}
