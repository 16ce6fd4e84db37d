// The folder and the exported variables that last from one line to the next. Each line is still a shell of its own.

import { BoundedOutput } from "../../core/bounded-output.ts";
import type { Env } from "../../core/host.ts";
import { secretsInVariables } from "../../core/redaction/extract.ts";
import { looksSecret } from "../../core/secrets.ts";
import type { ShellPart } from "../../gate/action.ts";
import type { ShellState } from "../../sessions/entry.ts";
import { randomId, type Session } from "../../sessions/session.ts";
import type { AgentWorkspace } from "../../workspace/workspace.ts";
import type { ToolContext } from "../agent.ts";

const MAX_STATE_BYTES = 2 ** 20;

const CHANGES_SHELL =
  /^(cd|pushd|popd|export|unset|source|\.|eval|declare|typeset|set|conda|nvm|deactivate)$/;

export const NOT_KEPT = "[Any cd or export in this line did not last.]";

/** The shell's own bookkeeping. */
const PASSING = /^(_|SHLVL|(OLD)?PWD|PS1|belay_\w+)$/;

/** With one of these, a command that the gate takes for a read could run a program, or read other files. */
const MISLEADS_GATE =
  /^(BASH\w*|ENV|SHELLOPTS|PS4|IFS|CDPATH|GLOBIGNORE|POSIXLY_CORRECT|HOME|TMPDIR|XDG_CONFIG_HOME|LD_(PRELOAD|AUDIT)|DYLD_INSERT_LIBRARIES|BELAY_\w+|GIT_(?!(AUTHOR|COMMITTER)_)\w+|\w*PAGER|LESS\w*|RIPGREP_CONFIG_PATH|(GREP|TAR)_OPTIONS|GZIP|UNZIP\w*|CURL_HOME)$/;

/** Notes what is exported now and, at the shell's exit, writes its folder and what differs. A name alone was unset. */
const SAVE_AT_EXIT = `
belay_file=\${TMPDIR:-/tmp}/$BELAY_STATE_FILE
unset BELAY_STATE_FILE BELAY_SAVE_STATE
belay_names=$(compgen -e)
for belay_name in $belay_names; do printf -v "belay_was_$belay_name" =%s "\${!belay_name}"; done
belay_save() {
  set +aeux
  local IFS=$'\\n' belay_was belay_now
  umask 077
  {
    printf '%s\\0' "$(pwd -P)"
    for belay_name in $belay_names $(compgen -e); do
      belay_was=belay_was_$belay_name belay_now=\${!belay_name+=}\${!belay_name}
      [ "\${!belay_was}" = "$belay_now" ] || printf '%s\\0' "$belay_name$belay_now"
    done
  } >| "$belay_file"
}
trap '{ belay_save; } 2> /dev/null' EXIT`;

/** Python's `activate` defines this function, which is gone by the next line, while what it should undo lasts. */
const DEACTIVATE = `
[ -z "$VIRTUAL_ENV" ] || deactivate() {
  local path=:$PATH: entry=:$VIRTUAL_ENV/bin:
  while [[ $path == *"$entry"* ]]; do path=\${path%%"$entry"*}:\${path#*"$entry"}; done
  path=\${path#:}
  PATH=\${path%:}
  unset VIRTUAL_ENV VIRTUAL_ENV_PROMPT
  unset -f deactivate
}`;

/** The values that the journal may not hold. They last only as long as this process. */
const unrecorded = new WeakMap<Session, Record<string, string>>();

/** `export NAME=VALUE`, and a bare assignment, come to the gate with no words of their own. */
export const mayChangeShell = (parts: ShellPart[]): boolean =>
  parts.some(
    ({ words: [name], spellings, doubt }) =>
      doubt !== "unparsed" &&
      (name === undefined ? spellings.some((each) => /^\w+\+?=/.test(each)) : CHANGES_SHELL.test(name)),
  );

/** The variables that earlier lines have set or unset. */
export function lastingVariables(session: Session): Env {
  const recorded = Object.entries(session.shell?.variables ?? {}).map(([name, value]) => [
    name,
    value ?? undefined,
  ]);
  return { ...Object.fromEntries(recorded), ...unrecorded.get(session) };
}

/** The note, given once, that an earlier process took some variables with it. */
export function lostVariablesNote(session: Session): string | undefined {
  const { shell } = session;
  if (!shell?.secretNames.length || unrecorded.has(session)) return undefined;
  session.append({ ...shell, type: "shell", secretNames: [] });
  return `[These exports held secrets, and were lost when the run paused: ${shell.secretNames.join(", ")}.]`;
}

/** Keeps what one line does to its shell. */
export class StateCapture {
  readonly #file = `belay-state-${randomId(12)}`;
  readonly env: Env = { BELAY_SAVE_STATE: DEACTIVATE + SAVE_AT_EXIT, BELAY_STATE_FILE: this.#file };

  /** `keepsFolder` is false for a line that was given a folder for itself alone. */
  constructor(readonly keepsFolder: boolean) {}

  around(line: string): string {
    return `eval "$BELAY_SAVE_STATE"; ${line}`;
  }

  /** The file is where the shell put it, which in a sandbox only the shell can reach. Empty if there is none. */
  async collect(workspace: AgentWorkspace): Promise<string[]> {
    const output = new BoundedOutput(MAX_STATE_BYTES);
    const line = `file=\${TMPDIR:-/tmp}/${this.#file}; exec 2> /dev/null; command -p cat "$file" && command -p rm -f "$file"`;
    const end = await workspace
      .shell(line, { signal: AbortSignal.timeout(10_000), onOutput: output.add })
      .catch(() => undefined);
    return end?.exitCode === 0 ? output.text().split("\0").slice(0, -1) : [];
  }

  /** Makes it last, and gives what the model should know. `start` is the agent's own folder. */
  keep([folder, ...entries]: string[], start: string, context: ToolContext): string[] {
    if (!folder) return [NOT_KEPT];
    const { session } = context;
    const before = session.shell?.folder ?? start;
    const changes = entries
      .map((entry) => /^(\w+)(?:=(.*))?$/s.exec(entry) ?? [])
      .flatMap(([, name, value]) => (name && !PASSING.test(name) ? [{ name, value }] : []));
    const refused = [...new Set(changes.map(({ name }) => name))].filter((name) => MISLEADS_GATE.test(name));
    const after = this.keepsFolder ? folder : before;
    const kept = changes.filter(({ name }) => !refused.includes(name));
    if (after !== before || kept.length > 0) record(after === start ? undefined : after, kept, context);
    const elsewhere = after === start ? "" : ` The other tools' relative paths still start at ${start}.`;
    return [
      ...(after === before ? [] : [`[Bash is now in ${after}.${elsewhere}]`]),
      ...(refused.length
        ? [`[${refused.join(", ")} will not last. Set that in each line that needs it.]`]
        : []),
    ];
  }
}

function record(
  folder: string | undefined,
  changes: { name: string; value?: string }[],
  { session, secrets }: ToolContext,
): void {
  const variables: ShellState["variables"] = { ...session.shell?.variables };
  const hidden = { ...unrecorded.get(session) };
  for (const { name, value } of changes) {
    delete variables[name];
    delete hidden[name];
    const isSecret =
      value &&
      (looksSecret(name) ||
        secretsInVariables({ [name]: value }).length > 0 ||
        secrets.redactText(value) !== value);
    if (isSecret) hidden[name] = value;
    else variables[name] = value ?? null;
  }
  unrecorded.set(session, hidden);
  session.append({ type: "shell", folder, variables, secretNames: Object.keys(hidden) });
}
