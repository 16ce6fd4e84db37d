import { callTool, say } from "../../src/testing.ts";

/** Has the agent make each call in a turn of its own, and returns their results. A function runs between turns. */
export async function runCalls(place, steps, flags = ["-y"]) {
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
  const run = await place.belay(["-p", "go", ...flags]);
  if (run.exitCode !== 0) throw new Error(`belay exited ${run.exitCode}: ${run.stdout}${run.stderr}`);
  return place.results();
}
