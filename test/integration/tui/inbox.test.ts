import { join } from "node:path";
import { expect, test } from "vitest";
import { callTool, say } from "../../../src/testing.ts";
import { deskProject } from "../../consent/desk.ts";
import { KEY, openTerminal, startInterface, until } from "../../faces/tui/terminal.ts";
import { scratch } from "../../support/scratch.ts";

const ASKING = ["--permission-mode", "default"];
const write = (file_path) => callTool("Write", { file_path, content: `in ${file_path}\n` });

const asks = (terminal, subject) => terminal.sees(new RegExp(`${subject}\\n\\n.*\\?.*\\n[^?]*esc cancels$`));

test("the inbox has the questions of other projects, background runs and open windows, and answers each with a key", async () => {
  const place = await scratch({ script: [write("parked"), write("behind"), write("open")] });
  const other = join(place.root, "other");
  place.write(join(other, ".git/HEAD"), "");
  expect((await place.belay(["-p", "one", ...ASKING], { cwd: other })).exitCode).toBe(3);
  const { name } = (await place.belay(["-p", "two", "--async", "--json", ...ASKING])).json;
  expect((await place.belay(["operations", "wait", name])).exitCode).toBe(3);
  const window = await startInterface(place, ASKING);
  await window.send("three");
  await asks(window, "in open");
  const { items } = (await place.belay(["approvals", "list", "--all", "--json"])).json;
  expect(items.map(({ status, cwd, preview }) => [status, cwd, /\+in \w+/.exec(preview)[0]])).toEqual([
    ["waiting", other, "+in parked"],
    ["waiting", place.project, "+in behind"],
    ["open", place.project, "+in open"],
  ]);

  place.model.steps.push(say("one-done"), say("two-done"), say("three-done"));
  const inbox = openTerminal(place, ["approvals"], { rows: 40 });
  await inbox.sees(
    /3 questions are waiting\n.*\n❯ Write parked +other · .* · parked\n.*\n.*in an open window\n/,
  );
  inbox.type(KEY.enter);
  await asks(inbox, "1 \\+ in parked");
  await inbox.reply("y");
  await asks(inbox, "1 \\+ in behind");
  await until(() => expect(place.model.requests).toHaveLength(4));
  await inbox.reply("t");
  await inbox.sees("What should it do instead?");
  await inbox.send("--leave it");
  await asks(inbox, "1 \\+ in open");
  expect((await place.belay(["operations", "wait", name, "--json"])).json.result.message).toBe("two-done");
  expect(place.results()).toEqual([expect.stringContaining("--leave it")]);
  await inbox.reply("y");
  await window.sees(/Allowed from the inbox.*three-done/s);
  expect((await inbox.exited).exitCode).toBe(0);
  await inbox.sees(/Nothing is waiting for you\.$/);
  expect([join(other, "parked"), "behind", "open"].map(place.exists)).toEqual([true, false, true]);
});

test("/inbox leaves production to a deliberate key, and a dead window's question goes", async () => {
  const place = await deskProject();
  place.model.steps.push(
    callTool("Bash", { command: "desk deploy live" }),
    callTool("Bash", { command: "desk deploy live # open" }),
    say("deployed"),
  );
  expect((await place.belay(["-p", "ship", "-y"])).exitCode).toBe(3);
  const window = await startInterface(place, ["-y"]);
  await window.send("go");
  await window.sees(/PRODUCTION.*esc cancels$/s);
  const open = (await place.belay(["approvals", "list", "--all", "--json"])).json.items.at(-1);
  const refused = await place.belay(["approvals", "approve", open.id, "--confirm-production"]);
  expect(refused).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining("in the interface that asks"),
  });
  window.pty.kill("SIGKILL");
  await window.exited;

  const terminal = await startInterface(place, [], { rows: 40 });
  await terminal.send("/inbox");
  await terminal.sees(/PRODUCTION.*production\?\n {2}\(y\) Yes\n.*❯ \(s\) Skip.*esc cancels$/s);
  await terminal.reply("s");
  await terminal.sees("1 question is waiting.");
  await terminal.idle();
  await terminal.send("/inbox");
  await terminal.sees(/esc cancels$/);
  await terminal.reply("y");
  await terminal.sees("Nothing is waiting for you.");
  const wait = /belay operations wait \S+/.exec(terminal.all())[0];
  expect([(await place.shell(wait)).exitCode, place.log()]).toEqual([0, "deploy live\n"]);
  expect(Object.keys(place.stored()).filter((path) => path.includes("/approvals/"))).toEqual([]);
});

test("with no terminal, the inbox points to its headless form, and an answer that cannot be used is kept back", async () => {
  const place = await scratch({ script: [write("a")] });
  const { approvalId } = (await place.belay(["-p", "go", "-m", "sonnet", "--json", ...ASKING])).json.error
    .details;
  expect((await place.belay(["approvals", "inbox", "--json"])).json.error.retry).toMatch(
    /^belay approvals list --all/,
  );
  const keyless = await place.belay(["approvals", "approve", approvalId, "--async", "--json"], {
    env: { ANTHROPIC_API_KEY: "" },
  });
  expect(keyless.json.error.code).toBe("UNAUTHENTICATED");
  expect((await place.belay(["approvals", "list", "--all"])).stdout).toMatch(
    / waiting .*\n\+in a\nNext: belay approvals approve/s,
  );
});
