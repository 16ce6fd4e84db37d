// Copied into dist/cli. Compiles a pack ahead of its use, in the build and under each other Node that runs it.

const { renameSync, rmSync, writeFileSync } = require("node:fs");
const { setFlagsFromString } = require("node:v8");
const { Script } = require("node:vm");

/** Stores V8's code for the whole of a pack's `source` in `file`. Fails before it compiles if the folder is read-only. */
module.exports = function precompile(pack, source, file) {
  const draft = `${file}.${process.pid}`;
  writeFileSync(draft, "");
  // Otherwise only the outermost functions would be compiled.
  setFlagsFromString("--no-lazy");
  // Stack traces give the name that the code was compiled under, wherever it is later installed.
  const script = new Script(source, { filename: `dist/cli/${pack}.pack.js` });
  setFlagsFromString("--lazy");
  try {
    writeFileSync(draft, script.createCachedData());
    renameSync(draft, file);
  } finally {
    rmSync(draft, { force: true });
  }
};
