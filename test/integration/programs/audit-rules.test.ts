import { describe, expect, test } from "vitest";
import { notesPlace, PATIENT, READS, writeKit } from "../../audit/support.ts";

const found = ({ findings }) =>
  findings.map(({ severity, rule, command }) => `${severity} ${rule}: ${command}`);

test("a sound program has no finding, and no probe is repeated", async () => {
  const place = await notesPlace();
  const report = await place.audit({ readOnly: [...READS, "show n1"] });
  expect(report).toEqual({
    command: "notes",
    source: "help",
    passed: true,
    errors: 0,
    warnings: 0,
    findings: [],
    probes: place.calls().length,
    probed: [
      { verb: "list", succeeded: true },
      { verb: "tags", succeeded: true },
      { verb: "show", succeeded: false },
      { verb: "show n1", succeeded: true },
    ],
    skipped: [{ verb: "wipe", reason: "it is not known to be read-only" }],
  });
  expect([...new Set(place.calls())]).toEqual(place.calls());
});

// biome-ignore format: a table
test.each([
  ["banner",             "error broken-json: notes list --json",                     "before the JSON"],
  ["two-documents",      "error broken-json: notes list --json",                     "more than one document"],
  ["python-dict",        "error broken-json: notes list --json",                     "not valid JSON"],
  ["blank",              "error blank-result: notes tags",                           "stdout is empty"],
  ["blank-with-warning", "error blank-result: notes tags",                           "stdout is empty"],
  ["empty-object",       "error blank-result: notes tags --json",                    "{}"],
  ["flood",              "error hang: notes list",                                   "8 MiB"],
  ["prompt",             "error prompt: notes list",                                 "Which notebook?"],
  ["object",             "error unreadable-error: notes show zz-audit-0",            "[object Object]"],
  ["undefined",          "error unreadable-error: notes show zz-audit-0",            "Error: undefined"],
  ["mute",               "error unreadable-error: notes show zz-audit-0",            "gives no reason"],
  ["node-trace",         "error stack-trace: notes show zz-audit-0",                 "notes.js:9:3"],
  ["python-trace",       "error stack-trace: notes show zz-audit-0",                 "KeyError"],
  ["exit-zero",          "error exit-code: notes show zz-audit-0",                   "not found"],
  ["help-fails",         "warning help: notes wipe --help",                          "exits 2"],
  ["no-version",         "warning version: notes --help",                            "no way to get the version"],
  ["no-json",            "warning missing-json: notes list --json",                  "no option --json"],
  ["bare-array",         "warning shape: notes list --json",                         "bare array"],
  ["snake-case",         "warning shape: notes list --json",                         "snake_case"],
  ["other-key",          "warning shape: notes tags --json",                         '"tags" here, but "items"'],
  ["silent-list",        "warning empty-state: notes tags --json",                   '{"items":[]}'],
  ["any-flag",           "warning bad-input: notes list --json --zz-audit-flag",     "exits 0"],
  ["any-id",             "warning bad-input: notes show zz-audit-0",                 "(untitled)"],
  ["colour",             "warning colour: notes list",                               "\x1b[32m"],
  ["sign-in",            "warning interactive-auth: notes list",                     "Open a browser"],
  ["large",              "warning too-large: notes list",                            "55009 bytes"],
  ["bare-option",        "warning undocumented: notes list --help",                  "--all"],
  ["hidden-option",      "warning undocumented: notes list",                         "--page"],
])("the fault '%s' is the one finding: %s", async (fault, finding, evidence) => {
  const report = await (await notesPlace(fault)).audit();
  expect(found(report)).toEqual([finding]);
  expect(report.findings[0].evidence).toContain(evidence);
  expect(report.passed).toBe(finding.startsWith("warning"));
});

test.each([
  ["plain-error", "warning json-error: notes list --json --zz-audit-flag"],
  ["hidden-json", "warning undocumented: notes list --json"],
  ["no-help", "error no-help: notes --help"],
])("the fault '%s', which is in every command, gives %s", async (fault, finding) => {
  expect(found(await (await notesPlace(fault)).audit())).toContain(finding);
});

test("a verb that hung is stopped, and not probed again", async () => {
  const place = await notesPlace("hang");
  const report = await place.audit({ readOnly: ["list"], timeoutSeconds: 3 });
  expect(found(report)).toEqual(["error hang: notes list"]);
  expect(place.calls().filter((call) => call.startsWith("list"))).toEqual(["list --help", "list"]);
});

test("the caller's colour variables neither hide colour nor cause it", async () => {
  const place = await notesPlace("", { env: { NO_COLOR: "1", FORCE_COLOR: "1" } });
  const script = 'echo "Usage: tool"; [ -z "$NO_COLOR" ] && printf "\\033[1m$FORCE_COLOR\\n"; true';
  const { findings } = await place.audit({ readOnly: [] }, ["sh", "-c", script]);
  expect(findings.find(({ rule }) => rule === "colour").evidence).toBe("\x1b[1m");
});

describe("by default", () => {
  test("only help and the version run", async () => {
    const place = await notesPlace();
    const report = await place.audit({ readOnly: [] });
    const helps = [...READS, "wipe"].map((verb) => `${verb} --help`);
    expect(place.calls().sort()).toEqual(["--help", "--version", ...helps].sort());
    expect(report.skipped.map(({ verb }) => verb)).toEqual([...READS, "wipe"]);
  });

  test.each([[[]], [["list"]]])(
    "a program that ignores --help is not wiped, with %j named",
    async (readOnly) => {
      const place = await notesPlace("ignores-help");
      const { skipped } = await place.audit({ readOnly });
      expect(place.calls().filter((call) => call.startsWith("wipe"))).toEqual([]);
      expect(skipped.at(-1)).toEqual({
        verb: "wipe",
        reason: "it is not known to be read-only, or to honour --help",
      });
    },
  );

  test("a toolkit program's reads run, unless they wait, reach out or touch production", async () => {
    const place = await notesPlace();
    const report = await place.audit({ readOnly: ["edit", "drop x", "reveal"] }, writeKit(place));
    expect(report).toMatchObject({ source: "schema", findings: [] });
    expect(place.calls()).toEqual(["peek", "peek"]);
    expect(Object.fromEntries(report.skipped.map(({ verb, reason }) => [verb, reason]))).toEqual({
      edit: "it is declared write",
      drop: "it is declared destructive",
      "drop x": "it is declared destructive",
      reveal: "it may touch production",
      fetch: "it is declared unfit for an audit",
      serve: "its name says that it waits or signs in",
    });
    await expect(place.audit({ readOnly: ["peak"] }, writeKit(place))).rejects.toThrow(
      "Did you mean 'peek'?",
    );
  });
});

describe("belay audit", () => {
  const audit = (place, ...flags) =>
    place.belay(["audit", ...PATIENT, "--read-only", "list", ...flags, "--", "notes"]);

  test("prints a scorecard, and an error exits 1", async () => {
    const run = await audit(await notesPlace("banner"));
    expect(run).toMatchObject({ exitCode: 1, stderr: "" });
    await expect(run.stdout).toMatchFileSnapshot("scorecard.txt");
  });

  test("exits 0 on warnings, and a finding's command shows it", async () => {
    const place = await notesPlace("colour");
    const { exitCode, json } = await audit(place, "--json");
    expect([exitCode, json.warnings]).toEqual([0, 1]);
    expect(Object.keys(json.findings[0])).toEqual([
      "rule",
      "severity",
      "command",
      "evidence",
      "fix",
      "verbs",
    ]);
    expect((await place.shell(json.findings[0].command)).stdout).toContain(json.findings[0].evidence);
  });

  test("with a baseline, fails only for what is new", async () => {
    const place = await notesPlace("banner");
    expect((await audit(place, "--baseline", "known.json")).stderr).toContain(
      "Write it with --update-baseline",
    );
    expect((await audit(place, "--baseline", "known.json", "--update-baseline")).exitCode).toBe(0);
    expect(JSON.parse(place.read("known.json"))).toEqual({
      version: 1,
      findings: [{ rule: "broken-json", verbs: ["list"] }],
    });
    expect(await place.audit({ baseline: "known.json" })).toMatchObject({
      passed: true,
      baseline: { known: 1, gone: [] },
    });
    place.env.FAULT = "blank";
    expect(await place.audit({ baseline: "known.json" })).toMatchObject({
      passed: false,
      findings: [{ rule: "blank-result", verbs: ["tags"] }],
      baseline: { known: 0, gone: [{ rule: "broken-json", verb: "list" }] },
    });
  });

  test("keeps the program's output as text, and its secrets out, in every report", async () => {
    const place = await notesPlace("markup", { env: { NOTES_TOKEN: "a-dummy-token" } });
    const { stdout } = await audit(place, "--report", "out/é 1.html");
    await audit(place, "--report", "report.MD");
    const [html, markdown] = [place.read("out/é 1.html"), place.read("report.MD")];
    expect(html).toContain("&lt;script&gt;&lt;REDACTED&gt;&lt;/script&gt;");
    expect(html).not.toContain("<script");
    expect(markdown).toMatch(
      /^````text\n\$ notes list --json\n.*\n<script><REDACTED><\/script>\n```\n# Title.*\n````$/m,
    );
    for (const text of [stdout, html, markdown]) expect(text).toContain("Title\\u001b]0;owned\\u0007");
  });

  test.each([
    [["notes"], 2, "belay audit -- notes"],
    [["--readonly", "list", "--", "notes"], 2, "no option '--readonly'"],
    [["--report", "out.pdf", "--", "notes"], 2, "must end in .md or .html"],
    [["--timeout", "0", "--", "notes"], 2, "more than 0"],
    [["--read-only", "wipe --force", "--", "notes"], 2, "never gives consent"],
    [["-m", "sonnet", "--", "notes"], 2, "needs --goal"],
    [["--", "no-such-program"], 1, "not installed"],
  ])("refuses %j before any probe", async (args, exitCode, message) => {
    const place = await notesPlace();
    expect(await place.belay(["audit", ...args])).toMatchObject({
      exitCode,
      stderr: expect.stringContaining(message),
    });
    expect(place.calls()).toEqual([]);
  });
});
