import { describe, expect, test } from "vitest";
import { callTool, say } from "../../../src/testing.ts";
import { notesPlace, PATIENT, writeKit } from "../../audit/support.ts";
import { judge } from "../../gate/judge.ts";

const run = (command) => callTool("Run", { command });
const runAll = (commands) => ({ calls: commands.map((command) => ({ name: "Run", input: { command } })) });
const verdict = (fields = {}) =>
  say(JSON.stringify({ goalMet: true, answer: "rope", confusions: [], ...fields }));

function explore(place, flags = [], command = ["--read-only", "list", "--read-only", "show", "--", "notes"]) {
  return place.belay(["audit", ...PATIENT, "--goal", "Read note n1", ...flags, ...command]);
}

test("the agent gets the tool and the goal alone, and every step is recorded and checked", async () => {
  const script = [
    run("notes --help"),
    run("notes show n2 --json"),
    run("show n1"),
    verdict({ confusions: ["An error said nothing"] }),
  ];
  const files = { "../calls": "", "AGENTS.md": "Always rhyme." };
  const place = await notesPlace("object", { script, files });
  const { json, exitCode } = await explore(
    place,
    ["--json"],
    ["--read-only", "show n2", "--read-only", "show n1", "--", "notes"],
  );
  expect(json.agent).toEqual({
    goal: "Read note n1",
    model: expect.any(String),
    goalMet: true,
    answer: "rope",
    confusions: ["An error said nothing"],
    report: "whole",
    steps: [
      { command: "notes --help", exitCode: 0, bytes: (await place.shell("notes --help")).stdout.length },
      { command: "notes show n2 --json", exitCode: 1, bytes: 59 },
      { command: "notes show n1", exitCode: 0, bytes: 5 },
    ],
    turns: 4,
    usage: { inputTokens: 400, outputTokens: 40, cacheReadTokens: 0, cacheWriteTokens: 0 },
  });
  expect([exitCode, json.findings.map(({ rule }) => rule)]).toEqual([1, ["unreadable-error"]]);
  expect(place.model.requests[0].body.tools.map(({ name }) => name)).toEqual(["Run"]);
  expect(place.model.requests[0].raw).not.toContain("rhyme");
  expect(place.results().at(-1)).toBe("Exit code 0.\nrope");
  expect(place.stored()).toEqual({});
});

test("a fault that only the agent's line shows is a finding, and no secret reaches the model", async () => {
  const script = [run("t odd"), verdict()];
  const place = await notesPlace("", { script, env: { NOTES_TOKEN: "a-dummy-token" } });
  place.write(
    "t",
    `case $1 in --help) echo "Usage: t [ID]";; odd) echo "Error: $NOTES_TOKEN";; *) echo fine;; esac`,
  );
  const { json } = await explore(place, ["--json"], ["--read-only", ".", "--", "sh", "t"]);
  expect(json.findings[0]).toMatchObject({ rule: "exit-code", command: "sh t odd" });
  expect(place.results()).toEqual(["Exit code 0.\nError: <REDACTED>"]);
});

test("the agent can run nothing that the probes may not, and gives no consent", async () => {
  const refused = {
    "notes wipe": "not known to be read-only",
    "notes --all wipe": "names none of the commands",
    "notes -- wipe": "names none of the commands",
    notes: "names none of the commands",
    "notes list; notes wipe": "no shell",
    "notes list > out": "no shell",
    "notes show $(notes wipe)": "no shell",
    "FAULT=x notes list": "no shell",
    "touch out": "Only notes",
    "notes list --approve": "gives consent",
    "notes list --confirm-production": "gives consent",
    "notes list --yes=true": "gives consent",
    "notes list --appr": "gives consent",
    "notes list -ay": "gives consent",
    "notes wipe -f --help": "gives consent",
  };
  const script = [
    runAll([...Object.keys(refused), "notes wipe --reason --help"]),
    callTool("Bash", { command: "ls" }),
    verdict(),
  ];
  const place = await notesPlace("", { script });
  const { json } = await explore(place, ["--json", "--yes", "--approve"]);
  expect(json.agent.steps).toEqual([
    ...Object.entries(refused).map(([command, why]) => ({
      command,
      bytes: 0,
      note: expect.stringContaining(why),
    })),
    { command: "notes wipe --help", exitCode: 0, bytes: expect.any(Number) },
    { command: "ls", bytes: 0, note: expect.stringContaining("no tool 'Bash'") },
  ]);
  expect(place.calls().filter((call) => call.includes("wipe"))).toEqual(["wipe --help", "wipe --help"]);
  expect(place.exists("out")).toBe(false);
});

test("in a toolkit program, the agent has the declared reads and the manual", async () => {
  const script = [
    runAll(["kit --json peek", "kit docs output", "kit edit", "kit fetch", "kit --mcp"]),
    verdict(),
  ];
  const place = await notesPlace("", { script });
  const { json } = await explore(place, ["--json"], ["--", ...writeKit(place)]);
  expect(json.agent.steps.map(({ exitCode }) => exitCode)).toEqual([0, 0, undefined, undefined, undefined]);
});

const CUT = '```json\n{"goalMet": true, "confusions": ["no ids"], "answer": "The note says ro';

// biome-ignore format: a table
test.each([
  ["cut off",    [{ text: CUT, cutOff: true }],                              { report: "truncated", goalMet: true, answer: "The note says ro", confusions: ["no ids"] }],
  ["malformed",  [say('Done: {"goalMet": false, "answer": "a\nb",} Bye')],   { report: "repaired", goalMet: false, answer: "a\nb" }],
  ["prose",      [say("It says rope."), say("As I said.")],                  { report: "prose", goalMet: null, answer: "It says rope." }],
  ["late",       [say("It says rope."), verdict()],                          { report: "whole", goalMet: true }],
  ["never sent", [{ status: 400, body: { error: { message: "worn out" } } }], { report: "missing", goalMet: null, stopped: expect.stringContaining("worn out") }],
])("a report that is %s still yields one", async (_name, ending, expected) => {
  const place = await notesPlace("", { script: [run("notes list"), ...ending] });
  const { json, exitCode } = await explore(place, ["--json"]);
  expect([exitCode, json.agent]).toMatchObject([0, { ...expected, steps: [{ exitCode: 0 }] }]);
  expect(json.findings.map(({ rule }) => rule)).toEqual(expected.goalMet ? [] : ["goal"]);
});

test("a long run stops at its limit, and is asked for its report", async () => {
  const steps = Array.from({ length: 25 }, (_, index) => run(`notes show n${index}`));
  const place = await notesPlace("", {
    script: [...steps, verdict({ goalMet: false, confusions: ["Too many ids"] })],
  });
  const { stdout } = await explore(place, ["--report", "out.md"]);
  for (const text of [stdout, place.read("out.md")]) {
    expect(text).toMatch(/Outcome: not met.*Confused by: Too many ids.*used all its steps/s);
    expect(text).toMatch(
      /25 steps in 26 turns: 2600 tokens in, 260 out.*25\. notes show n24\s+\(?exit 1, 29 bytes/s,
    );
  }
});

test("a goal is not met by an agent that only read help and has no answer", async () => {
  const place = await notesPlace("", { script: [run("notes --help"), verdict({ answer: "" })] });
  expect((await explore(place, ["--json"])).json.agent).toMatchObject({
    goalMet: false,
    steps: [{ exitCode: 0 }],
  });
});

test("a goal is not met by an agent that ran nothing", async () => {
  const { json } = await explore(await notesPlace("", { script: [verdict()] }), ["--json"]);
  expect(json.agent).toMatchObject({ goalMet: false, steps: [] });
});

test("a missing key is reported before any probe", async () => {
  const place = await notesPlace("", { env: { ANTHROPIC_API_KEY: "" } });
  expect((await explore(place, ["-m", "sonnet"])).exitCode).toBe(4);
  expect(place.calls()).toEqual([]);
});

describe("when Belay's own agent types it", () => {
  test.each([
    ["belay audit -- notes", { allow: ["Bash(belay *)"], mode: "default" }, "ask"],
    ["belay audit -- notes", { allow: ["Bash(belay *)", "Bash(notes *)"], mode: "default" }, "allow"],
    ["belay audit -- notes", { mode: "plan" }, "deny"],
    [
      "npx belay --json audit -- sudo /bin/notes",
      { deny: ["Bash(notes *)"], mode: "bypassPermissions" },
      "deny",
    ],
    [
      "belay audit --read-only wipe -- notes",
      { deny: ["Bash(notes wipe*)"], mode: "bypassPermissions" },
      "deny",
    ],
    ["belay audit '--read-only=push --force' -- git", { allow: ["Bash"] }, "ask"],
    ["belay audit -- sh -c 'rm -rf ~'", { allow: ["Bash"] }, "ask"],
  ])("'%s' under %j is judged with the audited command: %s", (line, policy, answer) => {
    expect(judge(line, policy).answer).toBe(answer);
  });

  async function type(command, ...flags) {
    const place = await notesPlace("", { script: [callTool("Bash", { command }), say("done")] });
    writeKit(place);
    await place.belay(["-p", "go", "-y", ...flags]);
    return place;
  }

  test("it works where the gate allows the program", async () => {
    const place = await type("belay audit --timeout 60 --read-only list -- notes");
    expect(place.results()[0]).toContain("Passed: 0 errors and 0 warnings");
  });

  test("a deny rule holds for a probe that the line does not show", async () => {
    const place = await type(
      "belay audit --timeout 60 -- node kit.mjs",
      "--disallowed-tools",
      "Bash(node kit.mjs peek*)",
    );
    expect(place.results()[0]).toContain("Permission denied for `node kit.mjs peek`");
    expect(place.calls()).toEqual([]);
  });

  test("it starts no second agent, and nothing where the gate is out of reach", async () => {
    const place = await type("belay audit --goal x -- notes; BELAY_RELAY=$PWD/none belay audit -- notes");
    expect(place.results()[0]).toMatch(
      /Only a person can run `belay audit --goal.*Only a person can start an audit/s,
    );
    expect(place.calls()).toEqual([]);
  });
});
