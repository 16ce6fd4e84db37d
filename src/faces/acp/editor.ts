import {
  type AgentContext,
  type ClientCapabilities,
  type CreateElicitationRequest,
  methods,
  type PermissionOption,
  type RequestPermissionRequest,
  type SessionUpdate,
  type ToolCallUpdate,
} from "@agentclientprotocol/sdk";
import type { FormAnswer, ServerForm } from "../../connectors/mcp/form.ts";
import { isObject } from "../../core/formats/json.ts";
import type { Secrets } from "../../core/secrets.ts";
import { randomId } from "../../sessions/session.ts";

/** Takes a request back, without waiting for the editor to agree. */
const until = (signal: AbortSignal) => ({ cancellationSignal: signal, stopWaitingOnCancel: true });

/** The editor, as one session speaks to it. */
export class Editor {
  constructor(
    readonly client: AgentContext,
    readonly capabilities: ClientCapabilities,
    readonly sessionId: string,
    readonly secrets: Secrets,
  ) {}

  /** Updates go out in the order given. If the editor has left, the connection's end stops the work. */
  update(update: SessionUpdate): void {
    const params = { sessionId: this.sessionId, update: this.secrets.redact(update) };
    this.client.notify(methods.client.session.update, params).catch(() => {});
  }

  /** The option's id. Undefined if the person dismissed it. An option that was not offered counts as a no. */
  async choose(
    toolCall: ToolCallUpdate,
    options: PermissionOption[],
    signal: AbortSignal,
  ): Promise<string | undefined> {
    const params: RequestPermissionRequest = {
      sessionId: this.sessionId,
      toolCall: this.secrets.redact(toolCall),
      options,
    };
    const { outcome } = await this.client.request(
      methods.client.session.requestPermission,
      params,
      until(signal),
    );
    if (outcome.outcome !== "selected") return undefined;
    return options.find(({ optionId }) => optionId === outcome.optionId)?.optionId ?? "reject_once";
  }

  /** An MCP server's form. Undefined if the editor cannot show its kind. */
  async fillForm(form: ServerForm, signal: AbortSignal): Promise<FormAnswer | undefined> {
    if (!this.capabilities.elicitation?.[form.mode]) return undefined;
    const shared = {
      sessionId: this.sessionId,
      message: `MCP server '${form.server}' asks: ${form.message}`,
    };
    const params: CreateElicitationRequest =
      form.mode === "url"
        ? { ...shared, mode: "url", url: form.url, elicitationId: randomId(12) }
        : { ...shared, mode: "form", requestedSchema: form.schema };
    const response = await this.client.request(methods.client.elicitation.create, params, until(signal));
    if (response.action !== "accept") return { action: response.action === "decline" ? "decline" : "cancel" };
    if (form.mode === "url") return { action: "accept" };
    return { action: "accept", content: (response.content ?? {}) as FormAnswer["content"] };
  }

  /** The model's own question, for an editor that shows forms. */
  async askUser(message: string, options: string[], signal: AbortSignal): Promise<string | undefined> {
    const choice = { type: "string", title: "Your answer", enum: options } as const;
    const answer = { type: "string", title: options.length ? "Something else" : "Your answer" } as const;
    const requestedSchema = {
      type: "object",
      properties: { ...(options.length > 0 && { choice }), answer },
    } as const;
    const params: CreateElicitationRequest = {
      mode: "form",
      sessionId: this.sessionId,
      message,
      requestedSchema,
    };
    const response = await this.client.request(methods.client.elicitation.create, params, until(signal));
    if (response.action !== "accept" || !isObject(response.content)) return undefined;
    return [response.content.choice, response.content.answer].filter(Boolean).join("\n");
  }
}
