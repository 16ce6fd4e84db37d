import { mkdirSync } from "node:fs";
import { expect, test } from "vitest";
import { callTool, say } from "../../src/testing.ts";
import { scratch, start } from "../support/scratch.ts";

/**
 * Makes `folder` a small disk of its own, in a mount namespace that lasts for the test.
 * Returns a way to run a line that sees it.
 */
async function mountAt(place, folder, options) {
  mkdirSync(folder, { recursive: true });
  const line = 'mount -t tmpfs -o "$1" none "$0" && echo mounted && exec sleep 600';
  const holder = start(["unshare", "-rm", "sh", "-c", line, folder, options], { cwd: "/", env: place.env });
  await expect.poll(() => holder.output.stdout + holder.output.stderr).toBe("mounted\n");
  const enter = ["nsenter", "-t", String(holder.child.pid), "-U", "-m", "--preserve-credentials"];
  return (command) =>
    start([...enter, "bash", "--norc", "-c", `cd "$0"; ${command}`, place.project], {
      cwd: "/",
      env: place.env,
    }).done;
}

const fill = (folder) => `cat /dev/zero > ${folder}/ballast 2> /dev/null; true`;

test("with a read-only home, a run says how to go on and sends nothing, and commands that only read still work", async () => {
  const place = await scratch({ script: [say("hello")], env: { BELAY_HOME: undefined } });
  const shell = await mountAt(place, place.home, "ro");
  const { exitCode, json } = await shell("belay -p hi --json");
  expect([exitCode, json.error.message]).toEqual([1, expect.stringMatching(/read-only.*set BELAY_HOME/)]);
  expect(place.model.requests).toEqual([]);
  expect((await shell("belay trust --json")).json.error.message).toContain("read-only");
  expect((await shell("belay skills search flaky --json")).json.items[0].id).toBe("fix-flaky-test");
  expect((await shell("BELAY_HOME=$TMPDIR/belay belay -p hi")).stdout).toBe("hello\n");
});

test("when the journal's disk fills, the run stops before anything unrecorded happens, and resumes later", async () => {
  const place = await scratch();
  const shell = await mountAt(place, place.data, "size=256k");
  const big = callTool("Write", { file_path: "big", content: "x".repeat(20_000) });
  place.model.steps.push(
    callTool("Bash", { command: `echo once >> log; ${fill(place.data)}` }),
    big,
    say("done"),
  );
  const { exitCode, json } = await shell("belay -p go -y --json");
  expect([exitCode, json.error.message]).toEqual([
    1,
    expect.stringMatching(/\.jsonl: the disk is full.*Make room/),
  ]);
  expect(place.exists("big")).toBe(false);

  const resumed = await shell(`rm ${place.data}/ballast; belay -p 'go on' --resume`);
  expect([resumed.stdout, place.read("log"), place.results().length]).toEqual(["done\n", "once\n", 1]);
});

test("when the project's disk fills, an edit fails with the cause and leaves the file whole", async () => {
  const place = await scratch();
  const shell = await mountAt(place, place.project, "size=256k");
  const edit = callTool("Edit", { file_path: "file", old_string: "first", new_string: "x".repeat(20_000) });
  place.model.steps.push(callTool("Read", { file_path: "file" }), edit, say("done"));
  const { stdout } = await shell(`echo first > file; ${fill(".")}; belay -p go; cat file; ls -A`);
  expect([stdout, place.results()[1]]).toEqual([
    "done\nfirst\nballast\nfile\n",
    expect.stringContaining("no space left"),
  ]);
});
