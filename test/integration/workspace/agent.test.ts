import { describe, expect, test } from "vitest";
import { openAgent } from "../../../src/agent.ts";
import { callTool, say } from "../../../src/testing.ts";
import { TOKEN } from "../../consent/desk.ts";
import { runCalls } from "../../support/calls.ts";
import { scratch, serve } from "../../support/scratch.ts";
import { mountedDesk } from "../../workspace/desk.ts";

const VIRTUAL = ["--workspace", "virtual"];
const BASH_ALLOWED = [...VIRTUAL, "--allowed-tools", "Bash(*)"];

const resultsOf = (place, calls, flags = ["-y"]) => runCalls(place, calls, [...VIRTUAL, ...flags]);

describe("under --workspace virtual", () => {
  test("every file and shell tool works on the mounts", async () => {
    const place = await mountedDesk();
    const results = await resultsOf(
      place,
      [
        ["Write", { file_path: "src/new.ts", content: "one\r\ntwo\r\nthree\r\n" }],
        ["Edit", { file_path: "/data/a.txt", old_string: "beta", new_string: "two" }],
        ["Read", { file_path: "/data/a.txt" }],
        ["Glob", { pattern: "**/*.ts" }],
        ["Grep", { pattern: "^TWO$", path: "/", "-i": true, "-B": 1, output_mode: "content" }],
        ["Bash", { command: "wc -l < src/new.ts; desk list --json | jq -r '.items[0].id'" }],
        ["Write", { file_path: "/docs/new.md", content: "x" }],
      ],
      [],
    );
    expect(results).toEqual([
      expect.stringContaining("/workspace/src/new.ts"),
      expect.stringContaining("/data/a.txt"),
      "1\talpha\n2\ttwo",
      "src/new.ts",
      "/data/a.txt\n1-alpha\n2:two\n\nsrc/new.ts\n1-one\n2:two",
      "3\nT1",
      expect.stringContaining("Read-only file system"),
    ]);
    expect([place.read("data/a.txt"), place.exists("src")]).toEqual(["alpha\ntwo\n", false]);
    expect((await place.belay(["exec", "ls src"])).stdout).toBe("new.ts\n");
    expect(place.model.requests[0].body.system[0].text).toMatch(
      /Working directory: \/workspace\n.*\/docs \(disk, read\).*desk/s,
    );
    expect(JSON.stringify([place.model.requests.map(({ raw }) => raw), place.stored()])).not.toContain(TOKEN);
  });

  test("no tool reaches the host, even with -y", async () => {
    const place = await mountedDesk();
    const local = await serve((_request, response) => response.end("host-secret"));
    place.write("private.txt", "host-secret");
    await place.shell("ln -s ../private.txt data/link");
    const path = place.path("private.txt");
    const results = await resultsOf(place, [
      ["Read", { file_path: path }],
      ["Read", { file_path: "/data/link" }],
      ["Grep", { pattern: "host-", path: "/", output_mode: "content" }],
      ["Bash", { command: `cat ${path} /data/../private.txt /data/link; env; desk save /etc/hostname` }],
      ["WebFetch", { url: local.url, prompt: "what?" }],
      ["Write", { file_path: path, content: "changed" }],
    ]);
    expect(results.join()).not.toMatch(/host-secret|BELAY_HOME/);
    expect([place.read("private.txt"), place.log(), local.requests.length]).toEqual(["host-secret", "", 0]);
  });

  test("a project's rules hold for its mounted folders, through links and computed paths", async () => {
    const place = await mountedDesk({
      settings: { permissions: { deny: ["Read(data/hr/**)", "Edit(keep)"] } },
    });
    place.write("data/hr/pay.txt", "salary-figures");
    await place.belay(["exec", "ln -s /data/hr hr; echo kept > keep"]);
    const results = await resultsOf(place, [
      ["Read", { file_path: "hr/pay.txt" }],
      ["Grep", { pattern: "salary", path: "hr", output_mode: "content" }],
      ["Grep", { pattern: "salary", path: "/data", output_mode: "content" }],
      [
        "Bash",
        {
          command: 'd=h; cat /data/$d"r"/pay.txt; grep -r salary /data; k=ke; echo x | tee $k"ep"; cat keep',
        },
      ],
    ]);
    expect(results.join()).not.toContain("salary-figures");
    expect(results[3]).toMatch(/kept.*Permission denied/s);
  });

  test("a search passes over a secret file, and naming it asks", async () => {
    const place = await mountedDesk();
    place.write("data/.env", "alpha=hidden-value");
    await place.agent("grep -r alpha /data", VIRTUAL);
    expect(place.results()[0]).toMatch(/^\/data\/a.txt:alpha(?!.*hidden-value)/s);
    const parked = await place.agent("cat /data/.env", VIRTUAL);
    expect((await place.shell(parked.json.error.retry)).exitCode).toBe(0);
    expect(place.results()).toEqual(["alpha=hidden-value"]);
  });

  test("a write to disk parks under the manual tier, and runs in the workspace after a yes", async () => {
    const place = await mountedDesk({ settings: { tier: "manual" } });
    place.model.steps.push(
      callTool("Bash", { command: "echo kept > /tmp/draft" }),
      callTool("Bash", { command: "cp /tmp/draft /data/b.txt" }),
      say("done"),
    );
    const parked = await place.belay(["-p", "go", "--json", ...BASH_ALLOWED]);
    expect([parked.exitCode, place.exists("data/b.txt")]).toEqual([3, false]);
    expect((await place.shell(parked.json.error.retry)).json.message).toBe("done");
    expect(place.read("data/b.txt")).toBe("kept\n");
  });

  test("a program that meets the gate in mid-line is parked alone", async () => {
    const place = await mountedDesk();
    const line = "desk close A; v=import; cd /data; export N=1; echo in | desk $v || desk close B";
    const parked = await place.agent(line, BASH_ALLOWED);
    expect([parked.exitCode, place.log()]).toEqual([3, "close A\n"]);
    expect((await place.shell(parked.json.error.retry)).exitCode).toBe(0);
    expect(place.log()).toBe("close A\nimport in\n");
  });

  test("a computed write that needs a person stops the line, or waits for the one who is there", async () => {
    const place = await mountedDesk();
    const command = "f=belay.yaml; echo x > /data/$f; echo after";
    await place.agent(command, BASH_ALLOWED);
    expect(place.results()[0]).toMatch(/killed at `Bash \/data\/belay.yaml`.*protected/s);
    expect(place.exists("data/belay.yaml")).toBe(false);

    place.model.steps.push(callTool("Bash", { command }), say("done"));
    const asked = [];
    const agent = await openAgent({
      ...{ cwd: place.project, env: place.env, workspace: "virtual", allowedTools: ["Bash(*)"] },
      ask: async ({ action }) => ({ allow: asked.push(action) > 0 }),
    });
    await agent.send("go").finally(agent.close);
    expect([asked, place.results(), place.read("data/belay.yaml")]).toEqual([
      ["Bash /data/belay.yaml"],
      ["after"],
      "x\n",
    ]);
  });

  test("the agent's consent flag is a question, and production parks even with -y", async () => {
    const place = await mountedDesk();
    const run = await place.agent("desk deploy live --confirm-production", [...VIRTUAL, "-y"]);
    expect([run.json.error.code, place.log()]).toEqual(["PRODUCTION_CONFIRMATION_REQUIRED", ""]);
    await place.shell(run.json.error.retry);
    expect(place.log()).toBe("deploy live\n");
  });

  test("plan mode lets the agent read manuals and mounts", async () => {
    const place = await mountedDesk();
    await place.agent("man; man desk close; desk show A; head -1 /data/a.txt", [
      ...VIRTUAL,
      ...["--permission-mode", "plan"],
    ]);
    expect(place.results()[0]).toMatch(/usage: desk close.*id {2}A\nalpha$/s);
  });

  test("a line ends at its timeout, and hooks still run on the host", async () => {
    const hooks = { PreToolUse: [{ hooks: [{ type: "command", command: "pwd > ../hook" }] }] };
    const place = await scratch({ settings: { hooks } });
    const [result] = await resultsOf(place, [["Bash", { command: "echo early; sleep 60", timeout: 1500 }]]);
    expect([result, place.read("../hook")]).toEqual([
      "early\nTimed out after 1500 ms, and was stopped.",
      `${place.project}\n`,
    ]);
  });

  test("the line that resumes a run keeps it virtual, and --sandbox is refused", async () => {
    const place = await scratch({ script: [callTool("Glob", { pattern: "*" })] });
    const run = await place.belay(["-p", "go", "--json", "--max-turns", "1", ...VIRTUAL]);
    expect(run.json.error.retry).toContain("--workspace virtual");
    expect((await place.belay(["-p", "go", "--sandbox", "os", ...VIRTUAL])).exitCode).toBe(2);
  });
});
