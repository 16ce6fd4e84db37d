import { execFileSync } from "node:child_process";
import { rmSync, utimesSync } from "node:fs";
import { expect, test } from "vitest";
import { packageManagers, testCommand } from "../../src/agent/overview/toolchain.ts";
import { callTool, say } from "../../src/testing.ts";
import { scratch } from "../support/scratch.ts";

const MANIFEST = '{ "scripts": { "test": "vitest" } }';

const openingOf = (request) => request.body.messages[0].content.map(({ text }) => text);

async function repository(files) {
  const place = await scratch({ files, script: [say("one"), say("two")] });
  const git = (...args) =>
    execFileSync("git", ["-c", "user.name=t", "-c", "user.email=t@example.com", ...args], {
      cwd: place.project,
      env: place.env,
    });
  git("init", "-q", "-b", "topic");
  git("add", ".");
  git("commit", "-q", "-m", "start");
  return Object.assign(place, { git });
}

test("the first prompt comes with the project, which a resume repeats and a transcript leaves out", async () => {
  const place = await repository({ "package.json": MANIFEST, "pnpm-lock.yaml": "", "src/a.js": "", old: "" });
  place.write("src/a.js", "changed");
  place.write("new\n<x> name", "");
  place.write(".env", "A=1");
  place.write("private/plans", "");
  rmSync(place.path("old"));
  const flags = ["--session-id", "s", "--disallowed-tools", "Read(private/**)"];
  await place.belay(["-p", "go", ...flags]);
  const [typed, overview] = openingOf(place.model.requests[0]);
  expect(typed).toBe("go");
  expect(overview.trim().split("\n").slice(1)).toEqual([
    "Git branch: topic",
    'Changes: D old, M src/a.js, ?? "new\\n\\u003cx> name"',
    'Files here: "new\\n\\u003cx> name", package.json, pnpm-lock.yaml, src/',
    "Package manager: pnpm",
    "Tests: pnpm test",
  ]);

  place.write("later", "");
  await place.belay(["-p", "more", ...flags]);
  const resumed = place.model.requests[1];
  expect([openingOf(resumed), resumed.body.messages[2].content.length]).toEqual([[typed, overview], 1]);
  const shown = await place.belay(["sessions", "show", "s", "--json"]);
  expect(shown.stdout).toContain("more");
  expect(shown.stdout).not.toContain("pnpm");
  expect((await place.belay(["sessions", "list", "--json"])).json.items).toMatchObject([
    { title: "go", messages: 4 },
  ]);
});

test("it runs none of a repository's programs, waits on no pipe, and stays short", async () => {
  const place = await repository({ ".gitattributes": "* filter=x\n", a: "a" });
  place.git("config", "filter.x.clean", "touch ran; cat");
  place.git("config", "core.fsmonitor", "touch ran");
  utimesSync(place.path("a"), 1, 1);
  execFileSync("mkfifo", [place.path("package.json")]);
  for (let index = 0; index < 300; index++) place.write(`file-${index}`, "");
  await place.belay(["-p", "go"]);
  const [, overview] = openingOf(place.model.requests[0]);
  expect(overview).toMatch(/\nChanges: .*, and more\nFiles here: .*, and more\n/);
  expect(overview.length).toBeLessThan(1500);
  expect(place.exists("ran")).toBe(false);
});

test.each([
  ["an empty project", {}, []],
  ["a system prompt of the user's own", { a: "" }, ["--system-prompt", "Translate."]],
])("nothing is added for %s", async (_, files, flags) => {
  const place = await scratch({ files, script: [say("ok")] });
  await place.belay(["-p", "go", ...flags]);
  expect(openingOf(place.model.requests[0])).toEqual(["go"]);
});

test.each([
  [{ "package.json": MANIFEST }, ["yarn.lock"], ["yarn"], "yarn test"],
  [{ "package.json": MANIFEST, "bun.lock": "" }, [], ["bun"], "bun run test"],
  [{ "package.json": '{ "packageManager": "pnpm@9" }', "yarn.lock": "" }, [], ["pnpm"], undefined],
  [{ "package.json": "{", Makefile: "test:\n" }, [], ["npm"], "make test"],
  [{ "pyproject.toml": "[tool.pytest.ini_options]", "uv.lock": "" }, [], ["uv"], "uv run pytest"],
  [{ "go.mod": "" }, ["package.json"], ["go"], "go test ./..."],
])("the tools of %j", async (files, above, managers, command) => {
  const top = { names: Object.keys(files), read: async (name) => files[name] };
  expect(await packageManagers(top, above)).toEqual(managers);
  expect(await testCommand(top, managers)).toBe(command);
});

test("it tells of what a SessionStart hook has done", async () => {
  const place = await repository({ a: "a" });
  const command = "git checkout -q -b other; echo more >> a";
  place.write(`${place.data}/settings.json`, {
    hooks: { SessionStart: [{ hooks: [{ type: "command", command }] }] },
  });
  await place.belay(["-p", "go"]);
  expect(openingOf(place.model.requests[0]).join()).toContain("Git branch: other\nChanges: M a\n");
});

/** A repository with one change, and a model that writes two files. Long names make a large index of few files. */
async function largeRepository() {
  const place = await repository({ a: "a" });
  const folder = Array(10).fill("d".repeat(80)).join("/");
  for (let n = 0; n < 700; n++) place.write(`${folder}/${n}`, "");
  place.git("add", ".");
  place.git("commit", "-q", "-m", "grow");
  place.write("a", "changed");
  const write = (file_path) => callTool("Write", { file_path, content: "new" });
  place.model.steps.unshift(write("b"), write("c"));
  return place;
}

const lastMessages = (place) => place.model.requests.map(({ body }) => JSON.stringify(body.messages.at(-1)));

test("in a large repository the changes follow with the first results, as they were before any call", async () => {
  const place = await largeRepository();
  place.write("private/plans", "");
  await place.belay(["-p", "go", "-y", "--disallowed-tools", "Read(private/**)"]);
  expect([place.read("b"), place.read("c")]).toEqual(["new", "new"]);
  const [first, second, third] = lastMessages(place);
  expect(first).toContain("Git branch: topic\\nChanges: these follow");
  expect(second).toMatch(/Git branch: topic\\nChanges: M a"/);
  expect(third).not.toContain("Changes");
});

test("they still follow, once, if the first call comes in a later run and has to wait for a person", async () => {
  const place = await largeRepository();
  place.model.steps.unshift(say("Hello."));
  await place.belay(["-p", "hello"]);
  const parked = await place.belay(["-p", "go", "--continue", "--permission-mode", "default", "--json"]);
  expect([parked.exitCode, place.exists("b")]).toEqual([3, false]);
  await place.shell(parked.json.error.retry);
  expect(place.read("b")).toBe("new");
  expect(lastMessages(place)[2]).toMatch(/Changes: M a"/);
  expect(place.model.requests[2].raw.match(/Changes: M a/g)).toHaveLength(1);
});

test("it tells of the branch where git is configured through variables", async () => {
  const place = await repository({ a: "a" });
  const env = { GIT_CONFIG_COUNT: "1", GIT_CONFIG_KEY_0: "safe.directory", GIT_CONFIG_VALUE_0: "*" };
  await place.belay(["-p", "go"], { env });
  expect(openingOf(place.model.requests[0]).join()).toContain("Git branch: topic");
});
