// Commands that are given their files only as they run: by `xargs`, `find -exec`, a variable or a substitution.

import { shellLine } from "../../../core/text.ts";
import type { ShellPart } from "../../../gate/action.ts";
import { insertion } from "../../../gate/shell/insertions.ts";
import { type PathClass, unreadable } from "../../../gate/unreadable.ts";
import type { Finding, SurveyedLine } from "./place.ts";
import { isComputed, listedHidden, reaching } from "./reach.ts";

/** These print what is in the files that they are given, and take an empty one as well as any other. */
const SHOWS_FILES =
  /^(cat|tac|head|tail|[efz]?grep|rg|sed|g?awk|cut|sort|uniq|nl|od|xxd|hexdump|strings|base64|[jy]q|diff|cmp|comm|paste|join|column|fold|fmt|rev|(un)?expand|less|more|tsort|(z|bz|xz)cat|gzip)$/;

/** A glob as a pattern of `case`. */
const asPattern = (glob: string) =>
  glob
    .split("*")
    .map((piece) => piece && shellLine([piece]))
    .join("*");

function caseFor({ on, globs, hides }: PathClass): string {
  // A Mac's disk takes an accent as one character or as two.
  const spellings = new Set(globs.flatMap((glob) => [glob, glob.normalize("NFD")]));
  const patterns = [...spellings].map((glob) => asPattern(on === "name" ? glob : `${glob}/*`));
  const subject = on === "name" ? `"\${1##*/}"` : '"$1/"';
  return `  case ${subject} in ${patterns.join(" | ")}) return ${hides ? 0 : 1} ;; esac`;
}

/** These rewrite each file that they are given, and stop at one that is not a regular file. */
const EDITS_IN_PLACE = /^((sed|yq) (.* )?(-[a-zA-Z]*i|--in-?place)|g?awk (.* )?-i ?inplace|gzip )/;

/** Sets `real` to where an absolute path leads, and changes folder on the way. macOS before 13 has no `realpath`. */
const FOLLOW_LINKS = `follow() {
  real=$1
  if [[ -d $real ]]; then
    cd -P "$real" && real=$PWD
    return
  fi
  while cd -P "\${real%/*}/" && real=\${PWD%/}/\${real##*/} && [[ -L $real ]]; do
    real=$(readlink "$real") || return
    [[ $real == /* ]] || real=$PWD/$real
  done
}`;

/**
 * Takes the place of the first word that was computed, and a command. Runs it with `/dev/null` for each hidden file, or
 * without that word if it `edits`. It fails if no other file is left, or `sed … "$f" > new && mv new "$f"` would empty one.
 */
const guardScript = (classes: PathClass[], edits: boolean) => `shopt -s nocasematch
is_hidden() {
${classes.map(caseFor).join("\n")}
  return 1
}
${FOLLOW_LINKS}
first=$1
shift
words=("$@")
start=$PWD
here=$(pwd -P)
if is_hidden "$here/-"; then
  echo "[Not run in a folder that is secret or denied: $here]" >&2
  exit 1
fi
hidden=0
shown=0
for ((index = first; index < $#; index++)); do
  word=\${words[index]}
  [[ -e $word ]] || continue
  path=\${word#./}
  [[ $path == /* ]] || path=$here/$path
  follow "$path" 2> /dev/null
  cd "$start" || exit
  if is_hidden "$path" || is_hidden "$real"; then
    echo "[Left out, as secret or denied: $word]" >&2
    ${edits ? "unset 'words[index]'" : "words[index]=/dev/null"}
    hidden=1
  else
    shown=1
  fi
done
((hidden && !shown)) && exit 1
exec "\${words[@]}"
`;

export async function surveyComputed(part: ShellPart, name: string, line: SurveyedLine): Promise<Finding> {
  const classes = unreadable(line.policy.agent);
  if (classes.length === 0) return {};
  // After a `cd` that the text does not show, even a name that is spelled out could be any file.
  const first = part.isLost ? 1 : part.typed.findIndex(isComputed);
  const isGiven = first > 0 && SHOWS_FILES.test(name);
  if (!isGiven && !part.hasComputedInput) return {};
  const script = guardScript(classes, EDITS_IN_PLACE.test([name, ...part.words.slice(1)].join(" ")));
  const guard = ["bash", "--norc", await line.keep(script), String(first)];
  const added = part.hasComputedInput ? undefined : insertion(line.line, "before", part.typed[0], guard);
  return added ? { insertions: [added] } : reaching(part, await listedHidden(line));
}
