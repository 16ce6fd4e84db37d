import { readdirSync, rmSync, symlinkSync } from "node:fs";
import { basename, join } from "node:path";
import { describe, expect, test } from "vitest";
import { listMemories, saveMemory } from "../../src/memory/store.ts";
import { callTool, say } from "../../src/testing.ts";
import { runCalls } from "../support/calls.ts";
import { scratch } from "../support/scratch.ts";
import { dataFolder, openFace, projectFolder, userFolder } from "./support.ts";

const PNPM = {
  scope: "project",
  type: "feedback",
  name: "Package manager",
  description: "Use pnpm: never npm",
  content: "The lock file is pnpm's.",
};
const PNPM_FILE = "feedback_package-manager.md";
const PNPM_LINE = `- [${PNPM_FILE}](${PNPM_FILE}) — Use pnpm: never npm`;

const systemOf = ({ body }) => body.system.map(({ text }) => text).join("");
const remembered = (system) => /<memory scope="\w+">\n(.*?)\n<\/memory>/s.exec(system)?.[1].split("\n");

describe("the files", () => {
  test("one session saves in the stated layout, and the next is told", async () => {
    const place = await scratch();
    const [found] = await runCalls(
      place,
      [
        ["ToolSearch", { query: "remember" }],
        ["CallTool", { name: "MemorySave", input: PNPM }],
      ],
      [],
    );
    expect(found).toContain('{"name":"MemorySave"');
    expect(place.read(join(projectFolder(place), PNPM_FILE)).split("\n")).toEqual([
      "---",
      "name: Package manager",
      'description: "Use pnpm: never npm"',
      "scope: project",
      "type: feedback",
      expect.stringMatching(/^saved_at: \d{4}-.*Z$/),
      "version: 1",
      "---",
      "",
      PNPM.content,
      "",
    ]);
    expect(place.read(join(projectFolder(place), "MEMORY.md"))).toBe(`${PNPM_LINE}\n`);
    expect(Buffer.byteLength(place.model.requests[0].raw)).toBeLessThan(8000);

    const results = await runCalls(place, [
      ["MemoryList", { query: "LOCK pnpm" }],
      ["MemoryList", { scope: "user" }],
      ["MemoryRead", { name: "package manager" }],
      ["MemoryForget", { file_path: join(projectFolder(place), PNPM_FILE) }],
    ]);
    expect(remembered(systemOf(place.model.requests.at(-1)))).toEqual([PNPM_LINE]);
    expect(results).toEqual([
      `${PNPM_FILE} (project scope, feedback) Package manager — Use pnpm: never npm`,
      "No memory matches.",
      expect.stringContaining(PNPM.content),
      `Forgot ${PNPM_FILE} (project scope). MemoryRestore can bring it back.`,
    ]);
    expect(readdirSync(projectFolder(place)).sort()).toEqual([".forgotten", "MEMORY.md"]);
    expect(place.read(join(projectFolder(place), "MEMORY.md"))).toBe("");
  });

  test.each([false, true])(
    "a session's prompt outlives changes to memory (had some: %s)",
    async (hadSome) => {
      const place = await scratch({ script: [callTool("MemorySave", PNPM), say("Saved."), say("Yes.")] });
      if (hadSome) place.write(join(userFolder(place), "user_name.md"), "Ada");
      await place.belay(["-p", "remember", "--session-id", "one"]);
      await place.belay(["-p", "again", "--session-id", "one"]);
      const systems = place.model.requests.map(systemOf);
      expect(systems).toEqual(Array(3).fill(systems[0]));
      expect(systems[0].includes("Ada")).toBe(hadSome);
    },
  );

  test("entries added, edited and deleted by hand count, and notes in the index stay", async () => {
    const place = await scratch();
    const file = (name) => join(projectFolder(place), name);
    const header =
      "\uFEFF---\r\nname: Déploiement\r\ndescription: Deploy: on Fridays\r\ntype: reference\r\n---\r\n";
    place.write(file("project_deploy.md"), `${header}Ask Zoë.\r\n`);
    place.write(file("my notes (old).md"), "Staging is\nslow.");
    place.write(file("project_later.md"), "---\nversion: 2\n---\nFrom a later Belay");
    place.write(file("project_latin.md"), Buffer.from("café", "latin1"));
    symlinkSync(join(place.data, "settings.json"), file("project_link.md"));
    place.write(
      file("MEMORY.md"),
      "# Mine\r\n- [project_gone.md](project_gone.md) — Gone\r\n- [project_deploy.md](project_deploy.md) — Old\r\n",
    );
    const { agent, project, warnings } = await openFace(place);
    const lines = [
      "# Mine",
      "- [project_deploy.md](project_deploy.md) — Deploy: on Fridays",
      "- [my notes (old).md](my%20notes%20%28old%29.md) — Staging is slow.",
    ];
    expect(remembered(agent.system)).toEqual(lines);
    expect(warnings).toEqual(
      ["Upgrade Belay", "not UTF-8", "is a link"].map((why) => expect.stringContaining(why)),
    );
    expect(
      readdirSync(join(dataFolder(place), "sessions")).filter((name) => name.endsWith(".jsonl")),
    ).toEqual([]);
    expect(listMemories(project, { type: "reference" })).toMatchObject([
      { name: "Déploiement", content: "Ask Zoë." },
    ]);

    await saveMemory(project, PNPM);
    await saveMemory(project, PNPM);
    expect(place.read(file("MEMORY.md"))).toBe(`${[...lines, PNPM_LINE].join("\n")}\n`);
    expect((await saveMemory(project, { ...PNPM, type: "project", name: "later" })).path).toBe(
      file("project_later-2.md"),
    );
  });

  test("200 lines of an index enter the prompt, or fewer if they are long", async () => {
    const place = await scratch();
    const index = join(userFolder(place), "MEMORY.md");
    place.write(index, Array.from({ length: 250 }, (_, number) => `- note ${number + 1}`).join("\n"));
    expect(remembered((await openFace(place)).agent.system).slice(199)).toEqual([
      "- note 200",
      "[50 more lines. MemoryList finds every entry.]",
    ]);
    place.write(index, `${"字".repeat(5000)}\n`.repeat(100));
    expect(remembered((await openFace(place)).agent.system)).toHaveLength(9);
  });

  test("every name gets a file of its own inside the folder, and reads back as it was", async () => {
    const place = await scratch();
    const { project } = await openFace(place);
    const names = [
      "../../settings",
      "日本語",
      "中文",
      "किताब",
      "कातिब",
      "C++",
      "C#",
      "字".repeat(200),
      "a\n---\nb",
    ];
    const files = [];
    for (const name of names) files.push((await saveMemory(project, { ...PNPM, name })).path);
    const slugs = ["settings", "日本語", "中文", "किताब", "कातिब", "c", "c-2", "字".repeat(60), "a-b"];
    expect(files).toEqual(slugs.map((slug) => join(projectFolder(place), `feedback_${slug}.md`)));
    for (const name of ["🙂", "🙃"]) await saveMemory(project, { ...PNPM, name });
    expect(new Set(listMemories(project).map(({ name }) => name))).toEqual(
      new Set([...names.slice(0, -1), "a --- b", "🙂", "🙃"]),
    );
  });

  test("processes that save at once lose nothing", async () => {
    const place = await scratch();
    const names = ["c", "c+", "c++", "c#", "c?", "c!"];
    await Promise.all(names.map((name) => place.belay(["memory", "save", name, `about ${name}`])));
    const lines = place
      .read(join(projectFolder(place), "MEMORY.md"))
      .trimEnd()
      .split("\n");
    expect(lines.map((line) => line.split(" — about ")[1]).sort()).toEqual(names.sort());
  });
});

describe("the gate", () => {
  test("plan mode, a deny rule and a read-only subagent cannot save, and default mode asks", async () => {
    const place = await scratch();
    const save = ["CallTool", { name: "MemorySave", input: PNPM }];
    expect(
      await runCalls(place, [save, ["MemoryShare", { title: "x" }]], ["--permission-mode", "plan"]),
    ).toEqual(Array(2).fill(expect.stringContaining("plan mode does not allow")));
    expect(await runCalls(place, [save], ["-y", "--disallowed-tools", "MemorySave"])).toEqual([
      expect.stringContaining("There is no tool 'MemorySave'"),
    ]);
    expect(place.model.requests.at(-1).raw).not.toContain("use MemorySave");

    const explore = callTool("Agent", { description: "d", prompt: "p", subagent_type: "Explore" });
    place.model.steps.push(explore, callTool(...save), say("No."), say("Done."), callTool(...save));
    await place.belay(["-p", "go", "-y"]);
    expect(place.model.requests.at(-2).toolResults).toEqual([expect.stringContaining("may only read")]);

    const parked = await place.belay(["-p", "go", "--permission-mode", "default", "--json"]);
    expect([parked.exitCode, parked.json.error.details.preview]).toEqual([
      3,
      expect.stringContaining(PNPM.content),
    ]);
    expect(place.exists(projectFolder(place))).toBe(false);
    place.model.steps.push(say("Saved."));
    await place.shell(parked.json.error.retry);
    expect(place.exists(join(projectFolder(place), PNPM_FILE))).toBe(true);
  });

  test("the memory folders are ordinary places, and Belay's other files are not", async () => {
    const place = await scratch();
    const home = join(place.home, ".belay");
    const settings = join(home, "settings.json");
    place.env.BELAY_HOME = home;
    place.write(settings, {});
    const results = await runCalls(
      place,
      [
        ["Write", { file_path: join(home, "user-memory/user_editor.md"), content: "Uses vim" }],
        ["MemoryRead", { file_path: "user_editor.md" }],
        ["MemoryRead", { file_path: settings }],
        ["MemoryForget", { scope: "user", file_path: "../settings.json" }],
        ["MemoryForget", {}],
      ],
      [],
    );
    expect(results.slice(1)).toEqual(
      ["Uses vim", "There is no memory", "There is no memory", "Give the memory's name"].map((text) =>
        expect.stringContaining(text),
      ),
    );
    place.model.steps.push(
      callTool("Edit", {
        file_path: `${home}/user-memory/../settings.json`,
        old_string: "{}",
        new_string: "",
      }),
    );
    expect([(await place.belay(["-p", "go"])).exitCode, place.read(settings)]).toEqual([3, "{}"]);

    rmSync(join(home, "user-memory"), { recursive: true });
    symlinkSync(home, join(home, "user-memory"));
    place.model.steps.push(callTool("Edit", { file_path: settings, old_string: "{}", new_string: "" }));
    expect([(await place.belay(["-p", "go"])).exitCode, place.read(settings)]).toEqual([3, "{}"]);
  });

  test("the tools work in a virtual workspace", async () => {
    const place = await scratch();
    const calls = [
      ["MemorySave", { ...PNPM, scope: "user" }],
      ["MemoryRead", { name: PNPM.name }],
      ["MemoryShare", { title: "Saved" }],
    ];
    const [, read, shared] = await runCalls(place, calls, ["--workspace", "virtual"]);
    expect(read).toContain(PNPM.content);
    expect([join(userFolder(place), PNPM_FILE), shared.split("\n").at(-1)].map(place.exists)).toEqual([
      true,
      true,
    ]);
  });
});

describe("belay memory", () => {
  test("saves, lists, shows and forgets", async () => {
    const place = await scratch();
    const memory = (args, options) => place.belay(["memory", ...args], options);
    expect((await memory(["list", "--json"])).json).toMatchObject({ count: 0, items: [] });
    await memory(["save", "Editor", "--scope", "user"], { stdin: "Uses \x1b[31mvim\r\n" });
    await memory(["save", "Editor", "Tabs here", "--type", "feedback"]);
    expect((await memory(["list"])).stdout.split("\n")).toEqual([
      "SCOPE    TYPE      NAME    DESCRIPTION",
      "user     user      Editor  Uses \\u001b[31mvim",
      "project  feedback  Editor  Tabs here",
      "",
    ]);
    expect(await memory(["forget", "editor"])).toMatchObject({
      exitCode: 2,
      stderr: expect.stringContaining("user_editor.md (user scope), feedback_editor.md (project scope)"),
    });
    expect((await memory(["show", "editor", "--scope", "user"])).stdout).toMatch(
      /\n\nUses \\u001b\[31mvim\n$/,
    );
    expect(basename((await memory(["forget", "feedback_editor", "--json"])).json.path)).toBe(
      "feedback_editor.md",
    );
    expect((await memory(["show", "Editr", "--json"])).json.error).toEqual({
      code: "NOT_FOUND",
      message: "There is no memory 'Editr'. Did you mean 'Editor'?",
    });
    expect((await memory(["path"])).stdout).toBe(`${projectFolder(place)}\n`);
  });

  test("keeps secrets out, and refuses what is empty or too long", async () => {
    const place = await scratch();
    const content = `The key is ${place.env.ANTHROPIC_API_KEY}, at postgres://app:hunter2@db/x`;
    const saved = await place.belay(["memory", "save", "Access", content]);
    expect(saved.stderr).toContain("secret was left out");
    expect(Object.values(place.stored())).toEqual(
      Array(2).fill(expect.stringContaining("The key is <REDACTED>, at postgres://app:<REDACTED>@db/x")),
    );
    rmSync(projectFolder(place), { recursive: true });
    for (const stdin of ["", "x".repeat(70_000)])
      expect((await place.belay(["memory", "save", "Access"], { stdin })).exitCode).toBe(2);
    expect(place.stored()).toEqual({});
  });
});
