import { callTool } from "../../../src/testing.ts";

export const bash = (command) => callTool("Bash", { command });
export const command = (line, fields = {}) => ({ type: "command", command: line, ...fields });
export const on = (event, ...hooks) => ({ hooks: { [event]: [{ hooks }] } });

/** Settings that write the payload of each of these events to one log. */
export function logging(...events) {
  const hooks = [command('cat >> "$BELAY_PROJECT_DIR/events.log"')];
  return { hooks: Object.fromEntries(events.map((event) => [event, [{ hooks }]])) };
}

export const linesOf = (text) =>
  text
    .trimEnd()
    .split("\n")
    .map((line) => JSON.parse(line));

export const logged = (place) => linesOf(place.read("events.log"));
export const loggedNames = (place) => logged(place).map((payload) => payload.hook_event_name);

/** The entries of the run's own journal, and of each subagent's. */
export function journals(place) {
  const files = Object.entries(place.stored()).filter(([path]) => path.endsWith(".jsonl"));
  const entriesOf = (isChild) =>
    files.filter(([path]) => path.includes(".agents/") === isChild).map(([, text]) => linesOf(text));
  return { main: entriesOf(false)[0], children: entriesOf(true) };
}

/** The text of each message in a request on the Messages wire. */
export const textsOf = (request) =>
  request.body.messages.map(({ content }) => content.map(({ text }) => text ?? "").join(""));
