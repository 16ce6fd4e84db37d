// Hooks that put the event to a service, and read its answer as a command's output is read.

import { decodeText } from "../../core/files.ts";
import { isObject, mapStrings, own } from "../../core/formats/json.ts";
import type { Env } from "../../core/host.ts";
import { httpUrl, readBody, sendRequest } from "../../core/http/request.ts";
import { decide } from "../../gate/decide.ts";
import type { Agent } from "../agent.ts";
import { toolContext } from "../context.ts";
import { withHookAllowing } from "../permit.ts";
import { MAX_OUTPUT_BYTES } from "./command.ts";
import type { HookPayload } from "./events.ts";
import type { HttpHook, McpHook } from "./hook.ts";
import { type HookOutput, readOutput } from "./output.ts";

/** A variable that the hook does not list is left empty. */
function headersOf({ headers = {}, allowedEnvVars = [] }: HttpHook, env: Env): Record<string, string> {
  const variableFor = (_whole: string, braced?: string, bare?: string) => {
    const name = braced ?? bare ?? "";
    return allowedEnvVars.includes(name) ? (own(env, name)?.trim() ?? "") : "";
  };
  const filled = Object.entries(headers).map(([name, value]) => [
    name.toLowerCase(),
    value.replace(/\$\{(\w+)\}|\$([A-Z_]\w*)/g, variableFor),
  ]);
  return { "content-type": "application/json", ...Object.fromEntries(filled) };
}

export async function askServer(
  hook: HttpHook,
  payload: HookPayload,
  env: Env,
  signal: AbortSignal,
): Promise<HookOutput> {
  const url = httpUrl(hook.url.trim(), '"url"');
  const response = await sendRequest({
    url,
    method: "POST",
    headers: headersOf(hook, env),
    body: JSON.stringify(payload),
    env,
    signal,
    // The signal carries the hook's own limit.
    firstByteTimeoutMs: Infinity,
  });
  const body = await readBody(response, MAX_OUTPUT_BYTES);
  if (response.status >= 300) throw new Error(`${url.origin} answered HTTP ${response.status}.`);
  return readOutput(decodeText(body), payload);
}

/** Replaces `${tool_input.file_path}` and its like. */
function fillFields(text: string, payload: HookPayload): string {
  return text.replace(/\$\{([\w.]+)\}/g, (_whole, path: string) => {
    const step = (inner: unknown, key: string) => (isObject(inner) ? own(inner, key) : undefined);
    const value = path.split(".").reduce(step, payload) ?? "";
    return typeof value === "string" ? value : JSON.stringify(value);
  });
}

/** The user wrote this call, so it needs no yes. Deny rules and the tier hold for it all the same. */
export async function callServerTool(
  hook: McpHook,
  payload: HookPayload,
  agent: Agent,
  signal: AbortSignal,
): Promise<HookOutput> {
  const name = `mcp__${hook.server}__${hook.tool}`.replace(/[^\w-]/g, "_");
  const tool = agent.tools.flatMap((each) => each.deferred ?? each).find((each) => each.name === name);
  if (!tool) throw new Error(`there is no tool ${name}.`);
  const input = mapStrings(hook.input ?? {}, (text) => fillFields(text, payload));
  const plan = await tool.plan(input, toolContext(agent, { type: "call", id: "hook", name, input }, signal));
  const decision = decide(plan.action, withHookAllowing(agent.policy));
  if (decision.verdict !== "allow") throw new Error(`${decision.reason}.`);
  const result = await plan.run(decision);
  if (typeof result === "string") return readOutput(result, payload);
  if (result.isError) throw new Error(result.text);
  return readOutput(result.text, payload);
}
