import { Readable, Writable } from "node:stream";
import * as acp from "@agentclientprotocol/sdk";

/** Starts `belay acp` under the official client. `editor.answer` stands for the person. */
export async function openEditor(place, flags = [], clientCapabilities = {}) {
  const { child, done } = place.start(["acp", ...flags], { stdin: "open", cwd: place.home });
  const editor = {
    child,
    done,
    updates: [],
    questions: [],
    answer: (_request) => "allow_once",
    fillIn: ({ properties }) => ({ choice: properties.choice.enum[1] }),
    call: (method, params) => connection.agent.request(method, params),
    open: (fields = {}) => editor.call("session/new", { cwd: place.project, mcpServers: [], ...fields }),
    cancel: (sessionId) => connection.agent.notify("session/cancel", { sessionId }),
    /** Plays one turn, and gives what was sent in it. */
    async turn(sessionId, steps, prompt = "go") {
      place.model.steps.push(...steps);
      const [updates, questions] = [editor.updates.length, editor.questions.length];
      const blocks = typeof prompt === "string" ? [{ type: "text", text: prompt }] : prompt;
      const { stopReason } = await editor.call("session/prompt", { sessionId, prompt: blocks });
      return {
        stopReason,
        updates: editor.updates.slice(updates),
        questions: editor.questions.slice(questions),
      };
    },
    end() {
      child.stdin.end();
      return done;
    },
  };
  const bytes = Readable.toWeb(child.stdout).pipeThrough(new TextEncoderStream());
  const connection = acp
    .client({ name: "test" })
    .onNotification("session/update", ({ params }) => void editor.updates.push(params.update))
    .onRequest("session/request_permission", async ({ params }) => {
      editor.questions.push(params);
      const optionId = await editor.answer(params);
      return { outcome: optionId ? { outcome: "selected", optionId } : { outcome: "cancelled" } };
    })
    .onRequest("elicitation/create", ({ params }) => ({
      action: "accept",
      content: editor.fillIn(params.requestedSchema),
    }))
    .connect(acp.ndJsonStream(Writable.toWeb(child.stdin), bytes));
  const greeting = await editor.call("initialize", {
    protocolVersion: acp.PROTOCOL_VERSION,
    clientCapabilities,
  });
  return Object.assign(editor, { greeting });
}

export const ofKind = (updates, kind) => updates.filter(({ sessionUpdate }) => sessionUpdate === kind);

export const textOf = (updates, kind = "agent_message_chunk") =>
  ofKind(updates, kind)
    .map(({ content }) => content.text)
    .join("");
