import { readdirSync } from "node:fs";
import { dirname } from "node:path";
import { rgPath } from "@vscode/ripgrep";
import { expect, test } from "vitest";
import { scratch } from "../support/scratch.ts";

async function withTool(name, files) {
  const place = await scratch({ files, env: { OTHER_VALUE: "not for the model" } });
  place.env.PATH = `${dirname(rgPath)}:${process.env.BELAY_TEST_TOOLS}:${place.env.PATH}`;
  await place.belay(["tool", "install", `official:${name}`]);
  return { place, call: (input) => place.belay(["run", name, "--input", JSON.stringify(input)]) };
}

test("rg searches, and no input makes it run a program", async () => {
  const { place, call } = await withTool("rg", { "my notes.txt": "touch ran\n--pre is text\n" });
  expect((await call({ pattern: "--pre is" })).stdout).toBe("./my notes.txt:2:--pre is text\n");
  expect((await call({ pattern: "x", paths: ["--pre=sh", "."] })).stderr).toContain("--pre=sh: ");
  expect((await call({ pattern: "x", options: ["--pre=sh"] })).exitCode).toBe(2);
  expect(readdirSync(place.project).sort()).toEqual([".git", "my notes.txt"]);
});

test("jq filters files and text, and sees no variable", async () => {
  const { call } = await withTool("jq", { "é list.json": [1, 2] });
  expect((await call({ filter: "-.[0] | . * 3", files: ["é list.json"] })).stdout).toBe("-3\n");
  const options = ["--compact-output"];
  expect((await call({ filter: "[., env, $ENV]", text: "1", options })).stdout).toBe("[1,{},{}]\n");
});
