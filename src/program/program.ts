import type { Context } from "../core/context.ts";
import type { JsonObject } from "../core/formats/json.ts";
import type { Env } from "../core/host.ts";
import type { Effect } from "../gate/action.ts";
import type { ClientHolder } from "./handler/client.ts";
import type { UnknownConfig } from "./infer.ts";
import type { Globals } from "./invocation.ts";
import type { SpecNode } from "./node.ts";
import type { Option } from "./option.ts";

/** A tree installed under a head word. */
export interface Program {
  readonly head: string;
  readonly spec: SpecNode;
  /** The words that start it from a shell, for `retry` lines. Default: the head. */
  readonly launcher?: () => readonly string[];
  /** The validated config. It is called only for a real invocation, so help needs no credentials. */
  readonly config?: (caller: ConfigContext) => UnknownConfig | Promise<UnknownConfig>;
  /** The variable that fills a config field, where one does. Help names it. */
  readonly variableOf?: (field: { path: string[] }) => string;
  readonly client?: ClientHolder;
  /** Its handlers are its author's code, which may print. */
  readonly runsUserCode?: boolean;
  /** The config as the install gave it, less its secret fields. A snapshot stores it. */
  readonly storableConfig?: JsonObject | null;
  /** Every word is an operand, `--help` and `--json` too. It is how a script without a grammar is called. */
  readonly verbatim?: boolean;
  /** Verbs that the route adds, such as `completions`. A declared verb of the same name wins. */
  readonly builtins?: readonly SpecNode[];
  /** The leaf that runs when a line has no verb, as `belay -p` does. */
  readonly defaultLeaf?: SpecNode;
  /** By the name of a group: the verb that it stands for when a person at a terminal gives it none. */
  readonly terminalVerbs?: Readonly<Record<string, string>>;
  /** Whether a word that is no verb is an operand of that leaf, and not a mistyped verb. */
  readonly isDefaultOperand?: (word: string) => boolean;
  /** The `served` of a leaf that declares none. Default: true. */
  readonly servedByDefault?: boolean;
  /** A leaf as an MCP tool, where the one that is derived from its options would lose something. */
  readonly serveAs?: (leaf: SpecNode, derived: LeafTool) => LeafTool;
  /** The leaf that returns a `Forward`. A `--json` among its operands holds for its own errors too. */
  readonly forwardingLeaf?: SpecNode;
  /** Global flags beyond the usual ones. */
  readonly globals?: readonly Option[];
  /** Global flags that hold for each call, as those that started a server do. */
  readonly inherited?: Partial<Globals>;
  /** The root's help by task, for a program with too many commands and flags for two lists. */
  readonly helpGroups?: readonly HelpGroup[];
  /** Whether other options stand for `--json`. `last` gives the last value of one that is on the line. */
  readonly impliesJson?: (last: (long: string) => string | undefined) => boolean;
  /** Changes whenever its code or config does. An approval is bound to it. */
  readonly fingerprint?: string;
  /** It is made from an API's description. Each leaf's epilog starts with its route, and there may be very many. */
  readonly isApi?: boolean;
  /** Its effects are a foreign server's own claims. */
  readonly foreign?: boolean;
}

/** A part of the root's help. What no group names is listed after them all. */
export interface HelpGroup {
  readonly title: string;
  /** Whole lines, each with what it does. */
  readonly examples?: readonly (readonly [line: string, text: string])[];
  /** Verbs and long options, in the order to show them. */
  readonly members: readonly string[];
}

/** A leaf as a tool: a JSON Schema, and the way back from an input to a line. */
export interface LeafTool {
  schema: JsonObject;
  /** What a client is told, where that is not the leaf's own effect. */
  effect?: Effect;
  /**
   * The input must fit the schema. Its values stay values: none can become a flag.
   * Throws a `UsageError` for an input that no line can say.
   */
  toArgv(input: JsonObject, env: Env): string[];
  /** The argument that holds what a line would have piped in. */
  stdinKey?: string;
}

export type ConfigContext = Pick<Context, "env" | "secrets"> & { account?: string };

/** A handler's way to hand its remaining words to another program, as `belay run` does. */
export class Forward {
  constructor(
    readonly argv: readonly string[],
    readonly load: (cwd: string) => Promise<Program>,
  ) {}
}

export const GLOBAL_OPTIONS: readonly Option[] = [
  { short: "-h", long: "--help", description: "show this help message and exit" },
  { long: "--json", description: "print one JSON object" },
  { long: "--jsonl", description: "print one JSON object for each row" },
  { long: "--fields", type: "str", metavar: "A,B.C", description: "print only these fields" },
  { long: "--cwd", type: "str", metavar: "DIR", description: "run as if started in DIR" },
  { long: "--quiet", description: "print no progress" },
  { long: "--stdin", description: "wait for piped input, however slow" },
  { long: "--approve", description: "approve this command" },
  { short: "-y", long: "--yes", description: "answer yes to everything but production" },
  { long: "--confirm-production", description: "confirm this one change to production" },
  { long: "--version", description: "print the version" },
  { long: "--schema", description: "print the command tree as JSON" },
  { long: "--mcp", description: "serve the commands as MCP tools on stdio" },
];

/** The global flags that only a `paged` leaf takes. */
export const PAGE_OPTIONS: readonly Option[] = [
  { long: "--cursor", type: "str", description: "start at this page: the nextCursor of the one before" },
  { long: "--all", description: "fetch every page" },
];

/** These are common words, so even the abbreviation of a program's own option comes before them. */
export const givesWay = (long: string): boolean => /^--(jsonl|fields|cursor|all|account)$/.test(long);

/** The global flags whose names an option that is made from a schema does not take. */
export const KEPT_OPTIONS = /* @__PURE__ */ GLOBAL_OPTIONS.filter(({ long = "" }) => !givesWay(long));

export const globalOptionsOf = (program: Program): readonly Option[] => [
  ...GLOBAL_OPTIONS,
  ...(program.globals ?? []),
];

export const launcherOf = (program: Program): readonly string[] => program.launcher?.() ?? [program.head];

/** Whether a leaf is offered to an MCP client. */
export function isServed({ servedByDefault = true }: Program, leaf: SpecNode): boolean {
  return leaf.personOnly !== true && (leaf.served ?? (servedByDefault && !leaf.hidden));
}

/** The head and the canonical verbs of a path from the root. */
export function commandWords(program: Program, path: readonly SpecNode[]): string[] {
  const verbs = path.slice(1).filter((node) => node !== program.defaultLeaf);
  return [program.head, ...verbs.map((node) => node.name)];
}
