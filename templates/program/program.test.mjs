import assert from "node:assert/strict";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterEach, beforeEach, test } from "node:test";
import { testCli } from "belay/testing";
import { PROGRAM } from "./program.mjs";

let cwd = "";

beforeEach(() => {
  cwd = mkdtempSync(join(tmpdir(), "notes-"));
});

afterEach(() => rmSync(cwd, { recursive: true }));

test("a note that was added is listed", async () => {
  await testCli(PROGRAM, ["add", "buy rope"], { cwd });
  const { json } = await testCli(PROGRAM, ["list", "--json"], { cwd });
  assert.deepEqual(json, { count: 1, items: [{ number: 1, text: "buy rope" }] });
});

test("nothing is cleared without approval", async () => {
  await testCli(PROGRAM, ["add", "buy rope"], { cwd });
  const refused = await testCli(PROGRAM, ["clear"], { cwd });
  assert.equal(refused.exitCode, 3);
  const approved = await testCli(PROGRAM, ["clear", "--approve", "--json"], { cwd });
  assert.deepEqual(approved.json, { deleted: true });
});
