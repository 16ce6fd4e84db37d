import { expect, test } from "vitest";
import { expandMentions } from "../../src/run/mentions/expand.ts";
import { openFace, signal } from "../memory/support.ts";
import { scratch } from "../support/scratch.ts";

test("git mentions leave out denied files, and run none of the repository's programs", async () => {
  const place = await scratch({ files: { ".gitattributes": "*.txt filter=a=b diff=mine\n" } });
  const marker = "touch ran; cat";
  const setUp = await place.shell(`set -e
    git init -q; git config user.name Ada; git config user.email ada@example.com
    echo old > a.txt; echo hidden > private.txt; git add .; git commit -qm First
    echo hidden2 > private.txt; git commit -qam Second
    echo staged > a.txt; echo hidden3 > private.txt; echo hidden > .env; git add .
    echo working > a.txt; echo hidden4 > private.txt
    for key in filter.a=b.clean diff.mine.textconv diff.external core.fsmonitor core.pager; do
      git config "$key" '${marker}'
    done
    git config filter.a=b.required true`);
  expect(setUp.exitCode).toBe(0);
  const { agent } = await openFace(place, { disallowedTools: ["Read(private.txt)"] });
  const { content } = await expandMentions("@diff, @staged, @git:1 and @git:2", agent, signal);
  const [, diff, staged, one, two] = content.map(({ text }) => text);
  expect(diff).toContain("-staged\n+working\n[Left out, as secret or denied: 1 file.]");
  expect(staged).toContain("-old\n+staged\n[Left out, as secret or denied: 2 files.]");
  expect([one, two].map((log) => log.match(/First|Second|\+old/g))).toEqual([
    ["Second"],
    ["Second", "First", "+old"],
  ]);
  expect([JSON.stringify(content).includes("hidden"), place.exists("ran")]).toEqual([false, false]);
});

test("outside a repository, @diff says so", async () => {
  const { agent } = await openFace(await scratch());
  await expect(expandMentions("@diff", agent, signal)).rejects.toThrow("not a git repository");
});
