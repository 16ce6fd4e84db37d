import type { Context } from "../../../core/context.ts";
import type { ShellPart } from "../../../gate/action.ts";
import type { AgentPolicy, Policy } from "../../../gate/policy.ts";
import type { Insertion } from "../../../gate/shell/insertions.ts";

/** Where a line would run, and under which policy. */
export interface SurveyPlace extends Pick<Context, "env" | "signal"> {
  policy: Policy & { agent: AgentPolicy };
  /** The path that the run began with, if `env` may have another. */
  startingPath?: string;
  /** Whether checkpoints are on, and are not known to leave this path out for the size of its folder. */
  isCheckpointed(path: string): boolean;
  /** Stores text for the length of the run, where the shell can read it, and gives its path. */
  keep(text: string): Promise<string>;
  /** The answers of walks and of git. It lasts only while nothing runs. */
  memo: Map<string, Promise<unknown>>;
}

/** `look` is called once for each key. */
export function once<Answer>(
  { memo }: SurveyPlace,
  key: unknown[],
  look: () => Promise<Answer>,
): Promise<Answer> {
  const text = JSON.stringify(key);
  if (!memo.has(text)) memo.set(text, look());
  return memo.get(text) as Promise<Answer>;
}

export interface SurveyedLine extends SurveyPlace {
  line: string;
  parts: ShellPart[];
}

/** A line for the model, after the output. With `about`, only if the output has that in it. */
export interface Note {
  text: string;
  about?: RegExp;
}

/** What a look at the files adds to one command. */
export interface Finding {
  /** For the gate. */
  facts?: Partial<ShellPart>;
  /** For the shell: words that make the command leave out what it may not have. */
  insertions?: Insertion[];
  /** For the model. */
  note?: Note;
}
