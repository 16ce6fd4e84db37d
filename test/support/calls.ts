import { callTool, say } from "../../src/testing.ts";

/** Has the model make each call in a turn of its own, and then finish. A function runs between turns. */
export function scriptCalls(place, steps) {
  let pending = [];
  const playing = (reply) => {
    const before = pending;
    pending = [];
    return () => {
      for (const action of before) action();
      return reply;
    };
  };
  for (const step of steps) {
    if (typeof step === "function") pending.push(step);
    else place.model.steps.push(playing(callTool(...step)));
  }
  place.model.steps.push(playing(say("done")));
}

/** Runs those calls in a new process, and returns their results. */
export async function runCalls(place, steps, flags = ["-y"]) {
  scriptCalls(place, steps);
  const run = await place.belay(["-p", "go", ...flags]);
  if (run.exitCode !== 0) throw new Error(`belay exited ${run.exitCode}: ${run.stdout}${run.stderr}`);
  return place.results();
}
