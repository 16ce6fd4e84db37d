import { describe, expect, test } from "vitest";
import { openAgent } from "../../../src/agent.ts";
import { callTool, say } from "../../../src/testing.ts";
import { DESK, deskProject, TOKEN } from "../../consent/desk.ts";

const SOLO = "node ../solo/desk.mjs";
const ALLOW_BASH = ["--allowed-tools", "Bash"];

describe("an installed program in the agent's shell", () => {
  test("is named in the prompt, works in a pipeline, and its token reaches nobody", async () => {
    const place = await deskProject();
    await place.agent(
      `desk list --json | cut -c1-200; printenv DESK_SECRET || echo unset; grep -rc ${TOKEN.slice(0, 10)} "$(command -v desk)"`,
    );
    expect(place.results()[0].split("\n").slice(0, 3)).toEqual([
      '{"count":1,"items":[{"id":"T1","token":"<REDACTED>","length":21}]}',
      "unset",
      "0",
    ]);
    expect(place.model.requests[0].body.system[0].text).toMatch(/Installed programs.*: desk\./);
    expect(JSON.stringify([place.model.requests.map(({ raw }) => raw), place.stored()])).not.toContain(TOKEN);
  });

  test("reads what is piped to it, but not the input of a loop around it", async () => {
    const place = await deskProject();
    await place.agent(
      "desk show A | desk import; printf 'B\\nC\\n' | while read -r id; do desk close $id; done",
    );
    expect(place.log()).toBe(
      process.platform === "linux" ? "import id  A\nclose B\nclose C\n" : "import id  A\nclose B\n",
    );
  });

  test.each([
    ["desk list | head -1", "TOKEN"],
    ["for id in a b; do desk show $id; done", "id  a\nid  b"],
    ["desk close --help", "usage: desk close"],
    ["desk close T1", "Permission denied"],
    ["verb=close; desk $verb T1", "Permission denied"],
  ])("in plan mode, '%s' gives %j", async (line, result) => {
    const place = await deskProject();
    await place.agent(line, ["--permission-mode", "plan"]);
    expect([place.results(), place.log()]).toEqual([[expect.stringContaining(result)], ""]);
  });

  test("is denied by a rule about its verb, under an alias and from a script too", async () => {
    const place = await deskProject();
    place.write("hidden.sh", "desk c T1; echo status $?");
    await place.agent("sh hidden.sh", ["-y", "--disallowed-tools", "Bash(desk close)"]);
    expect([place.results(), place.log()]).toEqual([
      [expect.stringMatching(/Permission denied.*\nstatus 126$/)],
      "",
    ]);
  });

  test("cannot be used to reach Belay's own files", async () => {
    const place = await deskProject();
    await place.agent('desk show "$BELAY_HOME/settings.json"');
    expect(place.results()).toEqual([expect.stringContaining("one of Belay's own files")]);
  });

  test("cannot be given a file that a rule denies, even from a script", async () => {
    const place = await deskProject();
    place.write("private/a", "");
    place.write("hidden.sh", "desk close private/a");
    await place.agent("sh hidden.sh", ["-y", "--disallowed-tools", "Read(private/**)"]);
    expect([place.results(), place.log()]).toEqual([
      [expect.stringContaining("Read(private/**) denies it")],
      "",
    ]);
  });

  test("is not there until the project is trusted, and its variables are hidden even so", async () => {
    const place = await deskProject();
    await place.belay(["trust", "--revoke"]);
    const run = await place.agent("printenv DESK_SECRET; desk list");
    expect([run.stderr, place.results()]).toEqual([
      expect.stringContaining("belay trust"),
      [expect.stringMatching(/^bash.*desk: command not found/)],
    ]);
  });
});

describe("a line in which the gate can see the question", () => {
  test.each(["desk wipe T1", `${SOLO} wipe T1 --approve`])(
    "parks before any of it runs, and one yes covers '%s'",
    async (command) => {
      const place = await deskProject();
      const parked = await place.agent(`touch before && ${command} && touch after`, ALLOW_BASH);
      expect([parked.exitCode, parked.json.error.code, place.exists("before")]).toEqual([
        3,
        "APPROVAL_REQUIRED",
        false,
      ]);
      expect((await place.shell(parked.json.error.retry)).json.message).toBe("done");
      expect([place.log(), place.exists("after")]).toEqual(["wipe T1\n", true]);
    },
  );

  test("needs a new yes for each further time round a loop", async () => {
    const place = await deskProject();
    const first = await place.agent("for n in 1 2; do desk deploy live; done");
    const second = await place.shell(first.json.error.retry);
    expect([second.json.error.code, place.log()]).toEqual([
      "PRODUCTION_CONFIRMATION_REQUIRED",
      "deploy live\n",
    ]);
  });
});

describe.each([
  ["an installed program", "desk"],
  ["a program of its own", SOLO],
])("%s that meets the gate in mid-line", (_name, head) => {
  async function halted() {
    const place = await deskProject();
    place.write(
      "job.sh",
      `echo first >> steps; echo begun\necho rows | DESK_ACCOUNT=other ${head} import || echo fallback >> steps\necho last >> steps\n`,
    );
    return { place, parked: await place.agent("trap '' TERM; sh job.sh; echo outer >> steps", ALLOW_BASH) };
  }

  test("kills the line, and after a yes that invocation alone runs, once, with its input", async () => {
    const { place, parked } = await halted();
    expect(parked.json.error.details).toMatchObject({
      action: "desk import",
      preview: expect.stringMatching(/DESK_ACCOUNT=other.*import\nwith this input:\nrows/),
    });
    expect([parked.exitCode, place.read("steps"), place.log()]).toEqual([3, "first\n", ""]);

    expect((await place.shell(parked.json.error.retry)).json.message).toBe("done");
    expect([place.read("steps"), place.log(), place.model.requests.length]).toEqual([
      "first\n",
      "import rows\n",
      2,
    ]);
    expect(place.results()[0]).toMatch(
      /killed at `desk import`.*Output until then:\nbegun\n.*ran by itself:\ndone +import/s,
    );
  });

  test("tells the model what ran after a no, too", async () => {
    const { place, parked } = await halted();
    await place.belay(["approvals", "deny", parked.json.error.details.approvalId, "--reason", "not today"]);
    expect([place.results(), place.log()]).toEqual([
      [expect.stringMatching(/begun\nPermission denied.*not today/)],
      "",
    ]);
  });

  test("makes the line wait while a person answers, beyond the line's own time limit", async () => {
    const place = await deskProject();
    place.write("job.sh", `${head} wipe A; ${head} wipe B || echo refused`);
    place.model.steps.push(callTool("Bash", { command: "sh job.sh", timeout: 6000 }), say("done"));
    const ask = async ({ action }) => {
      if (action.endsWith("A")) await new Promise((resolve) => setTimeout(resolve, 6500));
      return { allow: action.endsWith("A") };
    };
    const agent = await openAgent({ cwd: place.project, env: place.env, allowedTools: ["Bash"], ask });
    await agent.send("go").finally(agent.close);
    expect([place.log(), place.results()[0]]).toEqual([
      "wipe A\n",
      expect.stringMatching(/done +wipe.*Permission denied.*refused$/s),
    ]);
  });
});

test("a program that has changed since it was parked is asked about again", async () => {
  const place = await deskProject();
  place.write("job.sh", `${SOLO} wipe T1`);
  const parked = await place.agent("sh job.sh", ALLOW_BASH);
  place.write("../solo/desk.mjs", `${place.read("../solo/desk.mjs")}\n// changed`);
  const again = await place.shell(parked.json.error.retry);
  expect([again.exitCode, place.log()]).toEqual([3, ""]);
  expect(again.json.error.details.approvalId).not.toBe(parked.json.error.details.approvalId);
});

test("an invocation that was given a secret is refused, not stored", async () => {
  const place = await deskProject();
  place.write("job.sh", `DESK_TOKEN=made-up-in-a-script ${SOLO} wipe T1`);
  const run = await place.agent("sh job.sh", ALLOW_BASH);
  expect([run.exitCode, place.results(), place.log()]).toEqual([
    0,
    [expect.stringContaining("given a secret")],
    "",
  ]);
  expect(JSON.stringify(place.stored())).not.toContain("made-up-in-a-script");
});

test.each([
  ["wipe T1 --approve", "APPROVAL_REQUIRED"],
  ["wipe T1 --yes", "APPROVAL_REQUIRED"],
  ["deploy live --confirm-production", "PRODUCTION_CONFIRMATION_REQUIRED"],
])("the agent's '%s' is no consent when Belay cannot be reached", async (words, code) => {
  const place = await deskProject();
  const line = `${SOLO} ${words} --json`;
  const env = { BELAY_AGENT: "balanced", BELAY_RELAY: place.path("no-such-socket") };
  const byAgent = await place.shell(line, { env });
  expect([byAgent.exitCode, byAgent.json.error?.code, place.log()]).toEqual([3, code, ""]);
  expect((await place.shell(line)).exitCode).toBe(0);
});

test("an installed program gets only those of the shell's variables that its options name", async () => {
  const place = await deskProject();
  const probe = `new CLISpec({
    name: "probe",
    options: [{ long: "--team", type: "str", env: "DESK_TEAM" }],
    fn: ({ flags, env }) => ({ team: flags.team, url: env.DESK_URL ?? "unset", home: env.HOME }),
  }),`;
  place.write("desk.mjs", DESK.replace("subcommands: [", `subcommands: [${probe}`));
  await place.belay(["trust"]);
  await place.agent("DESK_TEAM=ops DESK_URL=elsewhere HOME=/elsewhere desk probe --json");
  expect(JSON.parse(place.results()[0])).toEqual({ team: "ops", url: "unset", home: place.home });
});
