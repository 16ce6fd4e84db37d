import { join } from "node:path";
import { expect, test } from "vitest";
import { callTool, say } from "../../src/testing.ts";
import { runCalls } from "../support/calls.ts";
import { scratch } from "../support/scratch.ts";
import { projectFolder, userFolder } from "./support.ts";

const ROLE = { scope: "user", type: "user", name: "Role", description: "Their job", content: "Leads search" };

const memoryOf =
  (place) =>
  (...words) =>
    place.belay(["memory", ...words]);

test("the line that forgetting prints brings the file back byte for byte, and its index line", async () => {
  const place = await scratch();
  const file = join(projectFolder(place), "it's mine.md");
  const text = "\ufeff---\r\nowner: me\r\n---\r\nShip on Mondays.\r\n";
  place.write(file, text);
  const { stdout } = await memoryOf(place)("forget", "it's mine");
  expect([place.exists(file), (await memoryOf(place)("list", "--json")).json.count]).toEqual([false, 0]);
  expect((await place.shell(stdout.split("To undo: ")[1])).exitCode).toBe(0);
  expect(place.read(file)).toBe(text);
  expect(place.read(join(projectFolder(place), "MEMORY.md"))).toContain("Ship on Mondays.");
  expect((await memoryOf(place)("restore", "it's mine")).stderr).toContain("no forgotten or replaced memory");
});

test("every replaced text is kept, and restoring one keeps the text that it replaces", async () => {
  const memory = memoryOf(await scratch());
  const copies = async () =>
    (await memory("list", "--forgotten", "--json")).json.items.map(({ copy, description }) => [
      copy,
      description,
    ]);
  for (const day of ["Monday", "Tuesday", "Tuesday"]) await memory("save", "Release day", day);
  expect((await memory("save", "Release day", "Friday")).stdout).toContain("To undo: belay memory restore");
  expect((await memory("restore", "release day", "--json")).json.content).toBe("Tuesday");
  expect((await memory("restore", "release day", "--copy", "1", "--json")).json.content).toBe("Monday");
  expect(await copies()).toEqual([
    [3, "Friday"],
    [4, "Tuesday"],
  ]);
});

test("a restored memory leaves another in peace that has taken its file's name", async () => {
  const memory = memoryOf(await scratch());
  await memory("save", "C#", "For the client");
  await memory("forget", "C#");
  await memory("save", "C++", "For the engine");
  await memory("restore", "C#");
  expect((await memory("list", "--json")).json.items.map(({ name }) => name)).toEqual(["C#", "C++"]);
});

test("the agent can undo its own forgetting and replacing, but not in plan mode", async () => {
  const place = await scratch();
  const results = await runCalls(
    place,
    [
      ["MemorySave", ROLE],
      ["MemorySave", { ...ROLE, content: "Leads nothing" }],
      ["MemoryForget", { name: "Role" }],
      ["MemoryList", { forgotten: true }],
      ["MemoryRestore", { name: "Role", copy: 1 }],
    ],
    [],
  );
  expect(results.slice(1, 4)).toEqual([
    expect.stringContaining("MemoryRestore"),
    expect.stringContaining("MemoryRestore"),
    expect.stringMatching(/^Copy 1: user_role\.md.*\nCopy 2: user_role\.md/),
  ]);
  place.model.steps.push(callTool("MemoryRestore", { name: "Role" }), say("done"));
  await place.belay(["-p", "go", "--permission-mode", "plan"]);
  expect(place.results()).toEqual([expect.stringContaining("Permission denied")]);
  expect(place.read(join(userFolder(place), "user_role.md"))).toContain("Leads search");
});
