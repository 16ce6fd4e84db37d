import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { callTool, say } from "../../../src/testing.ts";
import { KEY, lastPrompt, liveAnswer, startInterface } from "../../faces/tui/terminal.ts";
import { scratch, serve } from "../../support/scratch.ts";

const TALL = { rows: 50 };

test("/help names every documented command, and a mistyped one spends nothing", async () => {
  const place = await scratch();
  const terminal = await startInterface(place, [], TALL);
  await terminal.run("/help", "ctrl+d");
  const names =
    "model thinking compact permissions memory share shares checkpoints rewind sessions cost webhook clear login openai-login exit help context diff init";
  for (const name of names.split(" ")) expect(terminal.all()).toMatch(new RegExp(`^ {2}/${name} `, "m"));
  await terminal.run("/modle", "Did you mean /model?");
  await terminal.run("/permissions plna", "Did you mean 'plan'?");
  await terminal.run("/thinking lots", "not a budget");
  expect(place.model.requests).toEqual([]);
});

test("/model moves the conversation to another provider, without the first one's key, and /cost counts both", async () => {
  const env = { ANTHROPIC_API_KEY: "", OPENAI_API_KEY: "dummy-openai-key" };
  const place = await scratch({ env, script: [say("from one"), say("from two"), say("from three")] });
  const terminal = await startInterface(place, ["-m", "sonnet", "--api-key", "flag-key-for-anthropic"]);
  await terminal.run("first", "from one");
  await terminal.run("/model gemini", "Use /login");
  await terminal.run("/model gpt-4o", /gpt-4o · auto/);
  await terminal.run("second", "from two");
  const { wire, headers, raw } = place.model.requests[1];
  expect([wire, headers.authorization]).toEqual(["chat", "Bearer dummy-openai-key"]);
  expect(raw).toMatch(/first.*from one.*second/);
  await terminal.run("/cost", /claude-\S+ +1 +100 +0 +10 +\$0\.\d+\n +gpt-4o +1 .*\n +total +\$/);
  await terminal.run("/context", /of 128k tokens.*4 messages/s);
  await terminal.send("/model");
  await terminal.sees(/❯ gpt-4o +OpenAI/);
});

test("the mode changes with /permissions and Shift+Tab, and holds at once", async () => {
  const write = (file_path) => callTool("Write", { file_path, content: "x" });
  const place = await scratch({ script: [write("a"), say("planned"), write("b"), say("written")] });
  const terminal = await startInterface(place);
  terminal.type(KEY.shiftTab);
  await terminal.sees("plan mode");
  await terminal.send("one");
  await terminal.sees(/planned.*Keep planning/s);
  await terminal.run("/permissions acceptEdits", "acceptEdits mode");
  await terminal.run("two", "written");
  expect([place.exists("a"), place.exists("b")]).toEqual([false, true]);
  expect(place.model.requests.at(-1).raw).toMatch(/Plan mode: nothing.*Plan mode has ended/);
});

test("/plan goes back to the mode that it left", async () => {
  const terminal = await startInterface(await scratch(), ["--permission-mode", "default"]);
  await terminal.run("/plan", "plan mode ·");
  await terminal.run("/plan", "The mode is default");
});

test("/compact keeps the task, and heeds its instructions", async () => {
  const script = [say("answer one"), say("answer two"), say("THE SUMMARY"), say("answer three")];
  const place = await scratch({ script });
  const terminal = await startInterface(place);
  await terminal.run("/compact", "Nothing was compacted");
  await terminal.run("request one", "answer one");
  await terminal.run("request two", "answer two");
  await terminal.run("/compact keep the numbers", "Compacted");
  await terminal.run("request three", "answer three");
  expect(place.model.requests[2].raw).toContain("keep the numbers");
  expect(place.model.requests[3].raw).toMatch(/THE SUMMARY.*request two.*request three/);
  expect(place.model.requests[3].raw).not.toContain("answer one");
});

test("/clear starts afresh, and /sessions goes back", async () => {
  const place = await scratch({ script: [say("old answer"), say("new answer"), say("back again")] });
  const terminal = await startInterface(place);
  await terminal.run("old request", "old answer");
  await terminal.run("/clear", "A new session");
  expect(terminal.screen()).not.toContain("old answer");
  await terminal.run("new request", "new answer");
  expect(place.model.requests[1].raw).not.toContain("old request");
  await terminal.run("/sessions nosuch", "no session");
  await terminal.send("/sessions");
  await terminal.sees(/❯ old request +just now · 2 messages/);
  terminal.type(KEY.enter);
  await terminal.sees(/Session \w+\n\n› old request\n\n● old answer/);
  await terminal.run("more", "back again");
  expect(place.model.requests[2].body.messages).toHaveLength(3);
});

test("/rewind previews, flags the user's own edit, and can be undone", async () => {
  const script = [callTool("Bash", { command: "echo agent > a; rm b; touch c" }), say("changed")];
  const place = await scratch({ files: { a: "first\n", b: "kept\n" }, script });
  const terminal = await startInterface(place, ["-y"], TALL);
  await terminal.run("change things", "changed");
  await terminal.run("/diff", /1 - first\n +1 \+ agent/);
  await terminal.run("/checkpoints", /1 +just now +3 files +change things/);
  place.write("a", "mine\n");
  await terminal.run("/rewind a", /nothing to rewind\n +In doubt, and kept.*:\n +a: /);
  await terminal.send("/rewind 1 a @b 'c' --force");
  await terminal.sees(/rewound all the same:\n +a: .*Rewind these files\?/s);
  expect(place.read("a")).toBe("mine\n");
  terminal.type("y");
  await terminal.sees("To undo: /rewind 2");
  expect([place.read("a"), place.read("b"), place.exists("c")]).toEqual(["first\n", "kept\n", false]);
  await terminal.send("/rewind 2");
  await terminal.sees(/Checkpoint 2.*Rewind these files\?/s);
  terminal.type("y");
  await terminal.sees("To undo: /rewind 3");
  expect([place.read("a"), place.exists("b")]).toEqual(["mine\n", false]);
});

test("/diff does not call a virtual workspace unchanged", async () => {
  const script = [callTool("Write", { file_path: "a", content: "x" }), say("changed")];
  const terminal = await startInterface(await scratch({ script }), ["--workspace", "virtual"]);
  await terminal.run("go", "● changed");
  await terminal.run("/diff", "only changes to disk mounts");
  expect(terminal.all()).not.toContain("changed no files");
});

test("a suggested memory is saved only once it is accepted", async () => {
  const entry = { scope: "project", type: "feedback", name: "Packages", description: "Use pnpm." };
  const place = await scratch({ script: [say("noted"), say(JSON.stringify([entry]))] });
  const terminal = await startInterface(place);
  const count = async () => (await place.belay(["memory", "list", "--json"])).json.count;
  await terminal.run("always use pnpm", "Worth remembering? Use pnpm.");
  expect(await count()).toBe(0);
  await terminal.send("/memory");
  await terminal.sees("Remember this?");
  terminal.type("y");
  await terminal.sees(/NAME.*Packages/s);
  expect(await count()).toBe(1);
  await terminal.run("/memory forget Packages", "Forgot 'Packages'");
  expect(await count()).toBe(0);
});

test("a mentioned file goes with the prompt, and /share writes the exchange", async () => {
  const place = await scratch({ files: { "a.txt": "the content" }, script: [say("the answer")] });
  const terminal = await startInterface(place, [], { cols: 200 });
  await terminal.run("explain @a.txt please", "the answer");
  expect(lastPrompt(place)).toMatch(/^explain @a.txt please.*the content/s);
  await terminal.run('/share --title="My title" --format=html', /\.html/);
  expect(readFileSync(/\/\S+\.html/.exec(terminal.all())[0], "utf8")).toMatch(/My title.*the answer/s);
  await terminal.run("/shares", /TITLE.*My title/s);
});

test("/webhook posts an event until it is removed, and its address is kept nowhere", async () => {
  const hook = await serve((_request, response) => response.end());
  const place = await scratch({ script: [say("answer one"), say("answer two")] });
  const terminal = await startInterface(place);
  await terminal.run(`/webhook stop ${hook.url}/private-path`, /Stop +posts to 127/);
  await terminal.run("one", "answer one");
  await terminal.run("/webhook remove Stop", "no webhook");
  await terminal.run("two", "answer two");
  terminal.type(KEY.ctrl("d"));
  await terminal.exited;
  expect(hook.requests.map(({ body }) => JSON.parse(body).response_text)).toEqual(["answer one"]);
  expect(terminal.all() + JSON.stringify(place.stored())).not.toContain("private-path");
});

test("/init has the agent write the instructions, and /login stores a key that the next request uses", async () => {
  const script = [callTool("Write", { file_path: "AGENTS.md", content: "notes" }), say("written")];
  const place = await scratch({ env: { ANTHROPIC_API_KEY: "" }, script });
  await place.belay(["login", "anthropic"], { stdin: "the-old-key" });
  const terminal = await startInterface(place);
  await terminal.send("/login anthropic");
  await terminal.sees("(hidden)");
  terminal.type("the-new-key", KEY.enter);
  // The scripted model has no list of models to try the key on.
  await terminal.sees(/could\s+not\s+be\s+checked/);
  await terminal.run("/init", "written");
  expect([place.read("AGENTS.md"), place.model.requests[0].headers["x-api-key"]]).toEqual([
    "notes",
    "the-new-key",
  ]);
});

test("the model's own question gets a choice, or the person's words", async () => {
  const ask = (question) => callTool("AskUserQuestion", { question, options: ["red", "blue"] });
  const place = await scratch({ script: [ask("Which colour?"), ask("And then?"), say("settled")] });
  const terminal = await startInterface(place);
  await terminal.send("go");
  await terminal.sees(/Which colour\?.*\(2\) blue/s);
  await terminal.reply("2");
  await terminal.sees(/And then\?.*Something else/s);
  await terminal.reply("3");
  await terminal.sees("enter confirms");
  await terminal.run("green", "settled");
  expect(place.results()).toEqual([expect.stringContaining("blue"), expect.stringContaining("green")]);
});

test("a background subagent outlasts its turn, asks the person, and its report starts another", async () => {
  const child = liveAnswer();
  const task = { description: "Write it", prompt: "CHILD TASK", subagent_type: "general-purpose" };
  const steps = {
    parent: [callTool("Agent", { ...task, run_in_background: true }), say("started it"), say("all finished")],
    child: [callTool("Write", { file_path: ".env", content: "x" }), child.step],
  };
  const play = (request, response) => {
    const step = steps[request.raw.includes("You are a subagent") ? "child" : "parent"].shift();
    return typeof step === "function" ? step(request, response) : step;
  };
  const place = await scratch({ script: Array(5).fill(play) });
  const terminal = await startInterface(place, [], { cols: 120 });
  terminal.type("go", KEY.enter);
  await terminal.sees(/needed for the subagent "Write it".*esc cancels/s);
  await terminal.reply("y");
  await terminal.sees(/started it.*1 in the background/s);
  await terminal.run("/tasks", /running +general-purpose +Write it/);
  await child.write("CHILD REPORT");
  await child.end();
  await terminal.sees(/"Write it": done\.\n\n● all finished/);
  expect([lastPrompt(place), place.read(".env")]).toEqual([expect.stringContaining("CHILD REPORT"), "x"]);
});
