import { configError } from "../core/errors.ts";

const words = (list: string) => new Set(list.split(" "));

const SHELL_WORDS = words(
  "alias bg bind break builtin case cd command continue coproc declare do done echo elif else enable esac eval " +
    "exec exit export false fg fi for function getopts hash help history if in jobs kill let local popd printf " +
    "pushd pwd read readonly return select set shift shopt source test then time trap true type typeset ulimit " +
    "umask unalias unset until wait while",
);

/** The gate knows what these do by name, so no program may take their place. */
const GENERAL_COMMANDS = words(
  "awk base64 basename bash belay cat chmod comm cp curl cut date diff dirname du env file find git grep head jq " +
    "ln ls man mkdir mv node paste python python3 rg rm rmdir sed seq sh sleep sort stat sudo tail tar tee timeout " +
    "touch tr tree uniq wc which xargs",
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
