import { mkdirSync, symlinkSync } from "node:fs";
import { expect, test } from "vitest";
import { callTool, say } from "../../../src/testing.ts";
import { scratch } from "../../support/scratch.ts";
import { inProcess, overStdio } from "./support.ts";

const spec = (place, ...args) => inProcess(place, ["sessions", "spec", "--json", ...args]);

test("SpecIt needs no arguments, and adds only what is new", async () => {
  const place = await scratch({
    script: [
      callTool("Write", { file_path: "greet.sh", content: "echo $((6 * 7))" }),
      callTool("Bash", { command: "exit 1" }),
      callTool("Bash", { command: "sh greet.sh" }),
      say("It greets.\n\n## Not a section"),
      say("Done too."),
    ],
  });
  await place.belay(["-p", "Add a greeting\n\nUse password=hunter2hunter2", "-y", "--session-id", "first"]);
  const { call } = await overStdio(place, [], {
    elicit: () => ({ action: "accept", content: { confirm: true } }),
  });
  const written = await call("SpecIt");
  expect(written).toMatchObject({ name: "add-a-greeting", session: "first", appended: false });
  const text = place.read(".belay/specs/add-a-greeting.md");
  expect(text).toBe(`# Build specification: Add a greeting\n\n${written.added}\n`);
  expect(written.added.split("\n\n")).toEqual([
    "## Add a greeting",
    "### Requirement",
    "> Add a greeting\n>\n> Use password=<REDACTED>",
    "### Outcome",
    "> It greets.\n>\n> ## Not a section",
    "### Files changed",
    "```text\ngreet.sh\n```",
    "### Commands that succeeded",
    "```sh\nsh greet.sh\n```",
    "<!-- belay-spec 1: session first, to message 5 -->",
  ]);

  // An editor has saved it its own way.
  const edited = `\ufeff${text.replaceAll("\n", "\r\n")}`;
  place.write(written.path, edited);
  expect((await call("SpecIt")).message).toContain("nothing new");
  await place.belay(["-p", "Say goodbye", "--session-id", "first"]);
  const more = await call("SpecIt", { name: "add-a-greeting" });
  expect(more).toMatchObject({ appended: true, added: expect.stringMatching(/^## Say goodbye\n/) });
  expect(place.read(written.path)).toBe(`${edited}\n${more.added}\n`);
});

test("notes stand in for a conversation that Belay has not seen", async () => {
  const place = await scratch();
  expect((await spec(place)).json.error).toMatchObject({
    code: "NOT_FOUND",
    agent: expect.stringContaining("notes"),
  });
  await spec(place, "--notes", "## Café menu\nList the prices.");
  for (const _ of [1, 2]) await spec(place, "--notes=- In euros.", "--name", "café-menu.md");
  expect(place.read(".belay/specs/café-menu.md")).toBe(
    "# Build specification: Café menu\n\n## Café menu\nList the prices.\n\n- In euros.\n",
  );
});

test("a specification cannot be written outside its folder", async () => {
  const place = await scratch({ files: { "kept.md": "mine" } });
  mkdirSync(place.path(".belay/specs"), { recursive: true });
  symlinkSync("../../kept.md", place.path(".belay/specs/link.md"));
  const codes = [];
  for (const name of ["../../kept", "/kept", "", "link"])
    codes.push((await spec(place, "--notes", "x", `--name=${name}`)).json.error.code);
  expect([codes, place.read("kept.md")]).toEqual([["USAGE", "USAGE", "USAGE", "PERMISSION_DENIED"], "mine"]);
});
