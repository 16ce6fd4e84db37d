// A workspace as one tool for another agent framework. It depends on none of them.

import { isObject } from "../../core/formats/json.ts";
import type { Core } from "./core.ts";
import { describeWorkspace } from "./describe.ts";

export interface WorkspaceToolOptions {
  /** Default `bash`. */
  name?: string;
  /** The shell that it uses. Default `default`. */
  session?: string;
  /** What the model gets of each stream. The middle of a longer one is left out, with a note. Default 30,000. */
  maxBytes?: number;
  /** Lets the model read and write files such as `.env`. Default false. */
  secretFiles?: boolean;
}

type ToolInput = { command: string };

type InputJsonSchema = {
  type: "object";
  properties: { command: { type: "string"; description: string } };
  required: ["command"];
  additionalProperties: false;
};

/** In the form of the Standard Schema specification. */
interface InputStandardSchema {
  readonly "~standard": {
    readonly version: 1;
    readonly vendor: string;
    readonly types?: { input: ToolInput; output: ToolInput };
    validate(value: unknown): { value: ToolInput } | { issues: { message: string }[] };
    readonly jsonSchema: Record<"input" | "output", () => InputJsonSchema>;
  };
}

/** Its input's schema is there three times, as each framework spells it. */
export interface WorkspaceTool {
  name: string;
  description: string;
  /** For the AI SDK. */
  inputSchema: InputStandardSchema;
  /** For OpenAI's Agents SDK. */
  parameters: InputJsonSchema;
  /** For LangChain. */
  schema: InputJsonSchema;
  /** Gives what the line printed, and its status unless that is 0. A signal in the framework's own arguments stops it. */
  execute(input: unknown, ...call: unknown[]): Promise<string>;
}

const BAD_INPUT = 'Give "command", a line of Bash, as a string.';

const isInput = (value: unknown): value is ToolInput => isObject(value) && typeof value.command === "string";

const jsonSchema = (): InputJsonSchema => ({
  type: "object",
  properties: { command: { type: "string", description: "The whole line" } },
  required: ["command"],
  additionalProperties: false,
});

function signalIn(call: unknown[]): AbortSignal | undefined {
  const candidates = call.filter(isObject).flatMap(({ abortSignal, signal }) => [abortSignal, signal]);
  return candidates.find((each) => each instanceof AbortSignal);
}

export function toolOf(
  core: Core,
  name: string,
  run: (line: string, signal?: AbortSignal) => Promise<string>,
): WorkspaceTool {
  return {
    name,
    description: `Run a line of Bash. The folder, variables and functions last between calls. ${describeWorkspace(core)}`,
    inputSchema: {
      "~standard": {
        version: 1,
        vendor: "belay",
        validate: (value) => (isInput(value) ? { value } : { issues: [{ message: BAD_INPUT }] }),
        jsonSchema: { input: jsonSchema, output: jsonSchema },
      },
    },
    parameters: jsonSchema(),
    schema: jsonSchema(),
    execute: async (input, ...call) => (isInput(input) ? run(input.command, signalIn(call)) : BAD_INPUT),
  };
}
