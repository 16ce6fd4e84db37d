import { serve } from "../../support/scratch.ts";
import { Refusal, refuse } from "./rules.ts";
import { VENDORS } from "./vendors.ts";
import { WIRES } from "./wires.ts";

export const KEY = "dummy-vendor-key";
export const ANSWER = "The command has run.";

const TEXT_TOKENS = 20;
const THINKING_TOKENS = 300;

/** The vendor's rules that apply to every request, in the order: model, fields, size, its own. */
function admit(turn) {
  const { vendor, wire, body } = turn;
  if (vendor.retired?.test(body.model)) refuse(`The model \`${body.model}\` is no longer available.`, 404);
  const model = vendor.models.find(({ pattern }) => pattern.test(body.model));
  if (!model) refuse(`The model \`${body.model}\` does not exist.`, 404);
  turn.model = model;
  if (body.stream !== true) refuse("This stand-in only streams.");
  for (const field of Object.keys(body)) if (vendor.fields?.includes(field) === false) vendor.unknown(field);

  const field = vendor.limits.find((name) => body[name] != null);
  turn.limit = body[field] ?? 0;
  if (field && !(Number.isInteger(turn.limit) && turn.limit > 0 && turn.limit <= model.output))
    refuse(`\`${field}\` must be between 1 and ${model.output}, but is ${turn.limit}.`);
  if (vendor.overflow && turn.prompt + turn.limit > model.window)
    refuse(vendor.overflow(model.window, turn.prompt, turn.limit));
  for (const name of ["max_tokens", "max_completion_tokens", "max_output_tokens"])
    if (name in body && !vendor.limits.includes(name))
      turn.lapse(`${name} is not this vendor's output limit`);

  wire.check(turn);
  vendor.check?.(turn);
}

/** The model behind every stand-in: it allows what the classifier asks about, runs one command, and reports. */
function compose(turn, number, command) {
  const { vendor, prompt, results, mayCall, isClassifier } = turn;
  const id = String(number).padStart(4, "0");
  const thinks = vendor.thinks(turn);
  const thinking = thinks ? THINKING_TOKENS : 0;
  const cached = vendor.caches?.(turn) === false ? 0 : Math.floor(prompt / 4);
  const calls = mayCall && results.length === 0;
  const answer = isClassifier ? '{"shouldBlock": false, "reason": "It only tidies."}' : ANSWER;
  return {
    id,
    thinks,
    thought: thinks && vendor.shows?.(turn) !== false ? `Thought ${id} weighs the next step.` : "",
    signature: Buffer.from(`signature ${id}`).toString("base64"),
    call: calls ? { id: vendor.callId(id), name: "Bash", json: JSON.stringify({ command }) } : undefined,
    text: calls ? "I will run it." : answer,
    counts: {
      prompt,
      read: results.length ? cached : 0,
      written: vendor.billsWrites ? Math.floor(cached / 2) : 0,
      thinking,
      output: TEXT_TOKENS + thinking,
    },
  };
}

function stream(response, events) {
  response.writeHead(200, { "content-type": "text/event-stream" });
  for (const event of events) {
    const data = typeof event === "string" ? event : JSON.stringify(event);
    response.write(`${event.type ? `event: ${event.type}\n` : ""}data: ${data}\n\n`);
  }
  response.end();
}

function send(response, status, body) {
  response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
}

/**
 * Serves one vendor for the length of a test. `turns` are the requests that it answered, and `refusals` the rest.
 * `lapses` are what the vendor would let pass at the user's cost, such as lost reasoning or an unused cache.
 */
export async function standIn(id, command = "echo ran-$((6 * 7))") {
  const row = VENDORS[id];
  const [turns, refusals, lapses] = [[], [], []];

  function answer({ method, url, headers, body: text }, response) {
    const path = url.split("?")[0];
    if (!row.authorised(headers, KEY)) refuse("Incorrect API key provided.", 401);
    if (method === "GET" && row.keyChecks.some((check) => path === row.base + check))
      return send(response, 200, { data: [] });
    const name = Object.keys(row.wires).find((one) => path === row.base + WIRES[one].path);
    if (method !== "POST" || !name) refuse(`Unknown request URL: ${method} ${path}`, 404);

    const [wire, body] = [WIRES[name], JSON.parse(text)];
    const turn = {
      vendor: { ...row, ...row.wires[name] },
      wire,
      wireName: name,
      headers,
      body,
      prompt: Math.ceil(text.length / 4),
      hasTools: body.tools?.length > 0,
      mayCall: body.tools?.length > 0 && wire.mayCall(body),
      isClassifier: !body.tools?.length && text.includes("shouldBlock"),
      results: wire.results(body),
      lapse: (what) => void lapses.push(`${body.model}: ${what}`),
    };
    admit(turn);
    const called = turns.findLast(({ reply }) => reply.call)?.reply;
    if (called && turn.results.length) wire.checkReturn(turn, called);
    turn.vendor.quota?.(turn);
    turn.reply = compose(turn, turns.length + 1, command);
    turns.push(turn);
    stream(response, wire.events(turn, turn.reply));
  }

  const { url } = await serve((request, response) => {
    try {
      answer(request, response);
    } catch (error) {
      // A request too malformed to be checked is refused as well.
      const refusal = error instanceof Refusal ? error : new Refusal(String(error), 400, {});
      const model = request.body.match(/"model":"([^"]*)"/)?.[1];
      refusals.push({ status: refusal.status, model, message: refusal.message });
      send(response, refusal.status, row.envelope(refusal));
    }
  });

  const total = (count) => turns.reduce((sum, { reply }) => sum + count(reply.counts), 0);
  return {
    url: url + row.base,
    turns,
    refusals,
    lapses,
    /** What the vendor would bill, in the terms of Belay's result. */
    billed: () => ({
      input_tokens: total(({ prompt, read, written }) => prompt - read - written),
      output_tokens: total(({ output }) => output),
      cache_creation_input_tokens: total(({ written }) => written),
      cache_read_input_tokens: total(({ read }) => read),
    }),
  };
}
