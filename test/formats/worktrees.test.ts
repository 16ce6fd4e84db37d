import { cpSync, existsSync, mkdirSync, readdirSync, renameSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { say } from "../../src/testing.ts";
import { GIT, withFolders } from "../storage/support.ts";
import { restored } from "./support.ts";

const WHOLE = {
  sessions: ["edit", "parked", "same", "same"],
  memory: ["manager", "manager", "port"],
  trust: "trusted trusted",
};

/** The fixture, with the repository that git cannot hold for it. */
async function released() {
  const place = withFolders(await restored("worktrees"));
  await place.sh(`cd project; git init -q; git add -A; ${GIT} commit -qm first
    git worktree add -q ../new; mv ../new/.git ../feature; rm -r ../new; git -C ../feature worktree repair`);
  const folders = readdirSync(join(place.data, "projects"));
  return {
    ...place,
    featureData: join(
      place.data,
      "projects",
      folders.find((name) => name.includes("-feature-")),
    ),
  };
}

test("worktrees that a release kept apart become one project, though several processes begin at once", async () => {
  const place = await released();
  expect(await Promise.all([place.known("project"), place.known("feature")])).toEqual([WHOLE, WHOLE]);
  expect((await place.run("project", "memory show project_manager-2.md")).stdout).toContain("Use yarn");
  expect(place.read(join(place.projectData, "memory/MEMORY.md"))).toContain("Ask before a release.");
  expect((await place.json("project", "memory shares")).items).toMatchObject([
    { title: "Rewrite the notes" },
  ]);
  expect((await place.run("project", "sessions show same")).stdout).toContain("Main planned.");
  expect((await place.run("feature", "sessions show same")).stdout).toContain("Feature planned.");
  expect((await place.run("project/sub", ["exec", "cat /scratch/a.txt", "--trust"])).stdout).toBe("kept\n");
});

test("their checkpoints and questions still act in their own checkout, even after it has moved", async () => {
  const place = await released();
  await place.run("project", "sessions list");
  await place.sh("git -C project worktree move ../feature ../moved");
  const { items } = await place.json("moved", "approvals list");
  place.model.steps.push(say("Left alone."));
  expect(await place.json("moved", `approvals deny ${items[0].id}`)).toMatchObject({
    message: "Left alone.",
  });
  await place.run("project", "sessions rewind edit --approve");
  expect(place.read("../moved/notes.txt")).toBe("first draft\n");
});

test("a merge that was killed halfway is finished, with nothing doubled", async () => {
  const place = await released();
  const [from, to] = [place.featureData, place.projectData].map((folder) => join(folder, "memory"));
  renameSync(join(from, "project_port.md"), join(to, "project_port.md"));
  cpSync(join(from, "project_manager.md"), join(to, "project_manager-2.md"));
  mkdirSync(join(place.data, "project-index"));
  for (const lock of [join(place.data, "project-index/.lock"), join(to, ".lock")]) symlinkSync("0", lock);
  expect(await place.known("project")).toEqual(WHOLE);
  expect(existsSync(from)).toBe(false);
});

test("the record of a checkout that has moved leads to its sessions, and its trust and visits are read", async () => {
  const place = withFolders(await restored("moved"));
  expect(await place.known("project")).toEqual({ sessions: ["s"], memory: [], trust: "trusted trusted" });
  expect((await place.talk("project", "--resume --json")).json.session_id).toBe("s");
  expect(place.model.requests[0].raw.match(/The project is now at/g)).toHaveLength(1);
});
