// Copied into dist/cli. It is the `require` of every chunk, and finds a chunk in its pack or in the archive.

const { openSync, readFileSync, readSync } = require("node:fs");
const { compileFunction, Script } = require("node:vm");

const ARCHIVE = "archive";
const PACK_INDEX = "packs.json";

/** Before a module's name, this means that it is loaded only when one of its exports is read. */
const LAZY = "lazy:";

const packs = {};
const modules = {};
let packIndex;
let archiveIndex;
let archive;
let rehearsed;

const readIndex = (name) => JSON.parse(readFileSync(`${__dirname}/${name}`, "utf8"));

/** The file of a pack's compiled code. V8 checks only its own version, and may crash on code from another Node or processor. */
const compiledName = (pack) => `${pack}.${process.version}-${process.platform}-${process.arch}.v8`;

/** Reads a pack's compiled code, which it first makes if this Node has none. Undefined if that cannot be stored. */
function compiledCode(pack, source) {
  const file = `${__dirname}/${compiledName(pack)}`;
  try {
    return readFileSync(file);
  } catch {
    try {
      require("./precompile.cjs")(pack, source, file);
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

/** A chunk's function from a pack, whose chunks are compiled together and ahead of time. */
function fromPack(name, pack) {
  if (!packs[pack]) {
    const filename = `${__dirname}/${pack}.pack.js`;
    const source = readFileSync(filename, "utf8");
    const options = rehearsed
      ? { filename: `dist/cli/${pack}.pack.js` }
      : { filename, cachedData: compiledCode(pack, source) };
    const script = new Script(source, options);
    rehearsed?.set(pack, script);
    packs[pack] = script.runInThisContext();
  }
  return packs[pack][name];
}

/** A chunk's function from the archive, whose chunks are compressed one by one. */
function fromArchive(name, [position, length]) {
  archive ??= openSync(`${__dirname}/${ARCHIVE}.bin`);
  const compressed = Buffer.allocUnsafe(length);
  readSync(archive, compressed, 0, length, position);
  const source = String(require("node:zlib").inflateRawSync(compressed));
  const parameters = ["module", "require", "__dirname", "__filename"];
  return compileFunction(source, parameters, { filename: `${__dirname}/${name}` });
}

/** A chunk's function, or undefined if it is a file of its own. */
function findChunk(name) {
  packIndex ??= readIndex(PACK_INDEX);
  if (packIndex[name]) return fromPack(name, packIndex[name]);
  archiveIndex ??= readIndex(`${ARCHIVE}.json`);
  return archiveIndex[name] && fromArchive(name, archiveIndex[name]);
}

function runChunk(name, chunk) {
  modules[name] = { exports: {} };
  try {
    chunk(modules[name], load, __dirname, __filename);
  } catch (error) {
    // As with `require`, the next attempt must fail too, and not get half a module.
    delete modules[name];
    throw error;
  }
  return modules[name].exports;
}

const lazyModule = (name) => new Proxy({}, { get: (_, key) => require(name)[key] });

/** Returns the exports of a chunk, which runs once, or of any other module. */
function load(specifier) {
  if (specifier.startsWith(LAZY)) return lazyModule(specifier.slice(LAZY.length));
  if (!specifier.startsWith("./")) return require(specifier);
  const name = specifier.slice(2);
  if (modules[name]) return modules[name].exports;
  const chunk = findChunk(name);
  return chunk ? runChunk(name, chunk) : require(specifier);
}

/** What the build turns an `import()` of a chunk into. */
const later = (specifier) => Promise.resolve(specifier).then(load);

module.exports = Object.assign(load, { later, ARCHIVE, PACK_INDEX, LAZY, compiledName, withoutCompiledCode });
