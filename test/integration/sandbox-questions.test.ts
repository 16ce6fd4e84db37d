import { chmodSync } from "node:fs";
import { expect, test } from "vitest";
import { callTool, say } from "../../src/testing.ts";
import { openTerminal } from "../faces/tui/terminal.ts";
import { runCalls } from "../support/calls.ts";
import { serve } from "../support/scratch.ts";
import { attended, bash, farServer, repository } from "./sandbox-support.ts";

test("a blocked host is one question: a no is explained, and after a yes the same line goes on", async () => {
  const [place, far] = [await repository(), await farServer()];
  const person = await attended(place);
  const line = `echo ran >> log; curl -sf ${far.url}; curl -sfp ${far.url}`;
  expect(await person.run(line)).toMatch(/may not connect to 127.0.0.2:\d+: the user declined.*allowedHosts/);
  expect([person.asked, far.requests]).toEqual([[`connect to ${far.host}`], []]);
  person.answer = true;
  expect(await person.run(line)).toMatch(/^reachedreached\n.*now lets commands connect/);
  expect([await person.run(line), person.asked.length, place.read("log")]).toEqual([
    "reachedreached",
    2,
    "ran\nran\nran\n",
  ]);
});

test.each([
  [["--allowed-tools", "Bash(*)"], "nobody is there"],
  [["--allowed-tools", "Bash(*)", "--permission-mode", "dontAsk"], "dontAsk mode asks nobody"],
  [["-y", "--sandbox", "os"], "bypassPermissions mode asks nobody"],
  [["--allowed-tools", "Bash(*)", "--disallowed-tools", "WebFetch(domain:127.0.0.2)"], "the rule WebFetch"],
])("with %j it is refused, and the run goes on", async (flags, why) => {
  const [place, far] = [await repository(), await farServer()];
  expect(await runCalls(place, [bash(`curl -sf ${far.url}`)], flags)).toEqual([expect.stringContaining(why)]);
  expect([far.requests, place.journal().findLast(({ type }) => type === "decision").verdict]).toEqual([
    [],
    "deny",
  ]);
});

test("the interface shows the question, with the command that raised it", async () => {
  const far = await farServer();
  const place = await repository({ script: [callTool(...bash(`curl -s ${far.url}`)), say("finished")] });
  const terminal = openTerminal(place, [], { isNewFolder: true, cols: 120 });
  await terminal.sees("Do you trust this folder?");
  await terminal.reply("n");
  await terminal.idle();
  await terminal.send("go");
  await terminal.sees(/sandbox blocks it.*Let commands connect to 127.*For the command: curl.*Allow this\?/s);
  await terminal.reply("y");
  await terminal.sees("finished");
  expect(place.results()).toEqual([expect.stringMatching(/^reached/)]);
});

test("a background job asks nothing, and a later line says what it could not reach", async () => {
  const [place, far] = [await repository(), await farServer()];
  const person = Object.assign(await attended(place), { answer: true });
  await person.run(`(until [ -e go ]; do sleep 0.05; done; curl -s ${far.url}; touch tried) >/dev/null &`);
  expect(await person.run("touch go; until [ -e tried ]; do sleep 0.05; done")).toContain(
    `could not reach ${far.host}`,
  );
  expect([person.asked, far.requests]).toEqual([[], []]);
});

test("a server on the host's loopback is reached after a yes", async () => {
  const { url } = await serve((_request, response) => response.end("outside"));
  const person = Object.assign(await attended(await repository()), { answer: true });
  expect(await person.run(`curl -s ${url}`)).toContain("is outside it");
  expect([await person.run(`curl -s ${url}`), person.asked]).toEqual([
    "outside",
    [`connect to localhost:${new URL(url).port}`],
  ]);
});

test.each([
  ["echo x > ../outside/new", "outside", "../outside/new"],
  ["cd ../outside && touch 'a b'", "outside", "../outside/a b"],
  ["cp a.txt '../out side/b c'", "out side", "../out side/b c"],
  ["mkdir -p ~/.tool/state", "home/.tool", "../home/.tool/state"],
  ["echo x > ~/notes.txt", "home/notes.txt", "../home/notes.txt"],
  [`node -e 'fs.writeFileSync("../outside/new", "x")'`, "outside", "../outside/new"],
  [`python3 -c 'open("../outside/new", "w")'`, "outside", "../outside/new"],
  ["echo x > .vscode/new.json", "project/.vscode", ".vscode/new.json"],
])("%s asks to write %s, and is not run again unasked", async (write, opened, made) => {
  const place = await repository({ files: { "../outside/x": "", "../out side/x": "", ".vscode/x": "" } });
  const person = await attended(place);
  const line = `echo ran >> log; ${write}`;
  expect(await person.run(line)).toMatch(/was blocked.*the user declined.*allowWrite/s);
  expect([person.asked, place.exists(made)]).toEqual([[`write to ${place.root}/${opened}`], false]);
  person.answer = true;
  expect(await person.run(line)).toContain("not run again");
  expect([await person.run(line), place.exists(made), place.read("log")]).toEqual([
    expect.not.stringContaining("Sandbox"),
    true,
    "ran\nran\nran\n",
  ]);
});

test("a login script, git's settings and a denied file are explained, and never asked about", async () => {
  const place = await repository({ files: { "../home/.bashrc": "", "job.sh": "echo x > a.txt" } });
  const person = Object.assign(await attended(place, { disallowedTools: ["Edit(a.txt)"] }), { answer: true });
  for (const line of ["echo x >> ~/.bashrc", "git config alias.x '!true'", "sh job.sh"])
    expect(await person.run(line)).toContain("ask the user to do it");
  expect(person.asked).toEqual([]);
});

test("after a yes commands make Unix sockets, though the host's stay hidden", async () => {
  const pair = `const server = net.createServer((socket) => socket.end("own")).listen("own.sock", () =>
    net.connect("own.sock").on("end", () => server.close()).pipe(process.stdout));`;
  const place = await repository({ files: { "pair.js": `const net = require("node:net"); ${pair}` } });
  const { server, requests } = await serve((_request, response) => response.end("reached"));
  await new Promise((resolve) => server.close(() => server.listen(place.path("service.sock"), resolve)));
  const person = Object.assign(await attended(place), { answer: true });
  expect(await person.run("node pair.js")).toContain("Unix sockets are blocked");
  expect([
    await person.run("node pair.js; curl -s --unix-socket service.sock http://localhost/"),
    requests,
  ]).toEqual(["own\nExit code 7.", []]);
});

test("a line runs though a path that was to be hidden goes while its sandbox starts", async () => {
  const place = await repository({ files: { "../home/notes": "private" } });
  const lines = [
    "#!/bin/sh",
    `[ "$1" = --args ] && /bin/rm -f '${place.path("../home/notes")}'`,
    `exec '${process.env.BELAY_TEST_TOOLS}/bwrap' "$@"`,
  ];
  place.write("../home/bin/bwrap", lines.join("\n"));
  chmodSync(place.path("../home/bin/bwrap"), 0o755);
  place.env.PATH = `${place.path("../home/bin")}:${place.env.PATH}`;
  const person = await attended(place, { disallowedTools: ["Read(~/notes)"] });
  expect(await person.run("echo in$SANDBOX_RUNTIME")).toBe("in1");
  expect(place.exists("../home/notes")).toBe(false);
});

test("an error that a line only shows is not taken for its own", async () => {
  const place = await repository({ files: { log: "touch: cannot touch '/opt/x': Read-only file system" } });
  const { run, asked } = await attended(place);
  expect([await run("cat log"), asked]).toEqual([place.read("log"), []]);
});
