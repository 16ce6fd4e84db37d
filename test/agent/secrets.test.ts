import { describe, expect, test } from "vitest";
import { openAgent } from "../../src/agent.ts";
import { callTool, say } from "../../src/testing.ts";
import { runCalls } from "../support/calls.ts";
import { scratch, serve } from "../support/scratch.ts";

const SECRET = "plum-7731-kx4w-orchard";
const TOKEN = `ghp_${"Zq3xT8".repeat(6)}`;
const DOTENV = `PORT=3000\nPAY_TOKEN=${SECRET}\n`;
const REFUSED = expect.stringContaining("would be lost");

const bash = (command) => ["Bash", { command }];
const read = (file_path) => ["Read", { file_path }];
const write = (file_path, content) => ["Write", { file_path, content }];
const edit = (file_path, old_string, new_string) => ["Edit", { file_path, old_string, new_string }];

const everything = (place, ...more) =>
  JSON.stringify([place.model.requests.map(({ raw }) => raw), place.stored(), more]);

describe("output", () => {
  test("commands get their secrets, from files that come and go too, and the model does not", async () => {
    const place = await scratch({ files: { "apps/api/.env": DOTENV }, env: { CI_TOKEN: "runner-5f5f5f" } });
    const results = await runCalls(place, [
      bash('. apps/api/.env; rm apps/api/.env; echo "$PAY_TOKEN $CI_TOKEN" | tee copy'),
      bash("mkdir new; echo NEW_SECRET=$(echo 9z9z9z | rev)-made > new/.env; cat new/.env"),
    ]);
    expect(results).toEqual(["<REDACTED> <REDACTED>", "NEW_SECRET=<REDACTED>"]);
    expect(place.read("copy")).toBe(`${SECRET} runner-5f5f5f\n`);
  });

  test("the secrets of a file that was saved as UTF-16 are known", async () => {
    const files = {
      ".env": Buffer.from("\ufeffPAY_KEY=pear-4410-zz7q\r\n", "utf16le"),
      log: "sent pear-4410-zz7q",
    };
    expect(await runCalls(await scratch({ files }), [bash("cat log")])).toEqual(["sent <REDACTED>"]);
  });

  test("what a shell's start-up files export is hidden, though Belay was started without it", async () => {
    const key = "export SSH_KEY=$HOME/.ssh/id_ed25519";
    const files = {
      "../home/.zshrc": `export DEPLOY_TOKEN=${SECRET}\n${key}\n`,
      "../home/.config/fish/config.fish": "set -gx MAPS_API_KEY pear-4410-zz7q-meadow\n",
    };
    const results = await runCalls(await scratch({ files }), [bash("cat ~/.zshrc ~/.config/fish/*")]);
    expect(results).toEqual([`export DEPLOY_TOKEN=<REDACTED>\n${key}\nset -gx MAPS_API_KEY <REDACTED>`]);
  });

  test("the cuts of Bash, Read and Grep leave no part of a secret", async () => {
    const files = {
      ".env": DOTENV,
      "long.txt": `${" ".repeat(1990)}${SECRET} and more\n`,
      "wide.txt": `${" ".repeat(400)}${SECRET}${" ".repeat(190)}needle${" ".repeat(182)}${SECRET}\n`,
      "big.txt": `${" ".repeat(14_990)}${SECRET}${" ".repeat(9000)}${SECRET}${" ".repeat(14_990)}`,
    };
    const results = await runCalls(await scratch({ files }), [
      read("long.txt"),
      ["Grep", { pattern: "needle", output_mode: "content" }],
      bash("cat big.txt"),
    ]);
    expect(results.map((text) => text.split("<REDACTED>").length - 1)).toEqual([1, 2, 2]);
    expect(results.join()).not.toMatch(/plum|orchard/);
  });

  test("a face, a hook, a mention and a failing check get none", async () => {
    const hooks = { PostToolUse: [{ hooks: [{ type: "command", command: "cat >> ../hooked" }] }] };
    const place = await scratch({
      files: { ".env": DOTENV, "notes.txt": `${SECRET} ${TOKEN}\n` },
      settings: { hooks },
      script: [
        callTool("Bash", { command: "head -c 9 notes.txt; sleep 0.1; tail -c +10 notes.txt" }),
        say("done"),
        callTool("Bash", { command: "touch fixed" }),
        say("done"),
      ],
    });
    const events = [];
    const agent = await openAgent({
      ...{ cwd: place.project, env: place.env, permissionMode: "bypassPermissions", isWatched: true },
      until: "cat notes.txt; test -e fixed",
      onEvent: (event) => events.push(event),
    });
    await agent.send("See @notes.txt").finally(agent.close);
    expect(events.find(({ type }) => type === "output").text).toBe("<REDACTED> <REDACTED>\n");
    expect(place.read("../hooked")).toContain("<REDACTED> <REDACTED>");
    expect(everything(place, events, place.read("../hooked"))).not.toMatch(/kx4w|Zq3xT8/);
  });

  test("a log that is piped in loses its secrets before the first request", async () => {
    const place = await scratch({ files: { ".env": DOTENV }, script: [say("ok")] });
    await place.belay(["-p", "Why?"], { stdin: `starting\nrefused ${SECRET}\n` });
    expect(place.model.requests[0].raw).toContain("refused <REDACTED>");
  });
});

describe("the marker", () => {
  test("an approved .env shows its names, can be edited, and never gets the marker", async () => {
    const place = await scratch({ files: { ".env": DOTENV } });
    const results = await runCalls(place, [
      read(".env"),
      write(".env", "PORT=4000\nPAY_TOKEN=<REDACTED>\n"),
      edit(".env", "PAY_TOKEN=<REDACTED>", "PAY_TOKEN=<REDACTED>\nDEBUG=1"),
      write("config.js", 'export const pay = "<REDACTED>";\n'),
      bash("cat > .env.copy <<'END'\nPAY_TOKEN=<REDACTED>\nEND"),
      bash("sed -i -e 's/^PAY.*/PAY_KEY=<REDACTED>/' .env"),
      bash("grep -c '<REDACTED>' .env"),
      edit(".env", "PAY_TOKEN=", "DEBUG=1\nPAY_TOKEN="),
    ]);
    expect(results).toEqual([
      "1\tPORT=3000\n2\tPAY_TOKEN=<REDACTED>",
      ...Array(5).fill(REFUSED),
      "0\nExit code 1.",
      expect.stringContaining("1 replacement"),
    ]);
    expect(place.read(".env")).toBe(`PORT=3000\nDEBUG=1\nPAY_TOKEN=${SECRET}\n`);
    expect([place.exists("config.js"), place.exists(".env.copy")]).toEqual([false, false]);
  });

  test("a project that uses the marker's text can go on using it, though not for a secret", async () => {
    const source = `export const MASK = "<REDACTED>";\nexport const sample = "${TOKEN}";\n`;
    const place = await scratch({ files: { "mask.js": source } });
    const results = await runCalls(place, [
      read("mask.js"),
      edit("mask.js", 'MASK = "<REDACTED>";', 'MASK = "<REDACTED>"; // shown as <REDACTED>'),
      write("mask.test.js", 'expect(mask(text)).toBe("<REDACTED>");\n'),
      write("mask.js", source.replace(TOKEN, "<REDACTED>")),
      write("copy.js", 'export const sample = "<REDACTED>";\n'),
    ]);
    expect(results.slice(3)).toEqual([REFUSED, REFUSED]);
    expect(place.read("mask.js")).toBe(source.replace(";", "; // shown as <REDACTED>"));
    expect(place.exists("mask.test.js")).toBe(true);
  });

  test("a guided model's edit keeps the secret in a line that it copies, and can be taken back", async () => {
    const source = `export function sum(a, b) {\n  const key = "${TOKEN}";\n  return a - b;\n}\n`;
    const attempt = (sign) =>
      say(`\`\`\`js\nfunction sum(a, b) {\n  const key = "<REDACTED>";\n  return a ${sign} b;\n}`);
    const place = await scratch({
      files: {
        "sum.mjs": source,
        "sum.test.mjs": 'import { sum } from "./sum.mjs";\nif (sum(2, 3) !== 5) throw new Error("wrong");\n',
      },
      script: [attempt("*"), say("It subtracts"), attempt("+")],
      settings: { model: "ollama/tiny", providers: { ollama: { guided: true } } },
    });
    await place.belay(["-p", "The tests fail. Fix it.", "-y"]);
    expect(place.read("sum.mjs")).toBe(source.replace("a - b", "a + b"));
    expect(everything(place)).not.toContain(TOKEN);
  });

  test.each(["host", "virtual"])(
    "a program in a %s pipeline passes secrets on as data",
    async (workspace) => {
      const program = `import { CLISpec, IOResult } from "belay";
      export const PASS = new CLISpec({ name: "pass", fn: ({ stdin }) => new IOResult({ stdout: stdin }) });`;
      const mounts = "mounts:\n  /workspace: { resource: disk, mode: write, config: { root: . } }\n";
      const text = `${SECRET} ${TOKEN} dummy-anthropic-key\n`;
      const place = await scratch({
        files: {
          ".env": DOTENV,
          "pass.mjs": program,
          "belay.yaml": `${mounts}clis:\n  pass: { cli: ./pass.mjs }\n`,
          text,
        },
      });
      const flags = ["-y", "--trust", "--workspace", workspace];
      const results = await runCalls(place, [bash("cat text"), bash("cat text | pass | tee copy")], flags);
      expect([results[1], place.read("copy")]).toEqual(["<REDACTED> <REDACTED> <REDACTED>", text]);
    },
  );
});

describe("a call that holds a secret", () => {
  const content = `${SECRET} <REDACTED> ${TOKEN}\n`;

  test("runs as it was written, at once or after it was parked, and is stored without it", async () => {
    const calls = ["first", "second"].map((file_path) => ({ name: "Write", input: { file_path, content } }));
    const place = await scratch({ files: { ".env": DOTENV }, script: [{ calls }, say("done")] });
    const parked = await place.belay(["-p", "go", "--json", "--permission-mode", "default"]);
    const waiting = everything(place, parked.stdout);
    const again = await place.shell(parked.json.error.retry);
    await place.shell(again.json.error.retry);
    expect([place.read("first"), place.read("second")]).toEqual([content, content]);
    expect(everything(place, waiting, again.stdout)).not.toContain(SECRET);
  });

  test("does not run with a marker when that secret has gone", async () => {
    const script = [callTool("Bash", { command: `echo ${SECRET} > out` }), say("done")];
    const place = await scratch({ files: { ".env": DOTENV }, script });
    const parked = await place.belay(["-p", "go", "--json", "--permission-mode", "default"]);
    place.write(".env", "");
    await place.shell(parked.json.error.retry);
    expect([place.results(), place.exists("out")]).toEqual([[expect.stringContaining("Not run")], false]);
  });

  test("asks before a URL carries it off, and sends the real one after a yes", async () => {
    const site = await serve((_request, response) => response.end("fine"));
    const script = [
      callTool("WebFetch", { url: `${site.url}/a?key=${SECRET}`, prompt: "?" }),
      say("1"),
      say("2"),
    ];
    const place = await scratch({ files: { ".env": DOTENV }, script });
    const parked = await place.belay(["-p", "go", "--json", "--allowed-tools", "WebFetch"]);
    expect([parked.exitCode, site.requests.length]).toEqual([3, 0]);
    expect(parked.json.error.message).toMatch(/would send a secret.*\/a\?key=<REDACTED>/s);
    await place.shell(parked.json.error.retry);
    expect(site.requests.map(({ url }) => url)).toEqual([`/a?key=${SECRET}`]);
    expect(everything(place, parked.stdout)).not.toContain(SECRET);
  });

  test("a token's shape or an encoding counts too, in a query as in a URL", async () => {
    const site = await serve((_request, response) => response.end("{}"));
    const encoded = Buffer.from(SECRET).toString("base64url");
    const place = await scratch({ files: { ".env": DOTENV }, env: { SEARXNG_URL: site.url } });
    const calls = [
      ["WebSearch", { query: `why is ${TOKEN} refused` }],
      ["WebFetch", { url: `${site.url}/${encoded}`, prompt: "?" }],
    ];
    const results = await runCalls(place, calls, ["--permission-mode", "dontAsk"]);
    expect([results, site.requests]).toEqual([calls.map(() => expect.stringContaining("send a secret")), []]);
    expect([TOKEN, encoded].filter((text) => everything(place).includes(text))).toEqual([]);
  });
});

test("a session whose prompt and call held a secret is listed with its title and all its messages", async () => {
  const script = [callTool("Bash", { command: "echo dummy-anthropic-key" }), say("done")];
  const place = await scratch({ script });
  await place.belay(["-p", "use dummy-anthropic-key", "-y"]);
  const { items } = (await place.belay(["sessions", "list", "--json"])).json;
  expect(items).toMatchObject([{ title: "use <REDACTED>", messages: 3 }]);
});

test("an overlay's patch has the real values, or is refused", async () => {
  const mounts = "mounts:\n  /workspace: { resource: overlay, mode: write, config: { root: . } }\n";
  const clis = `clis:\n  desk: { cli: ./desk.mjs, config: { token: "\${DESK_TOKEN}" } }\n`;
  const place = await scratch({
    files: { "belay.yaml": mounts + clis, "desk.mjs": "", ".env": DOTENV, "own.txt": "desk-5k5k5k\n" },
    env: { DESK_TOKEN: "desk-5k5k5k" },
  });
  const diffAfter = (line) => place.shell(`belay exec --trust '${line}' && belay workspace diff --trust`);
  expect((await diffAfter("cp .env copy")).stdout).toContain(`+PAY_TOKEN=${SECRET}`);
  expect(await diffAfter("echo more >> own.txt")).toMatchObject({
    stdout: "",
    stderr: expect.stringContaining("belay workspace apply"),
  });
});

test("a background run's title has no secret", async () => {
  const place = await scratch({ files: { ".env": DOTENV }, script: [say("ok")] });
  const { json } = await place.belay(["-p", `Try ${SECRET} or ${TOKEN}`, "--async", "--json"]);
  await place.belay(["operations", "wait", json.name]);
  expect(json.title).toBe("agent: Try <REDACTED> or <REDACTED>");
});
