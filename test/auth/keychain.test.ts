import { rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { say } from "../../src/testing.ts";
import { copyOfBelay, fakeKeychain, signedOut } from "./support.ts";

const KEY = "dummy-stored-key";
const LOCKED = { env: { FAKE_KEYCHAIN_LOCKED: "1" } };

async function withKeychain(script = []) {
  const place = await signedOut({ script });
  const belay = copyOfBelay(place, fakeKeychain(place));
  const login = (options = {}) => belay(["login", "groq", "--json"], { stdin: KEY, ...options });
  return { place, belay, login, entries: () => JSON.parse(place.read("keychain.json")) };
}

test("a key goes to the keychain, under the data folder's name, and leaves it at logout", async () => {
  const { place, belay, login, entries } = await withKeychain([say("Hello.")]);
  expect((await login()).json.store).toBe("keychain");
  expect(entries()).toEqual({
    [`belay:${place.data} groq/default`]: JSON.stringify({ version: 1, secret: { key: KEY } }),
  });
  await belay(["-p", "hi"]);
  expect(place.model.requests[0].headers.authorization).toBe(`Bearer ${KEY}`);
  expect(JSON.stringify(place.stored())).not.toContain(KEY);

  const otherHome = { env: { BELAY_HOME: join(place.root, "other") } };
  await login({ ...otherHome, stdin: "dummy-other-key" });
  await belay(["logout"]);
  expect(Object.values(entries())).toEqual([expect.stringContaining("dummy-other-key")]);
});

test("the keychain is not loaded with no account, with a key in a variable, or when it is off", async () => {
  const { place, belay, login } = await withKeychain([say("1"), say("2")]);
  expect((await belay(["-p", "hi", "-m", "vllm/any"])).exitCode).toBe(0);
  expect((await login({ env: { BELAY_KEYCHAIN: "off" } })).json.store).toBe("file");
  expect(place.exists("keychain.json.loaded")).toBe(false);

  await login();
  expect(JSON.stringify(place.stored())).not.toContain(KEY);
  rmSync(place.path("keychain.json.loaded"));
  expect((await belay(["-p", "hi"], { env: { GROQ_API_KEY: "dummy-groq-key" } })).exitCode).toBe(0);
  expect(place.exists("keychain.json.loaded")).toBe(false);
});

test("a locked keychain exits 4 for what it holds, and a new sign-in goes to the file", async () => {
  const { belay, login } = await withKeychain();
  await login();
  const { exitCode, json } = await belay(["-p", "hi", "--json"], LOCKED);
  expect([exitCode, json.error.message]).toEqual([4, expect.stringContaining("the collection is locked")]);
  const again = await login(LOCKED);
  expect([again.json.store, again.stderr]).toEqual(["file", expect.stringContaining("'groq/default'")]);
  expect((await belay(["whoami"], LOCKED)).exitCode).toBe(0);
});
