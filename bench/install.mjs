// The size of an install, and how soon it and the single file start. Usage: node bench/install.mjs

import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { compare, machine } from "./measure.mjs";

const ROOT = join(import.meta.dirname, "..");
const home = mkdtempSync(join(tmpdir(), "belay-bench-"));
const prefix = join(home, "prefix");
const single = join(home, "belay.cjs");

const run = (command, ...args) => execFileSync(command, args, { cwd: ROOT, encoding: "utf8" }).trim();
const megabytes = (bytes) => Number((bytes / 2 ** 20).toFixed(1));

function timing(...args) {
  return () => {
    const start = performance.now();
    execFileSync(process.execPath, args, { env: { HOME: home } });
    return { "start ms": performance.now() - start };
  };
}

try {
  const tarball = join(home, run("npm", "pack", "--silent", "--pack-destination", home));
  run("npm", "install", "--silent", "--global", "--prefix", prefix, tarball);
  run(process.execPath, "scripts/build-single.mjs", single);
  const installed = Number.parseInt(run("du", "-sk", prefix), 10) * 1024;
  console.table({
    installed: { MiB: megabytes(installed) },
    tarball: { MiB: megabytes(statSync(tarball).size) },
    "single file": { MiB: megabytes(statSync(single).size) },
  });
  const contenders = {
    floor: timing("-e", "0"),
    installed: timing(join(prefix, "bin/belay"), "--version"),
    "single file": timing(single, "--version"),
  };
  console.table(await compare(contenders, 21));
  console.log(machine());
} finally {
  rmSync(home, { recursive: true, force: true });
}
