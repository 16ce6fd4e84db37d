import { expect, test } from "vitest";
import { example, expectClean } from "../../audit/support.ts";
import { scratch, serve } from "../../support/scratch.ts";

// The audits of Belay itself and of the larger examples are among the integration tests.

test.each([
  ["latest-release", "--owner acme --repo shop"],
  ["top-words", "--text rope"],
])("the tool %s audits clean", async (name, input) => {
  const github = await serve((_request, response) => response.end('{"tag_name": "v1"}'));
  const place = await scratch({ env: { GITHUB_API_URL: github.url, GITHUB_TOKEN: "a-dummy-token" } });
  await place.belay(["tool", "install", example("tool-json", name)]);
  expect(await expectClean(place, ["belay", "run", name], [`. ${input}`])).toEqual([input]);
});
