import { chmodSync, readdirSync, rmSync } from "node:fs";
import { expect, test } from "vitest";
import { callTool, say } from "../../src/testing.ts";
import { bash, textsOf } from "../agent/hooks/support.ts";
import { ASKING, byPrompt, requestsOf, resultsOf, task, together } from "../agent/subagent-support.ts";
import { scratch } from "../support/scratch.ts";
import { withBubblewrap } from "./sandbox-support.ts";

const isolated = (prompt, fields = {}) => task(prompt, { isolation: "worktree", ...fields });
const write = (file_path, content = "new") => callTool("Write", { file_path, content });
const read = (file_path) => callTool("Read", { file_path });

async function repository(scripts, { files = {}, settings = undefined } = {}) {
  const place = await scratch({
    files: { "src/a.txt": "committed", ...files },
    settings,
    script: byPrompt(scripts),
  });
  const identity = "git config user.name test && git config user.email test@example.com";
  await place.shell(`git init -q -b main && ${identity} && git add -A && git commit -qm first`);
  const git = async (line) => (await place.shell(`git ${line}`)).stdout.trim();
  const kept = () => readdirSync(place.path(".belay/worktrees")).filter((name) => name !== ".gitignore");
  return { ...place, git, kept };
}

test("each works in its own copy of the last commit; one that changed is kept, and the other removed", async () => {
  const search = together(
    callTool("Glob", { pattern: "**/*.txt" }),
    callTool("Grep", { pattern: "committed" }),
  );
  const place = await repository({
    go: [together(isolated("a"), isolated("b")), callTool("Glob", { pattern: "**/*.txt" }), say("Done.")],
    a: [write("src/b.txt"), bash("git add -A && git commit -qm second"), say("A")],
    b: [bash("cat src/a.txt"), search, say("B")],
  });
  place.write("src/a.txt", "uncommitted");
  expect((await place.belay(ASKING)).json).toMatchObject({ message: "Done.", usage: { input_tokens: 900 } });
  const [id, ...others] = place.kept();
  expect(resultsOf(place, "b")).toEqual(["committed", "src/a.txt", "src/a.txt"]);
  expect(textsOf(requestsOf(place, "b")[0])[0]).toContain("no uncommitted");
  expect(place.results()).toEqual([
    expect.stringContaining(`${place.project}/.belay/worktrees/${id}, on the branch belay/${id}`),
    expect.stringContaining("was unchanged and is removed"),
    expect.stringMatching(/^src\/a.txt\n\[Ignored files match/),
  ]);
  expect([others, await place.git("status --porcelain")]).toEqual([[], "M src/a.txt"]);
  expect(await place.git("branch --format='%(refname:short) %(subject)'")).toBe(
    `belay/${id} second\nmain first`,
  );
});

test("the project's rules hold in it, and the parent's tree is outside its project", async () => {
  const permissions = { deny: ["Read(private/**)"], allow: ["Agent", "Edit(src/**)"] };
  const inParent = (path) => `../../../${path}`;
  const copy = ({ toolResults }) => read(`${/worktree (\S+),/.exec(toolResults[0])[1]}/private/p`);
  const calls = [
    read("private/p"),
    read(inParent("private/p")),
    write("src/b"),
    write("b"),
    write(inParent("src/b")),
  ];
  const place = await repository(
    { go: [isolated("a"), copy, say("Done.")], a: [together(...calls), say("A")] },
    { files: { "private/p": "hidden" }, settings: { permissions } },
  );
  // The project now lies in the temporary folder, where writing is otherwise ordinary.
  await place.belay(["-p", "go", "--permission-mode", "dontAsk"], { env: { TMPDIR: place.root } });
  const denied = expect.stringContaining("the rule Read(private/**) denies it");
  expect([...resultsOf(place, "a"), place.results()[1]]).toEqual([
    denied,
    denied,
    expect.stringMatching(/^Created .*worktrees/),
    expect.stringContaining("dontAsk mode does not allow"),
    expect.stringContaining("outside the project"),
    denied,
  ]);
});

test.each([false, true])("it survives parking (background: %s)", async (run_in_background) => {
  const place = await repository({
    go: [isolated("a", { run_in_background }), say("Done."), say("Done.")],
    a: [write("count", "first\n"), bash(`node -e 'fs.appendFileSync("count", "once\\n")'`), say("A")],
  });
  const run = await place.shell((await place.belay(ASKING)).json.error.retry);
  const [id] = place.kept();
  expect([run.json.message, place.read(`.belay/worktrees/${id}/count`)]).toEqual(["Done.", "first\nonce\n"]);
  expect([place.model.requests.at(-1).raw.includes(`belay/${id}`), place.exists("count")]).toEqual([
    true,
    false,
  ]);
});

test("no hook, filter or monitor runs, and git's variables do not turn it on the user's tree", async () => {
  const place = await repository(
    { go: [isolated("a"), say("Done.")], a: [read("src/a.txt"), say("A")] },
    { files: { ".gitattributes": "*.txt filter=mark" } },
  );
  const mark = place.path(".git/mark");
  for (const path of [
    mark,
    ...["post-checkout", "reference-transaction", "post-index-change"].map((name) => `.git/hooks/${name}`),
  ]) {
    place.write(path, `#!/bin/sh\ntouch ${place.root}/ran\n`);
    chmodSync(place.path(path), 0o755);
  }
  for (const key of ["core.fsmonitor", "filter.mark.smudge", "filter.mark.clean", "filter.mark.process"])
    await place.git(`config ${key} ${mark}`);
  await place.git("config filter.mark.required true");
  place.write("src/a.txt", "uncommitted");
  await place.belay(ASKING, { env: { GIT_DIR: place.path(".git"), GIT_WORK_TREE: place.project } });
  expect([resultsOf(place, "a"), place.results()]).toEqual([
    ["1\tcommitted"],
    [expect.stringContaining("is removed")],
  ]);
  expect([place.exists("../ran"), place.read("src/a.txt")]).toEqual([false, "uncommitted"]);
});

test.each([
  [["--permission-mode", "plan"], {}, "plan mode does not allow"],
  [["-y"], { subagent_type: "Explore" }, "Explore only reads"],
  [["-y", "--workspace", "virtual"], {}, "the workspace is virtual"],
])("it is refused with %j %j", async (flags, fields, why) => {
  const place = await repository({ go: [isolated("a", fields), say("Done.")] });
  await place.belay(["-p", "go", ...flags]);
  expect([place.results(), await place.git("branch")]).toEqual([[expect.stringContaining(why)], "* main"]);
});

test.each([[["--allowed-tools", "Bash(*),Edit(*),Write(*)"]], [["-y", "--sandbox", "os"]]])(
  "it works in the sandbox, with %j",
  async (flags) => {
    const place = await repository({
      go: [bash("true"), isolated("a"), isolated("b"), say("Done.")],
      a: [write("src/b.txt"), bash("git add -A && git commit -qm second && echo $SANDBOX_RUNTIME"), say("A")],
      b: [bash("git status --short; cat src/a.txt"), say("B")],
    });
    expect(await withBubblewrap(place).belay(["-p", "go", ...flags])).toMatchObject({
      exitCode: 0,
      stderr: "",
    });
    const [id, ...others] = place.kept();
    expect([resultsOf(place, "a")[1], resultsOf(place, "b"), others]).toEqual(["1", ["committed"], []]);
    expect(await place.git(`show --format=%s --name-only belay/${id}`)).toBe("second\n\nsrc/b.txt");
  },
);

test("it is denied to a read-only agent, and refused outside git", async () => {
  const place = await repository({
    go: [task("a", { subagent_type: "Explore" }), say("Done.")],
    a: [isolated("b"), say("A")],
  });
  await place.belay(["-p", "go", "-y"]);
  expect(resultsOf(place, "a")).toEqual([expect.stringContaining("may only read")]);
  rmSync(place.path(".git"), { recursive: true });
  await place.belay(["-p", "go", "-y"]);
  expect(resultsOf(place, "a")).toEqual([expect.stringContaining("needs a git repository")]);
});

test("neither a rewind nor deleting the session touches a worktree, and both name it", async () => {
  const place = await repository({
    go: [together(isolated("a"), task("b")), say("Done.")],
    a: [write("by-write.txt"), bash("echo new > by-bash.txt"), say("A")],
    b: [write("src/b.txt"), say("B")],
  });
  await place.belay(["-p", "go", "-y", "--session-id", "s"]);
  const worktree = `.belay/worktrees/${place.kept()[0]}`;
  const sessions = (...args) => place.belay(["sessions", ...args, "s", "--approve", "--json"]);
  expect((await sessions("checkpoints")).json.items).toMatchObject([{ fileCount: 1 }]);
  expect((await sessions("rewind")).json).toMatchObject({
    created: ["src/b.txt"],
    unrestorable: [{ file: worktree, reason: "a subagent's worktree is left as it is" }],
    failed: [],
  });
  expect((await sessions("delete")).stderr).toContain(place.path(worktree));
  expect(await place.git(`-C ${worktree} status --porcelain`)).toBe("?? by-bash.txt\n?? by-write.txt");
});

test("a rewind names a worktree that was made before anything else in its turn changed", async () => {
  const place = await repository({ go: [isolated("a"), say("Done.")], a: [write("b.txt"), say("A")] });
  await place.belay(["-p", "go", "-y", "--session-id", "s"]);
  const { json } = await place.belay(["sessions", "rewind", "s", "--approve", "--json"]);
  expect(json.unrestorable).toEqual([
    { file: `.belay/worktrees/${place.kept()[0]}`, reason: "a subagent's worktree is left as it is" },
  ]);
});
