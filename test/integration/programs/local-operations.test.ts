import { describe, expect, test } from "vitest";
import { runnerContract, WORKER_ENV } from "../../operations/contract.ts";
import { eventually, shopScript, withShop } from "../../operations/support.ts";
import { scratch } from "../../support/scratch.ts";

const SHOP = shopScript();
const UNKNOWN = "operations/00000000-0000-4000-8000-000000000000";

const open = async () => withShop(await scratch({ env: WORKER_ENV }), SHOP);

describe("the local runner", () => runnerContract(open));

test("a timeout, an interrupt and a kill each end the wait alone", async () => {
  const shop = await open();
  const name = await shop.job([["progress", "Working"], shop.hold("go")]);
  const late = await shop.belay(["operations", "wait", name, "--timeout", "0.05", "--json"]);
  expect([late.exitCode, late.json.error]).toMatchObject([
    5,
    { code: "TIMEOUT", retry: `belay operations wait ${name} --json` },
  ]);
  const ends = [];
  for (const signal of ["SIGINT", "SIGKILL"]) {
    const { child, output, done } = shop.start(["operations", "wait", name]);
    await eventually(() => expect(output.stderr).toBe("belay: Working\n"));
    child.kill(signal);
    ends.push(await done);
  }
  expect(ends[0]).toMatchObject({
    exitCode: 130,
    stderr: expect.stringContaining(`SIGINT. ${name} goes on.\nRun: belay operations wait ${name}`),
  });
  shop.release("go");
  expect((await shop.shell(late.json.error.retry)).json.status).toBe("succeeded");
});

test("with nobody to take over, repeatable work whose worker died is failed too", async () => {
  const shop = await open();
  const name = await shop.job([["mark", "begun"], shop.hold("never")], { repeatable: true });
  process.kill((await shop.reached("begun")).pid, "SIGTERM");
  const { exitCode, stdout, stderr } = await shop.belay(["operations", "wait", name]);
  expect([exitCode, stderr]).toEqual([1, "The worker stopped before the operation ended. Start it again.\n"]);
  expect(stdout).toMatch(/^status +failed$/m);
});

test("the list is newest first and bounded, and a month after its end an operation is forgotten", async () => {
  const shop = await open();
  expect((await shop.belay(["operations", "list", "--json"])).json).toEqual({
    count: 0,
    items: [],
    message: "No operations.",
  });
  const { name: old } = await shop.wait(await shop.job([["progress", "Old"]]));
  const { name: recent } = await shop.wait(await shop.job([]));
  expect((await shop.belay(["operations", "list", "--limit", "1", "--json"])).json).toMatchObject({
    ...{ count: 1, items: [{ name: recent, title: "a job", done: true, status: "succeeded" }] },
    message: "The newest 1 of 2. --limit 0 shows all.",
  });
  await shop.records.update("operations", old.split("/")[1], (entry) => ({
    ...entry,
    endedAt: "2020-01-01T00:00:00Z",
  }));
  await shop.records.remove("upkeep", "swept");
  await shop.wait(await shop.job([]));
  expect(Object.keys(shop.stored()).join()).not.toContain(old.split("/")[1]);
  expect((await shop.operations.describe(recent)).done).toBe(true);
});

test("a damaged artifact is refused, and a damaged entry hides no other", async () => {
  const shop = await open();
  shop.write("in", "content");
  const { digest } = await shop.artifacts.put(shop.path("in"));
  shop.write(`${shop.data}/operations/artifacts/pieces/${digest}`, "changed");
  await expect(shop.artifacts.fetch(digest, shop.path("out"))).rejects.toMatchObject({
    code: "DAMAGED_FILE",
  });
  shop.write(`${shop.data}/operations/records/${UNKNOWN}.json`, "{");
  await expect(shop.operations.describe(UNKNOWN)).rejects.toMatchObject({ code: "DAMAGED_FILE" });
  expect([shop.exists("out"), await shop.operations.list()]).toEqual([false, []]);
});

test.each([
  [["operations", "wait", "../x"], {}, 1, "NOT_FOUND", "operations/<uuid>"],
  [["operations", "describe", UNKNOWN], {}, 1, "NOT_FOUND", UNKNOWN],
  [["worker"], {}, 2, "USAGE", "Set BELAY_CLUSTER_URL"],
  [["worker"], { BELAY_CLUSTER_URL: "mysql://me:password-123@127.0.0.1" }, 2, "INVALID_CONFIG", "redis://"],
  [
    ["operations", "list"],
    { BELAY_CLUSTER_URL: "redis://127.0.0.1:0" },
    1,
    "ADDON_REQUIRED",
    "cluster add-on",
  ],
  [["worker"], { BELAY_AGENT: "balanced" }, 3, "APPROVAL_REQUIRED", "Only a person"],
  [["-p", "go", "--async"], { BELAY_AGENT: "balanced" }, 3, "APPROVAL_REQUIRED", "Only a person"],
  [["-p", "go", "--async"], { SANDBOX_RUNTIME: "1" }, 2, "USAGE", "Leave out --async"],
  [["--async"], {}, 2, "USAGE", "needs a prompt"],
])("belay %j with %j exits %i", async (args, env, exitCode, code, words) => {
  const run = await (await scratch({ env })).belay([...args, "--json"]);
  expect([run.exitCode, run.json.error]).toMatchObject([
    exitCode,
    { code, message: expect.stringContaining(words) },
  ]);
  expect(run.stdout).not.toContain("password-123");
});
