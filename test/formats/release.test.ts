// The fixture `release` is what version 0.1.0 stored of the things that the older fixtures lack. Never make it again.

import { join } from "node:path";
import { expect, test } from "vitest";
import { say } from "../../src/testing.ts";
import { restored } from "./support.ts";

test("a session and its fork resume with their image, skill, rule and subagents' reports", async () => {
  const place = await restored("release", { script: [say("Still here."), say("Here too.")] });
  for (const id of ["rich", "3m5auybx3d2p6cza"]) {
    await place.json(`-p more --session-id ${id}`);
    const { raw, toolResults } = place.model.requests.at(-1);
    expect(toolResults).toEqual([
      expect.stringContaining("Tidy with care."),
      expect.stringMatching(/alpha.*Sources use tabs\./s),
      "There are two.",
      expect.stringContaining("Started 29kbasrrthj2"),
    ]);
    expect(raw).toMatch(/iVBORw0KGgo.*Look at the dot.*Waiting\..*Nothing moved\..*All tidy\./);
    expect(raw.match(/Nothing moved/g)).toHaveLength(1);
  }
});

test("a compacted session goes on from its summary, and exports whole", async () => {
  const place = await restored("release", { script: [say("Still here.")] });
  await place.json("-p more --session-id long");
  const [{ raw }] = place.model.requests;
  expect(raw).toMatch(/The numbers are 41 and 42\..*And 43.*All three\./);
  expect(raw).not.toContain("Noted.");
  expect((await place.belay(["sessions", "export", "long"])).stdout).toMatch(
    /number 41.*Noted\..*All three/s,
  );
});

test("a halted line and a subagent's question continue", async () => {
  const place = await restored("release", { script: [say("Kept."), say("Not made."), say("Told.")] });
  // A yes is bound to the folder in which it was asked for, and the fixture has moved.
  expect(await place.json("approvals deny 6h2k8rfc28 --reason=Later")).toMatchObject({ message: "Kept." });
  expect(place.results()).toEqual([expect.stringMatching(/killed at `desk`.*before.*Later/s)]);
  expect(await place.json("approvals deny 5dr56fmslb --reason=Never")).toMatchObject({ message: "Told." });
  expect(place.model.requests[1].raw).toMatch(/Make the file.*touch made\.txt.*Never/);
  expect(place.results()).toEqual(["Not made."]);
});

test("the backup of a restore undoes it", async () => {
  const place = await restored("release");
  const backup = join(place.projectData, "workspace/v1/backups/2026-12-26T15-57-11.384Z-5979.tar");
  expect((await place.json(["exec", "cat /scratch/a"])).stdout).toBe("first\n");
  await place.json(["workspace", "restore", backup, "--allow-drift"]);
  expect((await place.json(["exec", "cat /scratch/a"])).stdout).toBe("second\n");
});
