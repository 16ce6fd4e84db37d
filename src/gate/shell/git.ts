import type { CommandEffect } from "../action.ts";

const words = (list: string) => new Set(list.split(" "));

const VALUED_OPTIONS = words("-C -c --git-dir --work-tree --namespace --config-env --attr-source");
const HARMLESS_OPTION =
  /^(-C .*|-P|--no-(pager|optional-locks)|--literal-pathspecs|-c (color\.\w+=\w+|core\.(pager=cat|quote[pP]ath=\w+)))$/;

const READERS = words(
  "annotate blame cat-file check-attr check-ignore check-ref-format cherry count-objects describe diff " +
    "diff-files diff-index diff-tree for-each-ref grep log ls-files ls-tree merge-base name-rev range-diff " +
    "rev-list rev-parse shortlog show show-branch show-ref status var version whatchanged",
);

const WRITERS = words(
  "am apply branch checkout cherry-pick clone config fetch init merge mv pull push rebase remote reset " +
    "restore revert rm stash switch tag worktree",
);

const NAME = String.raw`[^- ]\S*`;
const REF_FILTER = `--((no-)?(contains|merged)|points-at)(=\\S+| ${NAME})?|--(sort|format|color)=\\S+|--no-color`;

/** Without `--list`, a name is one to create. */
function refListing(flags: string): RegExp {
  const options = `( (${flags}|${REF_FILTER}))*`;
  return new RegExp(`^${options}( (-l|--list)( (${flags}|--(sort|format)=\\S+|${NAME}))*)?$`);
}

/** Verbs that only look, when their arguments are like this. */
const LISTINGS = new Map([
  ["apply", /^( --(check|stat|numstat|summary))+( [^- ]\S*)*$/],
  ["branch", refListing("-[arv]+|--(all|remotes|verbose|show-current)")],
  ["clean", /^( -[dxX]+)* (-[dfxX]*n[dfxX]*|--dry-run)( -[dfxX]+| [^- ]\S*)*$/],
  [
    "config",
    /^( --(global|local|system|show-origin|show-scope))* ((--get(-all|-regexp)? |get )?[^- ]*\.\S+|--get-regexp \S+|--list|-l|list)( --(global|local|show-origin|show-scope))*$/,
  ],
  ["ls-remote", /^( (--(heads|tags|refs|symref)|\w[\w./*-]*|https:\/\/\S+))*$/],
  ["notes", /^( (list|show)( [^- ]\S*)?)?$/],
  ["reflog", /^( show( \S+)*|( (-\S+|\d+|HEAD))*)$/],
  ["remote", /^( -v| --verbose)?( (get-url|show)( -n| --push| --all)?( \w[\w-]*)?)?$/],
  ["stash", /^ (list|show)( |$)/],
  ["submodule", /^( status( --recursive)?)?$/],
  ["symbolic-ref", /^( --short| -q| --quiet)* [^- ]\S*( --short)?$/],
  ["tag", refListing(String.raw`-n\d*`)],
  ["worktree", /^ list( --porcelain| -v)?$/],
]);

/** Verbs that lose work or history, when their arguments look like this. */
const LOSSES = new Map([
  ["branch", / -[a-zA-Z]*[DMf]| --force/],
  ["checkout", / (--|\.|-f|--force)( |$)/],
  ["clean", /^/],
  ["filter-branch", /^/],
  ["push", / (-\w*[fd]|--force|--delete|--mirror|--prune|[+:])/],
  ["reflog", / (expire|delete)/],
  ["reset", / --hard/],
  ["restore", /^(?!.* (--staged|-S)( |$))| (--worktree|-W)/],
  ["stash", /^ (drop|clear)/],
  ["switch", / (-f|--force|--discard-changes)( |$)/],
]);

/** A verb's arguments, if they are all operands or these options. */
const plain = (options: string) => new RegExp(`^( (${options}|${NAME}))*$`);

/** Verbs that change only this repository and lose nothing, when their arguments are like this. */
const ROUTINES = new Map([
  ["add", /^/],
  ["commit", /^/],
  ["branch", plain("-[dmt]|--(delete|move|track|no-track)")],
  // With a second operand, or one that names a file, it would discard that file's changes.
  [
    "checkout",
    new RegExp(`^( -q)?( -b ${NAME}( ${NAME})?|( --detach| --track| -t)? (-|[\\w@][\\w./@{}~^-]*))( -q)?$`),
  ],
  ["cherry-pick", plain("-[nx]|--(continue|no-commit|no-edit)")],
  // A URL, or a refspec that could overwrite a branch, has a colon.
  ["fetch", /^( (-[qptv]|--(all|prune|tags|quiet|unshallow|depth[ =]\d+)|\w[\w./-]*))*$/],
  ["init", /^( (-q|-b \S+|--initial-branch=\S+|\.))*$/],
  ["merge", plain("-[mq]|--(ff|ff-only|no-ff|no-edit|no-commit|squash|continue)")],
  ["mv", plain("-[kv]|--")],
  ["pull", /^(?=.* --ff-only)( (-q|--ff-only|\w[\w./-]*))*$/],
  ["reset", plain("-q|--(soft|mixed)?")],
  ["restore", plain("-S|--(staged)?")],
  ["revert", plain("-n|--(continue|no-commit|no-edit)")],
  ["rm", plain("-[qr]+|--(cached)?")],
  [
    "stash",
    /^( (push|save|pop|apply)( [^- ]\S*)?)?( (-[kqu]|-m \S+|--(include-untracked|keep-index|index|staged)|--( [^- ]\S*)+))*$/,
  ],
  ["switch", plain("-[cqt]?|--(create|detach|track|no-track)")],
  ["tag", plain("-[am]|-am")],
]);

/** Splits git's own options, such as `-C DIR`, from the verb and its arguments. */
export function splitGit(args: string[]): { options: string[]; folders: string[]; command: string[] } {
  const command = [...args];
  const options: string[] = [];
  const folders: string[] = [];
  while (command[0]?.startsWith("-")) {
    const option = command.shift() ?? "";
    const value = VALUED_OPTIONS.has(option) ? command.shift() : undefined;
    options.push(value === undefined ? option : `${option} ${value}`);
    if (option === "-C" && value) folders.push(value);
  }
  return { options, folders, command };
}

export function gitEffect(args: string[]): CommandEffect {
  const { options, command } = splitGit(args);
  const [verb = "", ...rest] = command;
  // A space inside one argument must not pass for the start of another.
  const tail = rest.map((arg) => ` ${arg.replace(/\s/g, "_")}`).join("");
  const looks = READERS.has(verb) || LISTINGS.get(verb)?.test(tail);
  if (!looks && LOSSES.get(verb)?.test(tail)) return "destructive";
  // Configuration can name a program to run, and so can these options.
  if (!options.every((option) => HARMLESS_OPTION.test(option))) return "unknown";
  if (/ --(ext-d|help)/.test(tail) || (verb === "grep" && / (-\w*O|--op)/.test(tail))) return "unknown";
  if (looks) return / --ou(?!rs)/.test(tail) ? "write" : "read";
  if (ROUTINES.get(verb)?.test(tail)) return "routine";
  return WRITERS.has(verb) ? "write" : "unknown";
}
