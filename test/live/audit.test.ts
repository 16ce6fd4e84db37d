import { expect, onTestFinished, test } from "vitest";
import { analyticsPlace } from "../support/analytics.ts";
import { CALLER, startOllama } from "./servers.ts";

const PATIENCE_SECONDS = 1800;

// The model has no script. It gets as far as reading help, and is too small to choose the right command from it.
// So this shows that a real model's calls are run or refused, recorded and reported, but not that it meets its goal.
test("a real model drives an audit of the analytics example", { timeout: PATIENCE_SECONDS * 1000 }, async ({
  annotate,
}) => {
  const ollama = await startOllama(CALLER);
  onTestFinished(ollama.stop);
  const settings = {
    network: { firstByteTimeoutSeconds: PATIENCE_SECONDS, idleTimeoutSeconds: PATIENCE_SECONDS },
  };
  const place = await analyticsPlace({ settings });
  const goal = "Use analytics to list the sites.";
  const limits = ["--max-steps", "6", "--timeout", "60"];
  const { json } = await place.belay(
    ["audit", "--goal", goal, "-m", "ollama/smol", ...limits, "--json", "--", "analytics"],
    { env: { OLLAMA_API_URL: ollama.url } },
  );
  await annotate(JSON.stringify(json.agent ?? json, null, 2));

  expect(json).toMatchObject({ passed: true, agent: { goal, model: "smol" } });
  expect(json.agent.steps).toContainEqual(
    expect.objectContaining({ command: "analytics --help", exitCode: 0 }),
  );
  expect(json.agent).toMatchObject({ report: "whole", goalMet: expect.any(Boolean) });
});
