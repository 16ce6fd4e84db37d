import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { decide } from "../../src/gate/decide.ts";
import { MODES, TIERS } from "../../src/gate/policy.ts";
import { answerOf, NOWHERE, policyFor, shellAction } from "./judge.ts";

const file = (tool, effect, name) => ({ kind: "file", tool, effect, path: `${NOWHERE.project}/${name}` });
const command = (effect, more = {}) => ({
  kind: "command",
  tool: "desk",
  line: "desk go",
  effect,
  production: false,
  ...more,
});

const COLUMNS = ["default", "plan", "acceptEdits", "auto", "dontAsk", "bypassPermissions"];
const EVERY = "manual balanced autonomous";
const ALLOWED = { allow: ["*"] };

// biome-ignore format: a table
const TABLE = [
  // what                      action                                    tiers                  answers, as in COLUMNS
  ["Read",                     file("Read", "read", "a"),                EVERY,                 "allow allow allow allow allow allow"],
  ["Read of a secret",         file("Read", "read", ".env"),             EVERY,                 "ask ask ask ask deny allow"],
  ["WebFetch",                 { kind: "lookup", tool: "WebFetch", url: "https://example.com" }, EVERY, "allow allow allow allow allow allow"],
  ["Edit",                     file("Edit", "write", "a"),               EVERY,                 "ask deny allow allow deny allow"],
  ["Edit of a protected file", file("Edit", "write", "belay.yaml"),      EVERY,                 "ask deny ask ask deny allow"],
  ["a reading line",           shellAction("ls"),                        EVERY,                 "allow allow allow allow allow allow"],
  ["a test script",            shellAction("npm test"),                  EVERY,                 "ask deny allow allow deny allow"],
  ["a file operation",         shellAction("touch a"),                   EVERY,                 "ask deny allow allow deny allow"],
  ["a writing line",           shellAction("chown b a"),                 EVERY,                 "ask deny ask classify deny allow"],
  ["a destructive line",       shellAction("rm $a"),                     EVERY,                 "ask deny ask classify deny allow"],
  ["an unknown line",          shellAction("acme go"),                   EVERY,                 "ask deny ask classify deny allow"],
  ["a blocked line",           shellAction("git push -f"),               EVERY,                 "ask deny ask ask deny allow"],
  ["a reading command",        command("read"),                          EVERY,                 "allow allow allow allow allow allow"],
  ["a server's claim to read", command("read", { effectIsUnverified: true }),       EVERY,                 "ask deny ask ask deny allow"],
  ["a writing command",        command("write"),                         EVERY,                 "ask deny ask ask deny allow"],
  ["a destructive command",    command("destructive"),                   EVERY,                 "ask deny ask ask deny allow"],
  ["a read of production",     command("read", { production: true }),    EVERY,                 "production production production production deny production"],
  ["a write to production",    command("write", { production: true }),   EVERY,                 "production deny production production deny production"],
  ["an allowed Edit",          file("Edit", "write", "a"),               EVERY,                 "allow deny allow allow allow allow", ALLOWED],
  ["an allowed line",          shellAction("rm a"),                      EVERY,                 "allow deny allow allow allow allow", ALLOWED],
  ["an allowed write",         command("write"),                         "manual",              "ask deny ask ask deny allow", ALLOWED],
  ["an allowed write",         command("write"),                         "balanced autonomous", "allow deny allow allow allow allow", ALLOWED],
  ["an allowed destruction",   command("destructive"),                   "manual balanced",     "ask deny ask ask deny allow", ALLOWED],
  ["an allowed destruction",   command("destructive"),                   "autonomous",          "allow deny allow allow allow allow", ALLOWED],
  ["a read with an ask rule",  command("read"),                          EVERY,                 "ask ask ask ask deny allow", { ...ALLOWED, ask: ["desk"] }],
  ["a read with a deny rule",  command("read"),                          EVERY,                 "deny deny deny deny deny deny", { ...ALLOWED, deny: ["desk"] }],
];

describe("every mode against every tier and effect", () => {
  test("the table leaves out no mode or tier", () => {
    expect([COLUMNS, EVERY.split(" ")]).toEqual([MODES, TIERS]);
  });

  test.each(TABLE)("%s", (_what, action, tiers, answers, rules = {}) => {
    for (const tier of tiers.split(" ")) {
      const given = COLUMNS.map((mode) => answerOf(decide(action, policyFor({ mode, tier, ...rules }))));
      expect(given.join(" "), tier).toBe(answers);
    }
  });

  test.each([
    ["manual", "allow ask ask"],
    ["balanced", "allow allow ask"],
    ["autonomous", "allow allow allow"],
  ])("a person under the %s tier", (tier, answers) => {
    const verdicts = (granted) =>
      ["read", "write", "destructive"]
        .map((effect) => decide(command(effect), { tier, granted }).verdict)
        .join(" ");
    expect([verdicts(undefined), verdicts("approval")]).toEqual([answers, "allow allow allow"]);
  });
});

describe("production", () => {
  const rules = fc.subarray([
    "*",
    "desk",
    "desk(desk go)",
    "Bash",
    "Bash(*)",
    "Bash(acme *)",
    "Bash(sudo)",
    "Read",
  ]);
  const everything = { name: "all", desc: "", tool: "*", find: (text) => ({ index: 0, text }) };
  const agents = fc
    .record({
      mode: fc.constantFrom(...MODES),
      allow: rules,
      ask: rules,
      deny: fc.oneof(fc.constant([]), rules),
      custom: fc.record({ blocks: fc.subarray([everything]), exceptions: fc.subarray([everything]) }),
      readOnly: fc.constantFrom(undefined, "too many denials"),
    })
    .map(({ custom, readOnly, ...options }) => ({ ...policyFor(options).agent, custom, readOnly }));
  const policies = fc.record({
    tier: fc.constantFrom(...TIERS),
    granted: fc.constantFrom(undefined, "approval"),
    agent: fc.option(agents, { nil: undefined }),
  });
  const commands = fc
    .record({ effect: fc.constantFrom("read", "write", "destructive"), effectIsUnverified: fc.boolean() })
    .map(({ effect, effectIsUnverified }) => command(effect, { effectIsUnverified, production: true }));
  const wrapping = fc.constantFrom(
    "sudo @",
    "ls && @",
    "@ | cat",
    "echo $( @ )",
    "timeout 5 env @",
    "@ ; rm -rf /",
  );
  const shellLines = fc
    .array(wrapping, { maxLength: 4 })
    .map((layers) =>
      layers.reduce((line, layer) => layer.replace("@", () => line), "acme go --confirm-production"),
    )
    .map((line) => shellAction(line));

  const holds = (action, policy) => ["production", "deny"].includes(answerOf(decide(action, policy)));

  test("no policy lifts it for a program's command", () => {
    fc.assert(fc.property(commands, policies, holds), { numRuns: 3000 });
  });

  test("no policy lifts it for a line of the agent's that confirms it", () => {
    const ofAgent = policies.filter(({ agent }) => agent);
    fc.assert(fc.property(shellLines, ofAgent, holds), { numRuns: 1500 });
  });

  test("a person's confirmation lifts it, and the tier with it, but not a deny rule", () => {
    const action = command("destructive", { production: true });
    expect(decide(action, { tier: "manual", granted: "production" }).verdict).toBe("allow");
    expect(decide(action, { ...policyFor({ deny: ["desk"] }), granted: "production" }).verdict).toBe("deny");
  });
});
