import { execFileSync } from "node:child_process";
import { chmodSync, existsSync, readdirSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { OverlayResource } from "belay";
import { describe, expect, test } from "vitest";
import { complaint, mount, output } from "./contract.ts";
import { filesIn, folderWith } from "./folders.ts";

const numbered = (word, count) => Array.from({ length: count }, (_, index) => `${word} ${index}\n`).join("");

const ORIGINAL = {
  "a.txt": numbered("line", 30),
  "src/b.txt": "b\n",
  "src/deep/c.txt": "c\n",
  "two words.txt": "words\n",
  "crlf.txt": "one\r\ntwo\r\n",
  "bom.txt": "\uFEFFmarked\n",
  "long.txt": numbered("old", 1100),
  unended: "no newline",
  empty: "",
  "run.sh": "echo run\n",
  "image.bin": Buffer.of(0, 1, 255),
};

function project() {
  const root = folderWith(ORIGINAL);
  chmodSync(join(root, "run.sh"), 0o755);
  symlinkSync("a.txt", join(root, "link"));
  return root;
}

async function overlaid(line) {
  const root = project();
  const overlay = new OverlayResource({ root });
  const ws = mount(overlay, "write");
  await output(ws, line);
  return { root, overlay, ws };
}

/** The environment keeps a person's git config, and any repository above, out of it. */
function runIn(cwd, [command, ...args], input = "") {
  const env = { PATH: process.env.PATH, GIT_CONFIG_NOSYSTEM: "1", GIT_CEILING_DIRECTORIES: dirname(cwd) };
  execFileSync(command, args, { cwd, env, input, stdio: "pipe" });
}

/** What real Bash makes of the project. */
function afterBash(line) {
  const root = project();
  runIn(root, ["bash", "--norc", "-c", line]);
  return filesIn(root);
}

const TEXT_CHANGES = {
  "edits far apart": "sed -e 's/line 2$/two/' -e '/line 27/d' a.txt > t; mv t a.txt",
  "new files": "mkdir -p new/er; echo n > new/er/f; echo top > top",
  deletions: "rm a.txt; rm -r src",
  renames: "mv a.txt z.txt; mv src lib; mv run.sh go.sh",
  modes: "chmod +x a.txt; chmod -x run.sh; echo x > new.sh; chmod 755 new.sh",
  "a mode with an edit": "echo more >> src/b.txt; chmod +x src/b.txt; echo more >> run.sh",
  "final newlines": "echo >> unended; printf b > src/b.txt; printf n > new",
  CRLF: "printf 'three\\r\\n' >> crlf.txt; printf 'b\\r\\n' > src/b.txt",
  "a byte-order mark": "echo more >> bom.txt",
  "empty files": "rm empty; touch new; : > src/b.txt",
  "an empty file that is filled": "echo full > empty",
  "a file replaced whole": "seq 1 1100 > long.txt; printf end >> long.txt",
  "odd names": `echo x >> 'two words.txt'; echo x > café; echo x > 'back\\slash'; echo x > 'q"uote'; echo x > $'t\\tab'`,
  "odd names with no hunk": "chmod +x 'two words.txt'; touch 'new one' é",
  "lines that look like a patch": "printf '%s\\n' '-- a/x' '++ b/x' '@@ -1 +1 @@' '\\ No' > src/b.txt",
  links: "rm link; ln -s src/b.txt link; ln -s ../a.txt src/up",
  "a link that is removed": "rm link",
  "a write through a link": "echo more >> link",
  "a link and a file that change kinds": "rm link unended; echo file > link; ln -s a.txt unended",
};

const OTHER_CHANGES = {
  "a folder and a file that change kinds":
    "rm -r src unended; echo f > src; mkdir unended; echo g > unended/g",
  "a folder made again": "rm -r src; mkdir src; echo new > src/b.txt",
  "binary files": "cp image.bin copy.bin; cat copy.bin >> image.bin; mv copy.bin src",
};

describe("diff", () => {
  describe.each([
    ["git apply", ["git", "apply"]],
    ["patch", ["patch", "-p1", "--binary", "--force"]],
  ])("given to %s, does what Bash would have done", (_tool, command) => {
    test.each(Object.entries(TEXT_CHANGES))("%s", async (_name, line) => {
      const { root, overlay } = await overlaid(line);
      runIn(root, command, (await overlay.diff()).patch);
      expect(filesIn(root)).toEqual(afterBash(line));
      expect((await overlay.diff()).patch).toBe("");
    });
  });

  test("lists each change, and holds binary files too", async () => {
    const line = "echo x >> image.bin; rm unended; mkdir new; echo x > src/b.txt";
    const { root, overlay } = await overlaid(line);
    const { changes, patch } = await overlay.diff();
    expect(changes).toEqual([
      { path: "image.bin", change: "modified", kind: "file" },
      { path: "new", change: "added", kind: "directory" },
      { path: "src/b.txt", change: "modified", kind: "file" },
      { path: "unended", change: "deleted", kind: "file" },
    ]);
    runIn(root, ["git", "apply"], patch);
    expect(filesIn(root)).toEqual(afterBash(line));
  });

  test("git makes, replaces and removes binary files by it", async () => {
    const line = "{ cat image.bin; seq 500; } > 'long one'; cp image.bin a.txt; rm image.bin";
    const { root, overlay } = await overlaid(line);
    runIn(root, ["git", "apply"], (await overlay.diff()).patch);
    expect(filesIn(root)).toEqual(afterBash(line));
  });

  test("is empty once each change is undone", async () => {
    const { overlay } = await overlaid("mv src lib; mv lib src; touch a.txt; echo x > new; rm new");
    expect(await overlay.diff()).toEqual({ changes: [], patch: "" });
  });
});

describe("apply", () => {
  test.each(Object.entries({ ...TEXT_CHANGES, ...OTHER_CHANGES }))("writes %s", async (_name, line) => {
    const { root, overlay } = await overlaid(line);
    expect(filesIn(root)).toEqual(filesIn(project()));
    const { changes } = await overlay.diff();
    expect(await overlay.apply()).toEqual(changes);
    expect(filesIn(root)).toEqual(afterBash(line));
    expect(await overlay.apply()).toEqual([]);
  });

  test.each([
    ["both edit a file", "echo mine > a.txt", "echo theirs > a.txt", "a.txt"],
    ["both add a file", "echo mine > new", "echo theirs > new", "new"],
    ["an edited file is removed", "echo mine > a.txt", "rm a.txt", "a.txt"],
    ["a removed file is edited", "rm a.txt", "echo theirs > a.txt", "a.txt"],
    ["a moved file is edited", "mv a.txt z", "echo theirs > a.txt", "a.txt"],
    ["a removed folder gains a file", "rm -r src", "echo theirs > src/deep/new", "src/deep/new"],
    ["a folder with a new file is removed", "echo mine > src/new", "rm -r src", "src"],
    ["a folder becomes a link", "echo mine > src/deep/new", "mv src/deep d; ln -s ../d src/deep", "src/deep"],
  ])("when %s, both sides keep their work", async (_name, mine, theirs, path) => {
    const { root, overlay, ws } = await overlaid(`${mine}; echo unrelated > other`);
    runIn(root, ["bash", "--norc", "-c", theirs]);
    const before = await overlay.diff();
    await expect(overlay.apply()).rejects.toMatchObject({
      code: "OVERLAY_CONFLICT",
      details: { paths: [path] },
    });
    expect(filesIn(root)).toEqual(afterBash(theirs));
    expect(await overlay.diff()).toEqual(before);
    expect(await output(ws, "cat other")).toBe("unrelated\n");
  });

  test("an outside edit is no conflict if it is the same, or is to a file that was only touched", async () => {
    const { root, overlay } = await overlaid("echo same > a.txt; touch unended; echo mine > src/new");
    const theirs = "echo same > a.txt; echo theirs > unended; echo theirs > src/b.txt";
    runIn(root, ["bash", "--norc", "-c", theirs]);
    await overlay.apply();
    expect(filesIn(root)).toEqual(afterBash(`${theirs}; echo mine > src/new`));
  });

  test("force lets the overlay win, but never writes through a link", async () => {
    const { root, overlay } = await overlaid("echo mine > a.txt; echo mine > src/new");
    const outside = folderWith();
    writeFileSync(join(root, "a.txt"), "theirs");
    rmSync(join(root, "src"), { recursive: true });
    symlinkSync(outside, join(root, "src"));
    await overlay.apply({ force: true });
    expect(filesIn(root)).toMatchObject({ "a.txt": "mine\n", "src/new": "mine\n" });
    expect(readdirSync(outside)).toEqual([]);
  });

  test("afterwards the mount follows the disk again", async () => {
    const { root, overlay, ws } = await overlaid("echo mine > a.txt; mkdir bare");
    await overlay.apply();
    writeFileSync(join(root, "a.txt"), "later\n");
    expect(await output(ws, "cat a.txt")).toBe("later\n");
    expect(existsSync(join(root, "bare"))).toBe(true);
  });
});

test("discard forgets every change, and the overlay can be used again", async () => {
  const { root, overlay, ws } = await overlaid("echo mine > unended; rm -r src; echo x > new");
  await overlay.discard();
  expect(await output(ws, "cat src/b.txt unended")).toBe("b\nno newline");
  expect(await complaint(ws, "cat new")).toContain("No such file");
  await output(ws, "echo again > new");
  await overlay.apply();
  expect(filesIn(root)).toEqual(afterBash("echo again > new"));
});
