import { expect, test } from "vitest";
import { scratch } from "../../support/scratch.ts";
import { DESK, inProcess, WITH_DESK } from "../mcp/support.ts";

const HOOK = ["plugin", "hook", "claude-code", "--stdin"];
const MODES = ["default", "acceptEdits", "auto", "dontAsk", "bypassPermissions"];

const eventOf = (place, name, fields) =>
  JSON.stringify({ session_id: "s-1", cwd: place.project, hook_event_name: name, ...fields });

async function send(place, name, fields) {
  const { exitCode, stderr, json } = await inProcess(place, HOOK, { stdin: eventOf(place, name, fields) });
  expect([exitCode, stderr, json?.hookSpecificOutput.hookEventName ?? name]).toEqual([0, "", name]);
  return json?.hookSpecificOutput;
}

const propose = (place, command, mode = "default") =>
  send(place, "PreToolUse", {
    permission_mode: mode,
    tool_name: "Bash",
    tool_input: { command, timeout: 9 },
  });

async function expectAll(place, lines, mode, decision) {
  const got = [];
  for (const line of lines) got.push([line, (await propose(place, line, mode))?.permissionDecision]);
  expect(got).toEqual(lines.map((line) => [line, decision]));
}

test("one literal read is allowed, with the session's id, and still runs", async () => {
  const place = await scratch();
  const rewritten = {
    'belay skills search "a | b; c" --json': 'belay skills search "a | b; c" --json --session-id s-1',
    "belay docs safety\n": "belay docs safety --session-id s-1",
    "belay docs safety # the rules": "belay docs safety --session-id s-1",
    "belay skills search -- --limit": "belay skills search --session-id s-1 -- --limit",
    "belay --session-id mine docs --list": "belay --session-id mine docs --list",
    "belay sessions delete --help": "belay sessions delete --help --session-id s-1",
  };
  for (const [typed, command] of Object.entries(rewritten))
    expect(await propose(place, typed)).toMatchObject({
      permissionDecision: "allow",
      updatedInput: { command, timeout: 9 },
    });
  const run = await place.shell(rewritten["belay docs safety\n"]);
  expect([run.exitCode, run.stdout]).toEqual([0, expect.stringMatching(/^# Safety/)]);
  await expectAll(place, ["belay docs safety"], "plan", "allow");
  const tool_input = { command: "belay docs", dangerouslyDisableSandbox: true };
  expect(await send(place, "PreToolUse", { tool_name: "Bash", tool_input })).toBeUndefined();
});

test("anything more than that is left to Claude Code's own rules", async () => {
  const lines = [
    ...["| head", "&& ls", "; ls", "\nls", "&", "> out", "2>&1", "2>/dev/null", "< in", "<<< a"].map(
      (end) => `belay docs ${end}`,
    ),
    ...["$(ls)", '"`ls`"', "$TOPIC", "*", "~", "$HOME", "<(ls)"].map((word) => `belay docs ${word}`),
    ...["A=1 ", "sudo ", "time ", "! ", "npx ", "./", "/tmp/"].map((start) => `${start}belay docs`),
    ...["(belay docs)", "{ belay docs; }", "bash -c 'belay docs'", "belay --mcp", "belay nonsense"],
    ...[
      "belay sessions show",
      "belay mcp serve",
      "belay exec 'find . -type f'",
      "belay run desk list",
      "belay new app",
    ],
    ...[
      "ls",
      "rm -rf build",
      "apt install -y jq",
      "grep -r -e --approve .",
      "git commit -m 'Add --approve to belay'",
    ],
  ];
  await expectAll(await scratch(), lines, "default", undefined);
});

test("consent, a destructive verb and a reveal ask in every mode, and are denied in plan mode", async () => {
  const place = await scratch();
  const lines = [
    ...["--approve", "-y", "--yes", "--trust", "--confirm-production", "--appr''ove", "$FLAG"].map(
      (flag) => `belay new app ${flag}`,
    ),
    ...[
      "belay trust",
      "belay -p hi",
      "belay acp",
      "belay approvals approve a1",
      "belay permissions tier autonomous",
      "belay plugin uninstall claude-code",
    ],
    ...[
      "belay sessions delete s1",
      "belay --json sessions delete",
      "cd sub && npx belay sessions delete s1 | cat",
    ],
    ...[
      "echo $(belay sessions delete s1)",
      "sh -c '/opt/bin/belay sessions delete s1'",
      "ls | xargs belay sessions delete",
    ],
    ...[
      "belay $VERB s1",
      "belay run desk erase 1 -vy",
      "belay exec 'desk erase 1 --approve'",
      "belay run vault get --reveal",
    ],
    ...["pager ack 1 --confirm-production", "BELAY_TIER=autonomous belay new app", "belay docs 'unclosed"],
  ];
  await expectAll(place, lines, "bypassPermissions", "ask");
  await expectAll(place, lines, "plan", "deny");
  for (const mode of MODES) {
    expect(await propose(place, "belay run desk erase live --confirm-production \u001b[2K", mode)).toEqual({
      hookEventName: "PreToolUse",
      permissionDecision: "ask",
      permissionDecisionReason: expect.stringMatching(
        /production:\nbelay run desk erase live --confirm-production \\u001b\[2K$/,
      ),
    });
  }
});

test("plan mode denies a change, and what could be one", async () => {
  const lines = [
    "belay new app",
    "ls && belay skills create x",
    "belay exec ls",
    "belay -p hi",
    "belay run unknown list",
  ];
  await expectAll(await scratch(), lines, "plan", "deny");
});

test("a trusted program's verbs are judged by its own tree, even if it prints as it loads", async () => {
  const place = await scratch({ files: { ...WITH_DESK, "desk.mjs": `console.log("loading");${DESK}` } });
  async function decide(command, permission_mode) {
    const stdin = eventOf(place, "PreToolUse", {
      permission_mode,
      tool_name: "Bash",
      tool_input: { command },
    });
    const { stdout } = await place.belay(HOOK, { stdin, cwd: place.home });
    return stdout && JSON.parse(stdout).hookSpecificOutput.permissionDecision;
  }
  await inProcess(place, ["trust"]);
  expect(await decide("belay run desk erase 1", "auto")).toBe("ask");
  expect(await decide("belay run desk note 1", "plan")).toBe("deny");
  expect(await decide("belay run desk list", "plan")).toBe("");
  expect(place.read("log")).toBe("");
});

test("a new session gets the primer, and one that goes on gets a digest", async () => {
  const place = await scratch();
  const primer = (await inProcess(place, ["plugin", "primer"])).stdout;
  expect(primer).toMatch(/^## Belay\n/);
  const start = async (source) => (await send(place, "SessionStart", { source })).additionalContext;
  expect([await start("startup"), await start("clear")]).toEqual([primer, primer]);
  const digest = await start("resume");
  expect([await start("compact"), digest.length < primer.length / 3]).toEqual([digest, true]);
});

test("a prompt gets a skill that fits it, and never an error", async () => {
  const skill =
    "---\nname: splice-rope\ndescription: Join two frayed ends of a climbing line\n---\nUnlay them.";
  const place = await scratch({ files: { ".belay/skills/splice-rope/SKILL.md": skill } });
  const hint = async (prompt) => (await send(place, "UserPromptSubmit", { prompt }))?.additionalContext;
  expect(await hint(`How are ropes spliced? ${"x ".repeat(5000)}`)).toContain(
    "`belay skills load splice-rope`",
  );
  expect(await hint("join these frayed ends")).toContain("splice-rope");
  for (const prompt of ["count each line", "", "/splice-rope"]) expect(await hint(prompt)).toBeUndefined();
  place.write(".belay/settings.json", "{broken");
  expect(await hint("splice a rope")).toBeUndefined();
});

test("input that is no event fails without exit 2, which would block the session", async () => {
  const place = await scratch();
  for (const stdin of ["", "[]", "{oops"]) expect((await inProcess(place, HOOK, { stdin })).exitCode).toBe(1);
  expect(await send(place, "SomeLaterEvent", {})).toBeUndefined();
  expect(await send(place, "PreToolUse", { tool_name: "Bash", tool_input: null })).toBeUndefined();
});

test("a service's context is given, its workflow is allowed, and its secrets are asked about", async () => {
  const manifest =
    "organisation: acme\nproduct: shop\nservices:\n  api: { path: api }\nenvironments:\n  live: { production: true }";
  const place = await scratch({ files: { "belay.yaml": manifest, "api/server.mjs": "" } });
  for (const source of ["startup", "compact"]) {
    const { additionalContext } = await send(place, "SessionStart", { source, cwd: place.path("api") });
    expect(JSON.parse(additionalContext.trimEnd().split("\n").at(-1))).toMatchObject({
      service: "api",
      environments: [{ id: "live", production: true }],
    });
  }
  const workflow = ["belay define", "belay build --deploy -e live", "belay packages install"];
  await expectAll(place, [...workflow, "belay context view"], "default", "allow");
  await expectAll(place, [...workflow, "belay environment set A=b"], "plan", "deny");
  expect((await propose(place, "belay deploy -e live")).updatedInput.command).toBe(
    "belay deploy -e live --session-id s-1",
  );
  const asked = ["variables --reveal", "variables --rev", "variables $FLAG", "unset A", "refresh"];
  await expectAll(
    place,
    asked.map((words) => `belay environment ${words}`),
    "auto",
    "ask",
  );
  await expectAll(place, ["belay environment set A=b"], "default", undefined);
});
