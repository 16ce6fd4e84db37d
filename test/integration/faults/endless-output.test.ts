import { describe, expect, test } from "vitest";
import { runCalls } from "../../support/calls.ts";
import { scratch } from "../../support/scratch.ts";

const bash = (command, timeout) => ["Bash", { command, timeout }];

/** Without the Job tool, a line is stopped at its time limit. */
const withoutJobs = () => scratch({ settings: { permissions: { deny: ["Job"] } } });

describe("endless output", () => {
  // On Linux, maxRSS starts from the size of the test's own process.
  const PEAK = `process.on("exit", () => {
    const fs = require("fs");
    const own = process.platform === "linux" && /VmHWM:\\s*(\\d+)/.exec(fs.readFileSync("/proc/self/status", "utf8"));
    fs.writeFileSync("peak-kib", own ? own[1] : String(process.resourceUsage().maxRSS));
  })`;

  test("keeps its head, its tail, the amount omitted and the status, in under 130 MB", async () => {
    const place = await scratch({
      files: { "peak.cjs": PEAK },
      env: { NODE_OPTIONS: "--require ./peak.cjs" },
    });
    const [result] = await runCalls(place, [
      bash("echo first; head -c 1000000000 /dev/zero | tr '\\0' x; echo; echo fatal; exit 2"),
    ]);
    expect(Number(place.read("peak-kib")) / 1024).toBeLessThan(130);
    expect(result).toMatch(
      /^first\nx+\n\[… 9999\d{5} bytes omitted …\]\nx+\nfatal\n\[Its start is in .*\]\nExit code 2\.$/,
    );
    expect(result.length).toBeLessThan(31_000);
  });

  test("ends at the timeout", async () => {
    const [result] = await runCalls(await withoutJobs(), [bash("yes", 500)]);
    expect(result).toMatch(/^y\n.*bytes omitted.*Timed out after 500 ms, and was stopped\.$/s);
  });
});
