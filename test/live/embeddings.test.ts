import { expect, test } from "vitest";
import { addUserSkill, idsOf } from "../skills/support.ts";
import { runCalls } from "../support/calls.ts";
import { scratch } from "../support/scratch.ts";

test("with the embeddings add-on, a query that shares no word with its skill finds it", async () => {
  // npm and the hub may need this machine's certificates.
  const { NODE_EXTRA_CA_CERTS, HF_ENDPOINT } = process.env;
  const place = await scratch({ env: { NODE_EXTRA_CA_CERTS, HF_ENDPOINT } });
  addUserSkill(place, "resize-images", "Resize, crop and compress images for the web.");
  addUserSkill(place, "stripe-billing", "Take payments and subscriptions with Stripe.");
  const search = (query) => place.belay(["skills", "search", query, "--json"]);
  expect(idsOf(await search("shrink photos"))).not.toContain("resize-images");

  expect((await place.belay(["addons", "install", "embeddings", "--json"])).json.installed).toBe(true);
  const found = await search("shrink photos");
  expect([found.json.ranking, idsOf(found)[0]]).toEqual(["meaning", "resize-images"]);
  const [result] = await runCalls(place, [["Skill", { query: "charge a credit card" }]]);
  expect(result).toMatch(/^stripe-billing: /);
});
