import { expect, test } from "vitest";
import { say } from "../../../src/testing.ts";
import { scratch } from "../../support/scratch.ts";
import { command, on } from "./support.ts";

const ok = command("true");
const FIRST = "hooks.Stop.0.hooks.0";

test.each([
  [on("PreToolUs", ok), `"hooks.PreToolUs": Belay has no event 'PreToolUs'. Did you mean 'PreToolUse'?`],
  [on("constructor", ok), "no event 'constructor'"],
  [
    on("Stop", { type: "shell" }),
    `"${FIRST}.type": Belay has no hook type 'shell'. Use one of: command, webhook`,
  ],
  [on("Stop", { type: "command" }), `"${FIRST}.command": expected string, but it is missing`],
  [on("Stop", { ...ok, timeout: "5" }), `"${FIRST}.timeout": expected number`],
  [on("Stop", { ...ok, timout: 5 }), "Did you mean 'timeout'?"],
  [on("Stop", { type: "webhook", url: "example.test" }), `"${FIRST}.url": expected a URL`],
  [
    on("Stop", { type: "webhook", url: "http://example.test", template: '{"a": "{{cwd}}"' }),
    "not valid JSON",
  ],
  [{ hooks: { Stop: [{ matcher: "(", hooks: [] }] } }, `"hooks.Stop.0.matcher": Invalid regular expression`],
  [on("Stop", { ...ok, if: "Bash(a) || Bash(b) c" }), "expected one permission rule"],
  [{ hooks: { Stop: [ok] } }, `"hooks.Stop.0.hooks": expected array`],
])("%j is refused, naming the file and the field", async (settings, message) => {
  const place = await scratch({ settings });
  const run = await place.belay(["-p", "go"]);
  expect(run).toMatchObject({ exitCode: 2, stderr: expect.stringContaining(message) });
  expect(run.stderr).toContain(`${place.data}/settings.json: `);
  expect(place.model.requests).toEqual([]);
});

test("what only Claude Code has is left out of its own files, unless it is a guard", async () => {
  const strange = { type: "script" };
  const hooks = {
    ...on("WorktreeCreate", ok).hooks,
    ...on("Stop", strange, command("touch ran", { colour: 1 })).hooks,
  };
  const place = await scratch({ files: { ".claude/settings.json": { hooks } }, script: [say("ok")] });
  const run = await place.belay(["-p", "go", "--trust"]);
  expect([run.exitCode, place.exists("ran")]).toEqual([0, true]);
  expect(run.stderr).toMatch(/^belay: Left out: .*WorktreeCreate.*0\.type.*colour.*\n$/);

  place.write(".claude/settings.json", on("PreToolUse", strange));
  const guarded = await place.belay(["-p", "go", "--trust"]);
  expect([guarded.exitCode, guarded.stderr]).toEqual([2, expect.stringContaining("no hook type 'script'")]);
});

test("a project's hooks wait for trust, and then run after the user's", async () => {
  const place = await scratch({
    settings: on("Stop", command("printf u >> order")),
    files: { ".belay/settings.json": on("Stop", command("printf p >> order")) },
    script: [say("a"), say("b")],
  });
  await place.shell("belay -p go; belay trust; belay -p go");
  expect(place.read("order")).toBe("uup");
});
