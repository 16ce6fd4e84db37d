import type { Effect } from "../gate/action.ts";
import type { Allowed } from "../gate/policy.ts";
import type { ClientDeclaration } from "./handler/client.ts";
import type { ConfigModel } from "./infer.ts";
import type { CLIInvocation } from "./invocation.ts";
import type { Operand, Option } from "./option.ts";

export type UsageStyle = "argparse" | "git" | "clap";

export interface Limit {
  readonly maxLines?: number;
  readonly maxBytes?: number;
  readonly timeoutSeconds?: number;
  /** Default `truncate`. */
  readonly onExceed?: "truncate" | "error";
}

/** The fields of a node whose types do not depend on one another. */
export interface Fields {
  /** The canonical word, which messages use. */
  readonly name: string;
  readonly aliases: readonly string[];
  /** The summary in help. */
  readonly description?: string;
  /** The closing text of help. */
  readonly epilog?: string;
  /** The leaf changes something. A label for the gate: it neither performs nor permits anything. */
  readonly write: boolean;
  /** The change cannot be undone. Implies `write`. */
  readonly destructive?: boolean;
  /** False on a read that `belay audit` must not run: it waits, reaches out or has a gate of its own. */
  readonly audit?: boolean;
  /** Whether `--mcp` offers the leaf as a tool. Default: true, unless `personOnly` is. */
  readonly served?: boolean;
  /** It works, but help, completions and the manual leave it out, as does `--mcp` unless it is `served`. */
  readonly hidden?: boolean;
  /** The leaf takes standard input, and waits for it. Over MCP it is the argument `stdin`. */
  readonly stdin?: "required" | "optional";
  /** The leaf returns `{ items, nextCursor }` for `inv.cursor`, and gains `--cursor` and `--all`. */
  readonly paged?: boolean;
  /** What the leaf returns, or one row of what it yields: a zod schema or a JSON Schema. It is published, not checked. */
  readonly output?: object;
  /** Lists of options' spellings, from each of which a line may give only one. */
  readonly exclusive?: readonly (readonly string[])[];
  /** One repeating slot, after `positional`. */
  readonly rest?: Operand;
  readonly limit?: Limit;
  /** Exact words that are dropped when they come before `--`. */
  readonly ignoreTokens?: readonly string[];
  /** As in tar: a dashless first word is a cluster of options, whose values follow in order. */
  readonly oldOptionStyle?: boolean;
  /** A path option, like tar's `-C`, against which later path operands resolve. */
  readonly operandBase?: string;
  /** On the root: what `--version` prints. */
  readonly version?: string;
  /** On the root: the wording of help and errors at every level. Default `argparse`. */
  readonly usageStyle?: UsageStyle;
  /** On the root: the manual that `docs` prints, as Markdown by topic. */
  readonly docs?: Readonly<Record<string, string>>;
  /** On the root: the resource kinds that the same service backs. */
  readonly serves?: readonly string[];
  /** On the root: the source of a whole program, in place of `fn` or `subcommands`. */
  readonly script?: string;
  /** The runtime that runs `script`. */
  readonly runtime?: string;
}

/** What a leaf's `resolve` has found that this invocation would do. */
export interface Resolved {
  /** Words that spell out what the line left open, such as the latest version. The question and `retry` have them. */
  readonly pins?: readonly string[];
  readonly production?: boolean;
  /** The line leaves open what it acts on, such as which build, so a yes to its words alone confirms nothing. */
  readonly openEnded?: boolean;
  /** Names whose values, in `NAME=VALUE` words, the question and the journal leave out. `retry` keeps them. */
  readonly withheld?: readonly string[];
  /** What would change. A person sees it before they answer the gate. */
  readonly preview?: string;
  /** Does exactly that, once the gate has allowed it. Returns what `fn` would. */
  run(): unknown;
}

/** The part of an invocation that its words alone give. */
export type Arguments<Given> = Pick<Given, keyof Given & ("flags" | "args" | "texts" | "paths")>;

/** A constructed node. */
export interface SpecNode extends Fields {
  readonly options: readonly Option[];
  readonly positional: readonly Operand[];
  readonly configModel?: ConfigModel;
  readonly client?: ClientDeclaration;
  /** Empty on a leaf. */
  readonly subcommands: readonly SpecNode[];
  readonly fn?: (inv: CLIInvocation) => unknown;
  /** Set by Belay in place of `fn`, where a worker runs the leaf. It passes the gate's decision on. */
  readonly handOff?: (inv: CLIInvocation, decision: Allowed) => unknown;
  readonly resolve?: (inv: CLIInvocation) => Resolved | Promise<Resolved>;
  readonly preview?: (inv: CLIInvocation) => unknown;
  readonly effect?: (inv: CLIInvocation) => Effect | Promise<Effect>;
  readonly production?: boolean | ((inv: CLIInvocation) => boolean | Promise<boolean>);
  readonly personOnly?: boolean | ((inv: Arguments<CLIInvocation>) => boolean);
}

export const isGroup = (node: SpecNode): boolean => node.subcommands.length > 0;

export const slotsOf = (node: SpecNode): readonly Operand[] =>
  node.rest ? [...node.positional, node.rest] : node.positional;

export function effectOf(node: SpecNode): Effect {
  if (node.destructive) return "destructive";
  return node.write ? "write" : "read";
}

export function findChild(children: readonly SpecNode[], word: string): SpecNode | undefined {
  return children.find((child) => child.name === word || child.aliases.includes(word));
}

/** The path from `node` to each of its leaves, in declaration order. */
export function leafPaths(node: SpecNode): SpecNode[][] {
  if (!isGroup(node)) return [[node]];
  return node.subcommands.flatMap(leafPaths).map((path) => [node, ...path]);
}
