import { configError } from "../core/errors.ts";

const words = (list: string) => new Set(list.split(" "));

const SHELL_WORDS = words(
  "alias bg bind break builtin case cd command continue coproc declare do done echo elif else enable esac eval " +
    "exec exit export false fg fi for function getopts hash help history if in jobs kill let local popd printf " +
    "pushd pwd read readonly return select set shift shopt source test then time trap true type typeset ulimit " +
    "compgen complete compopt dirs mapfile readarray umask unalias unset until wait while",
);

/** The gate knows these by name, or the virtual shell has them, so no program may take their place. */
const GENERAL_COMMANDS = words(
  "awk base64 basename bash belay cat chmod clear column comm cp curl cut date diff dirname du egrep env expand " +
    "expr fgrep file find fold git grep gunzip gzip head hostname join jq ln ls man md5sum mkdir " +
    "mktemp mv nl node od paste printenv python python3 readlink rev rg rm rmdir sed seq sh sha1sum sha256sum " +
    "sleep sort split stat strings sudo tac tail tar tee timeout touch tr tree unexpand uniq wc which whoami " +
    "xargs yes yq zcat",
);

/** Throws unless a program can be installed under this word. */
export function checkHead(head: string, where: string): void {
  if (!/^[\p{L}\p{N}_][\p{L}\p{N}_.+-]*$/u.test(head)) {
    throw configError(
      where,
      `'${head}' cannot be a command's name. Use one word of letters, digits, '-', '_' and '.'.`,
    );
  }
  if (SHELL_WORDS.has(head) || GENERAL_COMMANDS.has(head)) {
    throw configError(where, `'${head}' is already a shell word or a general command. Choose another name.`);
  }
}
