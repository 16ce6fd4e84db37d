import { readdirSync, symlinkSync } from "node:fs";
import { expect, test } from "vitest";
import { market, skillText } from "../commands/skills/support.ts";

test("skills come from git by every spelling, and from nowhere outside the repository", async () => {
  const place = await market({
    files: {
      "hub/acme/kit.git/skills/one/SKILL.md": skillText("one", "First."),
      "hub/acme/kit.git/skills/two/SKILL.md": skillText("two"),
      "private/SKILL.md": skillText("private"),
    },
    env: { GIT_CONFIG_NOSYSTEM: "1", GIT_ALLOW_PROTOCOL: "file" },
  });
  const repository = place.path("hub/acme/kit.git");
  // Git itself sends GitHub's addresses to a folder, so nothing leaves this machine.
  place.write(
    `${place.home}/.gitconfig`,
    `[url "file://${place.path("hub")}/"]\ninsteadOf = https://github.com/\n[user]\nname = test\nemail = test@example.com\n`,
  );
  const git = async (line) => (await place.shell(line, { cwd: repository })).stdout.trim();
  symlinkSync(place.path("private"), `${repository}/skills/linked`);
  const first = await git(
    "git init -q -b main && git add -A && git commit -qm first && git tag v1 && git rev-parse HEAD",
  );

  const listed = async (source) => {
    const { items, error } = await place.json(["install", source, "--list"]);
    return error?.message ?? items.map(({ id }) => id).join();
  };
  expect(await listed("github:acme/kit")).toBe("one,two");
  expect(await listed("https://github.com/acme/kit/blob/main/skills/two/SKILL.md")).toBe("two");
  expect(await listed(`file://${repository}//skills/one#${first}`)).toBe("one");
  for (const path of ["skills/linked", "../../../project/private", "missing"])
    expect(await listed(`github:acme/kit/${path}`)).toContain("There is no file or folder");
  expect(await listed("github:acme/none")).toContain("Cannot fetch github:acme/none. Git says:");
  expect(await listed("github:acme/kit#--upload-pack=x")).toContain("name a branch, a tag or a commit");

  await place.skills(["install", "github:acme/kit/skills", "-y"], {
    env: { GIT_DIR: place.path("elsewhere") },
  });
  await place.skills(["install", "github:acme/kit#v1", "--pick=one", "--project", "-y"]);
  place.write(`${repository}/skills/one/SKILL.md`, skillText("one", "Second."));
  await git("git commit -qam second");
  expect((await place.json(["update", "-y"])).items).toMatchObject([{ folder: place.installed("one") }]);
  expect(place.read(place.installed("one/SKILL.md"))).toBe(skillText("one", "Second."));
  expect(place.read(".belay/skills/one/SKILL.md")).toBe(skillText("one", "First."));
  expect([place.exists("elsewhere"), readdirSync(place.env.TMPDIR)]).toEqual([false, []]);
});

test("a repository whose small pack holds a vast tree is refused before it is checked out", async () => {
  const place = await market({ env: { GIT_CONFIG_NOSYSTEM: "1", GIT_ALLOW_PROTOCOL: "file" } });
  await place.shell(`
    git init -q -b main vast.git && cd vast.git
    entry="100644 blob $(head -c 1048576 /dev/zero | git hash-object -w --stdin)"
    for level in 1 2; do entry="040000 tree $(for name in {1..40}; do printf '%s\\t%s\\n' "$entry" $name; done | git mktree)"; done
    git update-ref HEAD "$(git -c user.name=test -c user.email=test@example.com commit-tree -m vast \${entry##* })"`);
  const { error } = await place.json(["install", `file://${place.path("vast.git")}`, "--list"]);
  expect(error.message).toContain("is over the limit of 1024 MiB");
});
