import { expect, test } from "vitest";
import { scratch } from "../support/scratch.ts";

test("what is left out is said once, in one line, and doctor goes on listing it", async () => {
  const settings = { statusLine: { type: "command", command: "date" }, autoScrollEnabled: false };
  const place = await scratch({ files: { ".claude/settings.json": settings }, script: ["a", "b"] });
  const lines = async () =>
    (await place.belay(["-p", "go"])).stderr.split("\n").filter((line) => line.includes("Left out"));

  expect(await lines()).toEqual([
    expect.stringContaining('"statusLine", "autoScrollEnabled" in .claude/settings.json'),
  ]);
  expect(await lines()).toEqual([]);
  const { items } = (await place.belay(["doctor", "--json", "--no-logs"])).json;
  expect(items.find(({ check }) => check === "left out").detail).toMatch(/statusLine.*\n.*autoScroll/);
});
