import { chmodSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { callTool, say } from "../../../src/testing.ts";
import { scratch, serve } from "../../support/scratch.ts";

const findingsOf = ({ items }, name) => items.filter(({ check }) => check === name);

test("doctor names what is wrong with its fix, shows recent failures, and holds no credential", async () => {
  const place = await scratch({
    settings: { modle: "sonnet", tier: "manual" },
    files: {
      ".belay/settings.json": { permissions: { allow: ["Bash(make)"] } },
      "note.txt": "a plain phrase",
    },
    script: [callTool("Bash", { command: "echo refused; cat note.txt; exit 7" }), say("It failed.")],
  });
  await place.belay(["-p", "go", "-y"]);
  place.write(join(place.data, "addons/monty/package.json"), {});
  await place.belay(["plugin", "install", "claude-code", "--approve"]);
  place.write(join(place.home, ".claude/settings.json"), {});
  const requestCount = place.model.requests.length;

  const run = await place.belay(["doctor", "--json"], { env: { VAULT_PASSWORD: "a plain phrase" } });
  expect(run.exitCode).toBe(0);
  const first = (name) => findingsOf(run.json, name)[0];
  expect(first("settings")).toMatchObject({ status: "warning", detail: expect.stringContaining("'model'?") });
  expect(first("trust")).toMatchObject({ status: "warning", fix: expect.stringContaining("belay trust") });
  expect(first("add-ons")).toMatchObject({ status: "warning", fix: "belay addons install monty" });
  expect(first("sign-in")).toMatchObject({
    status: "ok",
    detail: expect.stringContaining("ANTHROPIC_API_KEY"),
  });
  expect(first("plugins")).toMatchObject({ status: "warning", fix: "belay plugin install claude-code" });
  expect(first("tier").detail).toMatch(/^manual/);
  expect(run.json.logs).toMatchObject([{ text: expect.stringMatching(/^refused\n<REDACTED>/) }]);
  expect(run.stdout).not.toContain(place.env.ANTHROPIC_API_KEY);
  expect(place.model.requests.length).toBe(requestCount);
  expect((await place.belay(["doctor", "--no-logs"])).stdout).not.toContain("refused");
});

test("one broken thing does not hide the others", async () => {
  const place = await scratch({
    files: { ".belay/settings.json": '{\n"model": }', "belay.yaml": "cils: {}" },
  });
  place.write(join(place.data, "cache"), "a file");
  const { exitCode, json } = await place.belay(["doctor", "--json"], { env: { PATH: place.home } });
  expect([exitCode, json.error.code]).toEqual([1, "CHECK_FAILED"]);
  expect(json.error.message).toBe("Failed: folders, settings, belay.yaml, bash.");
  const { details } = json.error;
  expect(findingsOf(details, "settings")[0].detail).toContain("settings.json:2");
  expect(findingsOf(details, "sign-in")[0].status).toBe("skipped");
  expect(findingsOf(details, "git")).toMatchObject([
    { status: "warning", fix: expect.stringContaining("git-scm") },
  ]);
});

test("a service's programs are checked only where they are needed, and the project's copy is not run", async () => {
  const services = { api: { path: "api", define: { proto: "proto" }, deploy: { tofu: "infra" } } };
  const buf = "node_modules/.bin/buf";
  const place = await scratch({ files: { "belay.yaml": { services }, [buf]: "#!/bin/sh\nexit 1\n" } });
  chmodSync(place.path(buf), 0o755);
  const { details } = (await place.belay(["doctor", "--json"], { env: { PATH: place.home } })).json.error;
  expect(["buf", "tofu", "terraform"].map((name) => findingsOf(details, name))).toMatchObject([
    [{ status: "ok", detail: place.path(buf) }],
    [{ status: "warning", fix: expect.stringContaining("opentofu.org") }],
    [],
  ]);
});

test("--ticket uploads only after a person's approval, without their paths", async () => {
  const desk = await serve((_request, response) => response.end());
  const place = await scratch({ settings: { support: { url: `${desk.url}/hook/private-part` } } });
  const asked = await place.belay(["doctor", "--ticket", "T-7", "--json"]);
  expect([asked.exitCode, asked.json.error.retry]).toEqual([3, "belay doctor --ticket T-7 --json --approve"]);
  expect(asked.json.error.message).toContain(`would go to ${desk.url}:`);
  const byAgent = await place.shell(asked.json.error.retry, { env: { BELAY_AGENT: "balanced" } });
  expect([byAgent.exitCode, desk.requests]).toEqual([3, []]);

  const sent = await place.shell(asked.json.error.retry);
  expect(sent.json).toMatchObject({ ticket: "T-7", recipient: desk.url });
  const [{ body }] = desk.requests;
  expect(JSON.parse(body)).toMatchObject({ version: 1, kind: "report", ticket: "T-7", report: { logs: [] } });
  expect(body).not.toContain(place.home);
  expect(body + asked.stdout + sent.stdout).not.toContain("private-part");
});
