import type { Effect } from "../gate/action.ts";
import type { ClientDeclaration } from "./handler/client.ts";
import type { ArgsOf, ConfigModel, FlagsOf, OperandsOf, UnknownConfig } from "./infer.ts";
import type { CLIInvocation } from "./invocation.ts";
import type { Arguments, Fields, Resolved, SpecNode } from "./node.ts";
import type { Operand, Option } from "./option.ts";
import { validateNode } from "./validate.ts";

/** An interface, so that a program which exports a tree can name its type in declarations. */
export interface CLISpec extends SpecNode {}

type Invocation<
  Options extends readonly Option[],
  Slots extends readonly Operand[],
  Rest extends Operand,
  Config,
  Client,
> = CLIInvocation<
  FlagsOf<Options>,
  Config,
  OperandsOf<Slots, "text">,
  OperandsOf<Slots, "path">,
  ArgsOf<Slots, Rest>,
  Client
>;

interface Declaration<Options, Slots, Rest, Config, Client, Given> extends Partial<Omit<Fields, "rest">> {
  name: string;
  /** Parsed at this level. A group's values reach the leaf's `flags`. */
  options?: Options;
  /** Ordered operand slots. */
  positional?: Slots;
  /** One repeating slot, after `positional`. */
  rest?: Rest;
  /** On the root: opens each install's client for `inv.client()`, and closes it at the end. */
  client?: ClientDeclaration<NoInfer<Config>, Client>;
  /** On the root: a zod object that validates each install's config and marks its secrets. */
  configModel?: ConfigModel<Config>;
  /** Makes a group. */
  subcommands?: readonly CLISpec[];
  /** Makes a leaf. Returns an object, a list, an `IOResult`, a `Response` or bytes, or yields rows. */
  fn?: (inv: Given) => unknown;
  /** Makes a leaf that must look something up before the gate can judge it. It changes nothing: its `run` does. */
  resolve?: (inv: Given) => Resolved | Promise<Resolved>;
  /**
   * Returns what `fn` would do, and changes nothing. A person sees it before they answer the gate.
   * If the leaf declares `--dry-run`, that flag runs it in place of `fn`, as a read.
   */
  preview?: (inv: Given) => unknown;
  /** What this invocation does, where its flags decide. `write` and `destructive` then declare the worst case. */
  effect?: (inv: Given) => Effect | Promise<Effect>;
  /** Whether this invocation touches production. Only a person can then let it run. */
  production?: boolean | ((inv: Given) => boolean | Promise<boolean>);
  /** Whether only a person may run this invocation. An agent is refused, whatever the tier, the mode or a person's yes. */
  personOnly?: boolean | ((inv: Arguments<Given>) => boolean);
}

export interface SpecConstructor<
  Inherited extends readonly Option[],
  InheritedConfig,
  InheritedClient = unknown,
> {
  new <
    const Options extends readonly Option[] = [],
    const Slots extends readonly Operand[] = [],
    Config = InheritedConfig,
    const Rest extends Operand = never,
    Client = InheritedClient,
  >(
    declaration: Declaration<
      Options,
      Slots,
      Rest,
      Config,
      Client,
      NoInfer<Invocation<(Inherited[number] | Options[number])[], Slots, Rest, Config, Client>>
    >,
  ): CLISpec;
}

interface SpecClass extends SpecConstructor<[], UnknownConfig> {
  /**
   * `CLISpec` for the leaves below a given root or group, so that its config, client and options have types in them.
   * A leaf is built before its parent, so it cannot learn them otherwise.
   */
  under<const Options extends readonly Option[] = [], Config = UnknownConfig, Client = unknown>(parent: {
    configModel?: ConfigModel<Config>;
    client?: ClientDeclaration<NoInfer<Config>, Client>;
    options?: Options;
  }): SpecConstructor<Options, Config, Client>;
}

/** A frozen copy, so that nothing changes a tree after it has been validated. */
function frozen<Value>(value: Value): Value {
  if (Array.isArray(value)) return Object.freeze(value.map(frozen)) as Value;
  if (typeof value !== "object" || value === null) return value;
  return Object.freeze(
    Object.fromEntries(Object.entries(value).map(([key, item]) => [key, frozen(item)])),
  ) as Value;
}

export function withDefaults(declaration: SpecNode): SpecNode {
  const { aliases = [], options = [], positional = [], subcommands, write, destructive } = declaration;
  return {
    ...declaration,
    aliases,
    options,
    positional,
    subcommands: subcommands ?? [],
    write: Boolean(write || destructive),
  };
}

/** One node of a command tree. It is validated when constructed, and immutable. */
export const CLISpec = class CLISpec {
  constructor(declaration: SpecNode) {
    const { configModel, client, output, subcommands, ...fields } = withDefaults(declaration);
    Object.assign(this, frozen(fields), {
      configModel,
      client,
      output,
      subcommands: Object.freeze([...subcommands]),
    });
    validateNode(Object.freeze(this) as unknown as SpecNode);
  }

  static under() {
    return CLISpec;
  }
} as unknown as SpecClass;

/** Recognises a tree by its shape, since a program file may bring its own copy of this module. */
export function isSpec(value: unknown): value is CLISpec {
  return typeof value === "object" && value !== null && Object.isFrozen(value) && "subcommands" in value;
}
