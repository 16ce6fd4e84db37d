// A workspace as a tool of other agent frameworks, each on its real package.

import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import { ChatOpenAI } from "@langchain/openai";
import * as agents from "@openai/agents";
import { stepCountIs, streamText } from "ai";
import * as langchain from "langchain";
import { beforeEach, expect, test, vi } from "vitest";
import { callTool, say } from "../../src/testing.ts";
import { scratch } from "../support/scratch.ts";
import { open, output } from "../workspace/contract.ts";

// No framework may reach anything but the scripted model.
beforeEach(() => {
  const { fetch } = globalThis;
  vi.stubGlobal("fetch", (target, options) => {
    expect(new URL(target.url ?? target).hostname).toBe("127.0.0.1");
    return fetch(target, options);
  });
  return () => vi.unstubAllGlobals();
});

const apiKey = "dummy-key";

/** Each streams, since the scripted model does. */
const FRAMEWORKS = {
  async "the AI SDK"(ws, baseURL) {
    const model = createOpenAICompatible({ name: "scripted", baseURL, apiKey })("scripted");
    return streamText({ model, prompt: "Go", tools: { bash: ws.tool() }, stopWhen: stepCountIs(9) }).text;
  },
  async "OpenAI's Agents SDK"(ws, baseURL) {
    agents.setTracingDisabled(true);
    const runner = new agents.Runner({
      modelProvider: new agents.OpenAIProvider({ baseURL, apiKey, useResponses: false }),
      tracingDisabled: true,
    });
    const agent = new agents.Agent({ name: "Triage", model: "scripted", tools: [agents.tool(ws.tool())] });
    const result = await runner.run(agent, "Go", { stream: true });
    await result.completed;
    return result.finalOutput;
  },
  async LangChain(ws, baseURL) {
    const model = new ChatOpenAI({ model: "scripted", apiKey, maxRetries: 0, configuration: { baseURL } });
    const bash = ws.tool();
    const agent = langchain.createAgent({ model, tools: [langchain.tool(bash.execute, bash)] });
    let reply = "";
    for await (const [chunk] of await agent.stream({ messages: "Go" }, { streamMode: "messages" }))
      if (chunk.type === "ai") reply += chunk.text;
    return reply;
  },
};

test.each(Object.entries(FRAMEWORKS))(
  "%s runs lines in one shell, and its model learns of a failure",
  async (_name, run) => {
    const commands = ["cd /tmp; echo found > note", "cat note", "cat .env"];
    const place = await scratch({
      script: [...commands.map((command) => callTool("bash", { command })), say("Done.")],
    });
    const ws = open({});
    await output(ws, "echo KEY=hidden > /tmp/.env");
    expect(await run(ws, `${place.model.url}/v1`)).toBe("Done.");
    expect(place.results()).toEqual([
      "(no output)",
      "found",
      expect.stringMatching(/Permission denied.*\nExit code \d+$/s),
    ]);
    expect(place.model.requests[0].body.tools[0].function).toMatchObject({
      description: expect.stringContaining("/tmp (ram, write)"),
      parameters: { required: ["command"] },
    });
  },
);
