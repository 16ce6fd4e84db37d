import { isObject, type JsonObject, parseJson } from "../../core/formats/json.ts";
import { addUsage, NO_USAGE, type Reasoning, textOf } from "../../models/message.ts";
import type { Constraint, ModelEvent } from "../../models/model.ts";
import type { Agent } from "../agent.ts";
import { complete } from "../context.ts";
import { type Scene, transcriptOf } from "./transcript.ts";

const MAX_FORM_TOKENS = 300;
const MAX_SENTENCE_TOKENS = 90;

interface Question extends Constraint {
  text: string;
  maxTokens?: number;
  /** An exchange that leads up to it. */
  after?: [question: string, answer: string];
  /** How the reply is shown while it streams. Default: not at all. */
  shownAs?: "text" | "reasoning";
}

/** Puts the small questions of one turn to the model, and keeps what it wrote and used. */
export class Asker {
  usage = NO_USAGE;
  readonly thoughts: Reasoning[] = [];

  constructor(
    readonly agent: Agent,
    readonly signal: AbortSignal,
  ) {}

  async ask(scene: Scene, { text, after, maxTokens, shownAs, ...constraint }: Question) {
    const { agent, signal } = this;
    function onEvent(event: ModelEvent): void {
      if (event.type !== "text") agent.emit(event);
      else if (shownAs) agent.emit({ type: shownAs, text: event.text });
    }
    const reply = await complete(agent, agent.model, {
      system: agent.guidedSystem ?? agent.system,
      messages: transcriptOf(scene, text, after),
      tools: [],
      maxTokens: maxTokens ?? agent.limits.maxTokens,
      effort: "off",
      constraint,
      signal,
      onEvent,
    });
    this.usage = addUsage(this.usage, reply.usage);
    return { text: textOf(reply.message), isCutOff: reply.stop !== "end_turn" };
  }

  /** Has the model fill in a form, which a grammar holds it to. A field is missing only if the server ignored that. */
  async fillIn(scene: Scene, text: string, properties: Record<string, JsonObject>, temperature = 0) {
    const schema = {
      type: "object",
      properties,
      required: Object.keys(properties),
      additionalProperties: false,
    };
    const reply = await this.ask(scene, { text, schema, temperature, maxTokens: MAX_FORM_TOKENS });
    const form = parseJson(reply.text);
    return (name: string) => (isObject(form) && typeof form[name] === "string" ? form[name].trim() : "");
  }

  /** One of `options`. With only one, the model is not asked. */
  async choose<Option extends string>(
    scene: Scene,
    question: string,
    options: [Option, ...Option[]],
    temperature = 0,
  ) {
    if (options.length === 1) return options[0];
    const text = `${question}\n${options.map((each) => `- ${each}`).join("\n")}\nAnswer in JSON: {"choice": "..."}`;
    const field = await this.fillIn(scene, text, { choice: { type: "string", enum: options } }, temperature);
    return options.find((each) => each === field("choice")) ?? options[0];
  }

  /** One short paragraph. Left to run on, a small model argues with itself until it is out of room. */
  async think(scene: Scene, text: string, temperature: number): Promise<string> {
    const limits = { maxTokens: MAX_SENTENCE_TOKENS, stop: ".\n" };
    const reply = await this.ask(scene, { text, temperature, shownAs: "reasoning", ...limits });
    this.note(reply.text);
    return `${reply.text.trim()}.`;
  }

  /** The code in the reply's block. It is not asked for as JSON, in which a small model's code gets worse. */
  async write(scene: Scene, question: Pick<Question, "text" | "after" | "temperature" | "maxTokens">) {
    const reply = await this.ask(scene, { ...question, stop: "\n```\n", shownAs: "reasoning" });
    const code = /^```.*\n([\s\S]*?)(?:\n```|$(?![\s\S]))/m.exec(reply.text)?.[1];
    this.note(
      code !== undefined && !reply.text.trimEnd().endsWith("```") ? `${reply.text}\n\`\`\`` : reply.text,
    );
    return reply.isCutOff ? undefined : code;
  }

  note(text: string): void {
    if (text.trim()) this.thoughts.push({ type: "reasoning", text });
    this.agent.emit({ type: "reasoning", text: "\n" });
  }
}
