import { join } from "node:path";
import { onTestFinished } from "vitest";
import { runLoop } from "../../src/agent/loop.ts";
import { projectDataFolder } from "../../src/core/folders.ts";
import { Secrets } from "../../src/core/secrets.ts";
import { userMessage } from "../../src/models/message.ts";
import { openRun } from "../../src/run/open.ts";

export const signal = new AbortController().signal;

export const userFolder = (place) => join(place.data, "user-memory");
export const dataFolder = (place) => projectDataFolder(place.project, place.env);
export const projectFolder = (place) => join(dataFolder(place), "memory");

/** A run in this process, as an interactive face holds one. `turn` plays one prompt against the given replies. */
export async function openFace(place, options = {}) {
  const warnings = [];
  const warn = (message) => warnings.push(message);
  const site = { cwd: place.project, env: place.env, secrets: new Secrets(), signal, warn };
  const face = {
    emit: (event) => event.type === "warning" && warn(event.message),
    ask: async () => undefined,
  };
  const run = await openRun(site, { options, session: {}, keys: {} }, face);
  onTestFinished(run.close);
  function turn(prompt, ...replies) {
    place.model.steps.push(...replies);
    return runLoop(run.agent, typeof prompt === "string" ? userMessage(prompt) : prompt, signal);
  }
  return { ...run, warnings, turn };
}
