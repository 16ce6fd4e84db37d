// Copied into dist/cli. Compiles a pack ahead of its use, in the build and under each other Node that runs it.

const { renameSync, rmSync, writeFileSync } = require("node:fs");
const { setFlagsFromString } = require("node:v8");
const { Script } = require("node:vm");

/** Stores V8's code for the whole of `source` in `file`. Fails before it compiles if the folder is read-only. */
module.exports = function precompile(source, file) {
  const draft = `${file}.${process.pid}`;
  writeFileSync(draft, "");
  // Otherwise only the outermost functions would be compiled.
  setFlagsFromString("--no-lazy");
  const script = new Script(source);
  setFlagsFromString("--lazy");
  try {
    writeFileSync(draft, script.createCachedData());
    renameSync(draft, file);
  } finally {
    rmSync(draft, { force: true });
  }
};
