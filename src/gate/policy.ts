import type { NamedBlock, Need } from "./action.ts";
import type { Rule, Rules } from "./rules.ts";

/** Strictest first. */
export const TIERS = ["manual", "balanced", "autonomous"] as const;
export type Tier = (typeof TIERS)[number];

export const MODES = ["default", "plan", "acceptEdits", "auto", "dontAsk", "bypassPermissions"] as const;
export type Mode = (typeof MODES)[number];

/** Where things are. Every folder is absolute, with links resolved. */
export interface Places {
  home: string;
  /** Relative patterns in rules start here. */
  project: string;
  /** In a subagent's worktree, the project that it copies, where those patterns start instead. */
  anchor?: string;
  /** Folders that count as part of the project. */
  additional?: string[];
  /** Folders outside the project where writing is ordinary, such as the temporary one. */
  scratch: string[];
  /** Belay's own folders. */
  own: string[];
  /** The folders within `own` that hold memory and skills' data, which the agent may treat as it does the project. */
  memory?: string[];
  /** The folders within `own` that hold skills: the user's, and the single file's. The agent reads and runs their files. */
  skills?: readonly string[];
  /** Follows links. It is passed in so that the gate itself touches no file. */
  resolve(path: string): string;
  /** The paths that one in a virtual workspace or a worktree stands for. Rules hold for them all. */
  aliases?(path: string): string[];
}

/** A block rule or an exception that a user or a project wrote. */
export interface CustomRule extends NamedBlock {
  /** In lower case, so that a rule for `bash` does not silently miss. */
  tool: string;
  /** On an exception, the block rules that it lifts. Absent, it lifts all that its pattern meets. */
  lifts?: string[];
  /** Where its pattern first matches, if anywhere. */
  find(text: string): { index: number; text: string } | undefined;
}

export type CustomRules = Record<"blocks" | "exceptions", readonly CustomRule[]>;

/** Whether the words after `belay` make a command that only a person may run. It comes from Belay's command tree. */
export type PersonOnlyTest = (args: readonly string[]) => boolean;

export interface AgentPolicy {
  mode: Mode;
  rules: Rules;
  places: Places;
  /** Whatever plan mode denies is denied too. Plan mode itself would allow some things that `mode` asks about. */
  deniesWrites?: boolean;
  /** What is denied outside the project and its additional folders. */
  fenced?: ("read" | "write")[];
  /** Nobody has trusted the project, so its code does not run on the host unasked. */
  isUntrusted?: boolean;
  /** Whether commands run in the OS sandbox, or on no host shell at all. A sandbox may start only with the first command. */
  isConfined?(): boolean;
  custom?: CustomRules;
  /** Without it, every `belay` command in a shell line is taken to need a person. */
  isPersonOnly?: PersonOnlyTest;
  /** Why the mode's own answer is, for now, to ask for everything but reads. */
  readOnly?: string;
  /** The person has started a skill that lists its tools. Any other change needs them. */
  skill?: { id: string; tools: readonly Rule[] };
  /** From subagents' lists of tools. Each holds the rules for one tool, which may do nothing else. */
  narrowings?: readonly (readonly Rule[])[];
}

export interface Policy {
  tier: Tier;
  /** What a person granted for this one action, by flag or at a prompt. */
  granted?: Need;
  /** In a virtual workspace, whether a write here reaches beyond it. The tier governs those as it does commands. */
  isShared?(path: string): boolean;
  /** Present when the caller is the agent. */
  agent?: AgentPolicy;
  /** The caller is an agent whose mode and rules are kept elsewhere: in the Belay that started this process, or in an MCP client. */
  isRemoteAgent?: boolean;
}

/** A decision that lets an action run. */
export type Allowed = { verdict: "allow"; reason: string };

export type Denied = { verdict: "deny"; reason: string };

export type Decision =
  | Allowed
  | Denied
  | {
      verdict: "ask";
      reason: string;
      needs: Need;
      /** In auto mode, the classifier may answer in the person's place. */
      classifiable?: boolean;
    };

/** The reason for which an agent is denied a `personOnly` command. */
export const PERSON_ONLY = "only a person can run it";

export const allow = (reason: string): Allowed => ({ verdict: "allow", reason });
export const deny = (reason: string): Denied => ({ verdict: "deny", reason });
export const ask = (reason: string, needs: Need = "approval"): Decision => ({
  verdict: "ask",
  reason,
  needs,
});

function severity(decision: Decision): number {
  if (decision.verdict !== "ask") return decision.verdict === "deny" ? 4 : 0;
  if (decision.needs === "production") return 3;
  return decision.classifiable ? 1 : 2;
}

/** Deny beats ask, and ask beats allow. Among equals the first gives the reason. */
export function strictest(first: Decision, ...others: (Decision | undefined)[]): Decision {
  return others.reduce<Decision>(
    (worst, next) => (next && severity(next) > severity(worst) ? next : worst),
    first,
  );
}
