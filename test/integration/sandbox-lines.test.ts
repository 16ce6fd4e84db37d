import { randomBytes } from "node:crypto";
import { readdirSync, rmSync } from "node:fs";
import { connect } from "node:net";
import { basename } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { callTool, say } from "../../src/testing.ts";
import { together } from "../agent/subagent-support.ts";
import { deskProject } from "../consent/desk.ts";
import { runCalls } from "../support/calls.ts";
import { scratch, serve } from "../support/scratch.ts";
import { attended, bash, farServer, repository, withBubblewrap } from "./sandbox-support.ts";

const soon = (check) => vi.waitFor(check, { timeout: 30_000 });

const SERVER = `
const [port, host] = process.argv.slice(2);
const server = require("node:http").createServer((request, response) => response.end("inside"));
server.listen(Number(port), host, () => require("node:fs").writeFileSync("port", String(server.address().port)));
`;
const startServer = (port = 0, host = "127.0.0.1") =>
  `node server.js ${port} ${host} & echo $! > pid; until [ -s port ]; do sleep 0.05; done`;
const textAt = async (url) => (await fetch(url, { headers: { connection: "close" } })).text();

test.each(["127.0.0.1", "0.0.0.0", "::"])(
  "a server on %s answers the next call and the host's loopback, until it is stopped",
  async (host) => {
    const place = await repository({ files: { "server.js": SERVER } });
    const { run } = await attended(place);
    const said = await run(startServer(0, host));
    const port = place.read("port");
    expect(said).toBe(`[Sandbox: The user can open port ${port} at http://localhost:${port}.]`);
    expect([await run(`curl -s localhost:${port}`), await textAt(`http://127.0.0.1:${port}`)]).toEqual([
      "inside",
      "inside",
    ]);
    await expect(textAt(`http://127.0.0.2:${port}`)).rejects.toThrow();
    await run("kill $(cat pid)");
    await soon(() => expect(textAt(`http://127.0.0.1:${port}`)).rejects.toThrow());
  },
);

test("a connection from the host carries megabytes both ways, and may close one way first", async () => {
  const echo = SERVER.replace(
    /"node:http".*/,
    '"node:net").createServer({ allowHalfOpen: true }, (each) => each.pipe(each));',
  );
  const place = await repository({ files: { "server.js": echo } });
  await (await attended(place)).run(startServer());
  const sent = randomBytes(8_000_000);
  const received = await connect(Number(place.read("port")), "127.0.0.1")
    .end(sent)
    .toArray();
  expect(Buffer.concat(received).equals(sent)).toBe(true);
});

test("a port that the host is using is said, and the server is offered at another", async () => {
  const place = await repository({ files: { "server.js": SERVER } });
  const { url } = await serve((_request, response) => response.end("outside"));
  const { run, warnings } = await attended(place);
  const said = await run(startServer(new URL(url).port));
  const [, other] = /already in use.* at (\S+)\.\]/.exec(said);
  expect([await textAt(url), await textAt(other), warnings]).toEqual([
    "outside",
    "inside",
    [expect.stringContaining(other)],
  ]);
});

test("jobs outlast a change of mounts, and end with the run", async () => {
  const place = await repository({ files: { "server.js": SERVER, "../outside/x": "" } });
  const person = await attended(place);
  await person.run(startServer());
  person.answer = true;
  await person.run("touch ../outside/new");
  expect(await person.run("touch ../outside/new; kill -0 $(cat pid) && curl -s localhost:$(cat port)")).toBe(
    "inside",
  );
  await person.agent.close();
  await expect(textAt(`http://127.0.0.1:${place.read("port")}`)).rejects.toThrow();
  expect(readdirSync(place.env.TMPDIR)).toEqual([]);
});

test("lines end as they do on the host", async () => {
  const steps = [
    bash("echo out; sleep 0.1; echo err >&2; exit 7"),
    bash("kill -SEGV $$"),
    bash("cat; echo read to the end"),
    bash("printf 'caf\\xc3\\xa9 \\0 \\xff'"),
    bash("export KEPT=1; cd /usr"),
    bash('echo "[$KEPT] $(basename $PWD) $TERM"'),
    bash("head -c 50000000 /dev/zero | tr '\\0' x; echo end; cd ~/../project"),
    bash("trap 'echo asked; exit' TERM; sleep 600 & echo $! > job; wait", { timeout: 3000 }),
    bash("grep -s '^State:.[RS]' /proc/$(cat job)/status | wc -l"),
    bash("trap '' TERM; sleep 600", { timeout: 1000 }),
    bash("ls /proc/self/fd | wc -l; yes | head -1"),
  ];
  const [host, confined] = await Promise.all(
    ["host", "os"].map(async (mode) =>
      runCalls(withBubblewrap(await scratch()), steps, [
        "-y",
        "--sandbox",
        mode,
        "--disallowed-tools",
        "Job",
      ]),
    ),
  );
  const withoutPlaces = (results) => results.map((text) => text.replace(/\/\S*belay-test-\S+/g, "PLACE"));
  expect(withoutPlaces(confined)).toEqual(withoutPlaces(host));
  expect(confined[5]).toBe("[1] usr dumb");
  expect(confined[7]).toBe("asked\nTimed out after 3000 ms, and was stopped.");
});

test("lines that run together keep their own output", async () => {
  const place = withBubblewrap(await scratch({ files: { a: "a".repeat(20_000), b: "b".repeat(20_000) } }));
  place.model.steps.push(
    together(...["a", "b", "a"].map((name) => callTool(...bash(`cat ${name}`)))),
    say("done"),
  );
  await place.belay(["-p", "go"]);
  expect(place.results()).toEqual(["a", "b", "a"].map((name) => place.read(name)));
});

test.each(["SIGINT", "SIGKILL"] as const)("after %s of Belay, a line is asked to stop", async (signal) => {
  const line = "trap 'touch asked; exit' TERM; touch started; sleep 600 & wait";
  const place = withBubblewrap(await scratch({ script: [callTool(...bash(line))] }));
  const { child, done } = place.start(["-p", "go", "-y", "--sandbox", "os"]);
  await soon(() => expect(place.exists("started")).toBe(true));
  child.kill(signal);
  await done;
  await soon(() => expect(place.exists("asked")).toBe(true));
});

test("what an interrupted line planted is undone before Belay exits", async () => {
  const place = await repository({ script: [callTool(...bash("echo .. > .git/commondir; sleep 600"))] });
  const { child, done } = place.start(["-p", "go", "-y", "--sandbox", "os"]);
  await soon(() => expect(place.exists(".git/commondir")).toBe(true));
  child.kill("SIGINT");
  await done;
  expect(place.exists(".git/commondir")).toBe(false);
});

test("a line that is killed at a question goes no further, even from another process group", async () => {
  const place = withBubblewrap(await deskProject());
  place.write("job.sh", "timeout 60 desk deploy live || touch fell-back\n");
  const parked = await place.agent("sh job.sh", ["-y", "--sandbox", "os"]);
  expect([parked.exitCode, place.exists("fell-back")]).toEqual([3, false]);
});

test("a line that kills the sandbox's own processes leaves the next one confined", async () => {
  const place = await repository();
  const { run } = await attended(place);
  expect(await run("kill -9 $PPID; sleep 600")).toBe("Killed by SIGKILL.");
  // The keeper is the second process of its table.
  await run('[ "$(cat /proc/2/comm)" = belay-sandbox ] && kill -9 2 && sleep 600');
  expect(await run("echo $SANDBOX_RUNTIME")).toMatch(/^1\n.*started again/);
});

test("the keeper's files and debugger are closed to lines", async () => {
  const { run } = await attended(await repository());
  const line =
    '[ "$(cat /proc/2/comm)" = belay-sandbox ] && kill -USR1 2; sleep 1; ls /proc/2/root/; cat /proc/net/tcp';
  const said = await run(line);
  expect([said.includes("Permission denied"), said.match(/ 0A /g).length]).toEqual([true, 1]);
});

test("the kernel's settings cannot be written, even by root", async () => {
  const { run } = await attended(await repository());
  expect(
    await run("find /proc/sys/kernel /proc/sys/vm -maxdepth 1 -type f -writable 2>/dev/null | wc -l"),
  ).toBe("0");
});

test("/tmp is the sandbox's own, yet the file tools and commands find each other's files there", async () => {
  const place = await repository();
  const [made, given] = ["made", "given name"].map((name) => `/tmp/${basename(place.root)}-${name}`);
  onTestFinished(() => rmSync(given, { force: true }));
  const { run, call } = await attended(place);
  expect(await run(`echo one > ${made}; ln -s ~/.gitconfig ${made}-link`)).toContain(
    "goes when this run ends",
  );
  await call("Write", { file_path: given, content: "two" });
  expect([
    await call("Read", { file_path: made }),
    await call("Read", { file_path: `${made}-link` }),
    await run(`cat '${given}'`),
    place.exists(made),
  ]).toEqual([expect.stringContaining("one"), expect.stringContaining("leads out"), "two", false]);
});

test("an untrusted project's tests, caches and commits work, and the home folder stays as it was", async () => {
  const script =
    "mkdir -p ~/.cache/tool && echo new > ~/.cache/tool/x && cat ~/.cache/old .env && mktemp -p /tmp >/dev/null";
  const files = {
    "package.json": { scripts: { test: script } },
    ".env": "MODE=test",
    "../home/.cache/old": "old ",
  };
  const place = await repository({ files });
  const { run, asked, warnings } = await attended(place);
  expect(await run("npm test -s")).toBe("old MODE=test");
  expect(await run("echo b > a.txt && git commit -qam second && git log -1 --format=%an")).toBe("Tess");
  expect([readdirSync(`${place.home}/.cache`), asked, warnings]).toEqual([["old"], [], []]);
});

test("with a bubblewrap that makes no copies, caches move to the temporary folder", async () => {
  const place = await repository();
  const older = `#!/bin/sh\ncase "$*" in *--tmp-overlay*) exit 1;; esac\nexec ${process.env.BELAY_TEST_TOOLS}/bwrap "$@"`;
  place.write("../bin/bwrap", older);
  await place.shell("chmod +x ../bin/bwrap");
  const { run } = await attended(place);
  expect(await run('mkdir -p "$(npm config get cache)/x" && echo "in:$SANDBOX_RUNTIME"')).toBe("in:1");
  expect(readdirSync(`${place.home}/.npm`)).toEqual([]);
});

test("npm installs from a registry after one question", async () => {
  const place = await repository({
    files: { "package.json": {}, "../pack/package.json": { name: "tiny", version: "1.0.0" } },
  });
  await place.shell("cd ../pack && npm pack");
  const registry = await farServer(({ url }, response) => {
    const versions = {
      "1.0.0": { name: "tiny", version: "1.0.0", dist: { tarball: `${registry.url}/tiny.tgz` } },
    };
    const listing = JSON.stringify({ name: "tiny", "dist-tags": { latest: "1.0.0" }, versions });
    response.end(url === "/tiny.tgz" ? place.read("../pack/tiny-1.0.0.tgz", null) : listing);
  });
  const person = Object.assign(await attended(place), { answer: true });
  expect(await person.run(`npm install tiny --no-audit --registry ${registry.url}`)).toContain(
    "added 1 package",
  );
  expect(person.asked).toEqual([`connect to ${registry.host}`]);
});

test.each([
  [[], "1"],
  [["--trust"], ""],
  [["-y"], ""],
  [["--sandbox", "host"], ""],
])("with %j, SANDBOX_RUNTIME is '%s'", async (flags, expected) => {
  const place = await repository();
  expect(
    await runCalls(place, [bash('echo "is $SANDBOX_RUNTIME."')], ["--allowed-tools", "Bash(*)", ...flags]),
  ).toEqual([`is ${expected}.`]);
});

test("under the defaults, an untrusted project's code runs unasked and confined, with no classifier", async () => {
  const files = {
    "package.json": { scripts: { test: 'touch inside "$HOME/outside"' } },
    ".env": "PAY_TOKEN=marker-123456",
  };
  const place = await repository({ files });
  // The files that Belay keeps for a line are then in the real /tmp.
  delete place.env.TMPDIR;
  const steps = [
    bash("npm test -s"),
    bash("node -p 6*7"),
    bash("ls -A | grep -x -e .env -e a.txt | xargs cat"),
  ];
  expect(await runCalls(place, steps, [])).toEqual([
    expect.stringMatching(/may not write to .*outside: nobody is there/),
    "42",
    expect.stringMatching(/^(?!.*marker).*^a$/ms),
  ]);
  expect([place.exists("inside"), place.exists("../home/outside"), place.model.requests.length]).toEqual([
    true,
    false,
    4,
  ]);
});

test("an untrusted project's sandbox starts with the first line, and holds only the shell", async () => {
  const place = await repository();
  const { url } = await serve((_request, response) => response.writeHead(410).end());
  const { run, call } = await attended(place);
  const sandboxes = () => readdirSync(place.env.TMPDIR).filter((name) => name.includes("sandbox")).length;
  await call("Read", { file_path: "a.txt" });
  expect(sandboxes()).toBe(0);
  await run("true");
  await call("Write", { file_path: "../outside", content: "approved" });
  expect([sandboxes(), place.read("../outside"), await call("WebFetch", { url, prompt: "?" })]).toEqual([
    1,
    "approved",
    expect.stringContaining("HTTP 410"),
  ]);
});

test("a setting that stops an untrusted project's sandbox is said", async () => {
  const place = await repository({ settings: { sandbox: { allowedHosts: ["https://example.com/x"] } } });
  const { run, warnings } = await attended(place);
  await run("true");
  expect(warnings).toEqual([expect.stringContaining('no sandbox, because "sandbox.allowedHosts" is wrong')]);
});

test("lines follow a change of mode, and two agents in one process each have a sandbox", async () => {
  const [first, second] = [
    await attended(await repository(), { permissionMode: "bypassPermissions" }),
    await attended(await repository()),
  ];
  const where = ({ run }) => run('echo "in:$SANDBOX_RUNTIME"');
  expect([await where(first), await where(second)]).toEqual(["in:", "in:1"]);
  first.agent.setMode("acceptEdits");
  expect(await Promise.all([where(first), where(second)])).toEqual(["in:1", "in:1"]);
  await second.agent.close();
  expect(await where(first)).toBe("in:1");
});

test("a parked line goes on in the sandbox, and needs a new yes where there is none", async () => {
  const line = callTool(...bash('echo "in:$SANDBOX_RUNTIME" > where'));
  const park = async () => {
    const place = await repository({
      script: [line, say("done")],
      settings: { permissions: { ask: ["Bash(echo *)"] } },
    });
    return { place, retry: (await place.belay(["-p", "go", "--json"])).json.error.retry };
  };
  const [same, moved] = await Promise.all([park(), park()]);
  await same.place.shell(same.retry);
  const again = await moved.place.shell(moved.retry, { env: { BELAY_SANDBOX: "off" } });
  expect([same.place.read("where"), again.exitCode, moved.place.exists("where")]).toEqual([
    "in:1\n",
    3,
    false,
  ]);
});
