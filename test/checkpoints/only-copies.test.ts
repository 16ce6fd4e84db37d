import { utimesSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { scratch } from "../support/scratch.ts";
import { bash, files, openSession, read, script, stateOf, write } from "./support.ts";

/** `.env`, `data/` and the home folder have no copy in any checkpoint. */
async function project() {
  const place = await scratch({
    files: {
      ".gitignore": ".env\ndata/\ndist/\n*.log\n",
      ".env": "the env\n",
      "data/deep/rows": "the rows\n",
      "dist/main.js": "built\n",
      "run.log": "started\n",
      "src/a": "a\n",
      "src/b": "b\n",
    },
  });
  place.write(join(place.home, "notes"), "the notes\n");
  for (const path of [join(place.home, "notes"), place.path(".env")]) utimesSync(path, 1000, 1000);
  return { place, session: await openSession(place) };
}

test.each([
  "mv .env .env.bak",
  "mv .env src/a",
  "mv data/deep/rows src/",
  "mv ~/notes .",
  "mv ~/no*s mine",
  "cp .env copy && rm .env",
  "mv src lib && echo more >> lib/a",
  "gzip src/a src/b",
  "tar czf src.tgz src && rm -r src",
  "cat src/a src/b > c; rm src/a src/b",
  "cp -p ~/notes .",
  "echo 1 > new.log; gzip new.log",
  script("mv .env env"),
])("all is put back after `%s`", async (line) => {
  const { place, session } = await project();
  const before = stateOf(place.project);
  await session.send(bash(line));
  expect(await session.rewind()).toMatchObject({ conflicts: [], failed: [] });
  expect([stateOf(place.project), place.read(join(place.home, "notes"))]).toEqual([before, "the notes\n"]);
});

test.each([
  [["gzip .env"], ".env.gz"],
  [["tar cf rows.tar --remove-files data/deep/rows"], "rows.tar"],
  [["tar cf all.tar .", "rm -r data"], "all.tar"],
  [["cat .env src/b > c; rm .env src/b"], "c"],
  [["cat .env >> src/a", "rm .env"], "src/a"],
  [["cat .env src/b > c", "rm .env", "gzip c", "mv c.gz d"], "d"],
  [["gzip < ~/notes > notes.gz && rm ~/notes"], "notes.gz"],
  [["gzip < .env > env.gz; echo a new and longer env > .env"], "env.gz"],
  [["cat .env >> src/a", "echo a new and longer env > .env"], "src/a"],
  [["mv data kept"], "kept/deep/rows"],
  [[script("tar cf x.tar data/*/*; rm data/*/*")], "x.tar"],
  [[script("mv ~/notes n")], "n"],
  [["gzip -c .env > env.log", "rm .env", "gzip env.log"], "env.log.gz"],
])("after %j, %s is flagged and kept, and the rest is rewound", async (lines, holder) => {
  const { place, session } = await project();
  await session.send(...lines.map(bash), read("src/b"), write("src/b", "edited"), bash("echo new > new"));
  const held = place.read(holder, "latin1");
  const done = await session.rewind();
  expect(files(done.conflicts)).toEqual([holder]);
  expect([place.read(holder, "latin1"), place.read("src/b"), place.exists("new")]).toEqual([
    held,
    "b\n",
    false,
  ]);
});

test("a file too large to copy stays packed, unless the agent made it", async () => {
  const { place, session } = await project();
  await place.shell("truncate -s 11M mine");
  await session.send(bash("truncate -s 12M made"), bash("gzip -1 made"), bash("gzip -1 mine"));
  expect(await session.rewind()).toMatchObject({ created: ["made.gz"], conflicts: [{ file: "mine.gz" }] });
});

test("what the agent wrote out by hand before it removed an ignored file goes back there", async () => {
  const { place, session } = await project();
  await session.send(write("config", "the env\n"), bash("rm .env"));
  await session.rewind();
  expect([place.read(".env"), place.exists("config")]).toEqual(["the env\n", false]);
});

test("a script that the agent wrote outside the project, ran and removed holds nothing back", async () => {
  const { session } = await project();
  await session.send(bash("echo 'echo 1 > src/a' > ~/fix"), bash("sh ~/fix"), bash("rm ~/fix"));
  expect(await session.rewind()).toMatchObject({ conflicts: [], restored: ["src/a"] });
});

test("a copy of a file from outside stays once the user has removed that", async () => {
  const { place, session } = await project();
  await session.send(bash("cp ~/notes src/a"));
  await place.shell("rm ~/notes");
  expect(await session.rewind()).toMatchObject({ conflicts: [{ file: "src/a" }], restored: [] });
});

test("a formatter's edits go, though a file in its folder was deleted later", async () => {
  const { place, session } = await project();
  place.write(join(place.home, "format"), "echo formatted > src/a");
  await session.send(bash("sh ~/format ."), bash("rm run.log"));
  await place.shell("rm src/b");
  expect(await session.rewind()).toMatchObject({ conflicts: [], restored: ["src/a"], kept: ["src/b"] });
});

test("a build that clears its output and adds to a log holds nothing back", async () => {
  const { place, session } = await project();
  await session.send(bash(script("rm -r dist; echo built >> run.log; echo 1 | tee src/a made")));
  expect(await session.rewind()).toMatchObject({ conflicts: [], restored: ["src/a"], created: ["made"] });
  expect(place.read("src/a")).toBe("a\n");
});

test("a moved or packed file stays if the user has since taken its old place, or removed its source", async () => {
  const { place, session } = await project();
  await session.send(bash("mv src/a moved"), bash("gzip -k src/b"));
  place.write("src/a", "user");
  await place.shell("rm src/b");
  const done = await session.rewind();
  expect([done.undo, files(done.conflicts)]).toEqual([undefined, ["moved", "src/a", "src/b.gz"]]);
});

test("half of a move is not rewound alone, unless it is forced, and that can be undone", async () => {
  const { place, session } = await project();
  await session.send(bash("mv src/a moved"));
  expect((await session.rewind("1", { files: ["moved"] })).conflicts).toEqual([
    { file: "moved", reason: "it may hold all that is left of src/a" },
  ]);
  const forced = await session.rewind("1", { files: ["moved"], force: true });
  expect(place.exists("moved")).toBe(false);
  await session.rewind(forced.undoId);
  expect(place.read("moved")).toBe("a\n");
});
