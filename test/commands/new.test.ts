import { expect, test } from "vitest";
import { expectClean } from "../audit/support.ts";
import { blocksIn } from "../docs/pages.ts";
import { scratch } from "../support/scratch.ts";

const blocksOf = (name, language) =>
  blocksIn(language)
    .filter(({ page }) => page === name)
    .map(({ text }) => text);

test("with --js, the program runs unbuilt, audits clean, and uses a workspace's files", async () => {
  const place = await scratch({ env: { npm_config_update_notifier: "false" } });
  const { json } = await place.belay(["new", "my-notes", "--js", "--json"]);
  expect(await expectClean(place, ["my-notes/cli.mjs"])).toEqual(["list", "docs"]);
  expect(await place.shell(json.next)).toMatchObject({
    exitCode: 0,
    stdout: expect.stringMatching(/pass 2.*usage: my-notes/s),
  });
  const line = "my-notes add rope >/dev/null; cat notes.txt";
  expect((await place.belay(["--cwd", "my-notes", "exec", "--trust", line])).stdout).toBe("rope\n");
  expect((await place.belay(["new", "my-notes", "--json"])).json.error.code).toBe("ALREADY_EXISTS");

  place.write("my-notes/cli.mjs", blocksOf("docs/toolkit.md", "ts")[0]);
  const env = { PAGER_ACCOUNT: "eng", PAGER_TOKEN: "dummy-token" };
  const pasted = await place.node(["my-notes/cli.mjs", "ack", "INC-1", "--by", "me", "--json"], { env });
  expect(pasted.json).toEqual({ acknowledged: "INC-1", by: "me" });
}, 120_000);

test.each(["../out", "belay"])("'%s' cannot name a program", async (name) => {
  const place = await scratch();
  expect([(await place.belay(["new", name])).exitCode, place.exists(name)]).toEqual([2, false]);
});
