import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { ADDONS } from "../../src/core/addons.ts";
import { runnerContract, WORKER_ENV } from "../operations/contract.ts";
import { eventually, shopScript, withShop } from "../operations/support.ts";
import { isRunning, scratch } from "../support/scratch.ts";
import fixtures from "./package.json" with { type: "json" };
import { linkAddon, START_TIMEOUT_MS, startPostgres, startRedis } from "./stores.ts";

const SHOP = shopScript();

/** Short, so that a take-over is soon seen, yet long enough for a worker on a busy machine. */
const LEASE_SECONDS = 5;

const BELAY_CLUSTER_KEY = "0123456789abcdef".repeat(4);

/** A worker with folders of its own, as on another machine. */
async function startWorker(url) {
  const home = mkdtempSync(join(tmpdir(), "belay-test-"));
  linkAddon(home);
  const env = {
    ...WORKER_ENV,
    PATH: "/usr/bin:/bin",
    TMPDIR: home,
    BELAY_HOME: home,
    BELAY_CLUSTER_URL: url,
    BELAY_CLUSTER_KEY,
  };
  const args = [SHOP, "--concurrency", "2", "--lease", String(LEASE_SECONDS), "--json"];
  const child = spawn(process.execPath, args, { cwd: home, env });
  const worker = {
    child,
    output: "",
    ended: once(child, "exit").finally(() => rmSync(home, { recursive: true })),
  };
  for (const stream of [child.stdout, child.stderr]) stream.on("data", (text) => (worker.output += text));
  await eventually(() => expect(worker.output).toContain('"ready"'));
  return worker;
}

test("the packages under test are those of the add-on", () => {
  expect(fixtures.dependencies).toMatchObject(ADDONS.cluster.packages);
});

const BACKENDS = {
  Redis: {
    start: startRedis,
    async dropConnections({ send }) {
      for (const type of ["normal", "pubsub"]) await send("CLIENT", "KILL", "TYPE", type);
    },
  },
  PostgreSQL: {
    start: startPostgres,
    dropConnections: ({ query }) =>
      query(
        "select pg_terminate_backend(pid) from pg_stat_activity where backend_type = 'client backend' and pid <> pg_backend_pid()",
      ),
  },
};

describe.each(Object.entries(BACKENDS))("a cluster on %s", (_name, { start, dropConnections }) => {
  let server: Awaited<ReturnType<typeof start>>;
  let workers = [];
  beforeAll(async () => {
    server = await start();
  }, START_TIMEOUT_MS);
  afterAll(async () => {
    for (const { child } of workers) child.kill("SIGKILL");
    await Promise.all(workers.map(({ ended }) => ended));
    await server?.stop();
  });

  /** Workers are shared between tests, and those that a test has ended are replaced. */
  async function open(count = 2) {
    workers = workers.filter(({ child }) => child.exitCode === null && child.signalCode === null);
    workers.push(
      ...(await Promise.all(Array.from({ length: count - workers.length }, () => startWorker(server.url)))),
    );
    const place = await scratch({ env: { BELAY_CLUSTER_URL: server.url, BELAY_CLUSTER_KEY } });
    linkAddon(place.data);
    return withShop(place, SHOP);
  }

  test("a job waits for the first worker, and says so", async () => {
    const shop = await open(0);
    const name = await shop.job([]);
    expect(await shop.operations.describe(name)).toMatchObject({
      status: "queued",
      notes: expect.stringContaining("belay worker"),
    });
    // What is changed on the server does not run.
    const changed = await shop.job([]);
    const input = { steps: [["mark", "changed"]] };
    await shop.records.update("operations", changed.split("/")[1], (entry) => ({ ...entry, input }));
    await open();
    expect((await shop.wait(name)).status).toBe("succeeded");
    expect([(await shop.wait(changed)).error.code, await shop.marks("changed")]).toEqual(["NOT_SIGNED", []]);
    expect(Object.keys(shop.stored()).filter((path) => !path.includes("/addons/"))).toEqual([]);
  });

  runnerContract(open);

  test("with three workers and 200 operations, killing one worker loses none", async () => {
    const shop = await open(3);
    const names = [];
    for (let index = 0; index < 200; index++) {
      // The first six fill every worker, so that the one to be killed is sure to have some.
      const steps = index < 6 ? [["mark", "held"], shop.hold("go")] : [];
      names.push(
        await shop.job(steps, { repeatable: true, lanes: index > 6 && index % 10 === 0 ? ["shared"] : [] }),
      );
    }
    const { pid } = await shop.reached("held", 6);
    process.kill(pid, "SIGKILL");
    const lost = (await shop.marks("held")).filter((mark) => mark.pid === pid).map(({ name }) => name);
    shop.release("go");
    const ends = [];
    for (const name of names) ends.push(await shop.wait(name));
    expect(lost).toHaveLength(2);
    expect(ends.map(({ status, result }) => [status, result?.attempt])).toEqual(
      names.map((name) => ["succeeded", lost.includes(name) ? 2 : 1]),
    );
  });

  test("a worker that is stopped hands back what is repeatable, and finishes the rest", async () => {
    const shop = await open();
    const names = [];
    for (const repeatable of [true, false, true, false])
      names.push(await shop.job([["mark", "draining"], shop.hold("go")], { repeatable }));
    await shop.reached("draining", 4);
    for (const { child } of workers) child.kill("SIGTERM");
    const statuses = () =>
      Promise.all(names.map(async (name) => (await shop.operations.describe(name)).status));
    await eventually(async () =>
      expect(await statuses()).toEqual(["queued", "running", "queued", "running"]),
    );
    shop.release("go");
    await Promise.all(workers.map(({ ended }) => ended));
    await open(1);
    expect((await Promise.all(names.map(shop.wait))).map(({ result }) => result.attempt)).toEqual([
      2, 1, 2, 1,
    ]);
  });

  // Leases and attempts work alike on both servers, and each of these waits for a lease to run out.
  if (start === startRedis) {
    test("a frozen worker is taken over, and changes nothing when it wakes", async () => {
      const shop = await open();
      const name = await shop.job([["mark", "frozen"], shop.hold("go")], { repeatable: true });
      const { pid } = await shop.reached("frozen");
      process.kill(pid, "SIGSTOP");
      await shop.reached("frozen", 2);
      process.kill(pid, "SIGCONT");
      const { output } = workers.find(({ child }) => child.pid === pid);
      await eventually(() => expect(workers.find(({ child }) => child.pid === pid).output).not.toBe(output));
      shop.release("go");
      expect((await shop.wait(name)).result).toEqual({ attempt: 2 });
    });

    test("a worker that is cut off stops its programs", async () => {
      const shop = await open();
      const name = await shop.job([["shell", `echo $$ > ${shop.path("pid")}; exec sleep 600`]]);
      const pid = await eventually(() => Number(/^\d+\n/.exec(shop.read("pid"))[0]));
      await server.send("CLIENT", "PAUSE", "60000", "WRITE");
      await eventually(() => expect(isRunning(pid)).toBe(false));
      await server.send("CLIENT", "UNPAUSE");
      expect((await shop.wait(name)).error.code).toBe("WORKER_LOST");
    });
  }

  test("a deploy outlasts the loss of every connection", async () => {
    const shop = await open(1);
    const name = await shop.job([["mark", "dropped"], shop.hold("go")]);
    await shop.reached("dropped");
    await dropConnections(server);
    shop.release("go");
    expect((await eventually(() => shop.wait(name))).result).toEqual({ attempt: 1 });
    expect((await shop.wait(await shop.job([]))).status).toBe("succeeded");
  });

  test("a wrong password is named, and never shown", async () => {
    const shop = await open(1);
    const url = Object.assign(new URL(server.url), { password: "wrong-password" }).href;
    const { exitCode, json, stdout } = await shop.belay(["worker", "--json"], {
      env: { BELAY_CLUSTER_URL: url },
    });
    expect([exitCode, json.error.message]).toEqual([
      4,
      expect.stringContaining(`cluster at 127.0.0.1:${server.port}`),
    ]);
    expect(stdout + workers.map(({ output }) => output)).not.toMatch(/wrong-password|word:of|word%3Aof/);
  });
});
