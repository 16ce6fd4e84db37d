import { cpSync, readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { auditCli } from "../../src/testing.ts";
import { example, expectClean } from "../audit/support.ts";
import { analyticsPlace } from "../support/analytics.ts";
import { installPager } from "../support/pager.ts";
import { scratch } from "../support/scratch.ts";

/** Loaded into every probe. It notes and stops any use of the network. */
const NO_NETWORK = `
  const { Server, Socket } = require("node:net");
  Socket.prototype.connect = Server.prototype.listen = () => {
    require("node:fs").writeFileSync("reached-out", process.argv.slice(2).join(" "));
    throw new Error("an audit must not use the network");
  };`;

/** These would reach a registry or a cluster if one were set, so they run only when named. */
const LOCAL_HERE = ["skills list", "skills load", "operations list", "operations describe", "context view"];

// If a new command fails this test, and rightly waits, connects or stores, declare it with `audit: false`.
test("belay audits clean, and its audit opens no connection and stores nothing but caches", async () => {
  const place = await scratch({ files: { "../no-network.cjs": NO_NETWORK } });
  place.env.NODE_OPTIONS = `--require ${place.path("../no-network.cjs")}`;
  expect(await expectClean(place, ["belay"], LOCAL_HERE)).toEqual(
    expect.arrayContaining(["sessions list", "docs"]),
  );
  expect(place.exists("reached-out") && place.read("reached-out")).toBe(false);
  expect(readdirSync(place.project)).toEqual([".git"]);
  expect(Object.keys(place.stored()).filter((path) => !path.includes("/cache/"))).toEqual([]);
});

test("the analytics example audits clean", async () => {
  expect(await expectClean(await analyticsPlace(), ["analytics"], ["top shop"])).toEqual([
    "sites",
    "docs",
    "top shop",
  ]);
});

test("the pager audits clean", async () => {
  const place = await scratch({ env: { PAGER_ACCOUNT: "engineering" } });
  await installPager(place);
  expect(await expectClean(place, ["pager"])).toEqual(["list", "docs"]);
});

test("the pager in Python audits clean", async () => {
  const place = await scratch();
  cpSync(example("pager/python"), place.project, { recursive: true });
  await place.belay(["trust"]);
  expect(await expectClean(place, ["belay", "run", "pager-eng"], ["list"])).toEqual(["list"]);
});

test("the help of the real git gives its commands", async () => {
  const { env, project: cwd } = await scratch();
  const report = await auditCli(["git"], { env, cwd, timeoutSeconds: 60, readOnly: ["version"] });
  expect(report.skipped.map(({ verb }) => verb)).toEqual(expect.arrayContaining(["clone", "status", "push"]));
  expect(report.findings.filter(({ rule }) => ["version", "help", "no-commands"].includes(rule))).toEqual([]);
});
