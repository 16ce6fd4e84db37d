import type { HookEvent } from "./events.ts";

interface Limited {
  /** Seconds. */
  timeout?: number;
}

export interface CommandHook extends Limited {
  type: "command";
  command: string;
}

export interface WebhookHook extends Limited {
  type: "webhook";
  url: string;
  method?: string;
  headers?: Record<string, string>;
  template?: string | Record<string, unknown>;
}

export interface ModelHook extends Limited {
  type: "prompt" | "agent";
  prompt: string;
  model?: string;
  max_turns?: number;
}

export type Hook = CommandHook | WebhookHook | ModelHook;

export interface HookGroup {
  matcher?: string;
  hooks: Hook[];
}

/** The `hooks` key of the settings, once it has been checked. */
export type HookSettings = Partial<Record<HookEvent, HookGroup[]>>;

/** A lone `*` is no regular expression, but it is how people write "every tool". */
export const matcherOf = (matcher = ""): RegExp => new RegExp(matcher === "*" ? "" : matcher);
