// A server's prompts, as the commands `/mcp__SERVER__PROMPT`.

import type { Prompt } from "@modelcontextprotocol/client";
import type { ServerPrompt } from "../../agent/agent.ts";
import type { McpConnection } from "../../connectors/mcp/connection.ts";
import { UsageError } from "../../core/errors.ts";
import { toOutput } from "./mcp-calls.ts";

const WORD = /^(?:"[^"]*"|'[^']*'|\S)+/;

const unquoted = (word: string) => word.replace(/^"([^"]*)"$|^'([^']*)'$/, "$1$2");

const usageOf = ({ arguments: declared = [] }: Prompt) =>
  declared.map(({ name, required }) => (required ? name.toUpperCase() : `[${name.toUpperCase()}]`)).join(" ");

/** Words fill the arguments in order, or by `name=value`. The last that is open takes all the rest, as it was typed. */
function argumentsOf({ arguments: declared = [] }: Prompt, typed: string): Map<string, string> {
  const given = new Map<string, string>();
  for (let rest = typed.trim(); rest; ) {
    const open = declared.map(({ name }) => name).filter((name) => !given.has(name));
    const named = open.find((name) => rest.startsWith(`${name}=`));
    const name = named ?? open[0];
    if (name === undefined) break;
    const text = named ? rest.slice(named.length + 1) : rest;
    const value = open.length === 1 ? text : (WORD.exec(text)?.[0] ?? "");
    given.set(name, unquoted(value));
    rest = text.slice(value.length).trimStart();
  }
  return given;
}

function commandOf(connection: McpConnection, prompt: Prompt): ServerPrompt {
  const name = `mcp__${connection.name}__${prompt.name}`.replace(/[^\p{L}\p{M}\p{N}_-]/gu, "_");
  const usage = usageOf(prompt);
  return {
    name,
    usage,
    description: prompt.description ?? prompt.title ?? "",
    async get(typed, signal) {
      const given = argumentsOf(prompt, typed);
      const missing = prompt.arguments?.find((each) => each.required && !given.has(each.name));
      if (missing) throw new UsageError(`The argument '${missing.name}' is missing. Type: /${name} ${usage}`);
      return toOutput(await connection.getPrompt(prompt.name, Object.fromEntries(given), { signal }));
    },
  };
}

export async function promptsOf(connection: McpConnection, signal: AbortSignal): Promise<ServerPrompt[]> {
  return (await connection.listPrompts({ signal })).map((prompt) => commandOf(connection, prompt));
}
