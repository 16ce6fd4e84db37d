// One run of rehearse.mjs: `belay` with nothing precompiled, which stores V8's code for the functions that ran.
// Usage: node rehearsal-run.cjs opening|whole ARGUMENT...

const { writeFileSync } = require("node:fs");
const http = require("node:http");
const { join } = require("node:path");

const FOLDER = join(__dirname, "../dist/cli");
const runPack = require(join(FOLDER, "run-pack.cjs"));
const scripts = runPack.withoutCompiledCode();

process.on("exit", () => {
  for (const [pack, script] of scripts)
    writeFileSync(join(FOLDER, runPack.compiledName(pack)), script.createCachedData());
});

const [extent] = process.argv.splice(2, 1);
if (extent === "opening") http.request = () => process.exit(0);
runPack("./main.cjs").main();
