import { unicodePattern } from "../core/text.ts";
import { isGroup, type SpecNode, slotsOf } from "./node.ts";
import { isNegatable, negationOf, type Option, spellingsOf } from "./option.ts";
import { globalOptionsOf, PAGE_OPTIONS, type Program } from "./program.ts";
import { scan } from "./scan.ts";

const PLAIN_WORD = unicodePattern(String.raw`^[\p{L}\p{N}_@%+=:,./-]+$`);

export const SHELLS = ["bash", "zsh", "fish"] as const;

/** The words that could replace the last of `words`. None means that the shell should offer files. */
export function complete(program: Program, words: readonly string[]): string[] {
  const partial = words.at(-1) ?? "";
  const { path, problem, operands } = scan(program, words.slice(0, -1));
  const node = path.findLast((each) => each !== program.defaultLeaf) as SpecNode;
  const shared = [...globalOptionsOf(program), ...(node.paged ? PAGE_OPTIONS : [])];
  const options = [...path.flatMap((each) => each.options), ...shared];
  const choicesOf = (option?: Pick<Option, "choices">) => (option?.choices ?? []).map(String);
  const [, named] = /^(--[^=]+)=/.exec(partial) ?? [];

  let candidates: string[] = [];
  if (problem?.mistake.kind === "missingValue") {
    candidates = choicesOf(problem.mistake.option);
  } else if (named) {
    candidates = choicesOf(options.find(({ long }) => long === named)).map((choice) => `${named}=${choice}`);
  } else if (
    partial.startsWith("-") ||
    (!isGroup(node) && slotsOf(node).length <= operands.length && !node.rest)
  ) {
    candidates = options
      .filter(({ hidden }) => !hidden)
      .flatMap((option) => [...spellingsOf(option), ...(isNegatable(option) ? [negationOf(option)] : [])]);
  } else if (isGroup(node)) {
    candidates = [...node.subcommands, ...(node === program.spec ? (program.builtins ?? []) : [])].flatMap(
      ({ name, hidden }) => (hidden ? [] : name),
    );
  } else {
    candidates = choicesOf(node.positional[operands.length] ?? node.rest);
  }
  // Bash inserts a candidate as it is, so one that needs quoting would run as code.
  return [...new Set(candidates)].filter((word) => word.startsWith(partial) && PLAIN_WORD().test(word));
}

/** A script that asks the program itself, so that it never goes out of date. */
export function completionScript(program: Program, shell: (typeof SHELLS)[number]): string {
  const head = program.head.replace(/[^\w.-]/g, "_");
  const handler = `_${head.replace(/\W/g, "_")}_complete`;
  const query = `${isGroup(program.spec) ? "completions" : "--completions"} ${shell} --for --`;
  const scripts = {
    bash: `${handler}() {
  local words word
  read -ra words <<< "\${COMP_LINE:0:COMP_POINT}"
  [[ \${COMP_LINE:COMP_POINT-1:1} == " " ]] && words+=("")
  COMPREPLY=()
  while IFS= read -r word; do
    COMPREPLY+=("\${word#--*=}")
  done < <("\${words[0]}" ${query} "\${words[@]:1}" 2>/dev/null)
}
complete -o default -F ${handler} ${head}
`,
    zsh: `#compdef ${head}
${handler}() {
  local -a found
  found=(\${(f)"$("$words[1]" ${query} "\${(@)words[2,CURRENT]}" 2>/dev/null)"})
  if (( $#found )); then compadd -- $found; else _files; fi
}
# macOS starts zsh without its completion system.
(( $+functions[compdef] )) || { autoload -Uz compinit && compinit -i }
compdef ${handler} ${head}
# Saved in a folder of fpath, this file runs at the first Tab, and must answer it.
[[ $zsh_eval_context[-1] != loadautofunc ]] || ${handler}
`,
    fish: `function ${handler}
  set -l words (commandline -opc)
  set -l partial (commandline -ct)
  set -l found ($words[1] ${query} $words[2..-1] "$partial" 2>/dev/null)
  if set -q found[1]
    printf '%s\\n' $found
  else
    __fish_complete_path "$partial"
  end
end
complete -c ${head} -f -a '(${handler})'
`,
  };
  return scripts[shell];
}
