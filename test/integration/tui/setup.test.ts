import { existsSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { Trust } from "../../../src/project/trust.ts";
import { say } from "../../../src/testing.ts";
import { signedOut, startIssuer } from "../../auth/support.ts";
import { KEY, openTerminal, startInterface, until } from "../../faces/tui/terminal.ts";
import { scratch, serve } from "../../support/scratch.ts";

const NO_KEY = { env: { ANTHROPIC_API_KEY: "" } };

describe("a first start with no credentials", () => {
  test("takes a key without showing it, and later starts go straight in", async () => {
    const place = await scratch({ ...NO_KEY, script: [say("it works")] });
    const terminal = openTerminal(place);
    await terminal.sees(/Use an API key.*ChatGPT.*embedded/s);
    terminal.type("1");
    await terminal.sees("(1) Anthropic");
    terminal.type(KEY.enter);
    await terminal.sees("API key (hidden)");
    terminal.type(KEY.paste("typed-secret-key"), KEY.enter);
    await terminal.idle();
    await terminal.run("hi", "it works");
    expect(place.model.requests[0].headers["x-api-key"]).toBe("typed-secret-key");
    expect(terminal.raw).not.toContain("typed-secret-key");
    expect(terminal.all()).toContain("The key for Anthropic is stored");
    expect(terminal.all()).not.toMatch(/^provider +anthropic/m);
    expect((await startInterface(place)).all()).not.toContain("needs a model");
  });

  test("offers the models of a local server that is running", async () => {
    const server = await serve((_request, response) => response.end('{"data":[{"id":"tiny"}]}'));
    const place = await scratch({ env: { ...NO_KEY.env, LMSTUDIO_API_URL: server.url } });
    const terminal = openTerminal(place);
    await terminal.sees("(4) Use lmstudio/tiny");
    terminal.type("4");
    await terminal.sees(/at later starts.*tiny · auto mode/s);
    expect(JSON.parse(place.read(join(place.data, "settings.json")))).toEqual({ model: "lmstudio/tiny" });
  });

  test("can be put off, and then the embedded model can be chosen", async () => {
    const place = await scratch(NO_KEY);
    const terminal = openTerminal(place);
    await terminal.sees("esc cancels");
    terminal.type(KEY.esc);
    await terminal.sees("There is no model yet");
    terminal.type("/status", KEY.enter);
    await terminal.sees(/\/status.*embedded.*esc cancels$/s);
    terminal.type("3");
    await terminal.sees(/model .*, from Embedded/i);
    expect(JSON.parse(place.read(join(place.data, "settings.json")))).toEqual({ model: "embedded" });
  });
});

test("/openai-login can be given up, and then finished in a browser", async () => {
  const issuer = await startIssuer();
  const place = await signedOut({ script: [say("it works")], settings: { chatgpt: { issuer: issuer.url } } });
  const terminal = openTerminal(place, [], { ...NO_KEY, cols: 1000 });
  await terminal.sees("esc cancels");
  terminal.type(KEY.esc);
  await terminal.sees("There is no model yet");
  await terminal.send("/openai-login");
  await terminal.sees("enter confirms");
  terminal.type(KEY.esc);
  await terminal.sees("Cancelled");
  await terminal.send("/openai-login");
  await terminal.sees(/Cancelled.*enter confirms/s);
  await fetch(
    terminal
      .all()
      .match(/^http\S+$/gm)
      .at(-1),
  );
  await terminal.idle();
  await terminal.run("hi", "it works");
  expect(place.model.requests[0].headers.authorization).toBe(`Bearer ${issuer.issued[0].access_token}`);
});

describe("an untrusted project asks once", () => {
  const hooks = { SessionStart: [{ hooks: [{ type: "command", command: "touch ../started" }] }] };

  test.each([
    ["y", true],
    ["n", false],
  ])("and after '%s' its hook has run: %s", async (key, hasRun) => {
    const place = await scratch({ files: { ".belay/settings.json": { hooks } } });
    const terminal = openTerminal(place);
    await terminal.sees(/\.belay\/settings\.json.*Do you trust them\?/s);
    expect(existsSync(place.path("../started"))).toBe(false);
    await terminal.reply(key);
    await terminal.idle();
    expect((await startInterface(place)).all()).not.toContain("Do you trust");
    expect(existsSync(place.path("../started"))).toBe(hasRun);
  });
});

describe("a new folder is asked about once", () => {
  const asNew = { isNewFolder: true };
  const isTrusted = (place) => new Trust(place.project, place.env, false).allowsCode();

  test.each([
    ["y", true],
    ["n", false],
  ])("and after '%s' it is trusted: %s", async (key, expected) => {
    const place = await scratch();
    const terminal = openTerminal(place, [], asNew);
    await terminal.sees(/Do you trust this folder\?.*Keep it confined/s);
    await terminal.reply(key);
    await terminal.idle();
    expect((await startInterface(place, [], asNew)).all()).not.toContain("Do you trust");
    expect(isTrusted(place)).toBe(expected);
  });

  test("but not under -y, and /trust asks again", async () => {
    const place = await scratch();
    const terminal = await startInterface(place, ["-y"], asNew);
    expect(isTrusted(place)).toBe(false);
    await terminal.send("/trust");
    await terminal.sees("Do you trust this folder?");
    await terminal.reply("y");
    await terminal.sees("in the next session");
    expect(isTrusted(place)).toBe(true);
  });
});

test("a prompt that is begun as the question of trust appears does not answer it", async () => {
  const hooks = { SessionStart: [{ hooks: [{ type: "command", command: "touch started" }] }] };
  const place = await scratch({ files: { ".belay/settings.json": { hooks } } });
  const terminal = openTerminal(place);
  await terminal.sees("esc cancels");
  await terminal.reply("why");
  await until(() => expect(terminal.raw).toMatch(/ why.*esc cancels/s));
  expect([terminal.all().includes("Trusted"), place.exists("started")]).toEqual([false, false]);
});

test.each([
  [["--timeout", "5"], {}, "--timeout is for a single run"],
  [["--resume"], {}, "no session yet"],
  [[], { TERM: "dumb" }, "cannot move its cursor"],
  [[], { BELAY_AGENT: "balanced" }, "TTY_REQUIRED"],
])("the interface is refused with %j and %j", async (args, env, message) => {
  const terminal = openTerminal(await scratch(), args, { env });
  expect((await terminal.exited).exitCode).not.toBe(0);
  await terminal.sees(message);
});
