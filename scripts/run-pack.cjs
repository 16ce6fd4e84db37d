// Copied into dist/cli, and into dist/main.cjs. It is the `require` of every chunk, and finds a chunk in its pack or in the archive.

const { openSync, readFileSync, readSync } = require("node:fs");
const { compileFunction, Script } = require("node:vm");

const FOLDER = __dirname;
const ARCHIVE = "archive";
const PACK_INDEX = "packs.json";

/** Before a module's name, this means that it is loaded only when one of its exports is read. */
const LAZY = "lazy:";

/** What the code of a group or of an archived chunk is given. */
const PARAMETERS = ["module", "require", "__dirname", "__filename"];

const packs = {};
const archived = {};
let groups = {};
let modules = Object.create(null);
let packIndex;
let archiveIndex;
let archive;
let rehearsed;

const readIndex = (name) => JSON.parse(readFileSync(`${FOLDER}/${name}`, "utf8"));

/** The file of a pack's compiled code. V8 checks only its own version, and may crash on code from another Node or processor. */
const compiledName = (pack) => `${pack}.${process.version}-${process.platform}-${process.arch}.v8`;

/** Reads a pack's compiled code, which it first makes if this Node has none. Undefined if that cannot be stored. */
function compiledCode(pack, source) {
  const file = `${FOLDER}/${compiledName(pack)}`;
  try {
    return readFileSync(file);
  } catch {
    try {
      require(`${FOLDER}/precompile.cjs`)(pack, source, file);
      return readFileSync(file);
    } catch {
      return undefined;
    }
  }
}

/** For the build's rehearsal: packs are compiled as they run. Returns their scripts by name, as they are loaded. */
function withoutCompiledCode() {
  rehearsed = new Map();
  return rehearsed;
}

/** Runs the code of a group or a chunk, and returns its exports. */
function run(code) {
  const module = { exports: {} };
  code(module, load, FOLDER, __filename);
  return module.exports;
}

/** The code of each group in a pack, which was compiled ahead of time. */
function packCode(pack) {
  const filename = `${FOLDER}/${pack}.pack.js`;
  const source = readFileSync(filename, "utf8");
  const options = rehearsed
    ? { filename: `dist/cli/${pack}.pack.js` }
    : { filename, cachedData: compiledCode(pack, source) };
  const script = new Script(source, options);
  rehearsed?.set(pack, script);
  return script.runInThisContext();
}

/** Runs a group of chunks once. `place` is its pack, and its number there. */
function groupAt(place) {
  if (!groups[place]) {
    const [pack, index] = place.split(" ");
    packs[pack] ??= packCode(pack);
    groups[place] = run(packs[pack][index]);
  }
  return groups[place];
}

/** A chunk's code from the archive, whose chunks are compressed one by one. */
function archivedCode(name, [position, length]) {
  archive ??= openSync(`${FOLDER}/${ARCHIVE}.bin`);
  const compressed = Buffer.allocUnsafe(length);
  readSync(archive, compressed, 0, length, position);
  const source = String(require("node:zlib").inflateRawSync(compressed));
  return compileFunction(source, PARAMETERS, { filename: `${FOLDER}/${name}` });
}

/** The exports of a chunk, which is in a pack, in the archive or a file of its own. */
function exportsOf(name) {
  packIndex ??= readIndex(PACK_INDEX);
  if (packIndex[name]) return groupAt(packIndex[name])[name]();
  archiveIndex ??= readIndex(`${ARCHIVE}.json`);
  if (!archiveIndex[name]) return require(`${FOLDER}/${name}`);
  archived[name] ??= archivedCode(name, archiveIndex[name]);
  return run(archived[name]);
}

const lazyModule = (name) => new Proxy({}, { get: (_, key) => load(name)[key] });

/** Returns the exports of a chunk, which runs once, or of any other module. */
function load(specifier) {
  if (specifier.startsWith(LAZY)) return lazyModule(specifier.slice(LAZY.length));
  modules[specifier] ??= specifier.startsWith("./") ? exportsOf(specifier.slice(2)) : require(specifier);
  return modules[specifier];
}

/** For the tests, which run many command lines in one process: each chunk will run again, from the code it has. */
function forgetModules() {
  groups = {};
  modules = Object.create(null);
}

/** What the build turns an `import()` of a chunk into. */
const later = (specifier) => Promise.resolve(specifier).then(load);

module.exports = Object.assign(load, {
  later,
  ARCHIVE,
  PACK_INDEX,
  LAZY,
  PARAMETERS,
  compiledName,
  withoutCompiledCode,
  forgetModules,
});
