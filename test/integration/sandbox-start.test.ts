import { chmodSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { callTool, say } from "../../src/testing.ts";
import { attended, bash, repository } from "./sandbox-support.ts";

const WRITES = [
  callTool("Write", { file_path: "written.txt", content: "x" }),
  callTool(...bash("touch made.txt")),
  say("done"),
];

/** Puts a bubblewrap first on the PATH that fails, unless its last argument is `worksFor`. */
function breakBubblewrap(place, worksFor) {
  const script = `#!/bin/sh
for last; do :; done
[ "$last" = ${worksFor} ] && exec ${process.env.BELAY_TEST_TOOLS}/bwrap "$@"
echo "no room for namespaces" >&2; exit 1`;
  place.write("../bin/bwrap", script);
  chmodSync(place.path("../bin/bwrap"), 0o755);
}

const run = (place, mode) => place.belay(["-p", "go", "-y", "--json", "--sandbox", mode]);

test("a system that cannot make the sandbox refuses the run before the model is asked", async () => {
  const place = await repository({ script: WRITES });
  breakBubblewrap(place, "nothing");
  const { error } = (await run(place, "os")).json;
  expect(error).toMatchObject({ code: "SANDBOX_UNAVAILABLE", message: expect.stringContaining("no room") });
  expect(place.model.requests).toEqual([]);
});

test("a sandbox that fails after its trial refuses the run before any call, and auto goes on and says so", async () => {
  const place = await repository({ script: [WRITES[0], ...WRITES] });
  breakBubblewrap(place, "ran");
  expect((await run(place, "os")).json.error.code).toBe("SANDBOX_UNAVAILABLE");
  expect([place.model.requests.length, place.exists("written.txt")]).toEqual([1, false]);

  expect((await run(place, "auto")).stderr).toContain("Commands run on the host.");
  expect([place.exists("written.txt"), place.exists("made.txt")]).toEqual([true, true]);
});

test("the overview names nothing that a sandbox which is still starting will hide", async () => {
  const place = await repository({ files: { ".azure/token": "x", "b.txt": "b" }, script: [say("done")] });
  await place.belay(["-p", "go", "--sandbox", "os"], { env: { HOME: place.project } });
  const opening = JSON.stringify(place.model.requests[0].body.messages);
  expect(opening).toContain("b.txt");
  expect(opening).not.toContain(".azure");
});

test("in an untrusted project, Read shows the true end of a large file", async () => {
  const place = await repository();
  const lines = Array.from({ length: 600_000 }, (_, n) => `entry number ${n + 1}`);
  place.write("big.log", `${lines.join("\n")}\n`);
  const { call } = await attended(place);
  expect(await call("Read", { file_path: "big.log" })).toContain("entry number 600000");
});

test("the sandbox starts though Belay is too busy to take its sockets at once", async () => {
  const { run } = await attended(await repository());
  const busy = setInterval(() => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 150), 1);
  onTestFinished(() => clearInterval(busy));
  expect(await run("echo ran-$((6 * 7))")).toContain("ran-42");
});
