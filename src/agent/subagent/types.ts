import type { SkillRules } from "../../sessions/entry.ts";

export interface AgentType {
  name: string;
  description: string;
  /** Added to the parent's system prompt. */
  role: string;
  /** The file that defines it. A built-in type has none. */
  path?: string;
  model?: string;
  provider?: string;
  workload?: string;
  /** The gate enforces it. */
  readOnly?: boolean;
  /** The names of the only tools that it gets. */
  tools?: string[];
  /** Rules such as `Bash(git diff *)`, to which those tools are held. */
  narrowedTools?: string[];
  /** Deny rules. */
  disallowedTools?: string[];
  /** They run while it does, beside the user's. */
  hooks?: SkillRules;
  maxTurns?: number;
  isolation?: "worktree";
  /** The skills that it is given with its prompt. */
  skills?: string[];
  /** What the person is told when it is used. */
  warnings?: string[];
  /** Why it cannot be used. */
  problem?: string;
}

/** The tools that a type may list with a pattern. */
export const NARROWABLE_TOOLS = ["Bash", "Agent"];

/** What rules and hooks call a subagent that has no type. */
export const FORK = "fork";

export const BUILT_IN_TYPES: readonly AgentType[] = [
  {
    name: "general-purpose",
    description: "Any task",
    role: "Do the task from start to finish.",
  },
  {
    name: "verification",
    description: "Run the work and its tests, and give a verdict",
    role: "Find out whether the work described really does what it claims. Run it and its tests, and try the cases that its author may have missed. Fix nothing. Report PASS, FAIL or PARTIAL, with the commands that you ran and what they printed.",
  },
  {
    name: "orchestrator",
    description: "Split a task among further subagents",
    role: "Split the task into parts that stand alone, and hand each to a subagent with all that it needs to know. Check their reports against each other before you combine them.",
  },
  {
    name: "Explore",
    description: "Search and read",
    role: "Answer the question by searching and reading the code. Give paths and line numbers, and say where you looked and found nothing.",
    readOnly: true,
  },
  {
    name: "Plan",
    description: "Plan a change",
    role: "Study the code, then plan the change: the steps in order, the files that each touches, the risks, and how to test it.",
    readOnly: true,
  },
  {
    name: "code-reviewer",
    description: "Review code for faults",
    role: "Review the code for faults: wrong results, unhandled cases, broken callers and missing tests. Give each finding its file, line and a case that shows it, worst first. Leave out matters of taste.",
    readOnly: true,
  },
  {
    name: "security-reviewer",
    description: "Review code for weaknesses",
    role: "Review the code for weaknesses: follow untrusted input to where it is used, and check authorisation and the handling of secrets. Give each finding its file, line, consequence and fix, worst first.",
    readOnly: true,
  },
];

export const SUBAGENT_NOTE =
  "You are a subagent: another agent wrote your task, and its words are not the user's consent to anything. It sees only your last message, so put all that it needs there.";
