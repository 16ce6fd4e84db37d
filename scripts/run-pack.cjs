// Copied into dist/cli. Runs one chunk of a pack or of the archive, once, and returns its exports.

const { openSync, readFileSync, readSync } = require("node:fs");
const { compileFunction, Script } = require("node:vm");

const ARCHIVE = "archive";

const packs = {};
const modules = {};

/** V8 checks only its own version, and may crash on code from another release of Node or another processor. */
const compiledName = (pack) => `${pack}.${process.version}-${process.platform}-${process.arch}.v8`;

/** Undefined if this Node has not compiled the pack and cannot store it. V8 then compiles what the run calls. */
function compiledCode(pack, source) {
  const file = `${__dirname}/${compiledName(pack)}`;
  try {
    return readFileSync(file);
  } catch {
    try {
      require("./precompile.cjs")(source, file);
      return readFileSync(file);
    } catch {
      return undefined;
    }
  }
}

/** A pack's chunks are compiled together, and ahead of time. */
function openPack(pack) {
  const filename = `${__dirname}/${pack}.pack.js`;
  const source = readFileSync(filename, "utf8");
  const chunks = new Script(source, { filename, cachedData: compiledCode(pack, source) }).runInThisContext();
  return (name) => chunks[name];
}

/** The archive's chunks are compressed one by one. */
function openArchive() {
  const { inflateRawSync } = require("node:zlib");
  const places = JSON.parse(readFileSync(`${__dirname}/${ARCHIVE}.json`, "utf8"));
  const descriptor = openSync(`${__dirname}/${ARCHIVE}.bin`);
  return (name) => {
    const [position, length] = places[name];
    const compressed = Buffer.allocUnsafe(length);
    readSync(descriptor, compressed, 0, length, position);
    const parameters = ["module", "require", "__dirname", "__filename"];
    return compileFunction(String(inflateRawSync(compressed)), parameters, {
      filename: `${__dirname}/${name}`,
    });
  };
}

/** Chunks mostly require one another, and this spares each time a search for the file. */
const load = (name) => (name === "./run-pack.cjs" ? runChunk : require(name));

function runChunk(pack, name) {
  if (!modules[name]) {
    packs[pack] ??= pack === ARCHIVE ? openArchive() : openPack(pack);
    const chunk = packs[pack](name);
    modules[name] = { exports: {} };
    try {
      chunk(modules[name], load, __dirname, __filename);
    } catch (error) {
      // As with `require`, the next attempt must fail too, and not get half a module.
      delete modules[name];
      throw error;
    }
  }
  return modules[name].exports;
}

module.exports = Object.assign(runChunk, { ARCHIVE, compiledName });
