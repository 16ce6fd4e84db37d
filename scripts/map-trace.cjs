// Copied into dist. Rewrites a stack trace from this build of Belay, so that it names the source's files and lines.
// Usage: node dist/map-trace.cjs < trace.txt

const { readFileSync } = require("node:fs");
const { SourceMap } = require("node:module");
const { brotliDecompressSync } = require("node:zlib");

const MAPS = "source-maps.json.br";

/** A place in the executable or the library, wherever the package was installed. */
const PLACE = /(?<=\(|at (?:async )?|^)(?! *at )[^(\n]*?dist\/((?:cli|lib)\/[\w.-]+):(\d+):(\d+)/gm;

/** The place in the source, or undefined where the code is a dependency's. Lines and columns count from 1. */
function sourcePlace(indexMap, line, column) {
  const section = indexMap?.sections.findLast(({ offset }) => offset.line < line);
  if (!section) return undefined;
  const entry = new SourceMap(section.map).findEntry(line - 1 - section.offset.line, column - 1);
  const file = entry.originalSource?.replace(/^(\.\.\/)+/, "");
  return file?.startsWith("src/")
    ? `${file}:${entry.originalLine + 1}:${entry.originalColumn + 1}`
    : undefined;
}

function mapTrace(trace) {
  const maps = JSON.parse(brotliDecompressSync(readFileSync(`${__dirname}/${MAPS}`)));
  return trace.replace(
    PLACE,
    (place, file, line, column) => sourcePlace(maps[file], Number(line), Number(column)) ?? place,
  );
}

if (require.main === module) process.stdout.write(mapTrace(readFileSync(0, "utf8")));

module.exports = { MAPS };
