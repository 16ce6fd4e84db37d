// Rewinds of what a command did after its call had been answered.

import { expect, test } from "vitest";
import { scratch } from "../support/scratch.ts";
import { bash, files, rewind, stateOf, turn } from "./support.ts";

const until = (sign) => `until [ -e ${sign} ]; do sleep 0.02; done`;
const background = (command) => ["Bash", { command, run_in_background: true }];

test("what a job does while the agent waits for it is taken back", async () => {
  const place = await scratch({ files: { ".gitignore": ".env\n", ".env": "KEY=1", a: "0" } });
  const before = stateOf(place.project);
  // The job goes on only once the Job call has typed, which it does as it starts to wait.
  await turn(place, [
    background("cat; mv .env env.old; echo 1 >> a"),
    ["Job", { id: "j1", input: "\x04", timeout: 30_000 }],
  ]);
  await rewind(place);
  expect(stateOf(place.project)).toEqual(before);
});

test.each([
  ["a job's script", (line) => background(line), "sh pack.sh", "all.tar"],
  ["a job's line", (line) => background(line), "gzip -c ~/notes > notes.gz; rm ~/notes", "notes.gz"],
  ["a line with &", (line) => bash(`(${line}) &`), "sh pack.sh", "all.tar"],
])("an only copy that %s makes during another command is kept", async (_name, start, pack, copy) => {
  const place = await scratch({
    files: { ".gitignore": "data\n", "data/a.csv": "1,2", "pack.sh": "tar cf all.tar data && rm -r data" },
  });
  place.write(`${place.home}/notes`, "mine");
  await turn(place, [
    start(`${until("~/go")}; ${pack}; touch ~/packed`),
    bash(`touch ~/go; ${until("~/packed")}`),
  ]);
  expect(files((await rewind(place)).conflicts)).toContain(copy);
  expect(place.exists(copy)).toBe(true);
});
