import { createHash, randomBytes } from "node:crypto";
import { readFileSync } from "node:fs";
import { expect, test, vi } from "vitest";
import { isRunning } from "../support/scratch.ts";
import { eventually, NEVER } from "./support.ts";

/** Every worker under test has these. */
export const WORKER_ENV = {
  SHOP_TOKEN: "token-of-the-worker",
  SHOP_PEM: "first-line-of-it\nsecond-line-of-it",
};

const lines = (text) =>
  text
    .trimEnd()
    .split("\n")
    .map((line) => JSON.parse(line));

/** What every runner promises. `open` gives a place made by `withShop`, with workers that can run three jobs at once. */
export function runnerContract(open) {
  test("another process follows the progress, and gets the outcome and the log", async () => {
    const shop = await open();
    const name = await shop.job([
      ["progress", "Compiling"],
      shop.hold("go"),
      ["shell", "printf 'a\\0b\\033[2J\\n'"],
      ["progress", "Packing"],
      ["report", { version: "1.0.0", diagnostics: [], next: "belay deploy" }],
    ]);
    expect(name).toMatch(/^operations\/[\da-f-]{36}$/);
    const waiting = shop.start(["operations", "wait", name, "--json"]);
    await eventually(() => expect(waiting.output.stderr).toContain("Compiling"));
    expect(await shop.operations.describe(name)).toMatchObject({
      ...{ done: false, status: "running", notes: "Compiling" },
      next: `belay operations wait ${name}`,
    });
    shop.release("go");
    const { exitCode, json, stderr } = await waiting.done;
    expect([exitCode, json]).toEqual([
      0,
      {
        ...{
          name,
          title: "a job",
          done: true,
          status: "succeeded",
          version: "1.0.0",
          result: { attempt: 1 },
        },
        ...{ logsUri: expect.any(String), next: "belay deploy" },
      },
    ]);
    expect(lines(stderr).filter(({ state }) => state === "running")).toEqual(
      [undefined, "Compiling", "Packing"].map((notes) => ({ operation: name, state: "running", notes })),
    );
    expect((await shop.belay(["logs", json.logsUri])).stdout).toBe(
      "Compiling\na\\u0000b\\u001b[2J\nPacking\n",
    );
  });

  test("a failure keeps its code, its retry and what was reported", async () => {
    const shop = await open();
    const name = await shop.job(
      [
        ["report", { version: "2" }],
        ["fail", "It broke."],
      ],
      { repeatable: true },
    );
    const { exitCode, json } = await shop.belay(["operations", "wait", name, "--json"]);
    expect([exitCode, json]).toMatchObject([
      1,
      {
        done: true,
        status: "failed",
        version: "2",
        error: { code: "BUILD_FAILED", message: "It broke.", retry: "belay build" },
      },
    ]);
    expect((await shop.wait(await shop.job([], { kind: "newer" }))).error.code).toBe("BACKEND_OUTDATED");
  });

  test("cancelling stops the job's programs, and one that is still queued never begins", async () => {
    const shop = await open();
    const file = shop.path("pid");
    const running = await shop.job(
      [["shell", `echo $$ > ${file}.new; mv ${file}.new ${file}; exec sleep 600`]],
      { lanes: ["x"] },
    );
    const queued = await shop.job([["mark", "cancelled"]], { lanes: ["x"] });
    const last = await shop.job([], { lanes: ["x"] });
    const pid = await eventually(() => Number(shop.read("pid")));
    expect((await shop.operations.list({ active: true })).map(({ name }) => name).sort()).toEqual(
      [running, queued, last].sort(),
    );
    for (const name of [queued, running])
      expect(await shop.operations.cancel(name, NEVER)).toMatchObject({ done: true, status: "cancelled" });
    expect([isRunning(pid), (await shop.wait(last)).status, await shop.marks("cancelled")]).toEqual([
      false,
      "succeeded",
      [],
    ]);
    expect((await shop.operations.cancel(last, NEVER)).status).toBe("succeeded");
  });

  test("jobs that share a lane run one at a time, in order, and others pass them", async () => {
    const shop = await open();
    const inLanes = (lanes, ...steps) =>
      shop.job([["mark", "order"], ...steps, ["mark", "order"]], { lanes });
    const first = await inLanes(["staging"], shop.hold("go"));
    const both = await inLanes(["live", "staging"]);
    const live = await inLanes(["live"]);
    await shop.reached("order");
    const other = await inLanes(["dev"]);
    await shop.wait(other);
    await eventually(async () =>
      expect(await shop.operations.describe(live)).toMatchObject({
        status: "queued",
        notes: `Waiting for ${both} (a job)`,
      }),
    );
    shop.release("go");
    await shop.wait(live);
    expect((await shop.marks("order")).map(({ name }) => name)).toEqual([
      first,
      other,
      other,
      first,
      both,
      both,
      live,
      live,
    ]);
  });

  test("artifacts travel both ways, and no change to a record is lost", async () => {
    const shop = await open();
    const bytes = randomBytes(4 * 2 ** 20 + 1);
    shop.write("in", bytes);
    const { digest } = await shop.artifacts.put(shop.path("in"));
    const counting = Array(10).fill(["mark", "count"]);
    const names = [await shop.job([...counting, ["copy", digest]]), await shop.job(counting)];
    const [{ artifacts }] = await Promise.all(names.map(shop.wait));
    await shop.artifacts.fetch(artifacts[0].digest, shop.path("deep/out"));
    const hash = (...parts) => createHash("sha256").update(Buffer.concat(parts)).digest("hex");
    const expected = hash(bytes, Buffer.from("!"));
    expect([artifacts, hash(readFileSync(shop.path("deep/out")))]).toEqual([
      [{ digest: expected, size: bytes.length + 1 }],
      expected,
    ]);
    expect(await shop.marks("count")).toHaveLength(20);
    await expect(shop.artifacts.fetch("0".repeat(64), shop.path("none"))).rejects.toMatchObject({
      code: "NOT_FOUND",
    });
  });

  test("secrets reach neither the log nor the record, and the cluster's are not passed on", async () => {
    const shop = await open();
    const name = await shop.job([
      ["leak", "SHOP_PEM"],
      ["shell", 'echo "$SHOP_TOKEN [$BELAY_CLUSTER_URL] [$BELAY_OPERATION]"'],
    ]);
    await shop.wait(name);
    expect(await shop.operations.logs(name)).toBe("é <REDACTED>\n<REDACTED> [] []\n<REDACTED> é\n");
  });

  test("consent holds for the job that it was given for, and for a day", async () => {
    const shop = await open();
    const request = { consent: "production", lanes: ["consent"] };
    await shop.job([shop.hold("go")], request);
    const [kept, edited, copied] = [
      await shop.job([], request),
      await shop.job([], request),
      await shop.job([], { lanes: ["consent"] }),
    ];
    const edit = (name, change) =>
      shop.records.update("operations", name.split("/")[1], (entry) => ({ ...entry, ...change }));
    await edit(edited, { input: { steps: [["mark", "edited"]] } });
    await edit(copied, { consent: (await shop.records.get("operations", kept.split("/")[1])).consent });
    vi.useFakeTimers({ toFake: ["Date"], now: Date.now() - 25 * 3_600_000 });
    const old = await shop.job([], request).finally(vi.useRealTimers);
    shop.release("go");
    const ends = await Promise.all([kept, edited, copied, old].map(shop.wait));
    expect(ends.map(({ result, error }) => result?.consent ?? error.code)).toEqual([
      ...["production", "CONSENT_MISMATCH", "CONSENT_MISMATCH", "APPROVAL_EXPIRED"],
    ]);
    expect(await shop.marks("edited")).toEqual([]);
  });

  test("when its worker is killed, unrepeatable work fails, its programs stop and its lane goes on", async () => {
    const shop = await open();
    const file = shop.path("pid");
    const sleeper = ["shell", `echo $$ > ${file}.new; mv ${file}.new ${file}; echo asleep; exec sleep 600`];
    const name = await shop.job([["forbidRepeat"], ["mark", "deploy"], sleeper], {
      repeatable: true,
      lanes: ["live"],
    });
    const next = await shop.job([], { lanes: ["live"] });
    // The program may write its file before the worker has noted that it started, but the log comes after that.
    await eventually(async () => expect((await shop.belay(["logs", name])).stdout).toContain("asleep"));
    const program = Number(shop.read("pid"));
    process.kill((await shop.reached("deploy")).pid, "SIGKILL");
    expect(await shop.wait(name)).toMatchObject({
      ...{ done: true, status: "failed" },
      error: { code: "WORKER_LOST", message: expect.stringContaining("not run again") },
    });
    expect([(await shop.wait(next)).status, (await shop.marks("deploy")).length]).toEqual(["succeeded", 1]);
    await eventually(() => expect(isRunning(program)).toBe(false));
  });
}
