import { Catalogue } from "../../src/models/catalogue/catalogue.ts";
import { callTool, say } from "../../src/testing.ts";
import { ROOT, scratch } from "../support/scratch.ts";

export const SHIPPED = Catalogue.at(`${ROOT}/models`);
export const PICKS = SHIPPED.index.picks;

const KEYS = Object.fromEntries(
  ["OPENAI", "GOOGLE", "DEEPSEEK", "MISTRAL", "GROQ", "OPENROUTER", "MOONSHOT", "MINIMAX"].map((id) => [
    `${id}_API_KEY`,
    "dummy",
  ]),
);
export const open = (script, settings) =>
  scratch({ files: { "a.txt": "A", "b.txt": "B" }, env: KEYS, script, settings });
export const turn = (place, model, ...flags) =>
  place.belay(["-p", "go", "-m", model, "--session-id", "s", "--json", ...flags]);

export const chat = (...deltas) => ({
  events: [
    ...deltas.map((delta) => ({ choices: [{ delta }] })),
    { choices: [{ delta: {}, finish_reason: "tool_calls" }] },
  ],
});
export const fragment = (fields, name, json) => ({
  tool_calls: [{ ...fields, function: { name, arguments: json } }],
});
export const readA = '{"file_path":"a.txt"}';
export const readWithId = (id) => ({ calls: [{ id, name: "Read", input: readA }] });
export const assistants = (request) => request.body.messages.filter(({ role }) => role === "assistant");
export const badRequest = (message, status = 400) => ({ status, body: { error: { message } } });

export const bash = (command) => callTool("Bash", { command });

/** A script that answers every request by one rule, as a real server does. */
export const always = (rule) => Array(200).fill(rule);

/** Whether the agent asks, and not the summariser or another side request. */
export const isMain = ({ body }) => Boolean(body.tools);

/** The agent's replies in order. `refusalOf` may turn any request down, and side requests get a summary. */
export function guarded(replies, refusalOf) {
  const left = [...replies];
  return always((request) => {
    const refusal = refusalOf(request);
    if (refusal) return refusal;
    const { max_tokens, max_completion_tokens, max_output_tokens } = request.body;
    const isTrial = (max_tokens ?? max_completion_tokens ?? max_output_tokens) === 16;
    return isMain(request) && !isTrial ? left.shift() : say("A summary.");
  });
}

/** A place with no URL of the user's. It has no key either, so every run ends before a request is sent. */
export async function withoutUrlsOrKeys(settings = undefined) {
  const place = await scratch({ settings });
  for (const name of Object.keys(place.env)) if (/_API_(URL|KEY)$/.test(name)) delete place.env[name];
  return place;
}
