import { expect, test } from "vitest";
import { runCalls } from "../support/calls.ts";
import { scratch } from "../support/scratch.ts";

test("git opens neither the user's editor nor their pager", async () => {
  const hang = "sleep 600;";
  const place = await scratch({ env: { EDITOR: hang, GIT_EDITOR: hang, PAGER: hang, GIT_PAGER: hang } });
  const commit = "git -c user.name=test -c user.email=test@example.com commit -q --allow-empty";
  const lines = [`git init -q && ${commit}`, `${commit} -m first && git -p log --format=%s`];
  const results = await runCalls(
    place,
    lines.map((command) => ["Bash", { command }]),
  );
  expect(results).toEqual([expect.stringContaining("empty commit message"), "first"]);
});
