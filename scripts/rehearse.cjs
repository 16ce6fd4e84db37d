// Run by the build. It takes `belay -p` as far as its first request, and stores V8's code for the functions that ran.
// That is half of what the packs hold, and V8 reads all of the stored code at every start. The rest compiles on demand.

const { writeFileSync } = require("node:fs");
const http = require("node:http");
const { join } = require("node:path");

const folder = process.argv[2];
const runPack = require(join(folder, "run-pack.cjs"));
const scripts = runPack.withoutCompiledCode();

// Nothing is sent.
http.request = () => {
  for (const [pack, script] of scripts)
    writeFileSync(join(folder, runPack.compiledName(pack)), script.createCachedData());
  process.exit(0);
};

process.argv.splice(2, 1, "-m", "sonnet", "-p", "Hello");
runPack("./main.cjs").main();
