import { expect, test } from "vitest";
import { scratch } from "../support/scratch.ts";

test("doctor tries a sandbox that is turned on", async () => {
  const place = await scratch({ settings: { sandbox: { mode: "os" } } });
  place.env.PATH += `:${process.env.BELAY_TEST_TOOLS}`;
  const { json } = await place.belay(["doctor", "--json"]);
  expect(json.items).toContainEqual({
    check: "sandbox",
    status: "ok",
    detail: "On, and a command ran in it.",
  });
});
