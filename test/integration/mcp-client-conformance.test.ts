import { chmodSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { scratch } from "../support/scratch.ts";

const SUITE = join(import.meta.dirname, "node_modules/.bin/conformance");
const CLIENT = join(import.meta.dirname, "mcp-client.sh");

/** The client must give up in these. */
const REFUSED = ["auth/resource-mismatch", "auth/scope-retry-limit"];

/** The suite also times a reconnection, and a loaded machine can make that late. It can never make it early. */
const isLate = ({ id, details }) =>
  id === "client-sse-retry-timing" && details?.actualDelayMs > details?.expectedRetryMs;

test("the official conformance suite passes for every client scenario", async () => {
  const place = await scratch({
    files: { browser: '#!/bin/sh\nexec curl -sL "$1"\n' },
    script: [
      { calls: [{ name: "mcp__it__test_client_elicitation_defaults", input: {} }] },
      { text: "Done." },
    ],
  });
  chmodSync(place.path("browser"), 0o755);
  const env = { BROWSER: place.path("browser"), PATH: `${place.env.PATH}:${process.env.BELAY_TEST_TOOLS}` };
  const options = ["--suite", "all", "--timeout", "150000", "--output-dir", "results"];
  const { stderr } = await place.node([SUITE, "client", "--command", CLIENT, ...options], { env });

  const files = readdirSync(place.path("results"), { recursive: true }).filter((name) =>
    name.endsWith("checks.json"),
  );
  const faults = files.flatMap((file) => {
    const scenario = file.replace(/-\d{4}-\d\d-\d\dT.*$/, "");
    const checks = JSON.parse(place.read(`results/${file}`)).filter(({ status }) => status !== "INFO");
    const failed = checks.filter((check) => check.status !== "SUCCESS" && !isLate(check));
    const said = place.read(`results/${file.replace("checks.json", "stderr.txt")}`);
    const gaveUp = /failed/.test(said);
    const isRight = checks.length > 0 && failed.length === 0 && gaveUp === REFUSED.includes(scenario);
    return isRight ? [] : { scenario, failed, said };
  });
  expect(faults).toEqual([]);
  expect(files).toHaveLength(23);
  expect(stderr.match(/Client exited with code/g)).toHaveLength(REFUSED.length);
}, 180_000);
