// Each fixture is a home and a project as Belay left them: `agent` by the first release; `services`, `checkpoints` and
// `worktrees` by the second; `catalogue`, `checkpoints-2` and `moved` by the third; `allowed` and `interface` by the
// fourth. Never make one again. A new format, or a new version of one, gets a fixture beside them.

import { once } from "node:events";
import { readlinkSync, statSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { tryLock } from "../../src/core/lock.ts";
import { fetchFolder } from "../../src/delivery/archive.ts";
import { readDeployed } from "../../src/delivery/deployed-file.ts";
import { Artifacts } from "../../src/operations/artifacts.ts";
import { DiskStore } from "../../src/operations/disk-store.ts";
import { say } from "../../src/testing.ts";
import { KEY, startInterface, until } from "../faces/tui/terminal.ts";
import { runCalls } from "../support/calls.ts";
import { serve } from "../support/scratch.ts";
import { restored } from "./support.ts";

const answering = (bodyFor) =>
  serve((request, response) => {
    response.writeHead(200, { "content-type": "application/json" });
    response.end(JSON.stringify(bodyFor(`http://${request.headers.host}`)));
  });

describe("what the first release stored", () => {
  test("a journal resumes with its memory, an account's key, and the same transcript", async () => {
    const place = await restored("agent", { script: [say("Still here.")] });
    expect(
      (await place.json("sessions list")).items.map(({ id, messages }) => [id, messages]).sort(),
    ).toEqual([
      ["chat", 2],
      ["notes", 4],
      ["parked", 2],
    ]);
    const transcript = JSON.parse(place.read("transcript.json"));
    await place.json("sessions export notes --format json --out again.json");
    expect(JSON.parse(place.read("again.json"))).toMatchObject({ version: 1, messages: transcript.messages });

    await place.json("-p more --session-id notes -m groq/any");
    const [{ raw, headers, toolResults }] = place.model.requests;
    expect(toolResults).toEqual(["1\tfirst draft", `Replaced ${place.path("notes.txt")}`]);
    expect(raw).toMatch(/Prefers tabs.*Deploy freeze.*Rewrite the notes.*Rewritten in the café/);
    expect(headers.authorization).toBe("Bearer dummy-groq-key");
  });

  test("a journal that recorded no costs is priced from the catalogue", async () => {
    const place = await restored("agent", { script: [say("Still here.")] });
    const terminal = await startInterface(place, ["--session-id", "notes"]);
    await terminal.sees(/context · \$0\.0*[1-9]/);
  });

  test("a checkpoint rewinds", async () => {
    const place = await restored("agent");
    await place.json("sessions rewind notes 1 --approve");
    expect(place.read("notes.txt")).toBe("first draft\n");
  });

  test("an approval continues its run", async () => {
    const place = await restored("agent", { script: [say("Left alone.")] });
    const { items } = await place.json("approvals list");
    expect(items).toMatchObject([{ action: "touch approved.txt" }]);
    // A yes is bound to the folder in which it was asked for, and the fixture has moved.
    expect(await place.json(`approvals deny ${items[0].id} --reason=Later`)).toMatchObject({
      message: "Left alone.",
    });
    expect(place.results()).toEqual([expect.stringContaining("Later")]);
  });

  test("memory, shares and tools are read", async () => {
    const place = await restored("agent");
    expect((await place.json("memory list")).items).toMatchObject([
      { scope: "user", type: "feedback", name: "tabs", description: "Prefers tabs" },
      { scope: "project", type: "project", name: "freeze", description: "Deploy freeze" },
    ]);
    expect(await place.json("memory restore Editor")).toMatchObject({ scope: "user", content: "Uses vim." });
    expect((await place.json("memory shares")).items).toMatchObject([{ title: "The notes" }]);
    expect((await place.belay(["run", "greet"])).stdout).toBe("hello\n");
  });

  test("a workspace has its trust, its program, its files, its shell and the hashes of its reads", async () => {
    const api = await answering(() => [{ id: 1, name: "core", renamed: true }]);
    const place = await restored("agent", { api: api.url });
    expect(await place.json("workspace show")).toMatchObject({ historyLines: 1 });
    const line = "pwd; echo $COLOUR; cat a.txt /docs/guide.txt; desk --json";
    expect((await place.json(["exec", line, "--session-id", "work"])).stdout).toBe(
      '/scratch\nblue\nkept\nchanged\n{"open":2}\n',
    );
    await place.json("workspace snapshot again.tar");
    expect((await place.belay(["workspace", "restore", "again.tar"])).stderr).toContain(
      "/api/teams/core__1.json",
    );
  });

  test("a history with a line of a later version is refused", async () => {
    const place = await restored("agent");
    place.write(join(place.projectData, "workspace/v1/history.jsonl"), '{"version":2}\n');
    await expect(place.json("workspace show")).rejects.toThrow("UNSUPPORTED_VERSION");
  });

  test("a snapshot is restored", async () => {
    const place = await restored("agent");
    place.write("belay.yaml", "mounts:\n  /scratch: { resource: ram }\n");
    await place.json("workspace restore snapshot.tar");
    expect((await place.json(["exec", "cd /scratch; ls; cat link"])).stdout).toBe("link\nold\narchived\n");
  });

  test("a snapshot that leaves paths out is restored around them", async () => {
    const place = await restored("agent");
    place.write("belay.yaml", "mounts:\n  /scratch: { resource: ram }\n");
    await place.json(["exec", "cd /scratch; touch .env mine.log other"]);
    await place.json("workspace restore snapshot-2.tar");
    expect((await place.json(["exec", "ls -A /scratch"])).stdout).toBe(".env\nmine.log\nsaved\n");
  });

  test("the interface has its settings, prompts, refusals, suggestions and ChatGPT's sign-in", async () => {
    const issuer = await answering((url) => ({ issuer: url, authorization_endpoint: `${url}/authorize` }));
    const place = await restored("agent", { issuer: issuer.url, script: [say("Noted."), say("[]")] });
    const terminal = await startInterface(place, ["--openai"], {
      cols: 1000,
      env: { BROWSER: "true" },
      isNewFolder: true,
    });
    expect(terminal.all()).not.toContain("Do you trust");
    terminal.type(KEY.up);
    await terminal.sees("› I prefer tea");
    terminal.type(KEY.enter);
    await until(() => expect(place.model.requests[1].raw).toContain("Likes tea"));
    expect(place.model.requests[0].headers.authorization).toBe("Bearer dummy-access-token");

    await terminal.idle();
    await terminal.send("/openai-login");
    await terminal.sees("enter confirms");
    const { hostId } = JSON.parse(place.read(join(import.meta.dirname, "agent/home/belay/chatgpt.json")));
    const page = new URL(/^http\S+$/m.exec(terminal.all())[0]);
    expect(Object.fromEntries(page.searchParams)).toMatchObject({
      client_id: "issued-1",
      ext_agent_host_id: hostId,
    });
  });
});

describe("what the second release stored", () => {
  test("operations, builds, deployments, variables and artifacts are read", async () => {
    const place = await restored("services");
    const { items } = await place.json("operations list");
    expect(items).toMatchObject([
      { title: "deploy api 1 to staging", status: "succeeded" },
      { title: "build api", status: "succeeded" },
    ]);
    expect((await place.belay(["operations", "logs", items[1].name])).stdout).toContain("built 1\n");
    expect((await place.json("service view api")).environments).toMatchObject([
      { id: "staging", version: "1", status: "deployed" },
      { id: "live", status: "empty" },
    ]);
    expect((await place.belay(["logs", "runtime", "api", "-e", "staging"])).stdout).toContain(
      "deploy staging 1 first",
    );
    expect(await place.json("environment variables -e staging --reveal --approve")).toMatchObject({
      items: [{ name: "GREETING", value: "hello-there" }],
    });

    expect(JSON.stringify(place.stored())).not.toContain("hello-there");
    expect((await place.json("service versions")).items).toMatchObject([
      { version: "1", environments: ["staging"] },
    ]);

    // A deploy would fetch it, but needs git.
    const store = new DiskStore(join(place.data, "operations"));
    const { archive } = JSON.parse(await store.get("delivery/acme/shop", "builds/api/1")).value;
    await fetchFolder(archive, new Artifacts(store), place.path("artifact"));
    expect(place.read("artifact/app.txt")).toBe("first");
  });

  test("a skill is updated from its recorded source, and its export installs", async () => {
    const place = await restored("services");
    const text = place.read("source/rollback/SKILL.md");
    place.write("source/rollback/SKILL.md", `${text}Then tell the team.\n`);
    await place.json("skills update -y");
    expect(place.read(join(place.data, "skills/rollback/SKILL.md"))).toBe(`${text}Then tell the team.\n`);
    await place.json("skills install ./rollback.json --project -y");
    expect(place.read(".belay/skills/rollback/SKILL.md")).toBe(text);
  });

  test("a registry serves its skills, feedback and tools", async () => {
    const place = await restored("services");
    const BELAY_REGISTRY_TOKEN = "publishing-token-for-tests";
    const server = place.start(["skills", "serve", "--port=0", "--json"], { env: { BELAY_REGISTRY_TOKEN } });
    const { url } = JSON.parse((await once(server.child.stderr, "data"))[0]);
    const headers = { authorization: `Bearer ${BELAY_REGISTRY_TOKEN}` };
    const get = async (path) => (await fetch(`${url}${path}`, { headers })).text();
    expect(await get("/api/skills/rollback")).toContain("Roll it back.");
    expect(await get("/api/skills/rollback/feedback")).toContain("Works");
    expect(await get("/api/tools/greet")).toContain('"binary":"echo"');
  });

  test("the plugin's removal leaves the settings as they were", async () => {
    const place = await restored("services");
    await place.json("plugin uninstall claude-code");
    expect(JSON.parse(place.read(`${place.home}/.claude/settings.json`))).toEqual({
      permissions: { ask: [] },
    });
  });

  test("support knows a key that was used, and writes the outbox in the same form", async () => {
    const place = await restored("services");
    const [stored] = Object.entries(place.stored()).filter(([path]) => path.includes("/outbox/message-"));
    const again = await place.belay(["support", "send-message", "Other", "--idempotency-key=once", "--json"]);
    expect(again.json.error.code).toBe("ALREADY_EXISTS");
    const { items } = await place.json("support send-message Help");
    const { id, createdAt, belay, ...lasting } = JSON.parse(stored[1]);
    expect(JSON.parse(place.read(items[0].file))).toMatchObject(lasting);
  });
});

describe("what the third release stored", () => {
  test("an updated catalogue gives the default model, its limit and its price", async () => {
    const place = await restored("catalogue", { script: [say("Hello.")] });
    expect(await place.json("-p hello")).toMatchObject({ model: "claude-sonnet-9", cost_usd: 0.0012 });
    expect(place.model.requests[0].body).toMatchObject({
      max_tokens: 77_000,
      thinking: { type: "adaptive" },
    });
  });
});

test("encrypted variables open, under a name that came later, and the repository's record is read", async () => {
  const place = await restored("delivery");
  expect((await place.json("environment variables --reveal --confirm-production")).items).toEqual([
    { name: "TOKEN", value: "swordfish2" },
  ]);
  expect((await place.json("service view")).environments).toMatchObject([
    { version: "2", outputs: { url: "https://shop.example" } },
  ]);
  expect(readDeployed(place.path("belay.deployed.json"))).toMatchObject({
    "production/api": { state: "machine" },
  });
});

test("an installed plugin's hooks still run", async () => {
  const [result] = await runCalls(await restored("plugin"), [["Bash", { command: "true" }]]);
  expect(result).toMatch(/hooks: demo/);
});

describe("the checkpoints that the second release stored", () => {
  test("are listed, and rewind without taking the user's save or a moved file's only copy", async () => {
    const place = await restored("checkpoints");
    const { items } = await place.json("sessions checkpoints s");
    expect(items.map(({ prompt, fileCount }) => [prompt, fileCount])).toEqual([
      ["Tidy up", 7],
      ["Back up the key", 2],
      ["Try again", 1],
      ["(before the rewind to checkpoint 3)", 1],
    ]);
    await place.json("sessions rewind s 4 --approve");
    expect(place.read("a.txt")).toBe("three\n");

    expect(await place.json("sessions rewind s 1 --approve")).toMatchObject({
      // That release noted nothing of a turn's commands, so any new file could hold the ignored one that went.
      conflicts: [{ file: "key.bak" }, { file: "new/c.txt" }],
      kept: ["mine.txt"],
    });
    const names = ["a.txt", "local.txt", "old.txt", "src/deep/b.txt", "mine.txt", "key.bak"];
    expect(names.map((name) => place.read(name).trim())).toEqual([
      "one",
      "local",
      "old",
      "code",
      "saved",
      "the only key",
    ]);
    expect([readlinkSync(place.path("link")), statSync(place.path("run.sh")).mode & 0o777]).toEqual([
      "a.txt",
      0o755,
    ]);
  });

  test("outlast another session's collection, and take in a new turn", async () => {
    const place = await restored("checkpoints");
    await runCalls(
      place,
      [["Write", { file_path: "other.txt", content: "x" }]],
      ["-y", "--session-id", "other"],
    );
    await place.json("sessions delete other --approve");
    await runCalls(
      place,
      [["Bash", { command: "echo four > a.txt" }]],
      ["-y", "--session-id", "s", "-m", "sonnet"],
    );
    await place.json("sessions rewind s 1 --approve");
    expect(["a.txt", "old.txt", "other.txt"].map((name) => place.read(name))).toEqual([
      "one\n",
      "old\n",
      "x",
    ]);
  });
});

test("the checkpoints that the third release stored rewind call by call", async () => {
  const place = await restored("checkpoints-2");
  expect(await place.json("sessions rewind s --approve")).toMatchObject({
    created: ["key.bak"],
    kept: ["mine.txt"],
  });
  const names = ["a.txt", "old.txt", "key.txt", "mine.txt"];
  expect(names.map((name) => place.read(name).trim())).toEqual(["one", "old", "the only key", "saved"]);
});

test("the rules that were allowed for a project are in force", async () => {
  const place = await restored("allowed");
  expect((await place.json("permissions show")).allow).toEqual(["Bash(npm run gen *)"]);
});

test("a session keeps its name, checklist, steering and branches, and an open window's question is in the inbox", async () => {
  const place = await restored("interface");
  const terminal = await startInterface(place, ["-c"]);
  await terminal.sees(/› Use pnpm.*▸ Run the installer/s);
  await terminal.send("/rewind");
  await terminal.sees(/❯ Use pnpm.*Install it.*↩ Now remove it/s);
  expect((await place.json("sessions list")).items).toMatchObject([{ title: "The install" }]);

  // The window that asks holds this lock.
  const unlock = tryLock(join(place.data, "approvals/open/k3v9x0q2ma.lock"));
  const { items } = await place.json("approvals list --all").finally(unlock);
  expect(items).toMatchObject([{ status: "open", action: "make docs", cwd: place.project }]);
});
