import { expect, test } from "vitest";
import { callTool, say } from "../../src/testing.ts";
import { restored } from "../formats/support.ts";
import { GIT, withFolders } from "../storage/support.ts";
import { scratch, start } from "../support/scratch.ts";

/** Runs Belay as process 1 of a namespace of its own, which dies with the process that is returned. */
const contained = (place, args) =>
  start(["unshare", "-rpf", "--mount-proc", "--kill-child", "belay", ...args], {
    cwd: place.project,
    env: place.env,
  });

const WAIT = callTool("Bash", { command: "touch started; sleep 600" });
const SESSION = ["-p", "go", "-y", "--json", "--session-id", "s"];

test("a session held in another container is busy, even while that is paused, and free once it is killed", async () => {
  const place = await scratch({ script: [WAIT, say("Back.")] });
  const holder = contained(place, SESSION);
  await expect.poll(() => place.exists("started"), { timeout: 20_000 }).toBe(true);
  const pid = Number(place.read(`/proc/${holder.child.pid}/task/${holder.child.pid}/children`));
  process.kill(pid, "SIGSTOP");
  for (const { json } of await Promise.all([place.belay(SESSION), contained(place, SESSION).done]))
    expect(json.error.message).toContain("in use by a process in another container");
  process.kill(pid, "SIGKILL");
  await holder.done;
  expect((await place.belay(SESSION)).json.message).toBe("Back.");
});

test("an operation is not given up for dead by a caller in another container", async () => {
  const place = await scratch({ script: [WAIT] });
  const { name } = (await place.belay([...SESSION, "--async"])).json;
  await expect.poll(() => place.exists("started"), { timeout: 20_000 }).toBe(true);
  const { items } = (await contained(place, ["operations", "list", "--json"]).done).json;
  await place.belay(["operations", "cancel", name, "--approve"]);
  expect(items).toMatchObject([{ status: "running" }]);
});

test("what a release stored for worktrees opens from a read-only data folder", async () => {
  const place = withFolders(await restored("worktrees"));
  await place.sh(`cd project; git init -q; git add -A; ${GIT} commit -qm first
    git worktree add -q ../new; mv ../new/.git ../feature; rm -r ../new; git -C ../feature worktree repair`);
  const lines = "belay sessions list; belay memory list; belay trust --check";
  const output = await place.sh(
    `unshare -rm sh -c 'mount -o bind,ro $BELAY_HOME $BELAY_HOME && cd feature && ${lines}'`,
  );
  for (const text of [
    "Plan the main line",
    "Plan the feature",
    "The preview is on 4000",
    "own code is trusted",
  ])
    expect(output).toContain(text);
});

test("a restore onto another disk leaves no draft once it has been run again", async () => {
  const manifest = "mounts:\n  /w: { resource: disk, mode: write, config: { root: d } }\n";
  const place = withFolders(await scratch({ files: { "belay.yaml": manifest, "d/.keep": "" } }));
  const restore = "belay workspace restore ../s.tar --disk --trust --approve";
  const steps = `echo saved > d/a; belay workspace snapshot ../s.tar --trust; echo later > d/a; echo half > d/.belay-draft-x; ${restore}`;
  const output = await place.sh(
    `cd project; unshare -rm sh -c 'mount -t tmpfs none d; (${steps}) > /dev/null; ls -A d; cat d/a'`,
  );
  expect(output).toBe("a\nsaved\n");
});
