import { scratch } from "../support/scratch.ts";

const KEYS = Object.fromEntries(
  ["OPENAI", "GOOGLE", "DEEPSEEK", "MISTRAL", "GROQ"].map((id) => [`${id}_API_KEY`, "dummy"]),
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
