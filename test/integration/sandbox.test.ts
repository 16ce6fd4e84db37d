import { readdirSync } from "node:fs";
import { expect, test, vi } from "vitest";
import { callTool, say } from "../../src/testing.ts";
import { deskProject } from "../consent/desk.ts";
import { startInterface } from "../faces/tui/terminal.ts";
import { addUserSkill } from "../skills/support.ts";
import { runCalls } from "../support/calls.ts";
import { isRunning, scratch, serve } from "../support/scratch.ts";
import { bash, failed, withBubblewrap } from "./sandbox-support.ts";

// -y takes the gate's questions away, so whatever is stopped here is stopped by the sandbox.
const CONFINED = ["-y", "--sandbox", "os"];

test("commands and file tools write only in the project and a private temporary folder", async () => {
  const files = { "../outside/kept": "kept", "belay.yaml": "", ".belay/settings.json": "{}" };
  const place = withBubblewrap(await scratch({ files }));
  const steps = [
    bash('echo in > inside && echo t > "$TMPDIR/t" && ln -s ../outside link && cat link/kept'),
    bash("cat $TMPDIR/t"),
    ...["../outside/kept", "link/new", "belay.yaml", ".belay/settings.json"].map((path) =>
      bash(`echo x > ${path}`),
    ),
    ...["../outside/kept", "link/new", "belay.yaml"].map((file_path) => [
      "Write",
      { file_path, content: "x" },
    ]),
  ];
  const refused = expect.stringContaining("does not allow writing");
  expect(await runCalls(place, steps, CONFINED)).toEqual([
    "kept",
    "t",
    failed,
    failed,
    failed,
    failed,
    refused,
    refused,
    refused,
  ]);
  expect([place.read("inside"), place.read("../outside/kept"), place.read("belay.yaml")]).toEqual([
    "in\n",
    "kept",
    "",
  ]);
  expect(readdirSync(place.path("../outside"))).toEqual(["kept"]);
  expect(readdirSync(place.project).sort()).toEqual([".belay", ".git", "belay.yaml", "inside", "link"]);
});

test("Belay's folders and the user's keys are out of reach", async () => {
  const files = { "../home/belay/private": "marker-1", "../home/.ssh/id_test": "marker-2" };
  const place = withBubblewrap(await scratch({ files }));
  const steps = [
    bash('cat "$BELAY_HOME/private" ~/.ssh/id_test; echo planted > "$BELAY_HOME/settings.json"'),
    ["Read", { file_path: `${place.data}/private` }],
    ["Grep", { pattern: "marker-", path: place.home, output_mode: "content" }],
  ];
  const results = await runCalls(place, steps, CONFINED);
  expect(results).toEqual([
    expect.not.stringContaining("marker"),
    expect.stringContaining("sandbox hides"),
    "No matches.",
  ]);
  expect(place.exists(`${place.data}/settings.json`)).toBe(false);
});

test("Belay's own process, which holds the keys, cannot be seen", async () => {
  const place = withBubblewrap(await scratch());
  const [found] = await runCalls(
    place,
    [bash("cat /proc/[0-9]*/environ 2>/dev/null | grep -ac 'ANTHROPIC_API_[K]EY'")],
    CONFINED,
  );
  expect(found).toMatch(/^0\n/);
});

test("the network is closed but for the allowed hosts", async () => {
  const [allowed, other] = await Promise.all(
    [1, 2].map(() => serve((_request, response) => response.writeHead(410).end("reached"))),
  );
  const place = withBubblewrap(
    await scratch({ settings: { sandbox: { mode: "os", allowedHosts: [new URL(allowed.url).host] } } }),
  );
  const steps = [
    bash(`curl -s ${allowed.url}`),
    bash(`curl -sf ${other.url}`),
    bash(`curl -sf --noproxy '*' ${other.url}`),
    ...[allowed, other].map(({ url }) => ["WebFetch", { url, prompt: "?" }]),
  ];
  const results = await runCalls(place, steps);
  expect(results).toEqual([
    "reached",
    failed,
    failed,
    expect.stringContaining("HTTP 410"),
    expect.stringContaining("does not allow the host"),
  ]);
  expect(other.requests).toEqual([]);
});

test("a Unix socket on the host cannot be reached", async () => {
  const place = withBubblewrap(await scratch());
  const listener = await serve((_request, response) => response.end("reached"));
  await new Promise((resolve) =>
    listener.server.close(() => listener.server.listen(place.path("service.sock"), resolve)),
  );
  expect(
    await runCalls(place, [bash("curl -s --unix-socket service.sock http://localhost/")], CONFINED),
  ).toEqual([failed]);
  expect(listener.requests).toEqual([]);
});

test("shims work, and a question in mid-line parks and continues inside the sandbox", async () => {
  const place = withBubblewrap(await deskProject());
  place.write(
    "job.sh",
    "desk show A | desk import\nseq 2 | while read n; do desk close $n; done\ndesk deploy live || touch fell-back\n",
  );
  const parked = await place.agent("sh job.sh", CONFINED);
  expect([parked.json.error.code, place.log()]).toEqual([
    "PRODUCTION_CONFIRMATION_REQUIRED",
    "import id  A\nclose 1\nclose 2\n",
  ]);
  expect((await place.shell(parked.json.error.retry)).json.message).toBe("done");
  expect([place.log(), place.exists("fell-back")]).toEqual([
    "import id  A\nclose 1\nclose 2\ndeploy live\n",
    false,
  ]);
});

test.each([".", "sub", "../linked"])("git works from %s, and its hooks stay as they are", async (folder) => {
  const place = withBubblewrap(await scratch({ files: { "sub/a": "" } }));
  const commit = "git -c user.name=test -c user.email=test@example.com commit -qm";
  await place.shell(`git init -q && git add . && ${commit} first && git worktree add -q ../linked`);
  const steps = [
    bash(
      `echo x > new && git add -A && ${commit} second && git show --format= --name-only --relative && grep -rc x new`,
    ),
    bash('echo x > "$(git rev-parse --git-common-dir)/hooks/pre-commit"'),
  ];
  expect(await runCalls(place, steps, [...CONFINED, "--cwd", folder])).toEqual(["new\n1", failed]);
});

test("an installed program is no way to write what the sandbox guards", async () => {
  const place = withBubblewrap(await deskProject());
  await place.agent("desk save belay.yaml; desk save ../outside; desk save inside", CONFINED);
  expect([place.results()[0].match(/does not allow writing/g).length, place.log()]).toEqual([
    2,
    "save inside\n",
  ]);
});

test("the memory tools work, though commands cannot see their folder", async () => {
  const place = withBubblewrap(await scratch());
  const entry = { scope: "user", type: "user", name: "editor", description: "vim", content: "Uses vim" };
  const steps = [
    ["MemorySave", entry],
    ["MemoryRead", { name: "editor" }],
    bash(`cat ${place.data}/user-memory/*`),
  ];
  const [, read, seen] = await runCalls(place, steps, CONFINED);
  expect([read, seen]).toEqual([expect.stringContaining("Uses vim"), failed]);
});

test("the user's skills can be read and run, but not changed, and the rest of Belay's folder stays hidden", async () => {
  const place = withBubblewrap(await scratch({ settings: {} }));
  const folder = addUserSkill(place, "greet", "Greets");
  place.write(`${folder}/greet.sh`, "echo hello");
  const lines = [`sh ${folder}/greet.sh`, `echo x > ${folder}/greet.sh`, `cat ${place.data}/settings.json`];
  expect(await runCalls(place, lines.map(bash), CONFINED)).toEqual(["hello", failed, failed]);
});

test("after SIGKILL, neither a command nor the sandbox's own processes are left running", async () => {
  const place = withBubblewrap(await scratch({ script: [callTool(...bash("sleep 600"))] }));
  const { child } = place.start(["-p", "go", ...CONFINED]);
  const below = (pid) => {
    const children = place.read(`/proc/${pid}/task/${pid}/children`).match(/\d+/g) ?? [];
    return children.flatMap((each) => [Number(each), ...below(each)]);
  };
  const names = () => below(child.pid).map((pid) => place.read(`/proc/${pid}/comm`));
  await vi.waitFor(() => expect(names()).toEqual(expect.arrayContaining(["belay-sandbox\n", "sleep\n"])), {
    timeout: 30_000,
  });
  const pids = below(child.pid);
  child.kill("SIGKILL");
  await vi.waitFor(() => expect(pids.filter(isRunning)).toEqual([]), { timeout: 20_000 });
});

test("the interface is still confined after /clear", async () => {
  const script = [callTool(...bash("echo x > ../outside")), say("tried")];
  const place = withBubblewrap(await scratch({ script }));
  const terminal = await startInterface(place, ["-y", "--sandbox", "auto"]);
  await terminal.send("/clear");
  await terminal.idle();
  await terminal.run("go", "tried");
  expect([place.results(), place.exists("../outside")]).toEqual([[failed], false]);
});
