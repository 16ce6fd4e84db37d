import { expect, test } from "vitest";
import { installPager } from "../support/pager.ts";
import { scratch } from "../support/scratch.ts";

// Each script has its shell complete the line in $LINE, and prints the candidates.
const ASK = {
  bash: `bash --norc -c 'source <(pager completions bash); COMP_LINE=$LINE; COMP_POINT=\${#LINE}; $(complete -p pager | cut -d" " -f5); printf "%s\\n" "\${COMPREPLY[@]}"'`,
  fish: `fish --no-config -c 'pager completions fish | source; complete -C "$LINE"'`,
  // Zsh completes only in a line editor, so this drives one on a pseudo-terminal.
  zsh: `zsh -f -c '
    zmodload zsh/zpty; zpty editor zsh -f -i
    zpty -w editor "source <(pager completions zsh)"
    zpty -w editor "compadd() { shift; print -l -- \\$@ > found }; note() { _main_complete; : > done }; zle -C note complete-word note; bindkey ^I note"
    zpty -w -n editor "$LINE$(printf "\\t")"
    until [[ -e done ]] || (( SECONDS > 30 )); do zpty -r -t editor > /dev/null; sleep 0.05; done
    cat found; zpty -d editor'`,
};

const CASES = [
  ["pager a", ["accounts", "ack"]],
  ["pager list --st", ["--state", "--stdin"]],
  ["pager list --state ", ["acknowledged", "open"]],
];

test.each(Object.keys(ASK).flatMap((shell) => CASES.map((each) => [shell, ...each])))(
  "%s completes '%s'",
  async (shell, line, expected) => {
    const place = await scratch();
    const env = {
      LINE: line,
      TERM: "xterm",
      PATH: `${process.env.BELAY_TEST_TOOLS}:${place.env.PATH}`,
    };
    await installPager(place);
    const run = await place.shell(ASK[shell], { env });
    expect(run.stdout.trim().split("\n").sort()).toEqual(expected);
  },
);
