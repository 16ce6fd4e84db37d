import type { VirtualLine } from "../../virtual/line.ts";
import type { Command } from "../call.ts";
import type { VariableWatch } from "../variables.ts";
import { gzip, zgrep } from "./archives/gzip.ts";
import { tar } from "./archives/tar.ts";
import { unzip, zip } from "./archives/zip.ts";
import { bc } from "./bc/bc.ts";
import { date } from "./dates.ts";
import { cp, install, mv } from "./files/copy.ts";
import { du } from "./files/du.ts";
import { file } from "./files/file.ts";
import { find } from "./files/find.ts";
import { ls } from "./files/ls.ts";
import { ln, mkdir, touch } from "./files/make.ts";
import { chmod } from "./files/modes.ts";
import { dirnames, pwd, readlink, realpath } from "./files/paths.ts";
import { rm, rmdir, unlink } from "./files/remove.ts";
import { stat } from "./files/stat.ts";
import { getopt } from "./getopt.ts";
import { git } from "./git.ts";
import { jq, yq } from "./jq.ts";
import { man, programCommand, which } from "./programs.ts";
import { rg } from "./ripgrep/rg.ts";
import { js, python } from "./scripts.ts";
import { sed } from "./sed/sed.ts";
import { chown, df, groups, pager, stdbuf, sync, tty } from "./system.ts";
import { base64 } from "./text/base64.ts";
import { cat, tee } from "./text/cat.ts";
import { checksum, sum } from "./text/checksums.ts";
import { cmp } from "./text/cmp.ts";
import { column } from "./text/column.ts";
import { csplit } from "./text/csplit.ts";
import { cut } from "./text/cut.ts";
import { diff, sdiff } from "./text/diff.ts";
import { hexdump, xxd } from "./text/dumps.ts";
import { expr } from "./text/expr.ts";
import { fmt } from "./text/fmt.ts";
import { printenv, seq, sleep, yes } from "./text/generators.ts";
import { grepIn } from "./text/grep.ts";
import { iconv } from "./text/iconv.ts";
import { fold, nl, rev, tac } from "./text/lines.ts";
import { numfmt } from "./text/numfmt.ts";
import { comm, join } from "./text/pairs.ts";
import { patch } from "./text/patch.ts";
import { head, tail } from "./text/slices.ts";
import { split } from "./text/split.ts";
import { tr } from "./text/tr.ts";
import { uniq } from "./text/uniq.ts";
import { wc } from "./text/wc.ts";
import { filter, mktemp, od, sort, umask, utility } from "./utilities.ts";
import { xargs } from "./xargs.ts";

const words = (list: string) => list.split(/\s+/);

/** What the interpreter runs by itself: Bash's builtins, and the commands that run another in the same shell. */
export const BUILTINS =
  words(`. : [ alias bash break builtin caller cd command compgen continue declare dirs disown
  echo env eval exec exit export false getopts hash help history jobs kill let local mapfile nice nohup popd printf
  pushd read readarray readonly return set sh shift shopt source test timeout times trap true type typeset
  unalias unset wait`);

/** The engine's utilities that may read standard input. */
const FILTERS = words(`awk b2sum base32 bunzip2 bzcat bzip2 cksum dd envsubst expand factor
  gawk paste pr shuf strings tsort unexpand`);

/** Its others. */
const UTILITIES = words(`basename clear hostname id nproc tree
  truncate uname uuidgen whoami`);

/** Belay has its own version of a utility where the engine's holds a whole file, gives another answer than GNU's, or is missing. */
const COMMANDS: Record<string, Command> = {
  ...Object.fromEntries(FILTERS.map((name) => [name, filter(name)])),
  ...Object.fromEntries(UTILITIES.map((name) => [name, utility(name)])),
  gzip: gzip(),
  gunzip: gzip("d"),
  zcat: gzip("d", "c"),
  tar,
  unzip,
  zgrep,
  zip,
  cmp,
  comm,
  csplit,
  expr,
  fmt,
  fold,
  join,
  numfmt,
  mktemp,
  nl,
  rev,
  rg,
  split,
  tac,
  umask,
  uniq,
  ...Object.fromEntries(
    words("md5 sha1 sha224 sha256 sha384 sha512").map((name) => [`${name}sum`, checksum(name)]),
  ),
  shasum: checksum(),
  dirname: dirnames,
  base64,
  bc,
  cut,
  date,
  du,
  ln,
  patch,
  pwd,
  touch,
  cat,
  column,
  diff,
  head,
  printenv,
  sed,
  seq,
  sleep,
  tail,
  tee,
  tr,
  wc,
  yes,
  grep: grepIn("basic"),
  egrep: grepIn("extended"),
  fgrep: grepIn("fixed"),
  chmod,
  cp,
  find,
  ls,
  mkdir,
  mv,
  readlink,
  realpath,
  rm,
  rmdir,
  stat,
  unlink,
  file,
  getopt,
  iconv,
  sdiff,
  chown,
  chgrp: chown,
  groups,
  less: pager,
  more: pager,
  stdbuf,
  sync,
  tty,
  df,
  hexdump,
  install,
  od,
  sort,
  sum,
  xxd,
  git,
  jq,
  yq,
  js,
  python,
  python3: python,
  man,
  which,
  xargs,
};

/** Every command of a line. An installed program takes the place of another of its name. */
export function commandsOf({ core }: VirtualLine, watch: VariableWatch): Map<string, Command> {
  const program = programCommand(watch);
  return new Map([
    ...Object.entries(COMMANDS),
    ...[...core.installs.keys()].map((head) => [head, program] as const),
  ]);
}
