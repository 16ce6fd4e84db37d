import { readFileSync } from "node:fs";

/** Makes one edit. A string must occur exactly once, and a regular expression, which is global, at least once. */
function edit(source, [text, replacement], path) {
  const found =
    typeof text === "string" ? source.split(text).length - 1 : Math.min(1, source.match(text)?.length ?? 0);
  if (found !== 1) throw new Error(`Cannot patch ${path}: '${text}' occurs ${found} times.`);
  return source.replaceAll(text, () => replacement);
}

/**
 * The only way in which a build changes a dependency's code. Each of `patches` has:
 * - `name`, for messages;
 * - `file`, a pattern for the paths that it applies to;
 * - optionally `mark`, text that tells its file from others, where their names are hashes;
 * - `edits`, pairs of a text and its replacement.
 *
 * `apply` and the esbuild `plugin` throw if an edit's text is missing. Call `finish` once every file has been loaded:
 * it throws if a patch never met its file.
 */
export function patch(patches) {
  const unused = new Set(patches);

  function apply(path, source) {
    const due = patches.filter(({ file, mark = "" }) => file.test(path) && source.includes(mark));
    for (const each of due) unused.delete(each);
    return due.flatMap(({ edits }) => edits).reduce((text, each) => edit(text, each, path), source);
  }

  function finish() {
    const names = [...unused].map(({ name }) => name);
    if (names.length) throw new Error(`The build never loaded the file to patch for: ${names.join(", ")}.`);
  }

  const filter = new RegExp([...new Set(patches.map(({ file }) => file.source))].join("|"));
  const load = ({ path }) => ({ contents: apply(path, readFileSync(path, "utf8")) });
  return { apply, finish, plugin: { name: "patch", setup: (build) => build.onLoad({ filter }, load) } };
}
