import { describe, expect, test } from "vitest";
import { callTool, say } from "../../../src/testing.ts";
import { ALLOWING, repository, withFolders } from "../../storage/support.ts";
import { scratch } from "../../support/scratch.ts";

const USED = { sessions: ["s"], memory: ["manager"], trust: "trusted trusted" };
const UNKNOWN = { sessions: [], memory: [], trust: "waiting waiting" };

const bash = (command) => callTool("Bash", { command });

/** Leaves a session, a memory and trust in `project`. */
async function use(place) {
  await Promise.all([
    place.talk("project", "--session-id s"),
    place.run("project", "memory save manager pnpm"),
    place.run("project", "trust"),
  ]);
  return place;
}

describe("worktrees", () => {
  test("share sessions, memory and trust, even once one is moved by hand or deleted", async () => {
    const place = await use(await repository(ALLOWING));
    await place.sh("git -C project worktree add -q ../tree");
    expect(await place.known("tree")).toEqual(USED);
    await Promise.all([place.talk("tree", "--session-id t"), place.run("tree", "memory save port 4000")]);
    await place.sh("mv tree moved");
    const both = { ...USED, sessions: ["s", "t"], memory: ["manager", "port"] };
    expect(await place.known("moved")).toEqual(both);
    await place.sh("rm -rf moved; git -C project worktree prune");
    expect(await place.known("project")).toEqual(both);
  });

  test("that git had lost track of join their project once they are repaired", async () => {
    const place = await repository();
    await place.sh("git -C project worktree add -q ../tree; mv project moved");
    await place.run("tree", "memory save port 4000");
    await place.sh("git -C moved worktree repair");
    expect((await place.json("tree", "memory list")).items).toMatchObject([{ name: "port" }]);
    expect((await place.json("moved", "memory list")).items).toMatchObject([{ name: "port" }]);
  });

  test("of a bare repository share memory", async () => {
    const place = await repository();
    await place.sh(
      "git clone -q --bare project bare.git; cd bare.git; git worktree add -q ../a; git worktree add -q ../b",
    );
    await place.run("a", "memory save manager pnpm");
    expect((await place.json("b", "memory list")).items).toMatchObject([{ name: "manager" }]);
  });

  test("--resume takes the checkout's own latest, and a named session goes on where it is resumed", async () => {
    const place = await repository();
    await place.sh("git -C project worktree add -q ../tree");
    await place.talk("project", "--session-id older");
    expect((await place.json("tree", "-p go --resume")).error.message).toContain(
      "This checkout has no session",
    );
    await place.talk("project", "--session-id newer");
    const moved = await place.talk("tree", "--session-id newer -y", bash("echo x > made.txt"));
    expect(moved.stderr).toContain(`last ran in ${place.project}`);
    expect(place.model.requests.at(-1).raw).toContain(`The project is now at ${place.root}/tree`);
    expect([place.exists("made.txt"), place.exists("../tree/made.txt")]).toEqual([false, true]);
    expect((await place.talk("project", "--resume --json")).json.session_id).toBe("older");
    expect((await place.talk("tree", "--resume --json")).json.session_id).toBe("newer");

    await place.run("project", "sessions rewind newer --approve");
    expect(place.exists("../tree/made.txt")).toBe(false);
    await place.run("project", "sessions delete newer --approve");
    expect(Object.keys(place.stored()).filter((path) => path.includes("newer"))).toEqual([]);
  });

  test("Bash's folder and exports go along to a fork, another worktree and a renamed folder", async () => {
    const place = await repository({ "web/a": "" });
    await place.sh("git -C project worktree add -q ../tree");
    await place.talk("project", "--session-id s -y", bash("cd web; export TOOLS=/opt:$PWD/bin"));
    async function expectShellIn(folder, id) {
      await place.talk(folder, `--session-id ${id} -y`, bash('echo "$PWD $TOOLS"'));
      const web = `${place.root}/${folder}/web`;
      expect(place.results().at(-1)).toBe(`${web} /opt:${web}/bin`);
    }
    await place.run("tree", "sessions fork s --name f");
    await expectShellIn("tree", "f");
    await expectShellIn("tree", "s");
    await place.sh("git -C project worktree move ../tree ../renamed");
    await expectShellIn("renamed", "s");
  });

  test("a waiting question is answered in the checkout that asked it, and cannot be taken elsewhere", async () => {
    const place = await repository();
    await place.sh("git -C project worktree add -q ../tree");
    await place.talk("tree", "--session-id s --permission-mode default", bash("touch made.txt"));
    const { error } = await place.json("project", "-p go --session-id s");
    expect(error.code).toBe("SESSION_BUSY");
    await place.run("project", `approvals approve ${error.retry.split(" ").at(-1)}`);
    expect([place.exists("made.txt"), place.exists("../tree/made.txt")]).toEqual([false, true]);
  });

  test("trust holds where the files are the same, is not withdrawn by trusting other files, and is revoked in all", async () => {
    const place = await repository(ALLOWING);
    const trustIn = async (folder) => (await place.json(folder, "trust --check")).code;
    const trustInAll = () => Promise.all(["project", "same", "changed"].map(trustIn));
    await place.sh("cd project; git worktree add -q ../same; git worktree add -q ../changed");
    place.write("../changed/.belay/settings.json", { permissions: { allow: ["Bash"] } });
    await place.run("project", "trust");
    expect(await trustInAll()).toEqual(["trusted", "trusted", "waiting"]);
    place.write(".belay/settings.json", { permissions: { allow: ["WebFetch"] } });
    await Promise.all([place.run("project", "trust"), place.run("changed", "trust")]);
    expect(await trustInAll()).toEqual(["trusted", "trusted", "trusted"]);
    await place.run("same", "trust --revoke");
    expect(await trustInAll()).toEqual(["waiting", "waiting", "waiting"]);
  });

  test("a trusted mount and program act on each worktree's own files, unless a package differs", async () => {
    const place = await repository({
      "belay.yaml":
        "mounts:\n  /w: { resource: disk, config: { root: . } }\nclis:\n  here: { cli: ./here.mjs }\n",
      "here.mjs": `import { CLISpec } from "belay"; import word from "word";
        export default new CLISpec({ name: "here", description: "Where", fn: () => ({ word, at: import.meta.dirname }) });`,
      "node_modules/word/index.js": 'module.exports = "fine";',
    });
    await place.run("project", "trust");
    await place.sh("cd project; git worktree add -q ../deep/é; git worktree add -q ../other");
    place.write("../deep/é/notes.txt", "its own\n");
    const { stdout } = await place.run("deep/é", ["exec", "cat /w/notes.txt; here --json"]);
    expect(stdout).toBe(`its own\n{"word":"fine","at":"${place.root}/deep/é"}\n`);
    place.write("../other/node_modules/word/index.js", 'module.exports = "changed";');
    expect((await place.json("other", "trust --check")).items).toContainEqual({
      name: "here.mjs",
      status: "waiting",
    });
  });
});

describe("a folder that moves", () => {
  test("keeps all that it had, and a new project at its old path gets none of it", async () => {
    const place = await use(await repository(ALLOWING));
    await place.sh("mv project moved; git clone -q moved project");
    expect(await place.known("project")).toEqual(UNKNOWN);
    await place.talk("project", "--session-id new");
    expect(await place.known("moved")).toEqual(USED);
    expect((await place.known("project")).sessions).toEqual(["new"]);
  });

  test("keeps its checkpoints, its overlay's changes and its waiting question", async () => {
    const place = await repository({
      "sub/belay.yaml": "mounts:\n  /w: { resource: overlay, mode: write, config: { root: . } }\n",
    });
    await place.run("project/sub", "trust");
    await place.run("project/sub", ["exec", "echo pending > /w/new.txt"]);
    await place.talk(
      "project",
      "--session-id s -y",
      callTool("Write", { file_path: "made.txt", content: "x" }),
    );
    place.model.steps.push(bash("touch asked.txt"));
    const { error } = await place.json("project", "-p go --permission-mode default");
    await place.sh("mv project moved; mkdir -p project/.git");
    await place.talk(
      "project",
      "--session-id s -y",
      callTool("Write", { file_path: "made.txt", content: "theirs" }),
    );

    const approval = error.details.approvalId;
    expect((await place.json("project", `approvals deny ${approval}`)).error.message).toContain(
      "no longer there",
    );
    place.model.steps.push(say("Left alone."));
    expect(await place.json("moved", `approvals deny ${approval}`)).toMatchObject({ message: "Left alone." });
    expect(place.model.requests.at(-1).raw).toContain(`The project is now at ${place.root}/moved`);
    await place.run("moved", "sessions rewind s --approve");
    await place.run("moved/sub", "workspace apply --approve");
    expect([place.exists("../moved/made.txt"), place.read("made.txt")]).toEqual([false, "theirs"]);
    expect(place.read("../moved/sub/new.txt")).toBe("pending\n");
  });

  test("needs no git, and stays itself when it gets a repository", async () => {
    const place = withFolders(await scratch({ files: ALLOWING }));
    await place.sh("rmdir project/.git");
    await use(place);
    await place.sh("mv project moved; git init -q moved");
    expect(await place.known("moved")).toEqual(USED);
  });

  test("to another disk is offered its sessions and memory, but not its trust", async () => {
    const place = await use(await repository(ALLOWING));
    await place.sh("mkdir disk; cp -a project disk/; rm -rf project");
    const [line] = /belay storage adopt \S+/.exec((await place.run("disk/project", "sessions list")).stdout);
    await place.run("disk/project", "memory save port 4000");
    await place.sh(`cd disk/project; ${line}`);
    expect(await place.known("disk/project")).toEqual({
      ...UNKNOWN,
      sessions: ["s"],
      memory: ["manager", "port"],
    });
    expect((await place.talk("disk/project", "--resume --json")).json.session_id).toBe("s");
  });
});

describe("another folder", () => {
  test("claims nothing by being a copy, a clone or a forgery", async () => {
    const place = await use(await repository(ALLOWING));
    await place.sh(`git -C project worktree add -q ../tree; top=$PWD
      cp -a project copy; cp -a tree tree-copy; git clone -q project clone
      for name in pointer link nested; do mkdir $name; cp -r project/.belay $name; done
      echo "gitdir: $top/project/.git" > pointer/.git
      ln -s ../tree/.git link/.git
      mkdir -p nested/own/worktrees/n; cp project/.git/HEAD nested/own
      echo "gitdir: own/worktrees/n" > nested/.git
      echo "$top/nested/.git" > nested/own/worktrees/n/gitdir
      echo "$top/project/.git" > nested/own/worktrees/n/commondir`);
    for (const folder of ["copy", "tree-copy", "clone", "pointer", "link", "nested"])
      expect([folder, await place.known(folder)]).toEqual([folder, UNKNOWN]);
  });

  test("cloned afresh at the same path has the sessions and memory, and needs trust again", async () => {
    const place = await repository(ALLOWING);
    await place.sh("mv project origin; git clone -q origin project");
    await use(place);
    await place.sh("rm -rf project; git clone -q origin project");
    expect(await place.known("project")).toEqual({ ...USED, trust: UNKNOWN.trust });
  });

  test("restored from a backup together with Belay's data has everything", async () => {
    const place = await use(await repository(ALLOWING));
    await place.sh("tar cf all.tar home project; rm -rf home project; tar xf all.tar");
    expect(await place.known("project")).toEqual(USED);
  });
});

test("trust and doctor say whether the project's own code is trusted, and do not list it as a file", async () => {
  const place = withFolders(await scratch());
  const doctor = async () =>
    (await place.json("project", "doctor")).items.find(({ check }) => check === "trust").detail;
  expect(await place.json("project", "trust --check")).toMatchObject({ items: [], code: "waiting" });
  expect(await doctor()).toContain("own code is not trusted yet");
  expect(await place.json("project", "trust")).toMatchObject({ items: [], code: "trusted" });
  expect(await doctor()).toContain("own code is trusted");
});
