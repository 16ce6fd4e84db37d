import { chmodSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { callTool, say } from "../../src/testing.ts";
import { atTerminal, signedOut, storedFile } from "./support.ts";

const KEY = "dummy-stored-key";
const keySent = (place) => place.model.requests.at(-1).headers["x-api-key"];
const modeOf = (path) => statSync(path).mode & 0o777;

test("a piped key is stored for its owner alone, used, and removed", async () => {
  const place = await signedOut({ script: [say("Hello.")] });
  const file = join(place.data, "credentials.json");
  const login = await place.belay(["--login"], { stdin: `${KEY}\n` });
  expect(login.exitCode).toBe(0);
  expect(login.stderr).toBe(
    "belay: Anthropic does not allow Pro or Max logins in third-party tools, so this takes an API key.\n",
  );
  expect(modeOf(file)).toBe(0o600);

  expect((await place.belay(["-p", "hi"])).stdout).toBe("Hello.\n");
  expect(keySent(place)).toBe(KEY);
  expect((await place.belay(["whoami", "--json"])).json).toEqual({
    count: 1,
    items: [{ provider: "anthropic", kind: "key", source: file, account: "default" }],
  });
  expect(Object.keys(place.stored()).filter((path) => place.read(path).includes(KEY))).toEqual([file]);

  expect((await place.belay(["--logout"])).exitCode).toBe(0);
  expect(JSON.stringify(place.stored())).not.toContain(KEY);
  const nobody = await place.belay(["whoami", "--json"]);
  expect([nobody.exitCode, nobody.json.error.retry]).toEqual([4, "belay login"]);
  expect((await place.belay(["logout", "--json"])).json.count).toBe(0);
});

test("a flag beats a variable, which beats any stored account", async () => {
  const place = await signedOut({ script: [say("1"), say("2"), say("3")] });
  await place.belay(["login", "anthropic"], { stdin: KEY });
  const env = { ANTHROPIC_API_KEY: "dummy-variable-key" };
  await place.belay(["-p", "hi", "--api-key", "dummy-flag-key"], { env });
  expect(keySent(place)).toBe("dummy-flag-key");
  await place.belay(["-p", "hi"], { env });
  expect(keySent(place)).toBe("dummy-variable-key");
  const other = await place.belay(["-p", "hi", "--json"], { env: { GROQ_API_KEY: "dummy-groq-key" } });
  expect(other.json.provider).toBe("Groq");
  expect((await place.belay(["whoami", "--json"], { env })).json.items).toEqual([
    { provider: "anthropic", kind: "key", source: "ANTHROPIC_API_KEY" },
  ]);
});

test("a stored key chooses the provider, serves both of OpenAI's rows, and goes to no unknown model", async () => {
  const place = await signedOut({ script: [say("1"), say("2")] });
  await place.belay(["login", "openai"], { stdin: KEY });
  expect((await place.belay(["-p", "hi", "--json"])).json.provider).toBe("OpenAI");
  await place.belay(["-p", "hi", "-m", "codex"]);
  await place.belay(["-p", "hi", "-m", "someone-elses-model"]);
  expect(place.model.requests.map(({ wire, headers }) => [wire, headers.authorization])).toEqual([
    ["responses", `Bearer ${KEY}`],
    ["responses", `Bearer ${KEY}`],
    ["chat", undefined],
  ]);
  const { items } = (await place.belay(["models", "--json"])).json;
  expect(items.filter(({ usable }) => usable).map(({ id }) => id)).toEqual([
    "openai",
    "openai-responses",
    "embedded",
  ]);
});

test("a stored key never reaches the model, even when the agent prints the file", async () => {
  const script = [callTool("Bash", { command: 'cat "$BELAY_HOME/credentials.json"' }), say("Done.")];
  const place = await signedOut({ script });
  await place.belay(["login", "anthropic"], { stdin: KEY });
  await place.belay(["login", "groq"], { stdin: "dummy-groq-key" });
  await place.belay(["-p", `my key is ${KEY}`, "-y"]);
  expect(place.results()[0].match(/<REDACTED>/g)).toHaveLength(2);
  expect(place.model.requests.at(-1).raw + place.read(place.journalPath())).not.toMatch(/dummy-/);
});

test("a person is asked for the provider, then for the key without an echo", async () => {
  const place = await signedOut();
  const answers = [" Mistral ", ` ${KEY} `];
  const run = await atTerminal(place, ["login"], () => answers.shift());
  expect(run.questions.map(({ secret }) => secret)).toEqual([false, true]);
  expect(run.stdout + run.stderr).not.toContain(KEY);
  expect(storedFile(place, "credentials.json")).toEqual({
    version: 1,
    accounts: [{ service: "mistral", name: "default", secret: { key: KEY } }],
  });
});

test("with no key to read, login exits 4, and under --json nobody is asked", async () => {
  const place = await signedOut({ settings: { model: "codex" } });
  const run = await atTerminal(place, ["login", "--json"], () => KEY);
  expect([run.exitCode, run.questions]).toEqual([4, []]);
  expect(JSON.parse(run.stdout).error.retry).toBe("belay login openai");
});

test("the retry of a run without a key signs in", async () => {
  const place = await signedOut({ script: [say("Hello.")] });
  const { exitCode, json } = await place.belay(["-p", "hi", "-m", "gemini", "--json"]);
  expect(exitCode).toBe(4);
  await place.shell(json.error.retry, { stdin: `\ufeff${KEY}\r\n` });
  await place.belay(["-p", "hi", "-m", "gemini"]);
  expect(place.model.requests[0].headers.authorization).toBe(`Bearer ${KEY}`);
});

describe("several accounts", () => {
  async function withAccounts(names, script = []) {
    const place = await signedOut({ script });
    const signIn = (name) =>
      place.belay(["login", "anthropic", "--account", name], { stdin: `dummy-${name}` });
    await Promise.all(names.map(signIn));
    return place;
  }

  test("are not chosen between until a person selects one", async () => {
    const place = await withAccounts(["work", "__proto__"], [say("Hello.")]);
    const refused = await place.belay(["-p", "hi", "--json"]);
    expect([refused.exitCode, refused.json.error.code]).toEqual([1, "ACCOUNT_REQUIRED"]);
    expect(place.model.requests).toEqual([]);
    const { items } = (await place.belay(["models", "--json"])).json;
    expect(items.find(({ id }) => id === "anthropic").status).toMatch(/several accounts/);

    const mistyped = await place.belay(["accounts", "select", "anthropic", "wrok"]);
    expect([mistyped.exitCode, mistyped.stderr]).toEqual([
      1,
      expect.stringContaining("Did you mean 'work'?"),
    ]);
    await place.belay(["accounts", "select", "anthropic", "__proto__"]);
    await place.belay(["-p", "hi"]);
    expect(keySent(place)).toBe("dummy-__proto__");
    expect((await place.belay(["accounts", "list", "--json"])).json.items).toEqual([
      { provider: "anthropic", account: "__proto__", kind: "key", selected: true, store: "file" },
      { provider: "anthropic", account: "work", kind: "key", selected: false, store: "file" },
    ]);
  });

  test("all survive being stored at once, and logout must be told which to remove", async () => {
    const place = await withAccounts(["a", "b", "c", "d"]);
    expect((await place.belay(["logout", "--json"])).json.error.code).toBe("ACCOUNT_REQUIRED");
    expect((await place.belay(["logout", "--account", "b", "--json"])).json.items).toEqual([
      { provider: "anthropic", account: "b" },
    ]);
    const left = storedFile(place, "credentials.json").accounts.map(({ secret }) => secret.key);
    expect(left.sort()).toEqual(["dummy-a", "dummy-c", "dummy-d"]);
    expect((await place.belay(["logout", "--all", "--json"])).json.count).toBe(3);
  });
});

test.each([["login"], ["logout"], ["--login"], ["--openai-logout"], ["accounts select anthropic work"]])(
  "the agent cannot run belay %s",
  async (line) => {
    const place = await signedOut({ env: { BELAY_AGENT: "balanced" } });
    const run = await place.belay([...line.split(" "), "--json", "--yes"], { stdin: KEY });
    expect([run.exitCode, run.json.error.code, place.stored()]).toEqual([3, "APPROVAL_REQUIRED", {}]);
  },
);

test.each([
  ["a line from a .env file", ["login"], `ANTHROPIC_API_KEY=${KEY}`, /Give the key alone/],
  ["a quoted key", ["login"], `"${KEY}"`, /Give the key alone/],
  ["two lines", ["login"], `${KEY}\n${KEY}`, /Give the key alone/],
  ["UTF-16", ["login"], Buffer.from(`\ufeff${KEY}`, "utf16le"), /not UTF-8/],
  ["a large file", ["login"], "k".repeat(70_000), /limit of 64 KiB/],
  ["a mistyped provider", ["login", "antropic"], KEY, /Did you mean 'anthropic'/],
  ["a key in place of the provider", ["login", KEY.repeat(3)], "", /goes on standard input/],
  ["an account with a space", ["login", "--account", "my work"], KEY, /one word/],
  ["a prompt beside --login", ["--login", "-p", "hi"], KEY, /flag alone/],
])("%s is refused, and neither stored nor shown", async (_what, args, stdin, message) => {
  const place = await signedOut();
  const run = await place.belay(args, { stdin });
  expect([run.exitCode, run.stderr, place.stored()]).toEqual([2, expect.stringMatching(message), {}]);
  expect(run.stderr).not.toContain(KEY);
});

test.each([
  ["accounts.json", "{", "DAMAGED_FILE"],
  ["accounts.json", '{"version":1,"accounts":{}}', "DAMAGED_FILE"],
  ["credentials.json", '{"version":2}', "UNSUPPORTED_VERSION"],
])("%s holding %s is reported, and left as it is", async (name, content, code) => {
  const place = await signedOut();
  place.write(join(place.data, name), content);
  const { json } = await place.belay(["login", "--json"], { stdin: KEY });
  expect(json.error).toMatchObject({ code, message: expect.stringContaining(name) });
  expect(place.stored()).toEqual({ [join(place.data, name)]: content });
});

test("a file that others could read is closed again, and a deleted one means signed out", async () => {
  const place = await signedOut();
  const file = join(place.data, "credentials.json");
  await place.belay(["login", "groq"], { stdin: KEY });
  chmodSync(file, 0o644);
  await place.belay(["login", "groq"], { stdin: KEY });
  expect(modeOf(file)).toBe(0o600);
  rmSync(file);
  const { exitCode, json } = await place.belay(["whoami", "--json"]);
  expect([exitCode, json.error.retry]).toEqual([4, "belay login groq"]);
});
