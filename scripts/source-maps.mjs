import { copyFileSync, writeFileSync } from "node:fs";
import { basename, resolve } from "node:path";
import mapTrace from "./map-trace.cjs";
import { packed } from "./packed.mjs";

/** What esbuild needs to write maps. They name each file and line of the source, without its text. */
export const MAP_OPTIONS = { sourcemap: "external", sourcesContent: false };

/** Each chunk of a build, with its map if it holds any of Belay's own code. */
export function chunksOf({ outputFiles, metafile }) {
  const texts = new Map(outputFiles.map(({ path, text }) => [path, text]));
  const chunks = Object.entries(metafile.outputs).filter(([path]) => !path.endsWith(".map"));
  return chunks.map(([path, { inputs, exports }]) => ({
    name: basename(path),
    code: texts.get(resolve(path)),
    exports,
    map: Object.keys(inputs).some((input) => input.startsWith("src/"))
      ? texts.get(resolve(`${path}.map`))
      : undefined,
  }));
}

/** A chunk's code as esbuild takes it in again, so that the next map also leads to the source. */
export const withMapComment = ({ code, map }) =>
  map
    ? `${code}//# sourceMappingURL=data:application/json;base64,${Buffer.from(map).toString("base64")}`
    : code;

const NO_MAP = '{ "version": 3, "sources": [], "names": [], "mappings": "" }';

/** One section of an index map, for a chunk that starts at this line of its file. */
export const sectionOf = ({ map = NO_MAP }, line = 0) => ({
  offset: { line, column: 0 },
  map: JSON.parse(map),
});

/**
 * Writes every map into one compressed file, which only dist/map-trace.cjs reads. As files of their own they would
 * take four times the space. `sections` has those of each file, by its path below dist.
 */
export function writeSourceMaps(sections) {
  const maps = Object.entries(sections).map(([path, list]) => [path, { version: 3, sections: list }]);
  writeFileSync(`dist/${mapTrace.MAPS}`, packed(JSON.stringify(Object.fromEntries(maps))));
  copyFileSync("scripts/map-trace.cjs", "dist/map-trace.cjs");
}
