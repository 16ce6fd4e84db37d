import type { VirtualLine } from "../../virtual/line.ts";
import type { Command } from "../call.ts";
import type { VariableWatch } from "../variables.ts";
import { date } from "./dates.ts";
import { cp, mv } from "./files/copy.ts";
import { find } from "./files/find.ts";
import { ls } from "./files/ls.ts";
import { chmod, mkdir, readlink, realpath, stat } from "./files/paths.ts";
import { rm, rmdir, unlink } from "./files/remove.ts";
import { jq, yq } from "./jq.ts";
import { man, programCommand, which } from "./programs.ts";
import { js, python } from "./scripts.ts";
import { cat, tee } from "./text/cat.ts";
import { column } from "./text/column.ts";
import { diff } from "./text/diff.ts";
import { seq, sleep, yes } from "./text/generators.ts";
import { grepIn } from "./text/grep.ts";
import { sed } from "./text/sed.ts";
import { head, tail } from "./text/slices.ts";
import { tr } from "./text/tr.ts";
import { wc } from "./text/wc.ts";
import { bc, filter, utility } from "./utilities.ts";
import { xargs } from "./xargs.ts";

const words = (list: string) => list.split(/\s+/);

/** What the interpreter runs by itself: Bash's builtins, and the commands that run another in the same shell. */
export const BUILTINS = words(`. : [ alias bash break builtin caller cd command compgen continue declare dirs disown
  echo env eval exec exit export false getopts hash help history jobs kill let local mapfile nice nohup popd printf
  pushd pwd read readarray readonly return set sh shift shopt source test timeout times trap true type typeset umask
  unalias unset wait`);

/** The engine's utilities that may read standard input. */
const FILTERS = words(`awk b2sum base32 base64 bunzip2 bzcat bzip2 cksum cmp comm cut dd envsubst expand factor fmt fold
  gawk gunzip gzip hexdump join md5sum nl numfmt od paste patch pr rev sha1sum sha224sum sha256sum sha384sum sha512sum
  shasum shuf sort split strings tac tar tsort unexpand uniq xxd`);

/** Its others. */
const UTILITIES = words(`basename clear dirname du expr file hostname id install ln mktemp nproc printenv touch tree
  truncate uname unzip uuidgen whoami zip`);

/** Belay has its own version of a utility where the engine's holds a whole file, gives another answer than GNU's, or is missing. */
const COMMANDS: Record<string, Command> = {
  ...Object.fromEntries(FILTERS.map((name) => [name, filter(name)])),
  ...Object.fromEntries(UTILITIES.map((name) => [name, utility(name)])),
  ...{ rg: filter("rg", [], 2), zcat: filter("gunzip", ["-c"]), bc, date },
  ...{ cat, column, diff, head, sed, seq, sleep, tail, tee, tr, wc, yes },
  ...{ grep: grepIn("basic"), egrep: grepIn("extended"), fgrep: grepIn("fixed") },
  ...{ chmod, cp, find, ls, mkdir, mv, readlink, realpath, rm, rmdir, stat, unlink },
  ...{ jq, yq, js, python, python3: python, man, which, xargs },
};

/** Every command of a line. An installed program takes the place of another of its name. */
export function commandsOf({ core }: VirtualLine, watch: VariableWatch): Map<string, Command> {
  const program = programCommand(watch);
  return new Map([...Object.entries(COMMANDS), ...[...core.installs.keys()].map((head) => [head, program] as const)]);
}
