import { setTimeout as sleep } from "node:timers/promises";
import fc from "fast-check";
import { expect, test } from "vitest";
import { callTool, say } from "../../../src/testing.ts";
import { SEED, times } from "../../faults/seed.ts";
import { scratch } from "../../support/scratch.ts";

const SESSIONS = 4;
const FILLER = `\n${"filler\n".repeat(50_000)}`;

/** Every step that changes something leaves its number behind, so a lost or repeated one shows. */
function stepAt(number) {
  const steps = [
    callTool("Bash", { command: `echo ${number} >> log` }),
    callTool("Read", { file_path: "big", limit: 1 }),
    callTool("Edit", { file_path: "big", old_string: "END", new_string: `${number} END` }),
  ];
  return steps[number % steps.length];
}

/** After which model request of a run the kill comes, and how much later. Request 0 is the start of the process. */
const moment = fc.oneof(
  { weight: 1, arbitrary: fc.record({ request: fc.constant(0), delayMs: fc.nat(150) }) },
  { weight: 9, arbitrary: fc.record({ request: fc.integer({ min: 1, max: 4 }), delayMs: fc.nat(30) }) },
);

function markedSteps(place) {
  const [, edited] = /^((?:\d+ )*)END$/.exec(place.read("big").replace(FILLER, "")) ?? [];
  expect(edited, "the edited file is whole").toBeDefined();
  return `${place.read("log")} ${edited}`.split(/\s+/).filter(Boolean).map(Number);
}

async function killAgainAndAgain(moments) {
  const place = await scratch({ files: { big: `END${FILLER}`, log: "" } });
  const args = ["-p", "go on", "-y", "--session-id", "s", "--max-turns", "1000"];
  let known = [];
  let onRequest = () => {};
  function reply({ toolResults }) {
    // What the model has once been told stays as it was, through every kill.
    if (known.some((result, number) => toolResults[number] !== result)) throw new Error("a result was lost");
    known = toolResults;
    return onRequest() ?? stepAt(toolResults.length);
  }

  for (const { request, delayMs } of moments) {
    place.model.steps.splice(0, Infinity, ...Array(1000).fill(reply));
    const { child, done } = place.start(args);
    const kill = () => void sleep(delayMs).then(() => child.kill("SIGKILL"));
    let requests = 0;
    onRequest = () => (++requests === request ? kill() : undefined);
    if (request === 0) kill();
    const { signal, stderr } = await done;
    expect([signal, stderr.replace(/.*skipped damaged line.*\n/, "")]).toEqual(["SIGKILL", ""]);
    markedSteps(place);
  }
  onRequest = () => say("finished");
  expect((await place.belay(args)).stdout).toBe("finished\n");
  return { results: known, marked: markedSteps(place) };
}

test("killed at 200 random points, every session resumes, no step is lost or repeated, and no file is torn", async () => {
  const sessions = Array.from({ length: SESSIONS }, (_, index) =>
    killAgainAndAgain(
      fc.sample(moment, { seed: SEED + index, numRuns: times(200 / SESSIONS), unbiased: true }),
    ),
  );
  const outcomes = await Promise.all(sessions);
  for (const { results, marked } of outcomes) {
    expect(marked).toEqual([...new Set(marked)]);
    // An edit after one that was interrupted is refused until the file has been read again.
    const isDone = (result, number) => number % 3 !== 1 && !/^Interrupted|Read it/.test(result);
    const done = [...results.keys()].filter((number) => isDone(results[number], number));
    expect(done.length).toBeGreaterThan(10);
    expect(marked).toEqual(expect.arrayContaining(done));
    expect(
      marked.filter((number) => !done.includes(number) && !/^Interrupted/.test(results[number])),
    ).toEqual([]);
  }
  expect(outcomes.flatMap(({ results }) => results).some((result) => /^Interrupted/.test(result))).toBe(true);
}, 300_000);

test("twenty runs at once in one project each keep their own session, and all their work", async () => {
  const numbers = [...Array(20).keys()];
  function reply({ body, toolResults }) {
    const name = body.messages[0].content[0].text;
    const memory = { scope: "project", type: "project", name, description: name, content: name };
    const steps = [
      callTool("Write", { file_path: name, content: name }),
      callTool("MemorySave", memory),
      say(`${name}: ${toolResults.length}`),
    ];
    return steps[toolResults.length];
  }
  const place = await scratch({ script: Array(60).fill(reply) });
  // With a pipe, the first runs would wait for this process to start the others, and then to close it.
  const runs = await Promise.all(numbers.map((number) => place.shell(`belay -p run${number} </dev/null`)));
  expect(runs.map(({ stdout, stderr }) => stdout + stderr)).toEqual(
    numbers.map((number) => `run${number}: 2\n`),
  );
  expect(numbers.map((number) => place.read(`run${number}`))).toEqual(
    numbers.map((number) => `run${number}`),
  );
  expect((await place.belay(["sessions", "list", "--json"])).json.count).toBe(20);
  const { path } = (await place.belay(["memory", "path", "--json"])).json;
  expect(place.read(`${path}/MEMORY.md`).match(/^- /gm)).toHaveLength(20);
}, 120_000);
