import { expect, test } from "vitest";
import { ROOT, scratch } from "../support/scratch.ts";

const program = (library) => `
  import { CLISpec, runCli } from "${library}";
  const failure = ({ secrets }) => (secrets.add("dummy-secret"), new Error("lost dummy-secret"));
  export const P = new CLISpec({ name: "p", subcommands: [
    new CLISpec({ name: "reject", fn: (inv) => (Promise.reject(failure(inv)), { done: true }) }),
    new CLISpec({ name: "timer", fn: (inv) => new Promise(() => setTimeout(() => { throw failure(inv); })) }),
    new CLISpec({ name: "hang", fn: () => new Promise(() => {}) }),
  ] });
  await runCli(P);`;

const files = {
  "alone.mjs": program(`${ROOT}/dist/lib/index.js`),
  "installed.mjs": program("belay"),
  "belay.yaml": { clis: { p: { cli: "./installed.mjs" } } },
};

test.each([
  ["reject", "Uncaught error: lost <REDACTED>"],
  ["timer", "Uncaught error: lost <REDACTED>"],
  ["hang", "The command is waiting for a promise that can never settle."],
])("a crash (%s) is one redacted error", async (verb, message) => {
  const place = await scratch({ files });
  const envelope = { exitCode: 1, stderr: "", json: { error: { code: "FAILED", message } } };
  expect(await place.node(["alone.mjs", verb, "--json"])).toMatchObject(envelope);
  expect(await place.belay(["run", "--trust", "p", verb, "--json"])).toMatchObject(envelope);
  expect(await place.node(["alone.mjs", verb])).toMatchObject({
    exitCode: 1,
    stdout: "",
    stderr: `p ${verb}: ${message}\n`,
  });
});
