import { join } from "node:path";
import { expect, test } from "vitest";
import { ROOT, scratch } from "../support/scratch.ts";
import { CACHE } from "./servers.ts";

test("with no provider, the demo's bug is fixed by the embedded model", async () => {
  // The add-on and the model stay in the cache between runs. npm may need this machine's certificates.
  const env = {
    ANTHROPIC_API_KEY: "",
    BELAY_HOME: join(CACHE, "demo"),
    NODE_EXTRA_CA_CERTS: process.env.NODE_EXTRA_CA_CERTS,
  };
  const place = await scratch({ env });
  const run = await place.node([join(ROOT, "examples/fix-a-bug/demo.mjs")]);
  expect(run).toMatchObject({
    exitCode: 0,
    stdout: expect.stringMatching(/Changed median\.mjs.*now passes/s),
  });
  expect(place.model.requests).toEqual([]);
});
