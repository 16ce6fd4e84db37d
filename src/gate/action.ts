import type { ShellWord } from "./shell/words.ts";

export type Effect = "read" | "write" | "destructive";

/** `routine` is a write that modes may allow: a project's build or test script, or local git that loses nothing. */
export type CommandEffect = Effect | "routine" | "unknown";

/** Why a person's own say is needed: ordinary approval, or the production gate. */
export type Need = "approval" | "production";

/** A kind of action that needs a person, whatever the allow rules say. */
export interface NamedBlock {
  name: string;
  desc: string;
}

/** One simple command of a shell line, with its wrappers taken off. */
export interface ShellPart {
  words: string[];
  /** The same words, with what is known of each and where it stands in the line. */
  typed: ShellWord[];
  /** The command as typed, then with each assignment, wrapper and path prefix removed in turn. */
  spellings: string[];
  /** The command without its wrappers, and with plain text such as a commit message left out. */
  gist: string;
  effect: Effect | "unknown";
  /** What keeps the text from showing all that it does: syntax that is wrong, or that hides code or a target. */
  doubt?: "unparsed" | "hidden";
  /** The kind of everyday work that it is, if it stays in the project. */
  routine?: "runner" | "git" | "files";
  /** It may run code that came with the project. */
  runsProject: boolean;
  /** Every folder that it may run in. */
  folders: string[];
  /** It follows a `cd` whose folder the text does not show, so it may run anywhere else too. */
  isLost: boolean;
  /** It is started with `&`, so it may outlast its line. */
  isBackground?: boolean;
  /** Another command's output, or a here-document, reaches it. */
  isFed: boolean;
  /** Its input is redirected from a file that the text does not show. */
  hasComputedInput: boolean;
  /** Absolute paths that it names, as far as the text shows. They keep `..`, which may come after a link. */
  reads: string[];
  writes: string[];
  /** Paths whose names it looks at, but not their content. */
  lists: string[];
  /** Files that hold the code it runs, such as a script or `package.json`. */
  scripts: string[];
  /** The part of `writes` that comes from redirections. */
  redirects: string[];
  /** The part of `writes` whose present content it discards, and the part that it moves. Either may be a folder. */
  replaces: string[];
  moves: string[];
  /** From a look at the files: why a person must see it, and a file that it discards of which no copy is kept. */
  exposes?: string;
  loses?: string;
  /** The built-in block rules that it meets, less those that a built-in exception lifts. */
  blocks: NamedBlock[];
  /** It holds a consent flag, or a command that only a person may give. */
  claims?: Need;
}

export interface FileAction {
  kind: "file";
  tool: string;
  effect: "read" | "write";
  /** Absolute, with links not yet followed. */
  path: string;
  /** The tools whose work this is, and whose rules therefore hold for it too. */
  standsFor?: string[];
  /** A command does it, in a line that the mode has already let run. */
  inLine?: boolean;
  /** Belay chose the path, in a store of its own, so only the mode and the rules have a say. */
  managed?: boolean;
}

/** Changes several files, all or none. */
export interface FilesAction {
  kind: "files";
  tool: string;
  effect: "write";
  files: FileAction[];
}

/** Something that the sandbox blocks, and that a person could allow for the rest of the run. */
export type Widening = { kind: "host"; host: string } | { kind: "write"; path: string } | { kind: "sockets" };

export interface ShellAction {
  kind: "shell";
  tool: string;
  line: string;
  parts: ShellPart[];
  /** The invocations of programs that are known to be in it. */
  commands?: CommandAction[];
  /** It is no line, but what a running one needs of the sandbox. */
  widens?: Widening;
}

/** Reads from the network, or from Belay's own catalogues. */
export interface LookupAction {
  kind: "lookup";
  tool: string;
  url?: string;
  /** Its URL or query holds a secret, which would go to a stranger. */
  carriesSecret?: boolean;
  /** It loads this skill, or one of its files. */
  skill?: string;
  /** It starts a subagent of this type, each of whose own actions comes to the gate in turn. */
  subagent?: string;
  /** A branch and its files are made for that subagent, which is an edit. */
  inWorktree?: boolean;
}

/** One invocation of a program's leaf. */
export interface CommandAction {
  kind: "command";
  /** Other names by which rules know its tool. The first is Claude Code's. */
  aliases?: string[];
  /** The name that rules know it by. */
  tool: string;
  /** The head word and canonical verbs, then the arguments. */
  line: string;
  effect: Effect;
  production: boolean;
  /** Its leaf declares that only a person may run it. The gate refuses it to an agent, whatever anyone answers. */
  personOnly?: boolean;
  /** Where it runs, and its path operands and options, absolute. */
  cwd?: string;
  paths?: string[];
  /** For a tool that runs a binary: the files that the agent's input names, and the block rules that it meets. */
  reads?: string[];
  blocks?: NamedBlock[];
  /** What a leaf that looked things up says would change. A parked yes is bound to it. */
  change?: string;
  /** The words as typed do not show `change`, so a yes to them does not confirm it for production. */
  openEnded?: boolean;
  /** The names in `line` whose values have been left out. */
  withheld?: readonly string[];
  /** The effect is a foreign server's own claim, which does not make it one of the agent's read tools. */
  effectIsUnverified?: boolean;
}

/** What a caller is about to do. Tools and programs describe actions; only the gate judges them. */
export type Action = FileAction | FilesAction | ShellAction | LookupAction | CommandAction;

/** The files that a file tool reads or writes. */
export function filesOf(action: Action): FileAction[] {
  if (action.kind === "files") return action.files;
  return action.kind === "file" ? [action] : [];
}

/** The words, with the value left out of each `NAME=VALUE` that has one of these names. */
export function withhold(words: readonly string[], names: readonly string[] = []): string[] {
  return words.map((word) => {
    const name = names.find((each) => word.startsWith(`${each}=`));
    return name === undefined ? word : `${name}=…`;
  });
}

/** What commands could then do. */
export function describeWidening(widening: Widening): string {
  if (widening.kind === "host") return `connect to ${widening.host}`;
  return widening.kind === "write" ? `write to ${widening.path}` : "use Unix sockets";
}

/** One line that tells a person what would happen. */
export function describeAction(action: Action): string {
  if (action.kind === "file" || action.kind === "files")
    return [action.tool, ...new Set(filesOf(action).map(({ path }) => path))].join(" ");
  if (action.kind === "lookup" && action.inWorktree)
    return `${action.tool} ${action.subagent}, in a worktree`;
  if (action.kind === "lookup")
    return `${action.tool} ${action.url ?? action.skill ?? action.subagent ?? ""}`.trim();
  return action.line;
}

/** Worst first. A command that is not understood may well write, but is not known to destroy. */
const WORST_FIRST = ["destructive", "unknown", "write"] as const;

export function worstEffect(parts: ShellPart[]): ShellPart["effect"] {
  return WORST_FIRST.find((effect) => parts.some((part) => part.effect === effect)) ?? "read";
}
