import { resolve } from "node:path";
import type { JsonObject } from "../core/formats/json.ts";
import type { Env } from "../core/host.ts";
import type { Secrets } from "../core/secrets.ts";
import type { Action } from "../gate/action.ts";
import type { Allowed } from "../gate/policy.ts";
import type { Image, ToolCall } from "../models/message.ts";
import type { Model, Reply, ToolSpec } from "../models/model.ts";
import type { Session } from "../sessions/session.ts";
import type { AgentWorkspace } from "../workspace/workspace.ts";
import type { Agent, Question } from "./agent.ts";

export interface ToolOutput {
  text: string;
  isError?: boolean;
  images?: Image[];
}

/** A call that has been understood but has not run. */
export interface Plan {
  action: Action;
  /** Set by a tool that only forwards to another, so that hooks see the input of the one that runs. */
  input?: JsonObject;
  /** What would change, for the person who is asked. */
  preview?(): Promise<string>;
  /** Stands for whatever the effect depends on beyond the input, such as a program's code and config. */
  fingerprint?: string;
  /** What has already happened in this call, which the model is told even if the rest is refused. */
  history?: string;
  /** Takes the decision that allowed `action`. May throw: the message becomes an error result. */
  run(decision: Allowed): Promise<ToolOutput | string>;
}

/** Thrown by a running call that has met a question which nobody is there to answer. The call stays open. */
export class Parked extends Error {
  constructor(readonly question: Question) {
    super(question.reason);
  }
}

export interface SideRequest {
  system: string;
  prompt: string;
  /** Ask the main model, with its provider's own web search. */
  hostedSearch?: boolean;
  /** Default: the provider's cheaper model. */
  model?: Model;
  maxTokens?: number;
  /** The form of the answer, which a guided model is held to. */
  schema?: JsonObject;
}

export interface ToolContext {
  /** Who is calling. Only a tool inside which further calls are made should need it. */
  readonly caller: { agent: Agent; call: ToolCall };
  readonly workspace: AgentWorkspace;
  readonly session: Session;
  /** Belay's own environment, with the keys that the shell never sees. */
  readonly env: Env;
  readonly secrets: Secrets;
  readonly signal: AbortSignal;
  /** The most text that a result should hold, given the model's window. */
  readonly maxResultBytes: number;
  readonly hasHostedSearch: boolean;
  /** Whether the gate would let Read open this file without a question. */
  mayRead(path: string): boolean;
  /** One question to a cheaper model, outside the conversation. */
  askAside(request: SideRequest): Promise<Reply>;
  warn(message: string): void;
}

/** A path that the model gave, made absolute. */
export function locate(path: string, { workspace }: ToolContext): string {
  return resolve(
    workspace.cwd,
    path.replace(/^~(?=\/|$)/, () => workspace.home),
  );
}

export interface Tool extends ToolSpec {
  /** Tools that are reached through this one. A model that calls one by its own name is served too. */
  deferred?: readonly Tool[];
  /** Describes the call to the gate. It must change nothing, since the gate may refuse. */
  plan(input: JsonObject, context: ToolContext): Promise<Plan>;
}

interface Property {
  type: "string" | "integer" | "boolean" | "array";
  items?: { type: "string" };
  description?: string;
  enum?: readonly string[];
  minimum?: number;
}

type ValueOf<Declared extends Property> = Declared extends { enum: readonly (infer Choice)[] }
  ? Choice
  : { string: string; integer: number; boolean: boolean; array: string[] }[Declared["type"]];

type Properties = Record<string, Property>;

type Input<Required extends Properties, Optional extends Properties> = {
  [Key in keyof Required]: ValueOf<Required[Key]>;
} & { [Key in keyof Optional]?: ValueOf<Optional[Key]> };

/** Declares a built-in tool, whose input type follows from its schema. The loop validates before it plans. */
export function defineTool<
  const Required extends Properties,
  const Optional extends Properties,
>(declaration: {
  name: string;
  description: string;
  required: Required;
  optional: Optional;
  plan(input: Input<Required, Optional>, context: ToolContext): Plan | Promise<Plan>;
}): Tool {
  const { name, description, required, optional, plan } = declaration;
  return {
    name,
    description,
    schema: { type: "object", properties: { ...required, ...optional }, required: Object.keys(required) },
    plan: async (input, context) => plan(input as Input<Required, Optional>, context),
  };
}
