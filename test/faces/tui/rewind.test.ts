import { expect, test } from "vitest";
import { callTool, say } from "../../../src/testing.ts";
import { scratch } from "../../support/scratch.ts";
import { KEY, startInterface } from "./terminal.ts";

const bash = (command) => callTool("Bash", { command });

/** Chooses the entry that `query` finds, and what to take back. */
async function rewind(terminal, query, key) {
  await terminal.sees(/(?<!interrupts)\n\n─+\n›.*\n─.*\n.* mode.*$/);
  terminal.type(KEY.esc, KEY.esc);
  await terminal.sees(/which prompt\?[^?]*esc cancels$/);
  await terminal.send(query);
  await terminal.sees(/Take back what\?[^?]*esc cancels$/);
  terminal.type(key);
}

const inEditor = (terminal, text) =>
  terminal.sees(new RegExp(`(?<!interrupts)\\n\\n─+\\n› ${text}\\n─.*\\n.*$`));

test("Esc Esc takes back the conversation, the files or both, and the branch that was left can be returned to", async () => {
  const script = [
    ...[bash("echo two > a"), say("first-done")],
    ...[say("second-done")],
    ...[bash("echo three > a; rm b; touch c"), say("third-done")],
    ...[bash("echo other > a"), say("other-done")],
    ...[say("fresh-done")],
  ];
  const place = await scratch({ files: { a: "one\n", b: "kept\n" }, script });
  const terminal = await startInterface(place, ["-y"], { rows: 40 });
  const files = () => ["a", "b", "c"].map((name) => place.exists(name) && place.read(name).trim());
  const sent = () =>
    JSON.stringify(place.model.requests.at(-1).body.messages).match(
      /(alter|explain|tidy) it( again)?|kept the changes/g,
    );
  await terminal.run("alter it", "first-done");
  await terminal.run("explain it", "second-done");
  await terminal.run("tidy it", "third-done");
  await terminal.run("/rename The work", "is now");
  await terminal.send("/rewind");
  await terminal.sees(/❯ tidy it +a, b, c\n {2}explain it +no changes recorded\n {2}alter it +a\n/);
  terminal.type(KEY.esc);

  // A turn that changed nothing leads to the files of the next that did.
  await rewind(terminal, "explain", "b");
  await inEditor(terminal, "explain it");
  expect(files()).toEqual(["two", "kept", false]);
  await terminal.run(" again", "other-done");
  expect(sent()).toEqual(["alter it", "explain it again"]);

  await rewind(terminal, "return", "b");
  await terminal.sees(/third-done\n(?!.*other-done).*The conversation is rewound(?!.*Take back)/s);
  await terminal.idle();
  expect(files()).toEqual(["three", false, ""]);

  await rewind(terminal, "tidy", "c");
  await inEditor(terminal, "tidy it");
  expect(files()).toEqual(["three", false, ""]);
  terminal.type(KEY.ctrl("c"));

  // The new branch has the old one's checkpoints, and does not take that for another run at work.
  await rewind(terminal, "alter", "f");
  await inEditor(terminal, "alter it");
  expect(files()).toEqual(["one", "kept", false]);
  await terminal.run(" again", "fresh-done");
  expect(sent()).toEqual(["alter it", "explain it", "kept the changes", "alter it again"]);
  expect((await place.belay(["sessions", "list", "--json"])).json.items.map(({ title }) => title)).toEqual(
    Array(3).fill("The work"),
  );
});

test("a rewind to the first prompt keeps the user's own save, and one that the files have outrun changes nothing", async () => {
  const script = [bash("echo agent > a; echo agent > b"), say("first-done"), say("second-done")];
  const place = await scratch({ files: { a: "one\n", b: "one\n" }, script });
  const terminal = await startInterface(place, ["-y"], { rows: 40 });
  await terminal.run("change them", "first-done");
  await rewind(terminal, "change", "");
  place.write("b", "mine\n");
  terminal.type("b");
  await terminal.sees("Files have changed since the preview");
  expect(terminal.all()).not.toContain("The conversation is rewound");

  await rewind(terminal, "change", "b");
  await inEditor(terminal, "change them");
  // The draft survives a second look at the list.
  terminal.type(KEY.esc, KEY.esc);
  await terminal.sees(/❯ ↩ change them.*esc cancels$/s);
  terminal.type(KEY.esc);
  await inEditor(terminal, "change them");
  expect(terminal.all()).toMatch(/In doubt.*\n +b: /);
  expect([place.read("a"), place.read("b")]).toEqual(["one\n", "mine\n"]);
  await terminal.run(" now", "second-done");
  expect(place.model.requests.at(-1).body.messages).toHaveLength(1);

  // The branch that was left last heard that its files were rewound, and that it may only plan.
  place.model.steps.push(say("A question?"), say("fourth-done"));
  await rewind(terminal, "return", "c");
  await terminal.sees("To go back");
  await terminal.run("/plan it", "A question?");
  await terminal.run("/permissions auto", "· auto mode");
  await terminal.run("/fork", "This is a fork");
  await terminal.run("do it", "fourth-done");
  expect(place.model.requests.at(-1).raw).toMatch(/come back to this conversation.*Plan mode has ended/);
});

test("a resumed session has the stricter mode that it was left in, and shows events in place of the model's notes", async () => {
  const script = [bash("echo two > a"), { text: "first-", cutOff: true }, say("done")];
  const place = await scratch({ files: { a: "one\n" }, script });
  const terminal = await startInterface(place, [], { rows: 40 });
  await terminal.run("alter it", "done");
  await terminal.run("!echo $((6 * 7))", "42");
  await rewind(terminal, "alter", "f");
  await inEditor(terminal, "alter it");
  terminal.type(KEY.ctrl("c"));
  await terminal.run("/mode default", /default mode/);
  await terminal.run("/clear", "A new session");

  const next = await startInterface(place, ["-c"], { rows: 40 });
  await next.sees(
    /stays in default mode.*You ran: echo \$\(\(6 \* 7\)\)\n.*You rewound 1 file\..*default mode/s,
  );
  expect(next.all()).not.toMatch(/\[(The user|Your reply)/);
  await next.run("/clear", "A new session");
  await next.run("/mode auto", /auto mode/);
  await next.run("/sessions alter it", /stays in default mode.*You rewound.*default mode[^\n]*$/s);
});
