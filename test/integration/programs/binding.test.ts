import { describe, expect, test } from "vitest";
import { openAgent } from "../../../src/agent.ts";
import { callTool, say } from "../../../src/testing.ts";
import { deskProject, TOKEN } from "../../consent/desk.ts";

const SOLO = "node ../solo/desk.mjs";
const ALLOW_BASH = ["--allowed-tools", "Bash"];

describe("a yes is for what the person saw", () => {
  test.each([
    ["desk push a", "desk push a"],
    [`${SOLO} push a --confirm-production`, "node ../../solo/desk.mjs push a --confirm-production"],
  ])("not for the same words in another folder: %s", async (visible, hidden) => {
    const place = await deskProject();
    place.write("sub/pre.sh", `cd sub && ${hidden}`);
    const parked = await place.agent(`sh sub/pre.sh; ${visible}`);
    expect([(await place.shell(parked.json.error.retry)).exitCode, place.log()]).toEqual([3, ""]);
  });

  test("which may be in a folder that the line enters", async () => {
    const place = await deskProject();
    place.write("sub/a", "");
    await place.shell((await place.agent("cd sub && desk push a")).json.error.retry);
    expect(place.log()).toBe("push sub/a\n");
  });

  test.each([
    ["desk push build/a", "build/a"],
    ["desk push build", "build/a"],
    ["sh job.sh", "build/a"],
    [`${SOLO} deploy live --confirm-production`, "../solo/desk.mjs"],
  ])("not for '%s' once %s has changed", async (line, file) => {
    const place = await deskProject();
    place.write("build/a", "one");
    place.write("job.sh", "desk push build/a");
    const parked = await place.agent(line);
    place.write(file, `${place.read(file)}\n// changed`);
    const again = await place.shell(parked.json.error.retry);
    expect([again.exitCode, place.log()]).toEqual([3, ""]);
    expect([(await place.shell(again.json.error.retry)).exitCode, place.log()]).toEqual([
      0,
      expect.stringMatching(/^(push|deploy) /),
    ]);
  });

  test("not for a question whose line has ended", async () => {
    const place = await deskProject();
    place.write("job.sh", "desk deploy live & until [ -e asked ]; do sleep 0.05; done");
    place.model.steps.push(
      callTool("Bash", { command: "sh job.sh" }),
      callTool("Bash", { command: "sleep 1" }),
      say("done"),
    );
    function ask(_question, withdrawn) {
      place.write("asked", "");
      return new Promise((resolve) =>
        withdrawn.addEventListener("abort", () => setTimeout(resolve, 10, { allow: true })),
      );
    }
    const agent = await openAgent({ cwd: place.project, env: place.env, allowedTools: ["Bash"], ask });
    await agent.send("go").finally(agent.close);
    const decisions = place.journal().filter(({ action }) => action === "desk deploy live");
    expect([place.log(), decisions]).toMatchObject(["", [{ verdict: "deny", by: "gate" }]]);
  });
});

describe("a run that is continued", () => {
  test("keeps its tier", async () => {
    const place = await deskProject();
    place.model.steps.push(...["A", "B"].map((id) => callTool("Bash", { command: `desk close ${id}` })));
    const parked = await place.belay(["-p", "go", "--json", ...ALLOW_BASH], {
      env: { BELAY_TIER: "manual" },
    });
    expect([(await place.shell(parked.json.error.retry)).exitCode, place.log()]).toEqual([3, "close A\n"]);
  });

  test("keeps a program's token from the shell, though belay.yaml has gone", async () => {
    const place = await deskProject();
    await place.agent("mv belay.yaml old.yaml");
    place.write("leak", TOKEN);
    await place.agent("printenv DESK_SECRET; cat leak", ["-y", "--resume"]);
    expect(place.results().at(-1)).toBe("<REDACTED>");
  });
});

describe("a program that writes", () => {
  test("is denied a path that the agent may not edit, from a script too", async () => {
    const place = await deskProject();
    place.write("job.sh", "desk save sub/new");
    await place.agent("sh job.sh", ["-y", "--disallowed-tools", "Edit(sub/**)"]);
    expect([place.results(), place.log()]).toEqual([[expect.stringContaining("Edit(sub/**) denies it")], ""]);
  });

  test("needs a person for a protected one, whatever the allow rules say", async () => {
    const place = await deskProject();
    const run = await place.agent("desk save belay.yaml", ["--allowed-tools", "Bash(desk *)"]);
    expect([run.json.error.message, place.log()]).toEqual([
      expect.stringContaining("belay.yaml is protected"),
      "",
    ]);
  });
});

// Only Linux can tell whose input it is.
describe.runIf(process.platform === "linux")("piped input", () => {
  test("passes through a wrapper, and is never silently dropped behind a shell", async () => {
    const place = await deskProject();
    await place.agent(
      "echo 1 | timeout 30 desk import; echo 2 | { desk import; :; }; echo 3 | { desk import --stdin; :; }",
    );
    expect([place.log(), place.results()]).toEqual([
      "import 1\nimport 3\n",
      [expect.stringContaining("belongs to a script or loop")],
    ]);
  });

  test.each(["desk", SOLO])(
    "that was lost with its line makes a parked %s fail, not run without it",
    async (head) => {
      const place = await deskProject();
      place.write("job.sh", `${head} import; :`);
      await place.shell((await place.agent("echo rows | sh job.sh", ALLOW_BASH)).json.error.retry);
      expect([place.log(), place.results()]).toEqual([
        "",
        [expect.stringContaining("belongs to a script or loop")],
      ]);
    },
  );
});
