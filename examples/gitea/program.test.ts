import assert from "node:assert/strict";
import { test } from "node:test";
import { testCli } from "belay/testing";
import { PROGRAM } from "./program.ts";

// Each of these stops before a request, so no server is needed.
const config = { url: "https://git.example", token: "not-a-real-token" };

test("a repository is an owner and a name", async () => {
  const { exitCode, stderr } = await testCli(PROGRAM, ["issues", "list", "-R", "../admin"], { config });
  assert.equal(exitCode, 2);
  assert.match(stderr, /OWNER\/NAME/);
});

test("a comment needs its text", async () => {
  const { exitCode } = await testCli(PROGRAM, ["issues", "comment", "1", "-R", "ada/shop"], { config });
  assert.equal(exitCode, 2);
});
