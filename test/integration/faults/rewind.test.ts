// The agent runs random file commands, and a user saves random files in between. Every text that was there at first, and
// every save, is a word of its own, which can be found again in whatever it was copied or packed into.

import { readdirSync, readFileSync } from "node:fs";
import { join, relative } from "node:path";
import { constants, gunzipSync } from "node:zlib";
import fc from "fast-check";
import { expect, test } from "vitest";
import { bash, files, openSession, read, script, stateOf, write } from "../../checkpoints/support.ts";
import { runs } from "../../faults/seed.ts";
import { scratch } from "../../support/scratch.ts";

const COVERED = ["a", "b", "src/c", "src/deep/d"];
const UNCOVERED = [".env", "data/e", "../home/f"];
const NEW = ["x", "src/y", "lib/c", "data/z"];
const FOLDERS = ["src", "src/deep", "lib", "data"];

function stepsOver(paths, folders) {
  const [path, folder] = [fc.constantFrom(...paths), fc.constantFrom(...folders)];
  const line = (...parts) =>
    fc.tuple(...parts.slice(0, -1)).map((given) => ({ line: parts.at(-1)(...given) }));
  return [
    line(path, path, (from, to) => `mv ${from} ${to}`),
    line(path, path, (from, to) => `cp ${from} ${to}`),
    line(path, path, (from, to) => `gzip < ${from} > ${to} && rm ${from}`),
    line(
      path,
      path,
      path,
      (one, two, to) => `cat ${one} ${two} > ${to}.new && rm ${one} ${two}; mv ${to}.new ${to}`,
    ),
    line(path, path, (from, to) => `[ ${from} = ${to} ] || cat ${from} >> ${to}`),
    line(path, (one) => `rm ${one}`),
    line(path, (one) => `gzip -f ${one}`),
    line(path, (one) => `echo agent >> ${one}; chmod 700 ${one}`),
    line(folder, folder, (from, to) => `mv ${from} ${to}`),
    line(folder, path, (from, to) => `tar cf t.tar ${from} && rm -r ${from} && mv t.tar ${to}`),
    line(folder, path, (from, to) => script(`cat ${from}/* > t; rm ${from}/*; mv t ${to}`)),
    line(folder, (one) => `rm -r ${one}; mkdir ${one}`),
    path.map((one) => ({ edit: one })),
  ];
}

function unpacked(bytes) {
  let text = bytes.toString("latin1");
  for (
    let start = bytes.indexOf("\x1f\x8b\x08", 0, "latin1");
    start >= 0;
    start = bytes.indexOf("\x1f\x8b\x08", start + 1, "latin1")
  ) {
    try {
      text += unpacked(gunzipSync(bytes.subarray(start), { finishFlush: constants.Z_SYNC_FLUSH }));
    } catch {
      // It only looked like the start of one.
    }
  }
  return text;
}

const wordsIn = (path) => unpacked(readFileSync(path)).match(/<word \d+>/g) ?? [];

/** The words in the project and in the file outside it, by the path that holds them. */
function wordsByPath(place) {
  const entries = readdirSync(place.project, { recursive: true, withFileTypes: true }).filter((entry) =>
    entry.isFile(),
  );
  const paths = [...entries.map(({ parentPath, name }) => join(parentPath, name)), place.path("../home/f")];
  return new Map(paths.filter(place.exists).map((path) => [relative(place.project, path), wordsIn(path)]));
}

const allOf = (words) => new Set([...words.values()].flat());

/** Plays the steps. `saved` has the last word that the user put at each path, and `discarded` those that they saved over. */
async function play(steps) {
  const place = await scratch({ files: { ".gitignore": ".env\ndata/\n" } });
  const [saved, discarded] = [new Map(), new Set()];
  let count = 0;
  function save(path) {
    try {
      const replaced = place.exists(path) ? wordsIn(place.path(path)) : [];
      place.write(path, `<word ${++count}>${"\n".repeat(count)}`);
      for (const word of replaced) discarded.add(word);
      saved.set(path, `<word ${count}>`);
    } catch {
      // The agent has put a file where its folder was.
    }
  }
  for (const path of [...COVERED, ...UNCOVERED]) save(path);
  const start = stateOf(place.project);
  const session = await openSession(place);
  const calls = steps.flatMap(({ line, edit, user }) => {
    if (user) return [() => save(user)];
    return line ? [bash(line)] : [read(edit), write(edit, "written")];
  });
  await session.send(bash("touch first"), ...calls);
  return { place, session, saved, discarded, start };
}

test("a rewind loses no content and no save, whatever the agent and the user have done", async () => {
  const paths = [...COVERED, ...UNCOVERED, ...NEW];
  const saves = { weight: 4, arbitrary: fc.constantFrom(...paths).map((user) => ({ user })) };
  const step = fc.oneof(saves, ...stepsOver(paths, FOLDERS));
  const property = fc.asyncProperty(
    fc.array(step, { minLength: 3, maxLength: 10, size: "max" }),
    async (steps) => {
      const { place, session, saved, discarded } = await play(steps);
      const [before, left] = [wordsByPath(place), stateOf(place.project)];
      const done = await session.rewind("1");
      const after = wordsByPath(place);
      expect(done.failed).toEqual([]);
      // Nothing that had a copy before the rewind is without one.
      expect([...allOf(before)].filter((word) => !allOf(after).has(word) && !discarded.has(word))).toEqual(
        [],
      );

      // What the agent destroyed is back, or else its path is named.
      const named = files([...done.conflicts, ...done.unrestorable]).map(place.path);
      const isNamed = (path) => named.some((each) => `${place.path(path)}/`.startsWith(`${each}/`));
      const gone = [...saved].filter(
        ([path, word]) => !allOf(after).has(word) && !discarded.has(word) && !isNamed(path),
      );
      expect(gone.filter(([path]) => !/^data\/|^\.\./.test(path))).toEqual([]);

      if (done.undoId) await session.rewind(done.undoId, { force: true });
      expect(stateOf(place.project)).toEqual(left);
      await session.close();
    },
  );
  await fc.assert(property, { ...runs(20), includeErrorInReport: true });
}, 600_000);

test("with nobody else at work, a rewind of covered files is exact", async () => {
  const step = fc.oneof(...stepsOver([...COVERED, "x", "src/y", "lib/c"], ["src", "src/deep", "lib"]));
  const property = fc.asyncProperty(
    fc.array(step, { minLength: 3, maxLength: 10, size: "max" }),
    async (steps) => {
      const { place, session, start } = await play(steps);
      const { conflicts, failed } = await session.rewind("1");
      expect([...conflicts, ...failed].map(({ file, reason }) => `${file}: ${reason}`).join("\n")).toBe("");
      expect(stateOf(place.project)).toEqual(start);
      await session.close();
    },
  );
  await fc.assert(property, { ...runs(8), includeErrorInReport: true });
}, 600_000);
