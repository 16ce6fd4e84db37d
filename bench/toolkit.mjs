// Start-up of one small program, written with Belay and with Commander. Usage: node bench/toolkit.mjs

import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { build } from "esbuild";
import { compare, machine } from "./measure.mjs";

const LINES = {
  "read ms": ["list", "--json"],
  "write ms": ["ack", "INC-1", "--by", "Ada", "--json"],
  "help ms": ["--help"],
};

const home = mkdtempSync(join(tmpdir(), "belay-bench-"));

async function contender(name) {
  await build({
    entryPoints: [join(import.meta.dirname, "toolkit", `${name}.mjs`)],
    bundle: true,
    minify: true,
    platform: "node",
    format: "esm",
    outdir: home,
    outExtension: { ".js": ".mjs" },
    // Commander is CommonJS, and needs this in an ES module.
    banner: { js: name === "commander" ? "const require = process.getBuiltinModule;" : "" },
  });
  function time(args) {
    const start = performance.now();
    execFileSync(process.execPath, [join(home, `${name}.mjs`), ...args], { env: { HOME: home } });
    return performance.now() - start;
  }
  return () => Object.fromEntries(Object.entries(LINES).map(([label, args]) => [label, time(args)]));
}

try {
  const contenders = { commander: await contender("commander"), belay: await contender("belay") };
  console.table(await compare(contenders, 31));
  console.log(machine());
} finally {
  rmSync(home, { recursive: true, force: true });
}
