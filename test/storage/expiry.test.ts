import { existsSync, linkSync, readdirSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { projectDataFolder } from "../../src/core/folders.ts";
import { Artifacts } from "../../src/operations/artifacts.ts";
import { DiskStore } from "../../src/operations/disk-store.ts";
import { callTool } from "../../src/testing.ts";
import { committed } from "../delivery/support.ts";
import { scratch } from "../support/scratch.ts";
import { age, withFolders } from "./support.ts";

/** `project`, and `gone`, which is then deleted. Each has a session with a checkpoint. */
async function twoProjects() {
  const place = withFolders(
    await scratch({ files: { "a.txt": "ours", "../gone/a.txt": "theirs", "../gone/.git/HEAD": "" } }),
  );
  for (const folder of ["project", "gone"])
    await place.talk(folder, "--session-id s -y", callTool("Bash", { command: "echo changed > a.txt" }));
  await place.run("gone", "memory save manager pnpm");
  await place.sh("rm -rf gone");
  async function sizes() {
    const { items } = await place.json("project", "storage show");
    return Object.fromEntries(
      items.map(({ path, missing, kinds }) => [path.slice(place.root.length + 1), { missing, ...kinds }]),
    );
  }
  return { ...place, sizes };
}

test("prune shows first what would go, then frees a deleted checkout's copies and nothing else", async () => {
  const place = await twoProjects();
  const before = await place.sizes();
  expect([before.project.missing, before.gone.missing]).toEqual([false, true]);
  const { checkpoints } = before.gone;
  expect(checkpoints).toBeGreaterThan(0);
  expect((await place.json("project", "storage prune --dry-run")).items).toEqual([
    {
      kind: "checkpoints",
      project: join(place.root, "gone"),
      reason: "its folder is gone",
      bytes: checkpoints,
    },
  ]);
  expect((await place.run("project", "storage prune")).exitCode).toBe(3);
  expect(await place.sizes()).toEqual(before);

  await place.run("project", "storage prune --approve");
  expect((await place.sizes()).gone).toEqual({ ...before.gone, checkpoints: 0 });
  await place.run("project", "sessions rewind s --approve");
  expect(place.read("a.txt")).toBe("ours");

  expect((await place.json("project", "storage forget . --approve")).error.message).toContain(
    "is still there",
  );
  await place.run("project", "storage forget ../gone --approve");
  expect(Object.keys(await place.sizes())).toEqual(["project"]);
});

test("a run sweeps every project once a day, and gives a missing folder a week", async () => {
  const place = await twoProjects();
  const cached = (name) => join(place.data, "cache", name);
  for (const name of ["openapi/old.json", "models/big.gguf"]) place.write(cached(name), "x");
  age(place.data, 5);
  await place.talk("project", "--resume");
  const before = await place.sizes();
  expect(before.gone.checkpoints).toBeGreaterThan(0);

  age(place.data, 40);
  place.write(join(place.data, "last-sweep"), "");
  await place.talk("project", "--resume");
  expect(existsSync(cached("openapi/old.json"))).toBe(true);
  age(place.data, 40);
  await place.talk("project", "--resume");
  expect((await place.sizes()).gone).toEqual({ ...before.gone, checkpoints: 0 });
  expect(["openapi/old.json", "models/big.gguf"].map((name) => existsSync(cached(name)))).toEqual([
    false,
    true,
  ]);
});

test("old builds that were never deployed expire, and a roll-back to an old one still works", async () => {
  const place = await committed();
  for (const text of ["deployed", "spare", "latest"]) {
    await place.commit({ "services/api/app.txt": text });
    await place.json(text === "spare" ? "build api" : "build api --deploy -e staging --approve");
  }
  const operations = join(place.data, "operations");
  const store = new DiskStore(operations);
  await new Artifacts(store).put(place.path("belay.yaml"));
  const stored = () => readdirSync(join(operations, "artifacts/pieces")).length;
  await place.json("storage prune --approve");
  expect(stored()).toBe(4);

  age(operations, 40);
  for (const version of [1, 2, 3])
    await store.update("delivery/acme/shop", `builds/api/${version}`, (text) =>
      text.replace(/"createdAt":"\d+/, '"createdAt":"2020'),
    );
  expect((await place.json("storage prune --approve")).items).toMatchObject([{ kind: "artifacts" }]);
  expect(stored()).toBe(2);
  expect((await place.json("deploy api --version 2 -e staging --approve")).error.message).toContain(
    "expires",
  );
  await place.json("deploy api --version 1 -e staging --approve");
  expect(place.deployed().at(-1)).toBe("deploy staging 1 deployed");
});

test("doctor mentions a large store, in which a link to git's own file takes no room", async () => {
  const place = withFolders(await scratch({ files: { ".git/big.pack": "" } }));
  const storage = async () =>
    (await place.json("project", "doctor")).items.find(({ check }) => check === "storage");
  const contents = join(projectDataFolder(place.project, place.env), "file-contents");
  place.write(join(contents, "own.pack"), "");
  truncateSync(place.path(".git/big.pack"), 3e9);
  linkSync(place.path(".git/big.pack"), join(contents, "linked.pack"));
  expect(await storage()).toMatchObject({ status: "ok" });
  truncateSync(join(contents, "own.pack"), 3e9);
  expect(await storage()).toMatchObject({
    status: "warning",
    detail: "Belay stores 3.0 GB.",
    fix: expect.stringContaining("storage prune"),
  });
});
