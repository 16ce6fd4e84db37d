import { Writable } from "node:stream";
import { expect, test } from "vitest";
import { BELAY } from "../../src/commands/belay.ts";
import { ownTools } from "../../src/commands/mcp/own-tools.ts";
import { judgeLine } from "../../src/commands/plugin/verdict.ts";
import { Secrets } from "../../src/core/secrets.ts";
import { shellLine } from "../../src/core/text.ts";
import { decide } from "../../src/gate/decide.ts";
import { analyseShell } from "../../src/gate/shell/analyse.ts";
import { CLISpec } from "../../src/index.ts";
import { leafPaths, slotsOf } from "../../src/program/node.ts";
import { takesValue } from "../../src/program/option.ts";
import { offerOf } from "../../src/serve/mcp-offer.ts";
import { runProgram } from "../../src/serve/run-program.ts";
import { callTool, say, testCli } from "../../src/testing.ts";
import { policyFor } from "../gate/judge.ts";
import { ROOT, scratch } from "../support/scratch.ts";

/** Each command that only a person may run, with the words that decide it where some do. */
const PERSON_ONLY = {
  "": /--(print|ndjson|(openai-)?log(in|out))/,
  "accounts select": true,
  acp: true,
  "approvals approve": true,
  "approvals deny": true,
  "approvals inbox": true,
  audit: /--goal/,
  "context adopt": true,
  "environment key add": true,
  "environment key new": true,
  "environment key show": true,
  "import claude": true,
  "import cloclo": true,
  "import codex": true,
  login: true,
  logout: true,
  "mcp add": true,
  "mcp add-json": true,
  "mcp list": /--mcp-config/,
  "mcp login": true,
  "mcp logout": true,
  "mcp remove": true,
  "mcp tools": /--mcp-config/,
  "permissions tier": /tier \w/,
  "plugin install": true,
  "plugin uninstall": true,
  "skills capture": true,
  "skills install": /^(?!.*--(list|dry-run))/,
  "skills update": /^(?!.*--dry-run)/,
  "storage adopt": true,
  "storage forget": /^(?!.*--dry-run)/,
  "storage prune": /^(?!.*--dry-run)/,
  "tool enable": true,
  "tool install": true,
  "tool remove": true,
  "tool update": true,
  trust: /^(?!.*--check)/,
  worker: true,
  "workspace apply": true,
  "workspace diff": /--output/,
  "workspace restore": /--disk/,
  "workspace snapshot": /--secret-files/,
};

const SERVED =
  `models new docs define packages_install build deploy logs context_view service_new service_view service_versions
  skills_search skills_load skills_resource skills_list skills_info skills_create addons_list addons_install addons_remove
  operations_wait operations_describe operations_list operations_cancel operations_logs`.split(/\s+/);

/** A node with its declarations, but with handlers that do nothing. */
function harmless(node) {
  if (node.subcommands.length) return { ...node, subcommands: node.subcommands.map(harmless) };
  const lookUps = { resolve: undefined, effect: undefined, production: undefined, preview: undefined };
  return { ...node, ...lookUps, fn: () => ({ ran: true }) };
}

const HARMLESS = { ...BELAY, spec: harmless(BELAY.spec), defaultLeaf: harmless(BELAY.defaultLeaf) };

const wordsOf = (option) => (takesValue(option) ? [option.long, option.choices?.[0] ?? "1"] : [option.long]);

/** A leaf with the least that it takes, with all of its operands, and with each of its options. */
function linesOf(verbs, leaf) {
  const operands = (slots) => slots.map(() => (leaf === BELAY.defaultLeaf ? "two words" : "1"));
  const least = operands(slotsOf(leaf).filter(({ required }) => required));
  const tails = [least, operands(slotsOf(leaf)), ...leaf.options.map((each) => [...wordsOf(each), ...least])];
  return tails.map((tail) => {
    const args = [...verbs, ...tail];
    const line = shellLine(["belay", ...args]);
    const rule = PERSON_ONLY[verbs.join(" ")] ?? false;
    return { args, line, tool: verbs.join("_"), isPersonOnly: rule.test?.(line) ?? rule };
  });
}

const LINES = [
  ...linesOf([], BELAY.defaultLeaf),
  ...leafPaths(BELAY.spec).flatMap((path) =>
    linesOf(
      path.slice(1).map(({ name }) => name),
      path.at(-1),
    ),
  ),
];

async function outcomeOf(args, env, cwd) {
  let text = "";
  const stdout = new Writable({
    write(chunk, _encoding, done) {
      text += chunk;
      done();
    },
  });
  const { signal } = new AbortController();
  const host = { env, cwd, signal, stdout, stderr: stdout, readPipedInput: () => "none" };
  await runProgram(HARMLESS, ["--json", "--approve", ...args], host);
  const { ran, error } = JSON.parse(text);
  return ran ? "runs" : error.message.replace(/^Only a person can run .*/, "refused");
}

test("the agent's shell, permissions check, MCP and the plugin agree about every command", async () => {
  const place = await scratch({ files: { lines: LINES.map(({ line }) => line).join("\n") } });
  const { project: cwd } = place;
  const env = { ...place.env, BELAY_TIER: "autonomous" };
  const site = { cwd, env, secrets: new Secrets(), signal: new AbortController().signal, warn() {} };
  const checked = await place.belay("permissions check --file lines --allowed-tools Bash --json".split(" "));
  const served = [...offerOf(BELAY).tools.keys()];
  expect(served.toSorted()).toEqual(SERVED.toSorted());
  expect(LINES.map(({ tool }) => tool.replaceAll("_", " "))).toEqual(
    expect.arrayContaining(Object.keys(PERSON_ONLY)),
  );

  for (const [index, { args, line, tool, isPersonOnly }] of LINES.entries()) {
    const { decision, reason } = checked.json.items[index];
    const plugin = await judgeLine({ command: line, isPlanning: false }, HARMLESS, site);
    expect
      .soft(
        {
          person: await outcomeOf(args, env, cwd),
          agent: await outcomeOf(args, { ...env, BELAY_AGENT: "autonomous" }, cwd),
          // A block rule may give the reason first, and may ask about a command that is open.
          checkAsks: isPersonOnly ? decision === "ask" : reason.startsWith("only a person"),
          pluginAsks: /consent that is yours alone/.test(plugin?.reason),
          isServedThoughRefused: isPersonOnly && served.includes(tool),
          isAllowedThoughUnserved: plugin?.decision === "allow" && !served.includes(tool),
        },
        line,
      )
      .toEqual({
        person: "runs",
        agent: isPersonOnly ? "refused" : "runs",
        checkAsks: isPersonOnly,
        pluginAsks: isPersonOnly,
        isServedThoughRefused: false,
        isAllowedThoughUnserved: false,
      });
  }
});

test("a new command of Belay's is not served until it says so", () => {
  const toolsWith = (fields) => {
    const subcommands = [new CLISpec({ name: "fresh", fn() {}, ...fields })];
    return [...offerOf({ ...BELAY, spec: { ...BELAY.spec, subcommands } }).tools.keys()];
  };
  expect([toolsWith({}), toolsWith({ served: true })]).toEqual([[], ["fresh"]]);
});

test("belay mcp serve offers none of a person's commands", () => {
  for (const tool of ownTools(BELAY, []).values()) {
    const input = { id: "a", path: "a", query: "a", commit: "abcdef0" };
    const line = tool.toArgv(input, {}).join(" ");
    expect(Object.keys(PERSON_ONLY).filter((verbs) => verbs && line.startsWith(verbs))).toEqual([]);
  }
});

test("a gate that was not given the command tree asks about every belay command", () => {
  const line = "belay docs";
  const parts = analyseShell(line, { cwd: "/nowhere", home: "/nowhere" });
  const decision = decide({ kind: "shell", tool: "Bash", line, parts }, policyFor({ allow: ["Bash"] }));
  expect(decision.verdict).toBe("ask");
});

const FROM_LIBRARY = `
  import { openAgent } from ${JSON.stringify(`${ROOT}/dist/lib/agent.js`)};
  const agent = await openAgent({ cwd: process.cwd(), env: process.env, permissionMode: "dontAsk", allowedTools: ["Bash"] });
  await agent.send("go").finally(agent.close);`;

const RUN = ["-p", "go", "--json", "--permission-mode", "dontAsk", "--allowed-tools", "Bash"];

test.each([
  ["belay -p", (place) => place.belay(RUN)],
  [
    "a background run",
    async (place) => place.belay(["operations", "wait", (await place.belay([...RUN, "--async"])).json.name]),
  ],
  ["belay/agent", (place) => place.node(["--input-type=module", "-e", FROM_LIBRARY])],
])("the gate of %s tells a person's commands from the others", async (_route, run) => {
  const calls = ["belay skills capture a", "belay approvals list"].map((command) =>
    callTool("Bash", { command }),
  );
  const place = await scratch({ script: [...calls, say("done")] });
  await run(place);
  expect(place.model.requests.flatMap(({ toolResults }) => toolResults.slice(-1))).toEqual([
    expect.stringContaining("only a person can give that consent"),
    expect.stringContaining("Nothing is waiting"),
  ]);
});

test("a toolkit program's leaves are served and open to the agent unless they say otherwise", async () => {
  const fn = () => ({ ran: true });
  const spec = new CLISpec({
    name: "desk",
    subcommands: [
      new CLISpec({ name: "list", fn }),
      new CLISpec({ name: "notes", served: false, fn }),
      new CLISpec({ name: "grant", personOnly: true, fn }),
    ],
  });
  const exitCode = async (verb, env) => (await testCli(spec, [verb], { env })).exitCode;
  const agent = { BELAY_AGENT: "autonomous" };
  expect([...offerOf({ head: "desk", spec }).tools.keys()]).toEqual(["list"]);
  expect([
    await exitCode("notes", agent),
    await exitCode("grant", agent),
    await exitCode("grant", {}),
  ]).toEqual([0, 3, 0]);
});
