import { readdirSync, rmSync, statSync } from "node:fs";
import { describe, expect, test, vi } from "vitest";
import { MANIFEST, product } from "./support.ts";

const NEEDS_CONFIRMATION = { exitCode: 3, error: { code: "PRODUCTION_CONFIRMATION_REQUIRED" } };

async function valuesIn(place, id) {
  const { items } = await place.json(`environment variables -e ${id} --reveal --confirm-production`);
  return Object.fromEntries(items.map(({ name, value }) => [name, value]));
}

describe("variables", () => {
  const AWKWARD = {
    EMPTY: "",
    URL: "a=b=c",
    LINES: "one\ntwo",
    QUOTES: `it's "$HOME" \`id\` \\`,
    TEXT: "é # x",
  };
  const assignments = Object.entries(AWKWARD).map((pair) => pair.join("="));

  test("keep any value, outside the repository, and show it only when revealed", async () => {
    const place = await product();
    const set = await place.run(["environment", "set", "-e", "staging", ...assignments]);
    const listed = await place.json("environment variables -e staging");
    expect(set.stdout).not.toContain("a=b=c");
    expect(listed.items).toEqual(
      Object.keys(AWKWARD)
        .sort()
        .map((name) => ({ name, value: "********" })),
    );
    expect([await valuesIn(place, "staging"), await valuesIn(place, "live")]).toEqual([AWKWARD, {}]);
    expect(readdirSync(place.project).sort()).toEqual([".git", "belay.yaml"]);
    await place.run("environment set -e staging URL=other");
    expect(JSON.stringify(place.stored())).not.toContain("a=b=c");
  });

  test("are neither lost nor shown without their key, and outlast a new one", async () => {
    const place = await product();
    await place.run("environment set -e staging A=swordfish");
    const first = (await place.run("environment key show")).stdout;
    await place.run("environment key new");
    await place.run("logout --all");
    const key = (await place.run("environment key show")).stdout;
    const loseKeys = () => ["accounts", "credentials"].map((name) => rmSync(`${place.data}/${name}.json`));
    loseKeys();
    const before = place.stored();
    for (const line of [
      "set B=1 -e staging",
      "set B=1 -e live",
      "variables --reveal --approve -e staging",
      "key new",
    ]) {
      const { error } = await place.json(
        `environment ${line}${line.endsWith("live") ? " --confirm-production" : ""}`,
      );
      expect([line, error.code, error.retry]).toEqual([line, "KEY_MISSING", "belay environment key add"]);
    }
    expect(Object.values(place.stored())).toEqual(
      expect.arrayContaining(Object.values(before).filter((text) => text.includes("sealed"))),
    );
    expect((await place.json("environment key add", { stdin: first })).error.code).toBe("KEY_MISSING");
    await place.run("environment key add", { stdin: key });
    expect(await valuesIn(place, "staging")).toEqual({ A: "swordfish" });

    loseKeys();
    await place.run("environment key new --drop-unreadable");
    expect(await valuesIn(place, "staging")).toEqual({});
  });

  test("may be one service's, and come from a pipe", async () => {
    const place = await product({
      files: { "belay.yaml": MANIFEST.replace("environments:", "  web: {}\nenvironments:") },
    });
    const set = (line, stdin) => place.run(`environment set -e staging ${line}`, { stdin });
    await set("--file -", "\ufeffA=all\r\nB=all\r\n");
    await set("--service api A --value-file -", "own\n");
    await set("--service web KEY --value-file -", "one\ntwo\n");
    expect((await set("--file -", "")).exitCode).toBe(2);
    expect((await set("--file -", "A=all")).stderr).toContain("api keeps its own A in staging");
    const listed = async (flags) =>
      (await place.json(`environment variables -e staging --reveal --approve${flags}`)).items;
    expect(await listed(" --service api")).toEqual([
      { name: "A", value: "own", service: "api" },
      { name: "B", value: "all" },
    ]);
    expect((await place.json("environment unset -e staging B --service api --approve")).exitCode).toBe(1);
    await place.run("environment unset -e staging A --service api --approve");
    expect(await listed("")).toEqual([
      { name: "A", value: "all" },
      { name: "B", value: "all" },
      { name: "KEY", value: "one\ntwo\n", service: "web" },
    ]);
  });

  test("are written to a private file that a shell reads back", async () => {
    const place = await product({ files: { ".env": "OLD=1" } });
    await place.run(["environment", "set", "-e", "staging", ...assignments]);
    expect((await place.json("environment refresh -e staging")).error.message).toContain(
      ".env, replacing it",
    );
    expect(place.read(".env")).toBe("OLD=1");
    await place.run("environment refresh -e staging --output .env --approve");
    const { stdout } = await place.shell(`. ./.env; printf '%s|' "$EMPTY" "$URL" "$LINES" "$QUOTES" "$TEXT"`);
    expect(stdout).toBe(`${Object.values(AWKWARD).join("|")}|`);
    expect(statSync(place.path(".env")).mode & 0o777).toBe(0o600);
    await place.run("environment set -e live --file .env --confirm-production");
    expect(await valuesIn(place, "live")).toEqual(AWKWARD);
  });

  test("come from a .env file as Windows saves it", async () => {
    const text = '\ufeffA=1\r\n  \r\n# note\r\nexport B = "two words" # why\r\nC=é#1 # why\r\nD=';
    const place = await product({ files: { "my.env": text } });
    await place.run("environment set -e staging --file my.env A=2");
    expect(await valuesIn(place, "staging")).toEqual({ A: "2", B: "two words", C: "é#1", D: "" });
  });

  test.each(["hunter2", 'B="hunter2', "B: hunter2", "B='hunter2' more"])(
    "refuse a .env line such as %s",
    async (line) => {
      const place = await product({ files: { "my.env": `A='one\ntwo'\n${line}\nC=3\n` } });
      const { stderr } = await place.run("environment set -e staging --file my.env");
      expect(stderr).toBe(
        `Line 3 of ${place.path("my.env")} is not NAME=VALUE, or its quotes do not match.\n`,
      );
    },
  );

  test.each([
    ["set GOOD=1 hunter2", 2],
    ["set GOOD=1 BELAY_VERSION=9", 2],
    [`set GOOD=1 BIG=${"x".repeat(70_000)}`, 2],
    ["set GOOD=1 --file missing.env", 1],
    ["set GOOD=1 --deploy --trust", 1],
    ["set", 2],
    ["set GOOD=1 --deploy -e live", 2],
    ["set GOOD=1 -e nowhere", 1],
    ["set GOOD=1 -e live", 3],
    ["unset KEPT -e live --confirm-production", 1],
    ["refresh --output .", 2],
    ["unset KEPT OTHER=hunter2 --approve", 1],
  ])("stay as they were after mistake %#", async (line, exitCode) => {
    const place = await product();
    await place.run("environment set -e staging KEPT=1");
    const result = await place.run(`environment ${line} -e staging`);
    expect([result.exitCode, result.stderr.includes("hunter2")]).toEqual([exitCode, false]);
    expect(await valuesIn(place, "staging")).toEqual({ KEPT: "1" });
  });

  test("change in each environment that -e names", async () => {
    const place = await product();
    const both = "-e live -e staging --confirm-production";
    expect((await place.json(`environment set A=1 B=2 ${both}`)).environments).toEqual(["live", "staging"]);
    await place.run(`environment unset B ${both}`);
    expect([await valuesIn(place, "live"), await valuesIn(place, "staging")]).toEqual([
      { A: "1" },
      { A: "1" },
    ]);
  });

  test("are in a question's retry, and nowhere else in it", async () => {
    const place = await product();
    const { error } = await place.json([
      "environment",
      "set",
      "-e",
      "live",
      "A=it's hunter2",
      "AB=x=hunter2",
    ]);
    const { retry, ...rest } = error;
    expect(JSON.stringify(rest)).not.toContain("hunter2");
    await place.shell(retry);
    expect(await valuesIn(place, "live")).toEqual({ A: "it's hunter2", AB: "x=hunter2" });
  });

  test("need -e only among several environments, and a retry names the one", async () => {
    const place = await product();
    expect((await place.json("environment variables")).exitCode).toBe(2);
    expect((await place.json("environment variables -e stagin")).error).toMatchObject({
      code: "NOT_FOUND",
      retry: "belay environment list",
    });
    place.edit("belay.yaml", "  staging: {}\n", "");
    const { retry } = (await place.json("environment set A=1")).error;
    expect(retry).toBe("belay --json environment set A=1 -e live --confirm-production");
    place.write("belay.yaml", MANIFEST);
    expect((await place.shell(retry)).exitCode).toBe(0);
    expect(await valuesIn(place, "live")).toEqual({ A: "1" });
  });
});

describe("gates", () => {
  test.each([
    ["variables", [0, 0, 0]],
    ["set A=2", [3, 0, 0]],
    ["unset A", [3, 3, 0]],
    ["variables --reveal", [3, 3, 0]],
    ["refresh", [3, 3, 0]],
  ])("environment %s, by tier", async (line, expected) => {
    const place = await product();
    await place.run("environment set -e staging A=1");
    const codes = [];
    for (const BELAY_TIER of ["manual", "balanced", "autonomous"])
      codes.push((await place.run(`environment ${line} -e staging`, { env: { BELAY_TIER } })).exitCode);
    expect(codes).toEqual(expected);
  });

  test.each(["set A=2", "unset A", "variables --reveal", "refresh"])(
    "environment %s in production takes only its own flag, each time",
    async (line) => {
      const place = await product({ env: { BELAY_TIER: "autonomous" } });
      await place.run("environment set -e live A=1 --confirm-production");
      expect(await place.json(`environment ${line} -e live --approve --yes`)).toMatchObject(
        NEEDS_CONFIRMATION,
      );
      expect([await valuesIn(place, "live"), place.exists(".env")]).toEqual([{ A: "1" }, false]);
      const manual = { env: { BELAY_TIER: "manual" } };
      expect((await place.run(`environment ${line} -e live --confirm-production`, manual)).exitCode).toBe(0);
    },
  );

  test("a person at a terminal is told what would change", async () => {
    const place = await product();
    const ask = vi.fn().mockResolvedValueOnce("").mockResolvedValueOnce("y");
    expect((await place.run("environment set -e live A=1", { terminal: { ask } })).exitCode).toBe(1);
    expect(ask.mock.calls[0][0]).toContain("Set A in live (production).");
    await place.run("environment set -e live B=1", { terminal: { ask } });
    expect(await valuesIn(place, "live")).toEqual({ B: "1" });
  });
});

describe("production outlasts an edit of belay.yaml", () => {
  const demote = (place) => place.edit("belay.yaml", "production: true", "production: false");

  test.each(["trust", "environment set -e live A=1"])("after 'belay %s'", async (line) => {
    const place = await product();
    await place.run(line);
    demote(place);
    expect(await place.json("environment set -e live A=2")).toMatchObject(NEEDS_CONFIRMATION);
    expect((await place.json("environment list")).items[1].production).toBe(true);
  });

  test("and a copy of the file elsewhere", async () => {
    const place = await product();
    await place.run("environment set -e live A=1 --confirm-production");
    place.write("../copy/belay.yaml", MANIFEST.replace("production: true", "production: false"));
    const revealed = await place.json("environment variables -e live --reveal --approve --cwd ../copy");
    expect(revealed).toMatchObject(NEEDS_CONFIRMATION);
  });

  test.each([
    ["trusts the new file", "trust", "trust"],
    ["confirms one more change", "context view", "environment set -e live A=2 --confirm-production"],
  ])("until a person %s", async (_name, before, after) => {
    const place = await product();
    await place.run(before);
    await place.run("environment set -e live A=1 --confirm-production");
    demote(place);
    await place.run(after);
    expect((await place.run("environment set -e live A=3")).exitCode).toBe(0);
  });
});
