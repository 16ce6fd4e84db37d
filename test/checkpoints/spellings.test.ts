// Names that differ only in case or in the form of an accent. They are one file on a Mac's disk, and two on most others.

import { renameSync } from "node:fs";
import { expect, test } from "vitest";
import { scratch } from "../support/scratch.ts";
import { bash, openSession, read, stateOf, write } from "./support.ts";

const [COMPOSED, DECOMPOSED] = ["caf\u00e9", "cafe\u0301"];

/** By way of a third name, since GNU's `mv` refuses to move a file onto itself. */
const rename = (from, to) => `mv ${from} between && mv between ${to}`;

async function project() {
  const files = { ".gitignore": "*.log\n", Readme: "mine\n", [COMPOSED]: "menu\n", "Src/deep/a": "a\n" };
  const place = await scratch({ files });
  return { place, session: await openSession(place) };
}

test.each([
  `${rename("Readme", "README")}; ${rename(COMPOSED, DECOMPOSED)}; ${rename("Src", "src")}`,
  `${rename("Readme", "README")}; echo more >> README; ${rename("Src", "src")}; touch src/deep/b`,
  "rm -r Readme Src; mkdir readme; echo 1 > readme/a; echo 2 > src",
])("a rewind and its undo are exact after `%s`", async (line) => {
  const { place, session } = await project();
  const before = stateOf(place.project);
  await session.send(bash(line));
  const after = stateOf(place.project);
  const { failed } = await session.rewind(undefined, { force: true });
  expect({ failed, state: stateOf(place.project) }).toEqual({ failed: [], state: before });
  await session.rewind("2", { force: true });
  expect(stateOf(place.project)).toEqual(after);
});

test("what the user has since written under the new spelling is kept", async () => {
  const { place, session } = await project();
  await session.send(bash(`${rename("Readme", "README")}; ${rename("Src", "src")}`));
  place.write("README", "the user's\n");
  place.write("src/run.log", "ignored\n");
  await session.rewind();
  const kept = ["README", "src/run.log", "Src/deep/a"].map((name) => place.read(name));
  expect(kept).toEqual(["the user's\n", "ignored\n", "a\n"]);
});

test("a forced rewind of an edit does not lose the file that the user has respelled", async () => {
  const { place, session } = await project();
  await session.send(read("Readme"), write("Readme", "the agent's\n"));
  renameSync(place.path("Readme"), place.path("README"));
  await session.rewind(undefined, { force: true, files: [place.path("Readme"), place.path("README")] });
  expect(place.read("Readme")).toBe("mine\n");
});

test("an ignored file survives the rewind of its respelling", async () => {
  const files = { ".gitignore": "local\ndata/\n", local: "only here\n", "data/rows": "the rows\n" };
  const place = await scratch({ files });
  const session = await openSession(place);
  await session.send(bash(`${rename("local", "LOCAL")}; ${rename("data", "Data")}`));
  await session.rewind();
  expect(JSON.stringify(stateOf(place.project))).toMatch(/(?=.*only here)(?=.*the rows)/);
});

test("a Write under another spelling is taken back", async () => {
  const { place, session } = await project();
  const before = stateOf(place.project);
  await session.send(read("README"), write("README", "the agent's\n"), write("src/deep/B", "new\n"));
  await session.rewind();
  expect(stateOf(place.project)).toEqual(before);
});
