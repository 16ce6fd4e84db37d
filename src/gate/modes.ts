import { UsageError } from "../core/errors.ts";
import { allow, ask, type Decision, deny, MODES, type Mode } from "./policy.ts";

const WORK = {
  read: "reading",
  edit: "editing files",
  inspect: "read-only commands",
  routine: "build, test, file and local git commands",
  shell: "this command",
  custom: "this tool",
  delegate: "subagents",
};

/** The kinds of work that modes tell apart. */
export type Work = keyof typeof WORK;

type Answer = "allow" | "ask" | "deny" | "classify";

const ANSWERS: Record<Mode, Record<Exclude<Work, "delegate">, Answer>> = {
  default: { read: "allow", edit: "ask", inspect: "allow", routine: "ask", shell: "ask", custom: "ask" },
  plan: { read: "allow", edit: "deny", inspect: "allow", routine: "deny", shell: "deny", custom: "deny" },
  acceptEdits: {
    read: "allow",
    edit: "allow",
    inspect: "allow",
    routine: "allow",
    shell: "ask",
    custom: "ask",
  },
  auto: {
    read: "allow",
    edit: "allow",
    inspect: "allow",
    routine: "allow",
    shell: "classify",
    custom: "ask",
  },
  dontAsk: { read: "allow", edit: "deny", inspect: "allow", routine: "deny", shell: "deny", custom: "deny" },
  bypassPermissions: {
    read: "allow",
    edit: "allow",
    inspect: "allow",
    routine: "allow",
    shell: "allow",
    custom: "allow",
  },
};

/** What a mode says when no rule has spoken. */
export function modeAnswer(mode: Mode, work: Work): Decision {
  // Starting a subagent changes nothing, so it is treated as a read-only command is.
  const answer = ANSWERS[mode][work === "delegate" ? "inspect" : work];
  if (answer === "allow") return allow(`${mode} mode allows ${WORK[work]}`);
  if (answer === "deny") return deny(`${mode} mode does not allow ${WORK[work]}`);
  const reason = `${mode} mode needs approval for ${WORK[work]}`;
  return answer === "ask" ? ask(reason) : { verdict: "ask", reason, needs: "approval", classifiable: true };
}

/** What each mode does, for a person who chooses one. */
export const MODE_SUMMARIES: Record<Mode, string> = {
  default: "ask before every change",
  plan: "only read",
  acceptEdits: "edit, build and test; ask about the rest",
  auto: "as acceptEdits, and a model judges the rest",
  dontAsk: "deny whatever would be a question",
  bypassPermissions: "ask only about production",
};

const MODES_BY_STRICTNESS: Mode[] = [
  "plan",
  "dontAsk",
  "default",
  "acceptEdits",
  "auto",
  "bypassPermissions",
];

export const isStricter = (mode: Mode, than: Mode): boolean =>
  MODES_BY_STRICTNESS.indexOf(mode) < MODES_BY_STRICTNESS.indexOf(than);

export function modeNamed(id: string): Mode {
  const mode = MODES.find((each) => each === id);
  if (!mode) throw new UsageError(`There is no mode '${id}'. Use: ${MODES.join(", ")}.`);
  return mode;
}
