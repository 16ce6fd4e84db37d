import { expect, test } from "vitest";
import { Conversation } from "../../src/sessions/conversation.ts";
import { say } from "../../src/testing.ts";
import { bash, textsOf } from "../agent/hooks/support.ts";
import { ASKING, byPrompt, resultsOf, task } from "../agent/subagent-support.ts";
import { scratch } from "../support/scratch.ts";
import { call, reply, result, store, text, user } from "./support.ts";

const REWOUND = { type: "rewound", note: "[The user rewound a.txt]" };
const REPORT = { type: "notice", text: "Background subagent b1: done." };
const background = (fields) => ({ type: "background", task: { id: "b1", input: {}, ...fields } });

/** One prompt, whose background subagent reports after the first answer. The user then rewinds. */
const DELEGATED = [
  user("Audit it"),
  reply(call("c1")),
  background({ status: "running" }),
  result("c1", "Started b1"),
  reply(text("Waiting.")),
  background({ status: "done", report: "done" }),
  REPORT,
  background({ status: "done" }),
  reply(text("All clear.")),
  REWOUND,
];

test.each([
  ["a subagent", [task("a"), say("Done.")]],
  ["a subagent's subagent", [task("middle"), say("Done.")]],
  ["a background subagent", [task("a", { run_in_background: true }), say("Waiting."), say("Done.")]],
])("a person's no to %s holds over an allow rule that was added since", async (_who, go) => {
  const a = [bash("install /dev/null refused"), bash("install /dev/null allowed"), say("A")];
  const place = await scratch({ script: byPrompt({ go, middle: [task("a"), say("M")], a }) });
  const { approvalId } = (await place.belay(ASKING)).json.error.details;
  place.write(`${place.data}/settings.json`, { permissions: { allow: ["Bash"] } });
  expect((await place.belay(["approvals", "deny", approvalId, "--json"])).json.message).toBe("Done.");
  expect(resultsOf(place, "a")[0]).toBe("Permission denied: the user declined.");
  expect([place.exists("refused"), place.exists("allowed")]).toEqual([false, true]);
});

test("a share holds the user's prompt and all the replies, whatever Belay said in between", async () => {
  const place = await scratch();
  store(place, "s", [...DELEGATED, reply(text("Noted."))]);
  const { id } = (await place.belay(["memory", "share", "--json"])).json;
  expect((await place.belay(["memory", "shares", id, "--json"])).json.exchange).toMatchObject({
    user: "Audit it",
    assistant: "Waiting.\n\nAll clear.\n\nNoted.",
    toolCalls: [{ name: "Bash", output: "Started b1" }],
  });
});

test("show and export hold subagents' reports and rewinds, under the same numbers", async () => {
  const place = await scratch();
  store(place, "s", DELEGATED);
  const { messages } = (await place.belay(["sessions", "export", "--json"])).json;
  expect(messages.map(({ notes }) => notes)).toEqual([undefined, undefined, [REPORT.text], [REWOUND.note]]);
  expect((await place.belay(["sessions", "show", "-n", "1"])).stdout).toContain(
    `4. Assistant (claude-sonnet-4-6)\n  All clear.\n  Note: ${REWOUND.note}\n`,
  );
});

test("an attachment is no part of a title, and show shortens it", async () => {
  const place = await scratch();
  const content = [text("Explain @a"), text(`\n\n[Attached for @a.]\n${"line\n".repeat(50)}`)];
  store(place, "s", [{ type: "message", message: { role: "user", content } }]);
  expect((await place.belay(["sessions", "list", "--json"])).json.items[0].title).toBe("Explain @a");
  expect((await place.belay(["sessions", "show"])).stdout).toContain(
    `  Explain @a\n  Attached: [Attached for @a.]\n${"    line\n".repeat(3)}    … 47 more lines\n`,
  );
});

test("plan mode's note reaches the model, but not a title or a share", async () => {
  const place = await scratch({ script: [say("The plan.")] });
  await place.belay(["-p", "Plan it", "--permission-mode", "plan"]);
  expect(textsOf(place.model.requests[0]).join("")).toContain("Plan it\n\n[Plan mode");
  expect((await place.belay(["sessions", "list", "--json"])).json.items[0].title).toBe("Plan it");
  expect((await place.belay(["memory", "share", "--json"])).json.title).toBe("Plan it");
});

test.each([
  ["2", true],
  ["3", false],
])("a fork at message %s is told whether a report will never come: %s", async (at, isTold) => {
  const place = await scratch({ script: [say("Fine.")] });
  store(place, "s", DELEGATED);
  await place.belay(["sessions", "fork", "s", "--at", at, "--name", "f"]);
  expect((await place.belay(["-p", "next", "--session-id", "f"])).stdout).toBe("Fine.\n");
  expect(textsOf(place.model.requests[0]).join().includes("will not report here: b1")).toBe(isTold);
});

test("compacting after a rewind does not pass the answered request off as still to do", () => {
  const conversation = new Conversation();
  for (const entry of [...DELEGATED, { type: "compacted", summary: "gist", kept: 1 }])
    conversation.apply(entry);
  expect(JSON.stringify(conversation.messages[0])).toContain("You have already replied to it");
});

test("an imported session gets memory when it is first resumed, and then keeps it", async () => {
  const place = await scratch({ script: [say("One."), say("Two.")] });
  const folder = `${place.home}/.claude-native/projects/${place.project.replace(/[^a-z0-9]+/gi, "-")}`;
  place.write(`${folder}/memory/project_db.md`, "---\nname: DB\ndescription: Use Postgres\n---\n\nAlways.\n");
  place.write(
    `${folder}/sessions/old.jsonl`,
    '{"role":"user","content":"hello"}\n{"role":"assistant","content":"hi"}\n',
  );
  await place.belay(["import", "cloclo"]);
  await place.belay(["--resume", "-p", "more"]);
  await place.belay(["memory", "save", "Later", "a later fact"]);
  await place.belay(["--resume", "-p", "again"]);
  const [first, second] = place.model.requests.map(({ body }) => JSON.stringify(body.system));
  expect(first).toContain("Use Postgres");
  expect(second).toBe(first);
});

test("a resumed session keeps a stricter mode until another is named, and never inherits a looser one", async () => {
  const place = await scratch();
  async function touch(name, ...flags) {
    place.model.steps.push(bash(`touch ${name}`), say("Done."));
    const { stderr } = await place.belay(["-p", "go", ...flags]);
    return { stderr, isMade: place.exists(name) };
  }
  await touch("a", "--session-id", "s", "--permission-mode", "plan");
  await place.belay(["sessions", "fork", "s", "--name", "f"]);
  const kept = { isMade: false, stderr: expect.stringContaining("This session stays in plan mode.") };
  expect(await touch("b", "--session-id", "f")).toMatchObject(kept);
  expect(await touch("c", "--session-id", "s")).toMatchObject(kept);
  expect((await touch("d", "-c", "-y")).isMade).toBe(true);
  place.write(".belay/settings.json", JSON.stringify({ permissions: { defaultMode: "dontAsk" } }));
  expect(await touch("e", "-c")).toMatchObject({
    isMade: false,
    stderr: expect.not.stringContaining("stays in"),
  });
});
