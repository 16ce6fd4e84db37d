import assert from "node:assert/strict";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import test from "node:test";
import { testCli } from "belay/testing";
import { PROGRAM } from "./program.mjs";

function inScratchFolder(context) {
  const cwd = mkdtempSync(join(tmpdir(), "notes-"));
  context.after(() => rmSync(cwd, { recursive: true }));
  return (...argv) => testCli(PROGRAM, [...argv, "--json"], { cwd });
}

test("a note that was added is listed", async (context) => {
  const run = inScratchFolder(context);
  await run("add", "buy rope");
  assert.deepEqual((await run("list")).json, { count: 1, items: [{ number: 1, text: "buy rope" }] });
});

test("nothing is cleared without approval", async (context) => {
  const run = inScratchFolder(context);
  await run("add", "buy rope");
  assert.equal((await run("clear")).exitCode, 3);
  assert.deepEqual((await run("clear", "--approve")).json, { deleted: 1 });
});
