import { describe, expect, test } from "vitest";
import { callTool, say } from "../../../src/testing.ts";
import { deskProject } from "../../consent/desk.ts";
import {
  KEY,
  lastPrompt,
  liveAnswer,
  openTerminal,
  startInterface,
  until,
} from "../../faces/tui/terminal.ts";
import { isRunning, scratch } from "../../support/scratch.ts";

const ASKING = ["--permission-mode", "default"];
const bash = (command) => callTool("Bash", { command });
const write = (file_path) => callTool("Write", { file_path, content: "fresh\n" });

/** Answers the question that has just come up about `subject`. */
async function answer(terminal, subject, key) {
  await terminal.sees(new RegExp(`${subject}[^?]*\\n\\n.*\\?\\n[^›]*esc cancels$`));
  await terminal.reply(key);
}

describe("a permission dialog", () => {
  test("shows the exact command or diff, and takes yes, no and a reason", async () => {
    const read = callTool("Read", { file_path: "c" });
    const script = [read, bash("echo one > a &&\n  echo two > b"), write("c"), write("d"), say("finished")];
    const place = await scratch({ files: { c: "stale\n" }, script });
    const terminal = await startInterface(place, ASKING);
    await terminal.send("go");
    await answer(terminal, "\\$ echo one > a &&\n      echo two > b", "y");
    await answer(terminal, "1 - stale\n +1 \\+ fresh", "n");
    await answer(terminal, "project/d", "t");
    await terminal.sees("What should it do instead?");
    await terminal.run("use e", "finished");
    expect([place.read("b"), place.read("c"), place.exists("d")]).toEqual(["two\n", "stale\n", false]);
    expect(place.results().slice(2)).toEqual([
      "Permission denied: the user declined.",
      "Permission denied: the user declined: use e.",
    ]);
  });

  test("takes 'always' for the like of a call, but never for a protected path or another command", async () => {
    const script = [
      write("a"),
      write("b"),
      bash("touch x"),
      bash("touch x"),
      bash("touch x y"),
      write(".env"),
      say("finished"),
    ];
    const place = await scratch({ script });
    const terminal = await startInterface(place, ASKING);
    await terminal.send("go");
    await answer(terminal, "project/a", "a");
    await answer(terminal, "\\$ touch x", "a");
    await answer(terminal, "\\$ touch x y", "n");
    await answer(terminal, "project/.env", "n");
    await terminal.sees("finished");
    expect(["a", "b", "x", "y", ".env"].map(place.exists)).toEqual([true, true, true, false, false]);
    // Another branch of the conversation keeps both kinds of yes.
    place.model.steps.push(write("c"), bash("touch x"), say("in the copy"));
    await terminal.run("/fork", "This is a fork");
    await terminal.run("more", "in the copy");
    expect(terminal.all().match(/Permission is needed/g)).toHaveLength(4);
  });

  test("has no 'always' for production, and Enter alone does not confirm it", async () => {
    const place = await deskProject();
    place.model.steps.push(bash("desk deploy live"), bash("desk deploy live # again"), say("finished"));
    const terminal = await startInterface(place, ["-y"]);
    await terminal.send("go");
    await answer(terminal, "PRODUCTION", KEY.enter);
    expect(terminal.raw).not.toMatch(/always/i);
    await answer(terminal, "# again", "y");
    await terminal.sees("finished");
    expect([place.results()[0], place.log()]).toEqual([expect.stringContaining("declined"), "deploy live\n"]);
  });

  test("is not answered by a draft that is being typed, and Esc ends the turn", async () => {
    let isTyping = false;
    const place = await scratch({
      script: [() => until(() => expect(isTyping).toBe(true)).then(() => write("a"))],
    });
    const terminal = await startInterface(place, ASKING);
    await terminal.send("go");
    const typing = setInterval(() => terminal.type("y"), 30);
    await terminal.sees("› yy");
    isTyping = true;
    await terminal.sees(/Permission is needed.*› y{10}/s).finally(() => clearInterval(typing));
    await answer(terminal, "project/a", KEY.esc);
    await terminal.sees(/Interrupted.*› y{10}/s);
    expect(place.exists("a")).toBe(false);
  });

  test("is answered by no word, number or paste, nor by the Enter that ends them, and Esc returns the queue", async () => {
    const place = await scratch({ script: [write("a")] });
    const terminal = await startInterface(place, ASKING);
    await terminal.send("go");
    for (const input of ["and", "2", KEY.paste("y"), KEY.enter]) {
      await answer(terminal, "project/a", input);
      const seen = terminal.raw.length;
      if (input !== KEY.enter) await until(() => expect(terminal.raw.slice(seen)).toContain("esc cancels"));
    }
    // A lone Enter is known to be no paste only after a moment.
    await until(() => expect(JSON.stringify(place.stored())).toContain("and2y"));
    await answer(terminal, "project/a", KEY.esc);
    await terminal.sees(/Interrupted.*\n\n─+\n› and2y\n─.*\n.*context/);
    expect([place.exists("a"), place.model.requests.length]).toEqual([false, 1]);
  });

  test("shows every rule that 'always' adds, and a rule covers no longer name", async () => {
    const script = [bash("make build; make check; make docs"), bash("make build:publish"), say("finished")];
    const terminal = await startInterface(await scratch({ script }), ASKING);
    await terminal.send("go");
    await terminal.sees(/Bash\(make\sbuild\s\*\).*Bash\(make\sdocs\s\*\).*esc cancels$/s);
    await terminal.reply("a", KEY.enter);
    await answer(terminal, "\\$ make build:publish", "n");
    await terminal.sees("finished");
  });

  test("names its subject again when other output has come between them", async () => {
    const parent = liveAnswer();
    const task = { description: "Write it", prompt: "go", subagent_type: "general-purpose" };
    const play = (request, response) =>
      request.raw.includes("You are a subagent") ? write(".env") : parent.step(request, response);
    const script = [callTool("Agent", { ...task, run_in_background: true }), play, play];
    const terminal = await startInterface(await scratch({ script }), [], { cols: 200 });
    terminal.type("go", KEY.enter);
    await terminal.sees("esc cancels");
    await parent.write("Something else.");
    await parent.end();
    await terminal.sees(/Something else\.\n\nAsked above: Write \S+\.env\nAllow this\?/);
  });
});

test("Esc stops a command and keeps the conversation", async () => {
  const place = await scratch({ script: [bash("echo $$ > pid; echo waiting; sleep 60"), say("carried on")] });
  const terminal = await startInterface(place, ["-y"]);
  await terminal.send("first request");
  await terminal.sees("    waiting");
  terminal.type(KEY.esc);
  await terminal.sees("Interrupted");
  await until(() => expect(isRunning(Number(place.read("pid")))).toBe(false));
  await terminal.run("go on", "carried on");
  expect(place.model.requests[1].raw).toMatch(/first request.*sleep 60.*nterrupted.*go on/);
});

test("a message typed during a turn waits for the reply, and an interruption gives it back", async () => {
  const [first, third] = [liveAnswer(), liveAnswer()];
  const place = await scratch({ script: [first.step, say("second answer"), third.step] });
  const terminal = await startInterface(place);
  await terminal.send("one");
  await first.write("partial");
  await terminal.send("two");
  await terminal.sees("next step: two");
  expect(place.model.requests).toHaveLength(1);
  await first.end();
  await terminal.sees("● partial\n\n› two\n\n● second answer");
  await terminal.send("three");
  await third.write("cut short");
  await terminal.send("four");
  await terminal.sees(/cut short.*next step: four/s);
  terminal.type(KEY.esc);
  await terminal.sees(/cut short\n\n {2}Interrupted.*\n\n─+\n› four\n─.*\n.*context/);
  expect(lastPrompt(place)).toBe("three");
});

test("Enter steers the next step, Tab queues for afterwards, and a failed turn loses neither", async () => {
  const refusal = { status: 400, body: { error: { message: "that went wrong" } } };
  const script = [
    bash("echo waiting; until [ -e go ]; do sleep 0.05; done"),
    say("steered"),
    say("later done"),
  ];
  const place = await scratch({ script, files: { "notes.txt": "pnpm only\n" } });
  const terminal = await startInterface(place, ["-y"]);
  await terminal.send("install it");
  await terminal.sees("    waiting");
  terminal.type("then lint");
  await terminal.sees("tab queues for afterwards");
  terminal.type(KEY.tab);
  await terminal.sees("queued: then lint");
  await terminal.send("see @notes.txt first");
  await terminal.sees("next step: see @notes.txt first");
  place.write("go", "");
  await terminal.sees(/› see @notes.txt first\n\n● steered\n.*› then lint\n\n● later done/s);
  expect(place.model.requests[1].raw).toMatch(/tool_result.*see @notes.txt first.*pnpm only/);
  expect(place.model.requests[1].raw).not.toContain("then lint");

  place.model.steps.push(
    () => until(() => expect(place.exists("fail")).toBe(true)).then(() => refusal),
    say("heard"),
  );
  await terminal.send("again");
  await until(() => expect(place.model.requests).toHaveLength(4));
  await terminal.send("and this");
  await terminal.sees("next step: and this");
  place.write("fail", "");
  await terminal.sees(/that went wrong.*› and this\n\n● heard/s);
});

test("what is typed goes where it was meant, or is said to be unsent", async () => {
  const [first, second] = [liveAnswer(), liveAnswer()];
  const question = callTool("AskUserQuestion", { question: "Which port?" });
  const script = [first.step, second.step, question, say("port taken"), write("a")];
  const place = await scratch({ script, files: { "odd\x1b]2;taken\x07.txt": "" } });
  const terminal = await startInterface(place, ASKING);
  await terminal.send("one");
  await first.write("partial");
  await terminal.send("!git status");
  await terminal.send("touch nothing");
  await terminal.sees("queued: touch nothing");
  terminal.type(KEY.esc);
  await terminal.sees(/Not sent: !git status.*Interrupted.*─\n› touch nothing\n─/s);

  // A queued command asks its question at a time that the person did not choose.
  terminal.type(KEY.enter);
  await second.write("more");
  await terminal.send("/effort");
  await terminal.sees("queued: /effort");
  await second.end();
  await answer(terminal, "more", "1st");
  await until(() => expect(terminal.raw).toMatch(/1st.*How much effort/s));
  terminal.type(KEY.esc);
  await terminal.sees(/(?<!interrupts)\n\n─+\n› 1st\n/);

  terminal.type(KEY.enter);
  await terminal.sees(/Which port.*esc cancels$/s);
  await terminal.run("8080", "port taken");
  await terminal.send("write it");
  await answer(terminal, "project/a", "t");
  await terminal.sees("What should it do instead?");
  terminal.type(KEY.esc);
  await terminal.sees(/write it.*Interrupted/s);

  terminal.type("see @odd");
  await terminal.sees("❯ @odd");
  terminal.type(KEY.tab);
  await terminal.sees("› see @odd\\u001b]2;taken");
  terminal.pty.kill("SIGTERM");
  await terminal.sees("Not sent: see @odd");
  expect(terminal.raw).not.toContain("\x1b]2;taken");
});

test("Esc gives back a message that a hook is still looking at", async () => {
  const command = "grep -q slow-one && touch held && sleep 60; true";
  const settings = { hooks: { UserPromptSubmit: [{ hooks: [{ type: "command", command }] }] } };
  const first = liveAnswer();
  const place = await scratch({ script: [first.step], settings });
  const terminal = await startInterface(place);
  await terminal.send("one");
  await first.write("partial");
  await terminal.send("slow-one");
  await terminal.sees("next step: slow-one");
  await first.end();
  await until(() => expect(place.exists("held")).toBe(true));
  terminal.type(KEY.esc);
  await terminal.sees(/Interrupted.*› slow-one/s);
});

test("a provider's failure is shown, and the next prompt works", async () => {
  const failure = { status: 400, body: { error: { message: "that went wrong" } } };
  const terminal = await startInterface(await scratch({ script: [failure, say("better now")] }));
  await terminal.run("one", "that went wrong");
  await terminal.run("two", "better now");
});

test("--resume shows the conversation, and asks the question that parked it", async () => {
  const place = await scratch({ script: [{ text: "Writing it.", ...write("a") }, say("finished")] });
  expect((await place.belay(["-p", "make a", ...ASKING])).exitCode).toBe(3);
  const terminal = openTerminal(place, ["--resume", ...ASKING]);
  await answer(terminal, "› make a\n\n● Writing it.\n\n\\? [^?]*project/a", "y");
  await terminal.sees("finished");
  expect([place.read("a"), (await place.belay(["approvals", "list", "--json"])).json.count]).toEqual([
    "fresh\n",
    0,
  ]);
});

test.each([
  ["Ctrl+C twice", (terminal) => terminal.type(KEY.ctrl("c"), KEY.ctrl("c")), 0],
  ["/exit", (terminal) => terminal.type("/exit", KEY.enter), 0],
  ["SIGTERM", (terminal) => terminal.pty.kill("SIGTERM"), 130],
])("after %s the terminal is as it was, and the session can be resumed", async (_how, leave, exitCode) => {
  const place = await scratch({ script: [say("hello"), say("again")] });
  const terminal = await startInterface(place);
  await terminal.run("hi", "hello");
  leave(terminal);
  expect((await terminal.exited).exitCode).toBe(exitCode);
  await terminal.sees(/belay --resume --session-id \w+(\n+belay: Interrupted.*)?$/);
  await until(() => expect(terminal.emulator.modes.bracketedPasteMode).toBe(false));
  expect(terminal.raw.match(/\[\?25[hl]/g).at(-1)).toBe("[?25h");
  const line = /belay --resume.*/.exec(terminal.all())[0];
  expect((await place.shell(`${line} -p more`)).stdout).toBe("again\n");
});
