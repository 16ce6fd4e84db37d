import { expect, onTestFinished, test } from "vitest";
import { analyticsPlace } from "../support/analytics.ts";
import { CALLER, startOllama } from "./servers.ts";

const PATIENCE_SECONDS = 1800;

// The model has no script. It calls the tool, but is too small to choose a command that exists or to give its
// verdict as JSON. So this shows that the audit records a real model's calls, refuses them and still reports.
test("a real model drives an audit of the analytics example", { timeout: PATIENCE_SECONDS * 1000 }, async ({
  annotate,
}) => {
  const ollama = await startOllama(CALLER);
  onTestFinished(ollama.stop);
  const settings = {
    network: { firstByteTimeoutSeconds: PATIENCE_SECONDS, idleTimeoutSeconds: PATIENCE_SECONDS },
  };
  const place = await analyticsPlace({ settings });
  const goal = "Use analytics to find the most viewed page of the site shop.";
  const limits = ["--max-steps", "4", "--timeout", "60"];
  const { json } = await place.belay(
    ["audit", "--goal", goal, "-m", "ollama/smol", ...limits, "--json", "--", "analytics"],
    { env: { OLLAMA_API_URL: ollama.url } },
  );
  await annotate(JSON.stringify(json.agent ?? json, null, 2));

  expect(json).toMatchObject({ passed: true, agent: { goal, model: "smol" } });
  expect(json.agent.usage.outputTokens).toBeGreaterThan(10);
  expect(json.agent.steps).toContainEqual(
    expect.objectContaining({ command: expect.stringMatching(/^analytics /) }),
  );
  expect(json.agent.answer).not.toBe("");
  expect((await place.shell("analytics top shop --json")).json.count).toBe(3);
});
