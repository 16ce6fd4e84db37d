import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { vi } from "vitest";
import { ROOT, scratch, start } from "./scratch.ts";

const example = (name) => join(ROOT, "examples/analytics", name);

/** A place with the analytics example on its PATH, and that example's server running. */
export async function analyticsPlace(options = {}) {
  const server = start([process.execPath, example("server.mjs")], { env: {} });
  const url = await vi.waitUntil(() => server.output.stdout.trim(), { timeout: 20_000 });
  const place = await scratch({ ...options, env: { ANALYTICS_URL: url, ANALYTICS_TOKEN: "example-token" } });
  symlinkSync(example("analytics.mjs"), place.path("../bin/analytics"));
  return place;
}
